package mesh_test

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/mesh/meshtest"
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
