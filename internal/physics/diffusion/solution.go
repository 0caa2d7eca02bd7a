package diffusion

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
)

// Solution gives the fields and what crosses the boundary. Each is worked out when
// it is first asked for, since most steps of a march need few of them.
type Solution struct {
	physics.Solution
	system *system

	value, flux []float64
	entering    fem.Flows
	crossings   []fem.Crossing
}

// Value returns u at each node.
func (s *Solution) Value() []float64 {
	if s.value == nil {
		s.value = slices.Clone(s.system.u)
		floats.AddConst(s.system.datum, s.value)
		s.value = s.Spread(s.value, 1)
	}
	return s.value
}

// Flux returns −k ∇u at each node.
func (s *Solution) Flux() []float64 {
	if y := s.system; s.flux == nil {
		s.flux = y.conduction.Recover(s.Mesh, y.u, 3, func(dst []float64, cell *fem.Sampled, q int) {
			*(*geom.Vec)(dst) = y.fluxAt(cell, q)
		})
	}
	return s.flux
}

func (s *system) fluxAt(cell *fem.Sampled, q int) geom.Vec {
	g, k, f := &cell.Points[q].Gradient[0], &s.Conductivity[cell.Solid], -s.factor(cell, q)
	return geom.Vec{f * k[0] * g[0], f * k[1] * g[1], f * k[2] * g[2]}
}

// entering returns how much of a nodal flux enters at a point of a facet.
func entering(flux []float64, at *fem.Point) geom.Vec {
	var here geom.Vec
	at.Interpolate(here[:], flux, at.Nodes)
	return geom.Vec{-here.Dot(at.Normal)}
}

// Roughness says where elements of one order less fail to follow u.
func (s *Solution) Roughness() fem.Roughness { return s.system.conduction.Roughness(s.system.u) }

// Span returns a size for the changes in u, also where it is nearly uniform: in time,
// the most that it has moved so far, and else a little of its distance from the datum.
func (s *Solution) Span() float64 {
	if s.system.Transient != nil {
		return s.system.span
	}
	return floats.Norm(s.system.u, math.Inf(1)) / 20
}

// Level returns u on a Held that is uniform, measured from the first that is not a terminal.
func (s *Solution) Level(held int) float64 {
	return s.system.u[s.system.space.Simplices(s.system.Held[held].Region)[0]]
}

// Inflow returns the integral of an Inflow.
func (s *Solution) Inflow(i int) float64 {
	return fem.Integrate(s.system.space.Mesh, s.system.Inflows[i].Region, s.system.inflow(i))[0]
}

// Entering returns the rate into the body through each face that has a condition.
func (s *Solution) Entering() fem.Flows {
	if s.entering != nil {
		return s.entering
	}
	y := s.system
	s.entering = y.constraints.Reactions(y.solver.Imbalance, s.Mesh, func(_ int, at *fem.Point) geom.Vec { return entering(s.Flux(), at) })
	add := func(r mesh.Region, density func(*fem.Point) geom.Vec) {
		for _, tag := range r.Tags {
			if r.Dimension == 2 {
				s.entering = append(s.entering, fem.Flow{Dimension: 2, Tag: tag, Resultant: fem.Resultant{Force: fem.Integrate(y.space.Mesh, face(tag), density)}})
			}
		}
	}
	for i, in := range y.Inflows {
		add(in.Region, y.inflow(i))
	}
	for _, f := range y.Films {
		add(f.Region, func(at *fem.Point) geom.Vec {
			var u [1]float64
			at.Interpolate(u[:], y.u, at.Nodes)
			h, ambient := y.tangent(f, at)
			return geom.Vec{h * (ambient - u[0])}
		})
	}
	return s.entering
}

// Balance returns the sum of all that enters and is stored, over the size of its parts.
func (s *Solution) Balance() float64 {
	y := s.system
	rates := []float64{floats.Sum(y.Nodal)}
	if y.rate != nil {
		stored := make([]float64, len(y.u))
		y.capacity.Apply(stored, y.rate())
		rates = append(rates, -floats.Sum(stored))
	}
	for i, in := range y.Inflows {
		if in.Dimension == 3 || in.Whole { // no exposed face counts these
			rates = append(rates, s.Inflow(i))
		}
	}
	for _, f := range s.Entering() {
		rates = append(rates, f.Force[0])
	}
	// What enters and leaves through one face, or moves within the body, cancels in
	// the rates but not at the nodes.
	size := max(floats.Norm(rates, 1), floats.Norm(y.solver.Imbalance, 1), floats.Norm(y.fixed, 1)*1e-3, y.solver.Scale) / 2
	return physics.Imbalance(math.Abs(floats.Sum(rates)), size, s.Convergence.Noise)
}

// Dissipation returns k |∇u|² and the joints' h [u]², shared out to the nodes of Mesh: for current, the Joule heat.
func (s *Solution) Dissipation() []float64 {
	y := s.system
	nodal := make([]float64, len(s.Mesh.Nodes))
	y.conduction.Sample(y.u, func(cell *fem.Sampled) {
		for q, p := range cell.Points {
			power := -p.Weight * y.fluxAt(cell, q).Dot(p.Gradient[0])
			for i, node := range s.Mesh.Cell(cell.Cell) {
				nodal[node] += p.N[i] * power
			}
		}
	})
	y.dissipateJoints(nodal)
	return nodal
}
