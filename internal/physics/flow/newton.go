package flow

import (
	"context"
	"errors"
	"math"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/linalg"
)

// law returns the equations of a batch of cells, as the smoother sees them.
func (s *system) law(batch int) fem.Law {
	if s.lower != nil {
		return cubicLaw{&s.cubicWinds[batch], terms{}, s.fluids[batch].Viscosity}
	}
	return law{&s.winds[batch], terms{}, s.fluids[batch].Viscosity}
}

// symmetric returns the symmetric part of the smoother's velocity block.
func (s *system) symmetric() *fem.Operator {
	a := s.base.Clone()
	a.SetVaryingStiffness(s.law)
	return s.stabilised(a)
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

// prepare builds the preconditioner in a solver: by blocks, or else by a factor of the whole system.
func (s *system) prepare(ctx context.Context, solver *fem.MixedSolver, factored bool) (err error) {
	if factored {
		err = solver.Factor(ctx, s.stabilised(s.operator(terms{newton: true})))
	} else {
		err = solver.Prepare(ctx, s.stabilised(s.operator(terms{streamline: true})), s.symmetric(), s.stabilised(s.operator(terms{newton: true, bubble: true})))
	}
	for _, o := range s.mouths {
		if err == nil && o.β > 0 {
			solver.Release(o.release(s.space, !factored))
		}
	}
	return err
}

func (s *system) renew(ctx context.Context) error {
	err := s.prepare(ctx, s.solver, s.factored)
	s.prepared = err == nil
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
			if err := s.renew(ctx); err != nil {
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

var errStalled = errors.New("Newton's method stalled")

// newton solves from the guess in x, with a share of the true inertia, to a
// residual relative to the scale.
func (s *system) newton(ctx context.Context, inertia, tolerance float64) error {
	const mostSteps = 20
	if s.solver.Weights == nil {
		s.linearise(s.x, 0)
		if err := s.renew(ctx); err != nil {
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
			s.options.Progress(inertia * min(1, max(0, math.Log(residual/s.scale)/math.Log(s.tolerance))))
		}
	}
	if tolerance == s.tolerance && s.scale > 0 {
		s.report.Residual = max(s.report.Residual, residual/s.scale)
	}
	return nil
}

func stalled(err error) bool {
	return errors.Is(err, errStalled) || errors.Is(err, linalg.ErrIndefinite)
}
