package mesh

import (
	"math"
	"slices"

	"github.com/proofload/proofload/internal/geom"
)

// CellSides gives the corners and then the middles of each side of a quadratic cell.
// The first is also a facet's own.
var CellSides = [4][6]int{{0, 1, 2, 4, 5, 6}, {0, 1, 3, 4, 8, 7}, {1, 2, 3, 5, 9, 8}, {0, 2, 3, 6, 9, 7}}

// Places returns the weights of the corners at each node of a simplex. A cubic one has
// two nodes on each edge, at Lobatto's points, and then one on each side.
func Places(dimension, order int) (places [][4]float64) {
	add := func(corners []int, weights ...float64) {
		var λ [4]float64
		for i, w := range weights {
			λ[corners[i]] = w
		}
		places = append(places, λ)
	}
	for i := range dimension + 1 {
		add([]int{i}, 1)
	}
	far := (1 - 1/math.Sqrt(5)) / 2
	for _, ends := range CellEdges[:dimension*(dimension+1)/2] {
		switch order {
		case 2:
			add(ends[:], 0.5, 0.5)
		case 3:
			add(ends[:], 1-far, far)
			add(ends[:], far, 1-far)
		}
	}
	for side := 0; order == 3 && side < [4]int{2: 1, 3: 4}[dimension]; side++ {
		add(CellSides[side][:], 1.0/3, 1.0/3, 1.0/3)
	}
	return places
}

// Reshaped returns a mesh of the same simplices in another order, without its nodes.
// convert gives the new nodes of facets and segments. Only corners keep their normals.
func (m *Mesh) Reshaped(order int, cells []int32, convert func(dimension int, simplices []int32) []int32) *Mesh {
	out := *m
	out.Order, out.Cells, out.Nodes, out.Edges = order, cells, nil, slices.Clone(m.Edges)
	for i, e := range m.Edges {
		out.Edges[i].Segments = convert(1, e.Segments)
	}
	for _, faces := range []*[]Face{&out.Faces, &out.Covered} {
		*faces = slices.Clone(*faces)
		for i, f := range *faces {
			face := &(*faces)[i]
			if face.Facets = convert(2, f.Facets); f.Normals == nil {
				continue
			}
			face.Normals = make([]geom.Vec, len(face.Facets))
			for k := range f.Owners {
				copy(face.Normals[k*out.FacetSize():][:3], f.Normals[k*m.FacetSize():])
			}
		}
	}
	return &out
}

// Linear returns the mesh on the corners of this one.
func (m *Mesh) Linear() *Mesh {
	corners := func(dimension int, simplices []int32) (kept []int32) {
		for nodes := range slices.Chunk(simplices, m.Size(dimension)) {
			kept = append(kept, nodes[:dimension+1]...)
		}
		return kept
	}
	out := m.Reshaped(1, corners(3, m.Cells), corners)
	out.Nodes = slices.Clip(m.Nodes[:m.Vertices])
	return out
}
