package solid

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/raw"
)

// Solve finds the state of rest.
func (p Problem) Solve(ctx context.Context, s *fem.Space, options fem.Options) (*Solution, error) {
	constraints, err := p.constraints(s)
	if err != nil {
		return nil, err
	}
	a := fem.NewOperator(s, 3)
	p.setStiffness(a)
	u, out := raw.Make[float64](a.Size()), &Solution{problem: p, stiffness: a, constraints: constraints}
	b, err := out.load(a, s)
	if err != nil {
		return nil, err
	}
	solver, err := fem.NewSolver(ctx, a, constraints, options)
	if err != nil {
		return nil, err
	}
	options.Trail.Guess(s, u)
	constraints.Impose(u)
	if err := out.equilibrate(ctx, solver, u, b); err != nil {
		return nil, err
	}
	options.Trail.KeepField(s, u)
	out.Reactions = append(out.Reactions, constraints.Reactions(solver.Imbalance, out.Mesh, func(_ int, at *fem.Point) geom.Vec { return tractionOf(out.Stress, at) })...)
	out.Reactions = append(out.Reactions, p.springForces(s.Mesh, u)...)
	out.balance(s.Nodes, b, solver.Imbalance)
	out.Displacement = out.Spread(u, 3)
	return out, nil
}

// tractionOf returns that of a nodal stress at a point of a facet.
func tractionOf(stress []float64, at *fem.Point) geom.Vec {
	var σ Tensor
	at.Interpolate(σ[:], stress, at.Nodes)
	return σ.Mat().Apply(at.Normal)
}

// load returns the load vector on an operator's space, which is the closed one or an
// opening of it, and sets Weight and Loads.
func (s *Solution) load(a *fem.Operator, closed *fem.Space) ([]float64, error) {
	p, b := s.problem, raw.Make[float64](a.Size())
	tractions, err := p.tractions(a.Mesh)
	if err != nil {
		return nil, err
	}
	if p.Warming != nil {
		// The load that holds the body still is integrated at the points of the
		// stiffness, so that free expansion leaves no stress.
		a.Sample(raw.Make[float64](a.Size()), func(cell *fem.Sampled) {
			for q, point := range cell.Points {
				pressure := -point.Weight * p.stressAt(closed, cell, q)[0]
				for i, node := range a.Cell(cell.Cell) {
					for c, slope := range cell.Slope(q, point.DN[i]) {
						b[3*int(node)+c] += pressure * slope
					}
				}
			}
		})
	}
	for i, m := range p.Materials {
		if p.Gravity != (geom.Vec{}) {
			solid := mesh.Region{Dimension: 3, Tags: []int{a.Solids[i].Tag}}
			s.Weight = s.Weight.Plus(fem.AddLoad(b, a.Mesh, solid, func(*fem.Point) geom.Vec { return p.Gravity.Scale(m.Density) }))
		}
	}
	for i, load := range p.Loads {
		s.Loads = append(s.Loads, fem.AddLoad(b, a.Mesh, load.Region, tractions[i]))
	}
	return b, nil
}

// Crossings returns what each solid's neighbours exert on it. That is what the equations
// of the solid alone lack.
func (s *Solution) Crossings() []fem.Crossing {
	closed := s.stiffness.Space
	o := closed.Opened(func(int, int) bool { return true })
	a := fem.NewOperator(o.Space, 3)
	s.problem.setStiffness(a)
	b, _ := (&Solution{problem: s.problem}).load(a, closed) // it succeeded on the same faces
	imbalance, stress := make([]float64, a.Size()), o.FromParted(s.Stress)
	a.Apply(imbalance, o.FromParted(s.Displacement))
	linalg.Combine(imbalance, -1, b, 1)
	c, _ := fem.NewConstraints(o.Space, 3, s.problem.Supports) // as did this
	if slant, _ := slantOf(c, o.Mesh, stress); slant != nil {
		linalg.Combine(imbalance, -1, slant, 1)
	}
	return o.Crossings(3, s.problem.Supports, imbalance, func(at *fem.Point) geom.Vec { return tractionOf(stress, at) })
}

// equilibrate solves, and recovers the stress.
//
// A curved roller holds each node along the CAD normal, which lets the body slide
// freely. Its pressure, though, acts along the consistent normal ∮ N n, which differs
// a little. The difference is added as a load, from the stress of the last solve, so
// that a uniform pressure is in equilibrium however coarse the mesh.
func (s *Solution) equilibrate(ctx context.Context, solver *fem.Solver, u, b []float64) error {
	const mostRounds = 12
	a, load := s.stiffness, b
	var report fem.Convergence
	for round, change := 0, math.Inf(1); ; round++ {
		before := s.Stress
		latest, err := solver.Solve(ctx, u, load)
		if err != nil {
			return err
		}
		report, solver.Scale = report.Worst(latest), max(solver.Scale, min(latest.First, linalg.Norm(solver.Imbalance)+linalg.Norm(b)))
		s.Solution, s.solver = physics.NewSolution(a.Space, a.Size(), report), solver
		if s.recoverStress(a, u); before != nil {
			previous := change
			if change = floats.Distance(before, s.Stress, math.Inf(1)); change <= 1e-3*floats.Norm(s.Stress, math.Inf(1)) || change > previous {
				return nil
			}
		}
		extra, flows := s.Slant()
		if extra == nil || round == mostRounds {
			return nil
		}
		linalg.Combine(extra, 1, b, 1)
		load, s.Reactions = extra, flows
	}
}

// balance weighs the loads against the reactions. Its scale is the sum of the
// sizes of the nodal forces, since a pressure vessel's loads sum to nothing.
func (s *Solution) balance(nodes []geom.Vec, b, imbalance []float64) {
	sum, size := s.Weight, 0.0
	for _, load := range s.Loads {
		sum = sum.Plus(load)
	}
	for _, reaction := range s.Reactions {
		sum = sum.Plus(reaction.Resultant)
	}
	for i := 0; i < len(b); i += 3 {
		size += geom.Vec(b[i:]).Norm()
	}
	if size == 0 { // driven by displacements alone
		for _, force := range imbalance {
			size += math.Abs(force) / 2
		}
	}
	for _, reaction := range s.Reactions {
		size = max(size, reaction.Force.Norm())
	}
	box := geom.Bound(nodes...)
	s.Balance = physics.Imbalance(sum.Force.Norm(), size, s.Convergence.Noise)
	s.MomentBalance = physics.Imbalance(sum.About(box.Min.Mid(box.Max)).Norm()/box.Size().Norm(), size, s.Convergence.Noise)
}
