package diffusion

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/raw"
)

// Solve calls visit with the steady solution, or with that of each step in turn.
// A Solution is valid until the next call.
func (p Problem) Solve(ctx context.Context, space *fem.Space, options fem.Options, visit func(*Solution) error) error {
	if err := p.Check(space); err != nil {
		return err
	}
	s := p.system(space, p.open(space))
	if s.options, space = options, s.space; p.Transient != nil {
		return s.march(ctx, visit)
	}
	s.guess()
	options.Trail.Guess(space, s.u)
	if err := s.solve(ctx, s.conduction, nil); err != nil {
		return err
	}
	options.Trail.KeepField(space, s.u)
	if err := s.raiseTerminals(ctx); err != nil {
		return err
	}
	return visit(s.solution(0))
}

// guess starts Newton's method, where radiation alone takes the heat away, at the
// uniform temperature that would do so. From a cold start it would overshoot.
func (s *system) guess() {
	var emitting geom.Vec // ∫ εσ and ∫ εσ u∞⁴
	for _, f := range s.Films {
		if !f.Radiates || len(s.Held) > 0 {
			return
		}
		emitting = emitting.Add(fem.Integrate(s.space.Mesh, f.Region, func(at *fem.Point) geom.Vec {
			return geom.Vec{1, math.Pow(f.Ambient.At(at.X, 0), 4)}.Scale(stefanBoltzmann * f.Coefficient.At(at.X, 0))
		}))
	}
	if emitting[0] > 0 {
		floats.AddConst(math.Pow(max(0, floats.Sum(s.fixed)+emitting[1])/emitting[0], 0.25)-s.datum, s.u)
	}
}

// solve finds u at the present time, from the guess that it holds.
func (s *system) solve(ctx context.Context, a *fem.Operator, history []float64) (err error) {
	const mostIterations = 80
	if s.constraints == nil || slices.ContainsFunc(s.Held, func(h Held) bool { return h.Value.Timed }) {
		if s.constraints, err = s.Problem.constraints(s.space, s.t, s.datum); err != nil {
			return err
		}
	}
	s.constraints.Impose(s.u)
	radiates := slices.ContainsFunc(s.Films, func(f Film) bool { return f.Radiates })
	for iteration := range mostIterations {
		whole := s.equations(a, history)
		if s.solver == nil {
			if s.solver, err = fem.NewSolver(ctx, whole, s.constraints, s.options); err != nil {
				return err
			}
		}
		s.solver.Change(whole, s.constraints)
		switch {
		case history != nil: // the history's share of the load grows with the steps, and the real rates do not
			s.solver.Scale = linalg.Norm(s.b) * s.Transient.Step / s.t
		case iteration > 0:
			s.solver.Scale = linalg.Norm(s.solver.Imbalance) + linalg.Norm(s.b)
		}
		var before []float64
		if radiates {
			before = slices.Clone(s.u)
		}
		report, err := s.solver.Solve(ctx, s.u, s.b)
		s.report = s.report.Worst(report)
		// The error after a Newton step is about the square of its relative size.
		// On a raised space a steady guess is so near that one step will do.
		if err != nil || !radiates || s.space.Base != nil && history == nil || floats.Distance(before, s.u, math.Inf(1)) <= 1e-5*math.Abs(s.datum+floats.Max(s.u)) {
			return err
		}
	}
	return fault.New(fault.SolverFailed, "The radiation did not converge in %d iterations. Check that no more heat is drawn out than can arrive.", mostIterations)
}

// march steps through time with one solver.
func (s *system) march(ctx context.Context, visit func(*Solution) error) error {
	in, n := s.Transient, len(s.u)
	for i, x := range s.space.Nodes {
		s.u[i] = in.Initial.At(x, 0) - s.datum
	}
	s.bounds = bounds{low: floats.Min(s.u), high: floats.Max(s.u)}
	last, earlier, past, history := slices.Clone(s.u), slices.Clone(s.u), raw.Make[float64](n), raw.Make[float64](n)
	// A raised march runs in step with the ordinary one, and guesses that it changes as that did.
	fem.Keep(s.options.Trail, s.space, func() []float64 { return s.u })
	leader, raised := fem.Recall[[]float64](s.options.Trail, s.space)
	var lead []float64
	if raised {
		lead = slices.Clone(s.u)
	}
	progress := s.options.Progress
	s.options.Progress = nil
	var a *fem.Operator
	var weight float64
	for k := 1; k <= in.Steps; k++ {
		now, w1, w2 := in.Rate(k)
		if now != weight {
			scaled := slices.Clone(in.Capacity)
			floats.Scale(now, scaled)
			a, weight = s.conduction.Clone(), now
			a.AddMass(scaled)
		}
		copy(past, last)
		linalg.Combine(past, -w2, earlier, -w1)
		s.capacity.Apply(history, past)
		if raised {
			linalg.Combine(s.u, -1, lead, 1)
			s.space.Prolong(lead, leader)
			linalg.Combine(s.u, 1, lead, 1)
		} else {
			linalg.Combine(s.u, -1, earlier, 2) // go on as in the last step
		}
		s.t = float64(k) * in.Step
		if err := s.solve(ctx, a, history); err != nil {
			return err
		}
		s.widen(k == 1)
		s.span = max(s.span, floats.Norm(s.u, math.Inf(1)))
		if k == in.Order && !slices.ContainsFunc(s.Films, Film.changes) {
			s.solver.Recycler = new(linalg.Recycler)
		}
		// The second step has the operator of all the rest, and shows what each costs.
		if left := in.Steps - k; k == in.Order && left > 0 {
			if err := s.solver.Expect(ctx, left*(s.report.Iterations+k-1)/k*2/3, left); err != nil {
				return err
			}
		}
		s.rate = func() []float64 {
			rate := slices.Clone(past)
			linalg.Combine(rate, now, s.u, -1)
			return rate
		}
		if err := visit(s.solution(k)); err != nil {
			return err
		}
		last, earlier = earlier, last
		if copy(last, s.u); progress != nil {
			progress(float64(k) / float64(in.Steps))
		}
	}
	return nil
}

// raiseTerminals completes u by superposition. It has been found with every
// terminal at the datum, and is found once more for each at a unit above it. The
// rates that those draw give the terminals' true levels.
func (s *system) raiseTerminals(ctx context.Context) (err error) {
	var terminals [][]int32
	var wanted []float64
	for _, h := range s.Held {
		if h.Terminal {
			terminals, wanted = append(terminals, s.space.NodesOf(h.Region)), append(wanted, h.Value.At(geom.Vec{}, 0))
		}
	}
	if terminals == nil {
		return nil
	}
	drawn := func(imbalance []float64) []float64 {
		rates := make([]float64, len(terminals))
		for t, nodes := range terminals {
			for _, node := range nodes {
				rates[t] += imbalance[node]
			}
		}
		return rates
	}
	imbalance, none := slices.Clone(s.solver.Imbalance), make([]float64, len(s.u))
	fields, imbalances := make([][]float64, len(terminals)), make([][]float64, len(terminals))
	conductance, reports := mat.NewDense(len(terminals), len(terminals), nil), make([]fem.Convergence, len(terminals))
	for t, nodes := range terminals {
		fields[t] = make([]float64, len(s.u))
		s.options.Trail.Guess(s.space, fields[t])
		s.constraints.Project(fields[t])
		for _, node := range nodes {
			fields[t][node] = 1
		}
		if reports[t], err = s.solver.Solve(ctx, fields[t], none); err != nil {
			return err
		}
		s.options.Trail.KeepField(s.space, fields[t])
		imbalances[t] = slices.Clone(s.solver.Imbalance)
		conductance.SetCol(t, drawn(s.solver.Imbalance))
	}
	linalg.Combine(wanted, -1, drawn(imbalance), 1)
	var levels mat.VecDense
	if levels.SolveVec(conductance, mat.NewVecDense(len(wanted), wanted)) != nil {
		return fault.New(fault.SolverFailed, "The terminals are joined to the fixed potential too weakly to carry their currents. Check the conductivities.")
	}
	for t := range terminals {
		linalg.Combine(s.u, levels.AtVec(t), fields[t], 1)
		linalg.Combine(imbalance, levels.AtVec(t), imbalances[t], 1)
		reports[t].Noise *= math.Abs(levels.AtVec(t))
		s.report = s.report.Worst(reports[t])
	}
	copy(s.solver.Imbalance, imbalance)
	return nil
}

// face is the region of one face.
func face(tag int) mesh.Region { return mesh.Region{Dimension: 2, Tags: []int{tag}} }

func (s *system) solution(step int) *Solution {
	solution := &Solution{Solution: physics.NewSolution(s.closed, len(s.u), s.report).At(step), system: s}
	solution.Opening = s.opening
	return solution
}
