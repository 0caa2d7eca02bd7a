package mesh

import (
	"slices"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/raw"
)

// Renumbered returns a copy in which node n has become number[n] and cell
// order[c] has become c. The caller gives the cells in the new numbering.
func (m *Mesh) Renumbered(cells, order, number []int32) *Mesh {
	out := *m
	out.Cells, out.Nodes, out.Edges = cells, raw.Make[geom.Vec](len(m.Nodes)), nil
	for n, p := range m.Nodes {
		out.Nodes[number[n]] = p
	}
	place := make([]int32, len(order))
	for c, old := range order {
		place[old] = int32(c)
	}
	out.changeFaces(func(f *Face) { f.Facets, f.Owners = through(number, f.Facets), through(place, f.Owners) })
	for _, e := range m.Edges {
		out.Edges = append(out.Edges, Edge{e.Tag, through(number, e.Segments)})
	}
	return &out
}

// changeFaces gives a copy of a mesh faces of its own, exposed and covered.
func (m *Mesh) changeFaces(change func(*Face)) {
	m.Faces, m.Covered = slices.Clone(m.Faces), slices.Clone(m.Covered)
	for _, faces := range [][]Face{m.Faces, m.Covered} {
		for i := range faces {
			change(&faces[i])
		}
	}
}

func through(table, indices []int32) []int32 {
	out := make([]int32, len(indices))
	for i, index := range indices {
		out[i] = table[index]
	}
	return out
}

// Split gives each solid its own copy of the nodes that it shares, so that a
// nodal field can jump between materials. The copies come last, and origins
// holds the node that each was copied from. With nothing shared it returns m.
func (m *Mesh) Split() (split *Mesh, origins []int32) {
	if len(m.Solids) == 1 {
		return m, nil
	}
	out, size := *m, m.CellSize()
	out.Cells = slices.Clone(m.Cells)
	holder, latest := make([]int, len(m.Nodes)), raw.Make[int32](len(m.Nodes))
	for s, solid := range m.Solids {
		for at := solid.First * size; at < solid.End*size; at++ {
			node := m.Cells[at]
			if holder[node] == 0 {
				latest[node] = node
			} else if holder[node] != s+1 {
				latest[node], origins = int32(len(m.Nodes)+len(origins)), append(origins, node)
			}
			holder[node], out.Cells[at] = s+1, latest[node]
		}
	}
	if origins == nil {
		return m, nil
	}
	out.Nodes = slices.Clip(m.Nodes)
	for _, node := range origins {
		out.Nodes = append(out.Nodes, m.Nodes[node])
	}
	out.changeFaces(func(f *Face) {
		f.Facets = slices.Clone(f.Facets)
		for at, node := range f.Facets {
			owner := int(f.Owners[at/m.FacetSize()])
			f.Facets[at] = out.Cell(owner)[slices.Index(m.Cell(owner), node)]
		}
	})
	return &out, origins
}
