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

// untangle repairs the cells that curving has turned inside out. It first bends
// edges inside the solid, which leaves the shape alone, and only then flattens
// the boundary. Straight cells are valid, so that always ends.
func (m *Mesh) untangle() {
	bad := slices.Concat(par.Map(m.CellCount(), 4096, func(lo, hi int) (bad []int32) {
		for c := lo; c < hi; c++ {
			if m.Validity(c) < leastValidity {
				bad = append(bad, int32(c))
			}
		}
		return bad
	})...)
	if len(bad) == 0 {
		return
	}
	cells := graph.Incidence(len(m.Nodes), m.Cells, 10, 10)
	onBoundary := make([]bool, len(m.Nodes))
	for _, f := range slices.Concat(m.Faces, m.Covered) {
		for _, n := range f.Facets {
			onBoundary[n] = true
		}
	}
	const bendingRounds, lastRound = 3, 30
	moved := map[int32]bool{}
	for round := 0; len(bad) > 0; round++ {
		touched := graph.NewSet(m.CellCount())
		for _, c := range bad {
			nodes := m.Cell(int(c))
			for e, ends := range CellEdges {
				if m.Validity(int(c)) >= leastValidity {
					break
				}
				n, a, b := nodes[4+e], m.Nodes[nodes[ends[0]]], m.Nodes[nodes[ends[1]]]
				touched.Add(cells.Row(n))
				switch chord := a.Mid(b); {
				case !onBoundary[n] && round < lastRound:
					m.bend(n, cells.Row(n), b.Sub(a).Norm())
				case round >= bendingRounds && m.Nodes[n] != chord:
					if onBoundary[n] && !moved[n] {
						moved[n], m.Straightened = true, append(m.Straightened, m.Nodes[n])
					}
					if m.Nodes[n] = chord.AddScaled(0.7, m.Nodes[n].Sub(chord)); round >= lastRound {
						m.Nodes[n] = chord
					}
				}
			}
		}
		bad = slices.DeleteFunc(touched.Drain(), func(c int32) bool { return m.Validity(int(c)) >= leastValidity })
	}
}

// bend moves node n, by compass search, to where the cells around it fall least
// short of a comfortable validity.
func (m *Mesh) bend(n int32, cells []int32, length float64) {
	shortfall := func() (sum float64) {
		for _, c := range cells {
			lack := max(0, 4*leastValidity-m.Validity(int(c)))
			sum += lack * lack
		}
		return sum
	}
	best := shortfall()
	for step, tries := length/16, 0; best > 0 && step > length/512 && tries < 20; tries++ {
		before := best
		for k := range 6 {
			from := m.Nodes[n]
			m.Nodes[n][k/2] += step * float64(1-2*(k%2))
			if s := shortfall(); s < best {
				best = s
			} else {
				m.Nodes[n] = from
			}
		}
		if best == before {
			step /= 3
		}
	}
}
