package mesh

import (
	"math"
	"slices"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/par"
)

// leastValidity is the Validity that every cell of a built mesh has.
const leastValidity = 0.05

// Validity returns a lower bound, over all of cell c, on the Jacobian's
// determinant divided by that of the straight cell with the same corners.
//
// The determinant is a cubic, so it is nowhere less than the least of its 20
// Bernstein coefficients. Sampling it at points would prove nothing.
func (m *Mesh) Validity(c int) float64 {
	if !m.Curved(c) {
		return 1
	}
	nodes := m.Cell(c)
	var control [4][4]geom.Vec
	for i := range 4 {
		control[i][i] = m.Nodes[nodes[i]]
	}
	for e, ends := range CellEdges {
		i, j := ends[0], ends[1]
		control[i][j] = m.Nodes[nodes[4+e]].Scale(2).Sub(control[i][i].Mid(control[j][j]))
		control[j][i] = control[i][j]
	}
	var tangent [3][4]geom.Vec // half of ∂x/∂ξ at each corner
	for d := range 3 {
		for k := range 4 {
			tangent[d][k] = control[k][d+1].Sub(control[k][0])
		}
	}
	// The sum of the codes of three corners tells which they are, in any order.
	code := [4]int{0, 1, 4, 16}
	var sum, count [49]float64
	for i := range 4 {
		for j := range 4 {
			area := tangent[0][i].Cross(tangent[1][j])
			for k := range 4 {
				at := code[i] + code[j] + code[k]
				sum[at] += area.Dot(tangent[2][k])
				count[at]++
			}
		}
	}
	least := math.Inf(1)
	for at, n := range count {
		if n > 0 {
			least = min(least, sum[at]/n)
		}
	}
	return 8 * least / m.straight(nodes).Det()
}

// untangler repairs the cells that curving has turned inside out.
type untangler struct {
	*Mesh
	cells graph.Graph // at each node
	fixed []bool      // the nodes on faces
}

// invalid returns those of some cells whose Validity is too low.
func (m *Mesh) invalid(cells []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(cells), func(c int32) bool { return m.Validity(int(c)) >= leastValidity })
}

// those returns the cells that pass a test.
func (m *Mesh) those(test func(c int) bool) []int32 {
	return slices.Concat(par.Map(m.CellCount(), 4096, func(lo, hi int) (cells []int32) {
		for c := lo; c < hi; c++ {
			if test(c) {
				cells = append(cells, int32(c))
			}
		}
		return cells
	})...)
}

func (m *Mesh) flat(c int) bool { return m.shape(c) < 3e-3 }

// sliver reports whether cell c is nearly flat although none of its facets is small:
// a chance of the mesher's, and not the mark of a thin part.
func (m *Mesh) sliver(c int) bool {
	e := m.straight(m.Cell(c))
	least := min(e[0].Cross(e[1]).Norm(), e[1].Cross(e[2]).Norm(), e[2].Cross(e[0]).Norm(), e[1].Sub(e[0]).Cross(e[2].Sub(e[0])).Norm())
	return m.flat(c) && least > 30*m.shape(c)*max(e[0].Dot(e[0]), e[1].Dot(e[1]), e[2].Dot(e[2]))
}

// inflate moves the inner corners of flat cells, and returns those that are still slivers.
func (u untangler) inflate(flat []int32) []int32 {
	for _, c := range flat {
		for _, v := range u.Cell(int(c))[:4] {
			if !u.fixed[v] && u.flat(int(c)) {
				u.move(v, u.straight(u.Cell(int(c)))[0].Norm()/2)
			}
		}
	}
	return slices.DeleteFunc(flat, func(c int32) bool { return !u.sliver(int(c)) })
}

func (m *Mesh) untangler() untangler {
	u := untangler{m, graph.Incidence(len(m.Nodes), m.Cells, 10, 10), make([]bool, len(m.Nodes))}
	for _, f := range slices.Concat(m.Faces, m.Covered) {
		for _, n := range f.Facets {
			u.fixed[n] = true
		}
	}
	return u
}

// pinned reports whether the boundary alone makes cell c invalid: it has a corner whose
// three edges all lie on faces, and leave it in nearly one plane.
func (u untangler) pinned(c int32) bool {
	nodes := u.Cell(int(c))
	for _, corner := range [4][4]int{{0, 1, 2, 3}, {1, 0, 3, 2}, {2, 0, 1, 3}, {3, 0, 2, 1}} {
		var tangents geom.Mat
		held, origin := true, u.Nodes[nodes[corner[0]]]
		for i, other := range corner[1:] {
			middle := nodes[4+slices.Index(CellEdges[:], [2]int{min(corner[0], other), max(corner[0], other)})]
			held, tangents[i] = held && u.fixed[middle], u.Nodes[middle].Sub(origin).Scale(4).Sub(u.Nodes[nodes[other]].Sub(origin))
		}
		if held && tangents.Det() < leastValidity*u.straight(nodes).Det() {
			return true
		}
	}
	return false
}

// relax moves the inner nodes of bad cells, which leaves the shape alone, and returns
// the cells that are still bad.
func (u untangler) relax(bad []int32, rounds int) []int32 {
	touched := graph.NewSet(u.CellCount())
	for range rounds {
		for _, c := range bad {
			if touched.Add([]int32{c}); u.pinned(c) {
				continue
			}
			nodes := u.Cell(int(c))
			length := math.Cbrt(u.straight(nodes).Det())
			for _, n := range nodes {
				if !u.fixed[n] && u.Validity(int(c)) < 2*leastValidity {
					u.move(n, length)
					touched.Add(u.cells.Row(n))
				}
			}
		}
		bad = u.invalid(touched.Drain())
	}
	return bad
}

// flatten draws the edges of bad cells towards their chords. Straight cells are valid,
// so it always ends.
func (u untangler) flatten(bad []int32) {
	const lastRound = 30
	moved, touched := map[int32]bool{}, graph.NewSet(u.CellCount())
	for round := 0; len(bad) > 0; round++ {
		for _, c := range bad {
			nodes := u.Cell(int(c))
			for e, ends := range CellEdges {
				n, chord := nodes[4+e], u.Nodes[nodes[ends[0]]].Mid(u.Nodes[nodes[ends[1]]])
				if touched.Add(u.cells.Row(n)); u.Nodes[n] == chord || !u.fixed[n] && round < lastRound || u.Validity(int(c)) >= leastValidity {
					continue
				}
				if u.fixed[n] && !moved[n] {
					moved[n], u.Straightened = true, append(u.Straightened, u.Nodes[n])
				}
				if u.Nodes[n] = chord.AddScaled(0.7, u.Nodes[n].Sub(chord)); round >= lastRound {
					u.Nodes[n] = chord
				}
			}
		}
		if bad = u.invalid(touched.Drain()); round < lastRound {
			bad = u.relax(bad, 1)
		}
	}
}

// move takes inner node n, by compass search, to where the cells around it fall least
// short of a comfortable validity and shape. A vertex takes its edges along.
func (u untangler) move(n int32, length float64) {
	cells, vertex := u.cells.Row(n), int(n) < u.Vertices
	var middles []int32
	var others []int32 // the vertex at the far end of each
	var bulges []geom.Vec
	for _, c := range cells {
		nodes := u.Cell(int(c))
		for e, ends := range CellEdges {
			a, b := nodes[ends[0]], nodes[ends[1]]
			if (a == n || b == n) && !slices.Contains(middles, nodes[4+e]) {
				middles, others = append(middles, nodes[4+e]), append(others, a+b-n)
				bulges = append(bulges, u.Nodes[nodes[4+e]].Sub(u.Nodes[a].Mid(u.Nodes[b])))
			}
		}
	}
	place := func(p geom.Vec) {
		u.Nodes[n] = p
		for i, middle := range middles {
			u.Nodes[middle] = p.Mid(u.Nodes[others[i]]).Add(bulges[i])
		}
	}
	shortfall := func(limit float64) (sum float64) {
		for _, c := range cells {
			if vertex {
				shape := u.shape(int(c))
				if !(shape > 0) {
					return math.Inf(1)
				}
				sum += 1e-4 / (shape * shape)
			}
			lack := max(0, 5*leastValidity-u.Validity(int(c)))
			if sum += lack * lack; sum > limit {
				break
			}
		}
		return sum
	}
	best := shortfall(math.Inf(1))
	for step, tries := length/8, 0; best > 0 && step > length/128 && tries < 12; tries++ {
		before := best
		for k := range 6 {
			from := u.Nodes[n]
			place(from.AddScaled(step*float64(1-2*(k%2)), geom.Axis(k/2)))
			if s := shortfall(best); s < best {
				best = s
			} else {
				place(from)
			}
		}
		if best == before {
			step /= 3
		}
	}
}

// shape returns the ratio of the volume between a cell's corners to that of a regular
// cell with the same mean square edge.
func (m *Mesh) shape(c int) float64 {
	e, squares := m.straight(m.Cell(c)), 0.0
	for i := range e {
		other := e[i].Sub(e[(i+1)%3])
		squares += e[i].Dot(e[i]) + other.Dot(other)
	}
	return math.Sqrt2 * e.Det() / (squares / 6 * math.Sqrt(squares/6))
}

// divide returns the draft of the mesh with a new inner vertex for each bad cell: on
// its longest inner edge, or else at its centre. points gives each vertex's place in
// the draft.
func (u untangler) divide(d Draft, bad, points []int32) Draft {
	d.Points = slices.Clone(d.Points)
	for v, p := range points {
		d.Points[p] = u.Nodes[v]
	}
	children := map[int32][]int32{}
	// cut replaces a cell by those in which the new point takes the place of each of some corners.
	cut := func(c int32, corners []int32) {
		for _, corner := range corners {
			for _, v := range u.Cell(int(c))[:4] {
				if children[c] = append(children[c], points[v]); v == corner {
					children[c][len(children[c])-1] = int32(len(d.Points) - 1)
				}
			}
		}
	}
	for _, c := range bad {
		nodes, longest, best := u.Cell(int(c)), 0.0, -1
		for e, ends := range CellEdges {
			if length := u.Nodes[nodes[ends[0]]].Sub(u.Nodes[nodes[ends[1]]]).Norm(); !u.fixed[nodes[4+e]] && length > longest {
				longest, best = length, e
			}
		}
		corners, around := nodes[:4], []int32{c}
		if best >= 0 {
			corners, around = []int32{nodes[CellEdges[best][0]], nodes[CellEdges[best][1]]}, u.cells.Row(nodes[4+best])
		}
		if slices.ContainsFunc(around, func(c int32) bool { return children[c] != nil }) {
			continue
		}
		var centre geom.Vec
		for _, v := range corners {
			centre = centre.AddScaled(1/float64(len(corners)), u.Nodes[v])
		}
		d.Points = append(d.Points, centre)
		for _, c := range around {
			cut(c, corners)
		}
	}
	d.Solids = nil
	for _, solid := range u.Solids {
		p := Patch{Tag: solid.Tag}
		for c := solid.First; c < solid.End; c++ {
			if p.Corners = append(p.Corners, children[int32(c)]...); children[int32(c)] == nil {
				for _, v := range u.Cell(c)[:4] {
					p.Corners = append(p.Corners, points[v])
				}
			}
		}
		d.Solids = append(d.Solids, p)
	}
	return d
}
