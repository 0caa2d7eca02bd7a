package flow

// On a raised space the velocities are cubic and the pressures quadratic. That flow serves
// only to estimate the error of the ordinary one, so it starts from there and is solved loosely.

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/raw"
)

// ErrUnresolved says that there is no flow on a raised space near the ordinary one, whose mesh
// is then too coarse to trust.
var ErrUnresolved = errors.New("the mesh is too coarse for an estimate of the flow's error")

// raised is what only a system on a raised space has.
type raised struct {
	lower      *system // the ordinary flow
	cubicWinds []cubicWind
	sampler    *fem.Operator
	followed   []float64 // the ordinary flow when it was last followed
	speed      float64   // the length of the velocity for which the solver was prepared
}

func (s *system) raise() {
	s.solver, s.fluids = s.lower.solver.Raised(s.constraints), s.lower.fluids
	s.cubicWinds, s.followed = raw.Make[cubicWind](s.space.Batches), raw.Make[float64](len(s.x))
	s.sampler = s.operator(terms{})
}

// follow guesses the flow from the ordinary one, and the difference that the two had last.
func (s *system) follow() {
	linalg.Combine(s.x, -1, s.followed, 1)
	s.solver.Prolong(s.followed, s.lower.x)
	linalg.Combine(s.x, 1, s.followed, 1)
}

// lineariseRaised takes the wind from x. The factors here and in prepareRaised change only how
// fast GMRES converges.
func (s *system) lineariseRaised(x []float64) {
	s.sampler.Evaluate(x, func(batch int, p *fem.CubicPoints) {
		w, lower, ρ := &s.cubicWinds[batch], &s.lower.winds[batch], s.fluids[batch].Density
		w.set(p, ρ)
		for l, viscous := range lower.viscous {
			if viscous > 0 { // else the lane is idle
				w.streamline[l] = 0.4 / math.Hypot(lower.convective[l], 4*viscous+ρ*s.rate)
			}
		}
	})
}

// prepareRaised builds the smoothers around the preconditioner of the ordinary flow.
func (s *system) prepareRaised(ctx context.Context) error {
	base := s.lower.solver
	if s.factored = s.lower.factored; s.factored {
		base = base.Twin()
		if err := s.lower.prepare(ctx, base, false); err != nil {
			return cmp.Or(ctx.Err(), ErrUnresolved)
		}
	}
	schur := s.lower.geometry.Clone()
	schur.Components = 1
	schur.SetVaryingStiffness(func(batch int) fem.Law {
		var c conductance
		w := &s.lower.winds[batch]
		for l, viscous := range w.viscous {
			if viscous > 0 {
				c[l] = 1 / (18*viscous + 2*w.convective[l] + 2*s.fluids[batch].Density*s.rate)
			}
		}
		return &c
	})
	s.solver.PrepareRaised(base, s.stabilised(s.operator(terms{streamline: true})), s.symmetric(), schur)
	s.prepared = true
	return nil
}

// The factors by which a raised space's residual must shrink. What a step leaves is carried
// into the next, so it needs less.
const steadyFactor, stepFactor = 0.01, 0.2

// reduction returns the factor that gets the change in a steady value right to about a tenth.
// Where inertia rules the cells, the wiggles that GMRES leaves for last act on the mean flow.
func (s *system) reduction() float64 {
	péclet := 0.0
	for i := range s.lower.winds {
		w := &s.lower.winds[i]
		for l, viscous := range w.viscous {
			if viscous > 0 {
				péclet += w.convective[l] / viscous / float64(s.space.CellCount())
			}
		}
	}
	return steadyFactor / min(5, max(1, péclet/8))
}

// sharpen takes Newton's steps on a raised space, until the residual has shrunk by a factor or
// is lost in that of the ordinary flow.
func (s *system) sharpen(ctx context.Context, factor float64) error {
	const budget, shortest = 150, 30 // iterations: in all, and between restarts when memory is short
	longest := linalg.Restart
	if s.options.Memory > 0 { // each keeps two vectors
		longest = min(longest, max(shortest, int(s.options.Memory/4)/(16*len(s.x))))
	}
	if speed := linalg.Norm(s.x[:3*len(s.space.Nodes)]); !s.prepared || s.factored != s.lower.factored || speed > 1.3*s.speed || speed < s.speed/3 {
		s.speed = speed
		s.linearise(s.x, 1)
		if err := s.prepareRaised(ctx); err != nil {
			return err
		}
	}
	first := s.residual(s.x, 1)
	residual, target := first, max(factor*first, 3*s.tolerance*s.lower.scale)
	for left := budget; residual > target && residual <= first && left > 0; {
		iterations, _, err := s.solver.Solve(ctx, s.jacobian, s.step, s.r, 0.8*target/residual, min(left, longest))
		if s.report.Iterations, left = s.report.Iterations+iterations, left-iterations; err != nil {
			return err
		}
		linalg.Combine(s.x, 1, s.step, 1)
		residual = s.residual(s.x, 1)
	}
	if !(residual <= max(3*target, steadyFactor*first)) {
		return ErrUnresolved
	}
	return nil
}
