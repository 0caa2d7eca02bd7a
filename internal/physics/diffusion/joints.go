package diffusion

import (
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/linalg"
)

// Joint is an imperfect contact between two sets of solids, given by index.
type Joint struct {
	Between     [2][]int
	Conductance float64 // for each unit of area
	Total       bool    // Conductance is that of the whole area instead
}

func (j Joint) leads(from, to int) bool {
	return slices.Contains(j.Between[0], from) && slices.Contains(j.Between[1], to)
}

// open parts the solids at the joints. It returns nil if there are none.
func (p Problem) open(s *fem.Space) *fem.Opening {
	if len(p.Joints) == 0 {
		return nil
	}
	return s.Opened(func(a, b int) bool {
		return slices.ContainsFunc(p.Joints, func(j Joint) bool { return j.leads(a, b) || j.leads(b, a) })
	})
}

// eachSeam visits one side of every joint, with its conductance for each unit of area.
func (s *system) eachSeam(visit func(seam fem.Seam, h float64)) {
	for _, j := range s.Joints {
		seams := slices.DeleteFunc(slices.Clone(s.opening.Seams), func(seam fem.Seam) bool { return !j.leads(seam.Solid, seam.Other) })
		h, area := j.Conductance, 0.0
		for _, seam := range seams {
			area += fem.Measure(s.space.Mesh, seam.Region())
		}
		if j.Total {
			h /= area
		}
		for _, seam := range seams {
			visit(seam, h)
		}
	}
}

// dissipateJoints adds h [u]² to the nodes of the parted mesh, half on either side.
func (s *system) dissipateJoints(nodal []float64) {
	if s.opening == nil {
		return
	}
	parted := make([]int32, len(s.u))
	for node, own := range s.opening.Nodes {
		parted[own] = int32(node)
	}
	s.eachSeam(func(seam fem.Seam, h float64) {
		fem.Walk(s.space.Mesh, 2, s.space.Face(seam.Tag).Facets, func(at *fem.Point) {
			var here, there [1]float64
			at.Interpolate(here[:], s.u, at.Nodes)
			at.Interpolate(there[:], s.u, seam.Twins(at))
			half := at.Weight * h * (here[0] - there[0]) * (here[0] - there[0]) / 2
			for i, n := range at.N {
				nodal[parted[at.Nodes[i]]] += n * half
				nodal[parted[seam.Twins(at)[i]]] += n * half
			}
		})
	})
}

// Crossings returns the rate into each solid through each of its interfaces. It is what
// the equations of that solid alone lack.
func (s *Solution) Crossings() []fem.Crossing {
	y := s.system
	if s.crossings != nil || len(y.space.Covered) == 0 {
		return s.crossings
	}
	if y.apart == nil {
		alone := y.Problem
		alone.Joints = nil
		y.apart = alone.system(y.closed, y.closed.Opened(func(int, int) bool { return true }))
	}
	a := y.apart
	a.t, a.u = y.t, a.opening.FromParted(s.Spread(y.u, 1))
	imbalance := make([]float64, len(a.u))
	a.equations(a.conduction, nil).Apply(imbalance, a.u)
	if linalg.Combine(imbalance, -1, a.b, 1); y.rate != nil {
		a.capacity.Apply(a.b, a.opening.FromParted(s.Spread(y.rate(), 1)))
		linalg.Combine(imbalance, 1, a.b, 1)
	}
	flux := a.opening.FromParted(s.Flux())
	s.crossings = a.opening.Crossings(1, y.supports(y.t, y.datum), imbalance, func(at *fem.Point) geom.Vec { return entering(flux, at) })
	return s.crossings
}
