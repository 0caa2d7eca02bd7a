package study

import (
	"slices"
	"strconv"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/store"
)

// Model names the geometry.
type Model struct {
	Path       string      `json:"path,omitzero" doc:"A STEP file, relative to the study file, or over MCP to the first root."`
	Recipe     *cad.Recipe `json:"recipe,omitzero" doc:"A CAD recipe."`
	Source     *store.Ref  `json:"source,omitzero" doc:"The STEP reference that inspect_model gave."`
	Inspection *store.Ref  `json:"inspection,omitzero" doc:"The inspection reference that came with source."`
	Exclude    []string    `json:"exclude,omitempty" pattern:"^3:[1-9][0-9]{0,8}$" doc:"Ids of solids to leave out, such as 3:2. The other ids stay as they are."`
	Fluid      *Fluid      `json:"fluid,omitzero" doc:"Makes the model the fluid in a passage of the part, with ids of its own."`
	Patches    []Patch     `json:"patches,omitempty" len:"[0,200]" doc:"Parts of faces, each a selection of its name."`
}

// excluded returns the tags of the solids that are left out, in rising order.
func (m Model) excluded() (tags []int) {
	for _, id := range m.Exclude {
		tag, _ := strconv.Atoi(id[len("3:"):]) // the pattern has vouched for it
		tags = append(tags, tag)
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}
