package mesh_test

import (
	"slices"
	"testing"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/mesh/meshtest"
	"github.com/proofload/proofload/internal/near"
)

// Cutting towards a corner keeps the body, leaves no hanging node, and keeps cells in shape.
func TestBisection(t *testing.T) {
	m := meshtest.Grid{Cells: [3]int{3, 4, 2}, Order: 2, Map: meshtest.Tube, Jitter: 0.1}.Mesh(t)
	volume, flatness := fem.Measure(m, m.Body()), m.Flatness()
	for range 8 {
		cuts := make([]int8, m.CellCount())
		for c := range cuts {
			if slices.ContainsFunc(m.Cell(c)[:4], func(v int32) bool { return m.Nodes[v] == geom.Vec{1} }) {
				cuts[c] = 3
			}
		}
		m = m.Bisected(cuts)
	}
	near.Relative(t, "the volume", fem.Measure(m, m.Body()), volume, 1e-12)
	if m.Flatness() < flatness/4 || m.CellCount() > 5000 {
		t.Errorf("%d cells, with a flatness of %g from %g", m.CellCount(), m.Flatness(), flatness)
	}
	// Each side belongs to two cells, or to one and a face.
	sides := map[[6]int32]int{}
	count := func(nodes ...int32) { sides[[6]int32(slices.Sorted(slices.Values(nodes)))]++ }
	for nodes := range slices.Chunk(m.Cells, 10) {
		for _, s := range mesh.CellSides {
			count(nodes[s[0]], nodes[s[1]], nodes[s[2]], nodes[s[3]], nodes[s[4]], nodes[s[5]])
		}
	}
	for _, f := range m.Faces {
		for i, owner := range f.Owners {
			if count(f.Facets[6*i:][:6]...); !slices.Contains(m.Cell(int(owner)), f.Facets[6*i+3]) {
				t.Fatalf("a facet of face %d has the wrong owner", f.Tag)
			}
		}
	}
	for side, n := range sides {
		if n != 2 {
			t.Fatalf("side %v is held %d times", side, n)
		}
	}
}

func TestApproachKeepsCellsValid(t *testing.T) {
	m := meshtest.Grid{Cells: [3]int{3, 3, 3}, Order: 2, Map: meshtest.Box(geom.Vec{1, 1, 1})}.Mesh(t)
	top, side := m.Face(6).Facets[3], m.Face(1).Facets[3]
	gentle := m.Nodes[side].Add(geom.Vec{-0.01})
	m.Approach(map[int32]geom.Vec{top: m.Nodes[top].Add(geom.Vec{2: -0.9}), side: gentle})
	for c := range m.CellCount() {
		if m.Validity(c) <= 0 {
			t.Fatalf("cell %d is inside out", c)
		}
	}
	if m.Nodes[side] != gentle {
		t.Error("a harmless move was not made")
	}
}
