package fem

import (
	"slices"

	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/raw"
)

var ones, halves = lane.Pack{1, 1, 1, 1, 1, 1, 1, 1}, lane.Pack{.5, .5, .5, .5, .5, .5, .5, .5}

// corners is the number of corners of a batch's simplices.
func (b *batch) corners() int {
	if len(b.nodes)%3 == 0 {
		return 3
	}
	return 4
}

// column leaves in w.r the column of the element matrices that belongs to
// component c of node k. With linear, it does so for the linear shape functions,
// which on a quadratic mesh gives the Galerkin coarse matrix. w.u must be zero,
// and is left so.
func (b *batch) column(w *workspace, components, k, c int, linear bool) {
	corners := len(b.nodes)
	if linear {
		corners = b.corners()
	}
	edges := mesh.CellEdges[:len(b.nodes)-corners]
	w.u[c][k] = ones
	for e, ends := range edges {
		if ends[0] == k || ends[1] == k {
			w.u[c][corners+e] = halves
		}
	}
	b.apply(w, components)
	w.u[c][k] = lane.Pack{}
	for e, ends := range edges {
		w.u[c][corners+e] = lane.Pack{}
		for i := range components {
			shareOut(&w.r[i][ends[0]], &w.r[i][ends[1]], &w.r[i][corners+e])
		}
	}
}

// block returns the diagonal block of node k in the term with gradients. w.u must be
// zero, and is left so.
func (b *batch) block(w *workspace, components, k int) *Gradient {
	block := &w.block
	switch term, _ := b.gradient.(*stiffness); {
	case term == nil:
		*block = Gradient{}
	case term.order == 3:
		cubicBlock(w, term, k, components)
	default:
		for c := range components {
			w.u[c][k] = ones
			term.apply(w, components)
			w.u[c][k] = lane.Pack{}
			for d := range components {
				block[c][d] = w.r[d][k]
			}
		}
	}
	return block
}

// diagonal returns the diagonal blocks of the matrix.
func (a *Operator) diagonal() []float64 {
	n := a.Components
	blocks := raw.Make[float64](a.Size() * n)
	a.sweep(func(chunk int, w *workspace) {
		w.u = [4]Nodal{}
		for i := range a.batches[chunk] {
			b := &a.batches[chunk][i]
			for k := range b.nodes {
				block := b.block(w, n, k)
				for l, node := range b.nodes[k][:b.count] {
					for c := range n {
						row := blocks[(int(node)*n+c)*n:][:n]
						for d := range row {
							row[d] += block[c][d][l]
						}
						for _, term := range b.masses {
							row[c] += term.diagonal(k, c, l)
						}
					}
				}
			}
		}
	})
	a.eachEntry(func(row, column int32, value float64) {
		if row == column {
			blocks[row] += value
		}
	})
	return blocks
}

// pattern joins the nodes that share a cell: all, or with linear the corners.
func (s *Space) pattern(linear bool) graph.Graph {
	if linear {
		return graph.Cliques(s.Vertices, s.Cells, 4, s.CellSize())
	}
	return graph.Cliques(len(s.Nodes), s.Cells, s.CellSize(), s.CellSize())
}

// slot is one row of blocks in a simplex's matrix: some components at one node.
type slot struct {
	node, first, count int
	offset             int32 // from the node's number to the row's
}

// slots lays out a simplex's unknowns. A pressure joins the velocity of its corner on
// the linear level, and has a row of its own after all nodes on the quadratic one.
func (a *Operator) slots(list []slot, b *batch, linear bool) []slot {
	nodes, count := len(b.nodes), a.Components
	if linear {
		if nodes = b.corners(); a.Mixed {
			count++
		}
	}
	for k := range nodes {
		list = append(list, slot{k, 0, count, 0})
	}
	for k := 0; k < b.corners() && a.Mixed && !linear; k++ {
		list = append(list, slot{k, 3, 1, int32(len(a.Nodes))})
	}
	return list
}

// assemble returns the matrix on the pattern of the corners, or of all nodes.
func (a *Operator) assemble(pattern graph.Graph) *linalg.Sparse {
	n, linear := a.Components, pattern.Len() < len(a.Nodes)
	if a.Mixed && linear {
		n++
	}
	m := linalg.NewSparse(pattern, pattern.Len(), n, n)
	a.sweep(func(chunk int, w *workspace) {
		w.u = [4]Nodal{}
		var places [14][lane.Count]int
		var slots []slot
		for i := range a.batches[chunk] {
			b := &a.batches[chunk][i]
			slots = a.slots(slots[:0], b, linear)
			for _, column := range slots {
				wanted := false
				for j, row := range slots {
					for l := range b.count {
						// Of a symmetric matrix, only the lower triangle is summed.
						r, c := b.nodes[row.node][l]+row.offset, b.nodes[column.node][l]+column.offset
						if places[j][l] = -1; r >= c || a.Mixed {
							places[j][l], wanted = pattern.Find(r, c)*n*n, true
						}
					}
				}
				for c := 0; c < column.count && wanted; c++ {
					b.column(w, a.Components, column.node, column.first+c, linear)
					for j, row := range slots {
						for l, at := range places[j][:b.count] {
							for d := 0; d < row.count && at >= 0; d++ {
								m.Values[at+d*n+c] += w.r[row.first+d][row.node][l]
							}
						}
					}
				}
			}
		}
	})
	if a.Mixed {
		return m
	}
	par.Range(m.Len(), 2048, func(lo, hi int) {
		for i := int32(lo); i < int32(hi); i++ {
			for k := m.Start[i+1] - 1; m.To[k] > i; k-- {
				upper, lower := m.Block(k), m.Block(m.Find(m.To[k], i))
				for r := range n {
					for c := range n {
						upper[r*n+c] = lower[c*n+r]
					}
				}
			}
		}
	})
	a.assembleJoints(m)
	return m
}

// ends returns the two corners between which each middle node lies.
func (s *Space) ends() [][2]int32 {
	ends := raw.Make[[2]int32](len(s.Nodes) - s.Vertices)
	par.After(s.before, func(i int) {
		for c := s.chunks[i].first; c < s.chunks[i].end; c++ {
			nodes := s.Cell(c)
			for e, middle := range nodes[4:] {
				ends[int(middle)-s.Vertices] = [2]int32{nodes[mesh.CellEdges[e][0]], nodes[mesh.CellEdges[e][1]]}
			}
		}
	})
	return ends
}

// transfer carries fields between the linear and the quadratic space.
type transfer struct {
	components int
	ends       [][2]int32
	middles    graph.Graph // at each corner, counted from the first middle node
}

func newTransfer(s *Space, components int) transfer {
	t := transfer{components: components, ends: s.ends()}
	flat := make([]int32, 0, 2*len(t.ends))
	for _, pair := range t.ends {
		flat = append(flat, pair[0], pair[1])
	}
	t.middles = graph.Incidence(s.Vertices, flat, 2, 2)
	return t
}

// groups extends the corners' order of elimination to all nodes. A middle node touches
// only cells that hold both its ends, so it can go with the earlier of the two.
func (t transfer) groups(corners []int32) []int32 {
	groups := slices.Clone(corners)
	for _, ends := range t.ends {
		groups = append(groups, min(groups[ends[0]], groups[ends[1]]))
	}
	return groups
}

// prolong interpolates a linear field.
func (t transfer) prolong(fine, coarse []float64) {
	middles := fine[copy(fine, coarse):]
	par.Range(len(t.ends), 8192, func(lo, hi int) {
		if t.components == 1 {
			for i, ends := range t.ends[lo:hi] {
				middles[lo+i] = (coarse[ends[0]] + coarse[ends[1]]) / 2
			}
			return
		}
		from, to := triples(coarse), triples(middles)[lo:hi]
		for i, ends := range t.ends[lo:hi] {
			p, q, x := &from[ends[0]], &from[ends[1]], &to[i]
			x[0], x[1], x[2] = (p[0]+q[0])/2, (p[1]+q[1])/2, (p[2]+q[2])/2
		}
	})
}

// restrict is the transpose of prolong.
func (t transfer) restrict(coarse, fine []float64) {
	middles := fine[len(coarse):]
	par.Range(t.middles.Len(), 2048, func(lo, hi int) {
		for v, from := lo, triples(middles); v < hi; v++ {
			var x, y, z float64
			if t.components == 1 {
				for _, i := range t.middles.Row(int32(v)) {
					x += middles[i]
				}
				coarse[v] = fine[v] + x/2
				continue
			}
			for _, i := range t.middles.Row(int32(v)) {
				p := &from[i]
				x, y, z = x+p[0], y+p[1], z+p[2]
			}
			coarse[3*v], coarse[3*v+1], coarse[3*v+2] = fine[3*v]+x/2, fine[3*v+1]+y/2, fine[3*v+2]+z/2
		}
	})
}
