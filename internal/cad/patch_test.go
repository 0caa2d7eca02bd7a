package cad_test

import (
	"math"
	"testing"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/near"
)

// The rim of a disc on a rod is where two cylinders cross.
func TestProjectOntoPatch(t *testing.T) {
	plain, path := part(t, `cylinder "radius":10,"height":40`)
	m, err := session.Imprint(t.Context(), path, plain, []cad.Patch{{Name: "p", On: []int{1}, Centre: geom.Vec{0, 0.01, 0.02}, Radius: 0.004}})
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range plain.Entities {
		if kept := m.Find(e.Dimension, e.Tag); kept == nil || kept.Type != e.Type {
			t.Errorf("%v has become %v", &e, kept)
		}
	}
	near.Relative(t, "the area", m.Total(2), plain.Total(2), 1e-5)
	session.Follow(m)
	defer session.Follow(plain)
	feet := []cad.Foot{{Dimension: 2, Tag: m.Footprints[0].Faces[0], Points: []geom.Vec{{0.001, 0.009, 0.021}}}}
	for _, rim := range m.Of(1)[len(plain.Of(1)):] {
		feet = append(feet, cad.Foot{Dimension: 1, Tag: rim.Tag, Points: []geom.Vec{rim.Triangles[7].Centre().Scale(0.99)}})
	}
	if feet, err = session.Project(t.Context(), path, feet); err != nil || len(feet) < 2 {
		t.Fatal(feet, err)
	}
	for _, foot := range feet {
		p := foot.Points[0]
		if near.Absolute(t, "the rod's radius", math.Hypot(p[0], p[1]), 0.01, 1e-8); foot.Dimension == 1 {
			near.Absolute(t, "the disc's radius", math.Hypot(p[0], p[2]-0.02), 0.004, 1e-8)
		}
	}
}
