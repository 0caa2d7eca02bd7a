package study

import (
	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/store"
)

// Model names the geometry.
type Model struct {
	Path       string      `json:"path,omitzero" doc:"A STEP file, relative to the study file, or over MCP to the first root."`
	Recipe     *cad.Recipe `json:"recipe,omitzero" doc:"A CAD recipe."`
	Source     *store.Ref  `json:"source,omitzero" doc:"The STEP reference that inspect_model gave."`
	Inspection *store.Ref  `json:"inspection,omitzero" doc:"The inspection reference that came with source."`
}
