package flow

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/raw"
)

// LaminarLimit is the Reynolds number above which flow in a duct may be turbulent.
const LaminarLimit = 2300

// system is a Problem as it is being solved. Its unknowns are the velocities and
// then the pressures, which are measured from a datum.
type system struct {
	*boundary
	options  fem.Options
	geometry *fem.Operator
	solver   *fem.MixedSolver
	winds    []wind
	fluids   []Fluid // of each batch
	fixes    []mend
	mouths   []*mouth

	rate             float64 // the weight of the present velocity in its rate of change
	base             *fem.Operator
	picard, jacobian linalg.Operator
	prepared         bool
	slow             bool // even a new preconditioner needs many iterations, and there is no better one
	factored         bool // the preconditioner is a factor of the whole system

	t, datum        float64
	x, b, imbalance []float64
	r, step, trial  []float64
	scale           float64 // the largest residual that the data have caused
	throughput      float64 // the largest flow of the steps so far, which sets the noise of a decayed one
	report          fem.Convergence
}

// Solve calls visit with the steady flow, or with that of each step in turn. A
// Solution is valid until the next call.
func (p Problem) Solve(ctx context.Context, space *fem.Space, options fem.Options, visit func(*Solution) error) (err error) {
	s := &system{options: options, geometry: fem.NewOperator(space, 3), winds: raw.Make[wind](space.Batches), fluids: make([]Fluid, space.Batches)}
	if s.boundary, err = p.boundary(space); err != nil {
		return err
	}
	if s.solver, err = fem.NewMixedSolver(s.constraints, options); err != nil {
		return err
	}
	n := 3 * len(space.Nodes)
	for _, v := range []*[]float64{&s.x, &s.b, &s.imbalance, &s.r, &s.step, &s.trial} {
		*v = raw.Make[float64](n + space.Vertices)
	}
	s.geometry.Sample(s.x, func(cell *fem.Sampled) { s.fluids[cell.Batch] = p.Fluids[cell.Solid] })
	s.base, s.report.Method = s.geometry, "a block preconditioner"
	copy(s.trial[n:], slices.Repeat([]float64{1}, space.Vertices))
	s.operator(terms{}).Apply(s.r, s.trial)
	s.fixes, s.mouths = s.mends(s.r[:n]), s.boundary.mouths()
	if p.Transient != nil {
		return s.march(ctx, visit)
	}
	if err := s.pose(0, 0, 0, 0); err != nil {
		return err
	}
	if err := s.settle(ctx); err != nil {
		return err
	}
	return visit(s.solution(0))
}

func (s *system) law(batch int, t terms) law {
	return law{&s.winds[batch], t, s.fluids[batch].Viscosity}
}

func (s *system) operator(t terms) *fem.Operator {
	a := s.base.Clone()
	a.SetMixed(func(batch int) fem.MixedLaw { return s.law(batch, t) })
	return a
}

// whole returns the left side of the equations, or with Newton's terms its derivative.
func (s *system) whole(t terms) linalg.Operator {
	a := mended(s.operator(t), s.fixes)
	return linalg.Func(func(dst, x []float64) {
		a.Apply(dst, x)
		for _, o := range s.mouths {
			o.add(dst, x, t.newton)
		}
	})
}

func (s *system) densities(factor float64) (list []float64) {
	for _, f := range s.Fluids {
		list = append(list, factor*f.Density)
	}
	return list
}

// pose sets the time, the weights of the rate of change, the loads and the held values.
func (s *system) pose(t, rate, last, older float64) error {
	if s.t = t; s.picard == nil || rate != s.rate {
		if s.rate, s.prepared, s.base = rate, false, s.geometry.Clone(); rate > 0 {
			s.base.AddMass(s.densities(rate))
		}
		s.picard, s.jacobian = s.whole(terms{}), s.whole(terms{newton: true})
	}
	n := 3 * len(s.space.Nodes)
	clear(s.b)
	for i, o := range s.Openings {
		if i == 0 {
			s.datum = o.Pressure.At(s.space.Nodes[s.space.Simplices(o.Region)[0]], t)
		}
		fem.AddLoad(s.b[:n], s.space.Mesh, o.Region, func(p *fem.Point) geom.Vec { return p.Normal.Scale(s.datum - o.Pressure.At(p.X, t)) })
	}
	err := s.impose(s.x[:n], t)
	for _, o := range s.mouths {
		o.pose(s.x, rate, last, older)
	}
	return err
}

// linearise takes the wind from x, with the given share of the true inertia.
func (s *system) linearise(x []float64, inertia float64) {
	s.geometry.Sample(x, func(cell *fem.Sampled) {
		s.winds[cell.Batch].set(cell, s.space.Cell(cell.Cell), x, s.Fluids[cell.Solid], inertia, s.rate)
	})
	par.Range(len(s.winds), 64, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			s.winds[i].finish()
		}
	})
	for _, o := range s.mouths {
		o.linearise(x, inertia)
	}
}

// stabilised adds the mouths' terms to an operator, as yet without their projections.
func (s *system) stabilised(a *fem.Operator) *fem.Operator {
	for _, o := range s.mouths {
		if o.β > 0 {
			a.AddFilm(o.faces, func(*fem.Point) float64 { return o.β })
		}
	}
	return a
}

func (s *system) prepare(ctx context.Context) (err error) {
	if s.factored {
		err = s.solver.Factor(ctx, s.stabilised(s.operator(terms{newton: true})))
	} else {
		symmetric := s.base.Clone()
		symmetric.SetVaryingStiffness(func(batch int) fem.Law { return s.law(batch, terms{}) })
		err = s.solver.Prepare(ctx, s.stabilised(s.operator(terms{streamline: true})), s.stabilised(symmetric), s.stabilised(s.operator(terms{newton: true, bubble: true})))
	}
	s.prepared = err == nil
	for _, o := range s.mouths {
		if s.prepared && o.β > 0 {
			s.solver.Release(o.release(s.space, !s.factored))
		}
	}
	return err
}

// direction solves for Newton's step, to a factor of the residual; the whole solve must still
// reach the factor goal. When that is slow it renews the preconditioner, and if a new one is
// slow too it factors the whole system, where that is the cheaper way to go on.
func (s *system) direction(ctx context.Context, factor, goal float64) error {
	const trial = 25 // iterations that show how fast GMRES is
	for limit := trial; ; {
		fresh := !s.prepared
		if fresh {
			if err := s.prepare(ctx); err != nil {
				return err
			}
		}
		if s.slow {
			limit = linalg.Restart
		}
		iterations, reached, err := s.solver.Solve(ctx, s.jacobian, s.step, s.r, factor, limit)
		if s.report.Iterations += iterations; err != nil {
			return err
		}
		const useful = 0.3 // a step that leaves this much is worth taking
		ahead := float64(iterations) * math.Log(goal) / math.Log(min(reached, 0.99))
		switch {
		case reached <= max(factor, math.Pow(0.75, float64(iterations))):
			return nil
		case !fresh && !(s.slow && reached <= useful/10):
			s.prepared = false
		case !s.factored && s.solver.Worth() < min(ahead, 10*linalg.Restart):
			s.prepared, s.factored, s.slow = false, true, false
		case !s.slow:
			s.prepared, s.slow = reached <= useful, true
		case !(reached <= useful):
			return errStalled
		}
		if reached <= useful {
			return nil
		}
	}
}

// residual linearises about x, sets r to what is left of the equations there, and
// returns its weighted length.
func (s *system) residual(x []float64, inertia float64) float64 {
	s.linearise(x, inertia)
	s.picard.Apply(s.imbalance, x)
	linalg.Combine(s.imbalance, -1, s.b, 1)
	linalg.Combine(s.r, -1, s.imbalance, 0)
	s.solver.Project(s.r)
	// The equations of a closed body's mass sum to its net inflow, which is zero but
	// for the mesh's error. No velocity can change that sum.
	s.centre(s.r[3*len(s.space.Nodes):], nil)
	return linalg.Weigh(s.step, s.r, s.solver.Weights)
}

// centre takes from values at the corners their mean over each closed body, by
// the given weights or else by count.
func (s *system) centre(values, weights []float64) {
	if len(s.closed) == 0 {
		return
	}
	sums, totals := make([]float64, len(s.space.Solids)), make([]float64, len(s.space.Solids))
	for v, value := range values {
		weight := 1.0
		if weights != nil {
			weight = weights[v]
		}
		sums[s.bodyOf[v]] += weight * value
		totals[s.bodyOf[v]] += weight
	}
	for v := range values {
		if _, closed := s.closed[s.bodyOf[v]]; closed {
			values[v] -= sums[s.bodyOf[v]] / totals[s.bodyOf[v]]
		}
	}
}

var errStalled = errors.New("Newton's method stalled")

// newton solves from the guess in x, with a share of the true inertia, to a
// residual relative to the scale.
func (s *system) newton(ctx context.Context, inertia, tolerance float64) error {
	const mostSteps = 20
	if s.solver.Weights == nil {
		s.linearise(s.x, 0)
		if err := s.prepare(ctx); err != nil {
			return err
		}
	}
	residual := s.residual(s.x, inertia)
	if inertia == 0 || s.Transient != nil {
		s.scale = max(s.scale, residual)
	}
	forcing, damped := 0.02, 0
	for steps := 0; residual > tolerance*s.scale; steps++ {
		if steps == mostSteps {
			return errStalled
		}
		if err := s.direction(ctx, max(forcing, 0.5*tolerance*s.scale/residual), tolerance*s.scale/residual); err != nil {
			return err
		}
		before, length := residual, 1.0
		copy(s.trial, s.step)
		linalg.Combine(s.x, 1, s.trial, 1)
		for residual = s.residual(s.x, inertia); !(residual < (1-0.1*length)*before); residual = s.residual(s.x, inertia) {
			if length /= 2; length < 0.1 {
				return errStalled
			}
			linalg.Combine(s.x, -length, s.trial, 1)
		}
		if length < 1 {
			if damped++; damped > 3 {
				return errStalled
			}
		}
		// A large step moves the wind, and with it the best preconditioner.
		n, large := 3*len(s.space.Nodes), 0.15
		if s.Transient != nil {
			large = 0.3 // the rate of change steadies it
		}
		if inertia > 0 && !s.factored && length*linalg.Norm(s.trial[:n]) > large*linalg.Norm(s.x[:n]) {
			s.prepared = false
		}
		// Eisenstat and Walker's rule asks no more of a linear solve than Newton's step can use.
		forcing = min(0.02, max(1e-4, 0.9*residual*residual/(before*before)))
		if s.options.Progress != nil && s.Transient == nil {
			s.options.Progress(inertia * min(1, max(0, math.Log(residual/s.scale)/math.Log(fem.Tolerance))))
		}
	}
	if tolerance == fem.Tolerance && s.scale > 0 {
		s.report.Residual = max(s.report.Residual, residual/s.scale)
	}
	return nil
}

func stalled(err error) bool {
	return errors.Is(err, errStalled) || errors.Is(err, linalg.ErrIndefinite)
}

// settle finds the steady flow from the creeping one. Where Newton's method
// stalls, it raises the inertia in stages.
func (s *system) settle(ctx context.Context) error {
	const rough, mostStalls = 1e-3, 7
	if err := s.newton(ctx, 0, 0.02); err != nil {
		if stalled(err) {
			return &DivergedError{}
		}
		return err
	}
	reached, kept, stalls := 0.0, slices.Clone(s.x), 0
	// The first stage aims no higher than a laminar flow can go.
	goal := min(1, LaminarLimit/s.reynolds())
	for {
		tolerance := rough
		if goal == 1 {
			tolerance = fem.Tolerance
		}
		s.prepared = false
		switch err := s.newton(ctx, goal, tolerance); {
		case err == nil && goal == 1:
			return nil
		case err == nil && goal*s.reynolds() < 2*LaminarLimit:
			reached, goal = goal, min(1, goal+2*(goal-reached))
			copy(kept, s.x)
			continue
		case err == nil:
			return &DivergedError{Reynolds: goal * s.reynolds(), Share: goal}
		case !stalled(err):
			return err
		}
		if copy(s.x, kept); stalls == mostStalls {
			return &DivergedError{Reynolds: reached * s.reynolds(), Share: reached}
		}
		stalls, goal = stalls+1, reached+(goal-reached)/3
	}
}

func (s *system) march(ctx context.Context, visit func(*Solution) error) error {
	n, mass := 3*len(s.space.Nodes), s.geometry.Clone()
	mass.AddMass(s.densities(1))
	last, earlier := slices.Clone(s.x), slices.Clone(s.x)
	for k := 1; k <= s.Transient.Steps; k++ {
		now, w1, w2 := s.Transient.Rate(k)
		if k == 2 && len(s.Inlets) > 0 { // an inflow may jump at the start, and no difference may span that twice
			now, w1, w2 = s.Transient.Rate(1)
		}
		if k > 2 {
			linalg.Combine(s.x, -1, earlier, 2) // go on as in the last step
		}
		if err := s.pose(float64(k)*s.Transient.Step, now, w1, w2); err != nil {
			return err
		}
		copy(s.trial, last)
		linalg.Combine(s.trial, -w2, earlier, -w1)
		mass.Apply(s.step[:n], s.trial[:n])
		linalg.Combine(s.b[:n], 1, s.step[:n], 1)
		if err := s.newton(ctx, 1, fem.Tolerance); stalled(err) {
			copy(s.x, last)
			return &DivergedError{Reynolds: s.reynolds(), Share: 1, Step: k}
		} else if err != nil {
			return err
		}
		_, gross := outflow(s.space.Mesh, mesh.Region{Dimension: 2, Tags: s.ports()}, s.velocityAt)
		s.throughput = max(s.throughput, gross)
		if err := visit(s.solution(k)); err != nil {
			return err
		}
		for _, o := range s.mouths {
			o.advance(s.x)
		}
		last, earlier = earlier, last
		if copy(last, s.x); s.options.Progress != nil {
			s.options.Progress(float64(k) / float64(s.Transient.Steps))
		}
	}
	return nil
}

func (s *system) solution(step int) *Solution {
	return &Solution{Solution: physics.NewSolution(s.space, len(s.x), s.report).At(step), system: s}
}
