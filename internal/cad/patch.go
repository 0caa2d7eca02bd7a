package cad

import (
	"context"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/geom"
)

// Patch is a circle or a rectangle, projected onto faces along their normal at its centre.
type Patch struct {
	Name      string
	On        []int // the faces of the plain import that it may lie on
	Centre    geom.Vec
	Radius    float64    // 0 for a rectangle
	Size      [2]float64 // of a rectangle
	Direction geom.Vec   // of the first size, or zero
}

// Area is that of the whole outline.
func (p *Patch) Area() float64 { return math.Pi*p.Radius*p.Radius + p.Size[0]*p.Size[1] }

// Inradius is that of the largest circle inside the outline.
func (p *Patch) Inradius() float64 { return p.Radius + min(p.Size[0], p.Size[1])/2 }

// Reach is the radius of the least circle around the outline.
func (p *Patch) Reach() float64 { return p.Radius + math.Hypot(p.Size[0], p.Size[1])/2 }

// Footprint is the faces that a patch has become.
type Footprint struct {
	Name  string
	Faces []int
}

// Imprint returns a file's model with its faces divided along the rims of patches. What no
// patch covers keeps the face's tag; the other parts and the rims get tags after the last.
func (s *Session) Imprint(ctx context.Context, path string, model *Model, patches []Patch) (*Model, error) {
	reply, err := s.ask(ctx, "imprinting the patches", Request{STEP: path, Model: model, Patches: patches}, nil)
	return reply.Model, err
}

// Plain returns the entities as they were before any patch divided them.
func (m *Model) Plain() *Model {
	if m.Undivided == nil {
		return m
	}
	return &Model{Entities: m.Undivided, Excluded: m.Excluded}
}

// Parts returns the tags of what an entity of the plain import has been divided into.
func (m *Model) Parts(e *Entity) []int {
	tags := []int{e.Tag}
	for _, part := range slices.Backward(m.Of(e.Dimension)) {
		if part.Host == 0 {
			break
		}
		if part.Host == e.Tag {
			tags = append(tags, part.Tag)
		}
	}
	return tags
}
