package adapt

import (
	"container/heap"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// Sampling says how well a mesh's quadrature sees a function.
type Sampling struct {
	Cells []float64 // how much of its integral each gets wrong
	// Net is the error of the whole integral, over that of the function's size. Gross is the
	// sum of Cells, over the integral of the function's distance from its mean, or 1 if a
	// peak lies unseen between the points.
	Net, Gross float64
}

// part is some of a straight cell or facet.
type part struct {
	corners           [4]geom.Vec
	cell              int32
	measure, integral float64
	doubt             float64 // a bound on the integral's error
}

type parts []part

func (p parts) Len() int           { return len(p) }
func (p parts) Less(i, j int) bool { return p[i].doubt > p[j].doubt }
func (p parts) Swap(i, j int)      { p[i], p[j] = p[j], p[i] }
func (p *parts) Push(x any)        { *p = append(*p, x.(part)) }
func (p *parts) Pop() any          { panic("parts are only divided") }

// Sample holds the mesh's quadrature of f over faces or solids against a far finer one.
// That divides wherever the bounds of f over a box leave the most doubt, so no load is too
// narrow for it to find.
func Sample(m *mesh.Mesh, r mesh.Region, f func(geom.Vec) float64, bounds func(geom.Box) (lo, hi float64)) Sampling {
	const divisions = 20_000
	n, rule := r.Dimension+1, fem.NewRule(r.Dimension, 1, 2*m.Order)
	whole, low, high, peakCell := floats.Sum(rule.Weights), math.Inf(1), math.Inf(-1), [2]int32{}
	weigh := func(p part) part {
		p.integral = 0
		for q, λ := range rule.Places {
			var x geom.Vec
			for i := range n {
				x = x.AddScaled(λ[i], p.corners[i])
			}
			switch v := f(x); {
			case v-v != 0: // off the curved part, where the function need have no value
			case v < low || v > high:
				if v < low {
					low, peakCell[0] = v, p.cell
				}
				if v > high {
					high, peakCell[1] = v, p.cell
				}
				fallthrough
			default:
				p.integral += v * p.measure * rule.Weights[q] / whole
			}
		}
		lo, hi := bounds(geom.Bound(p.corners[:n]...))
		p.doubt = p.measure * min(hi-lo, 1e30)
		return p
	}
	s, all := Sampling{Cells: make([]float64, m.CellCount())}, simplices(m, r)
	for i := range all {
		all[i] = weigh(all[i])
		s.Cells[all[i].cell] -= all[i].integral
	}
	seenLow, seenHigh := low, high
	for _, node := range m.Simplices(r) {
		if v := f(m.Nodes[node]); v-v == 0 {
			seenLow, seenHigh = min(seenLow, v), max(seenHigh, v)
		}
	}
	heap.Init(&all)
	for k := 0; k < divisions && len(all) > 0 && all[0].doubt > 0; k++ {
		near, far := all[0].halves(n)
		all[0] = weigh(near)
		heap.Fix(&all, 0)
		heap.Push(&all, weigh(far))
	}
	var integral, measure, size, variation float64
	for _, p := range all {
		s.Cells[p.cell] += p.integral
		integral, measure, size = integral+p.integral, measure+p.measure, size+math.Abs(p.integral)
	}
	for _, p := range all {
		variation += math.Abs(p.integral - integral*p.measure/measure)
	}
	if !(variation > 1e-9*size) {
		return Sampling{Cells: make([]float64, m.CellCount())}
	}
	s.Net, s.Gross = math.Abs(floats.Sum(s.Cells))/size, floats.Norm(s.Cells, 1)/variation
	for c, e := range s.Cells {
		s.Cells[c] = math.Abs(e)
	}
	for side, unseen := range []float64{seenLow - low, high - seenHigh} {
		if unseen > (high-low)/4 {
			s.Gross, s.Cells[peakCell[side]] = 1, floats.Sum(s.Cells)
		}
	}
	return s
}

// simplices lists those of a region as straight parts.
func simplices(m *mesh.Mesh, r mesh.Region) (all parts) {
	add := func(cell int32, nodes []int32) {
		p := part{cell: cell}
		var edges geom.Mat
		for i, node := range nodes[:r.Dimension+1] {
			if p.corners[i] = m.Nodes[node]; i > 0 {
				edges[i-1] = p.corners[i].Sub(p.corners[0])
			}
		}
		if p.measure = math.Abs(edges.Det()) / 6; r.Dimension == 2 {
			p.measure = edges[0].Cross(edges[1]).Norm() / 2
		}
		all = append(all, p)
	}
	for _, solid := range m.Solids {
		for c := solid.First; c < solid.End && r.Dimension == 3 && slices.Contains(r.Tags, solid.Tag); c++ {
			add(int32(c), m.Cell(c))
		}
	}
	for _, face := range m.Faces {
		for i := 0; i < len(face.Owners) && r.Dimension == 2 && slices.Contains(r.Tags, face.Tag); i++ {
			add(face.Owners[i], face.Facets[i*m.FacetSize():])
		}
	}
	return all
}

// halves divides a part with n corners at its longest edge.
func (p part) halves(n int) (near, far part) {
	ends := slices.MaxFunc(mesh.CellEdges[:n*(n-1)/2], func(a, b [2]int) int {
		return int(math.Copysign(1, p.corners[a[0]].Sub(p.corners[a[1]]).Norm()-p.corners[b[0]].Sub(p.corners[b[1]]).Norm()))
	})
	p.measure /= 2
	near, far = p, p
	near.corners[ends[1]] = p.corners[ends[0]].Mid(p.corners[ends[1]])
	far.corners[ends[0]] = near.corners[ends[1]]
	return near, far
}
