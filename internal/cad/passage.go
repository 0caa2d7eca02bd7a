package cad

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
)

// Passage names a space that the solids of a model enclose, once its openings are capped.
type Passage struct {
	Seed     geom.Vec // a point in it
	Openings []int    // the faces whose holes are capped, or none to find the mouths
}

// The labels of a fluid's faces. Caps are numbered from 1.
const (
	CapLabel  = "cap"
	WallLabel = "wall"
)

// Fill returns a STEP file of the fluid in a passage, and the measure and centroid of each cap.
func (s *Session) Fill(ctx context.Context, path string, model *Model, p Passage) (step []byte, caps []Entity, err error) {
	reply, err := s.ask(ctx, "capping the passage", Request{STEP: path, Model: model, Passage: &p}, nil)
	return reply.STEP, reply.Caps, err
}

// Unlike is zero for two copies of an entity, and of the order of one for others.
func Unlike(a, b *Entity) float64 {
	return math.Abs(a.Measure/b.Measure-1) + a.Centroid.Sub(b.Centroid).Norm()/math.Pow(b.Measure, 1/float64(b.Dimension))
}

// NameCaps labels the faces of a fluid that Fill has made. Caps are numbered by rising x,
// then y, then z.
func (m *Model) NameCaps(caps []Entity) error {
	faces, grain := m.Of(2), PlaceTolerance*m.Bounds().Size().Norm()
	for i := range faces {
		faces[i].Label = WallLabel
	}
	slices.SortStableFunc(caps, func(a, b Entity) int {
		for i, x := range a.Centroid {
			if math.Abs(x-b.Centroid[i]) > grain {
				return cmp.Compare(x, b.Centroid[i])
			}
		}
		return 0
	})
	var names []string
	for k, c := range caps {
		i := slices.IndexFunc(faces, func(face Entity) bool { return Unlike(&face, &c) < 1e-2 })
		if i < 0 {
			return fault.New(fault.ProcessFailed, "The cap near %s was lost when the fluid was written. Heal the part in CAD, or model the fluid there.", c.Centroid.Place())
		}
		faces[i].Label = fmt.Sprint(CapLabel, k+1)
		names = append(names, fmt.Sprintf("%s is %s, %.4g mm² at %s", faces[i].Label, faces[i].ID(), 1e6*c.Measure, c.Centroid.Place()))
	}
	const most = 12
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	if names == nil {
		names = []string{"it is sealed, and has no caps"}
	}
	m.Diagnostics = append(m.Diagnostics, fmt.Sprintf("The model is the fluid around the seed, %.5g mm³, with ids of its own: %s.", 1e9*m.Total(3), strings.Join(names, "; ")))
	m.Of(3)[0].Label, m.Caps = "fluid", nil
	for _, face := range faces {
		if face.Label != WallLabel {
			m.Caps = append(m.Caps, face.Tag)
		}
	}
	return nil
}
