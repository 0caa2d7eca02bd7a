package mesh_test

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/mesh/meshtest"
	"github.com/proofload/proofload/internal/near"
)

// A thin tube on a coarse mesh bulges through its own cells.
func TestNoCellIsInverted(t *testing.T) {
	thin := func(p geom.Vec) geom.Vec { return meshtest.Tube(geom.Vec{p[0] / 30, p[1], p[2]}) }
	m := meshtest.Grid{Cells: [3]int{2, 2, 2}, Order: 2, Map: thin}.Mesh(t)
	const steps = 8
	curved := 0
	for c := range m.CellCount() {
		if m.Curved(c) {
			curved++
		}
		for i := range steps * steps * steps {
			a, b, d := float64(i%steps)/(steps-1), float64(i/steps%steps)/(steps-1), float64(i/steps/steps)/(steps-1)
			if _, tangents := fem.ShapeAt(3, 2, fem.Barycentric{1 - a - b - d, a, b, d}).Map(m.Nodes, m.Cell(c)); a+b+d <= 1 && tangents.Det() <= 0 {
				t.Fatalf("cell %d is inverted", c)
			}
		}
	}
	if curved < m.CellCount()/2 {
		t.Errorf("only %d of %d cells are still curved", curved, m.CellCount())
	}
}

func TestFlatCellIsRefused(t *testing.T) {
	flat := mesh.Draft{Points: []geom.Vec{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}}, Solids: []mesh.Patch{{Tag: 1, Corners: []int32{0, 1, 2, 3}}}}
	if _, err := mesh.Build(flat, 2); err == nil {
		t.Error("a flat cell was accepted")
	}
}

func TestEncoding(t *testing.T) {
	m := meshtest.Grid{Cells: [3]int{2, 3, 2}, Order: 2, Map: meshtest.Tube, Halves: true}.Mesh(t)
	var buffer bytes.Buffer
	if err := m.Encode(&buffer); err != nil {
		t.Fatal(err)
	}
	if back, err := mesh.Decode(&buffer); err != nil || !reflect.DeepEqual(back, m) {
		t.Errorf("the mesh came back changed: %v", err)
	}
}

// Two pyramids stand on a square that is bent by a millionth, with a sliver between them.
func TestSliverIsRemoved(t *testing.T) {
	d := mesh.Draft{
		Points: []geom.Vec{{1, 0, 0}, {-1, 0, 0}, {0, 1, 1e-6}, {0, -1, 1e-6}, {0, 0, 1}, {0, 0, -1}},
		Solids: []mesh.Patch{{Tag: 1, Corners: []int32{0, 1, 3, 2, 0, 2, 3, 4, 1, 3, 2, 4, 0, 1, 2, 5, 1, 0, 3, 5}}},
		Faces:  []mesh.Patch{{Tag: 1, Corners: []int32{0, 2, 4, 2, 1, 4, 1, 3, 4, 3, 0, 4, 0, 2, 5, 2, 1, 5, 1, 3, 5, 3, 0, 5}}},
	}
	m, err := mesh.Build(d, 2)
	if err != nil {
		t.Fatal(err)
	}
	if near.Relative(t, "the volume", fem.Measure(m, m.Body()), 4.0/3, 1e-9); m.Flatness() < 0.05 {
		t.Errorf("the flatness is %g", m.Flatness())
	}
}
