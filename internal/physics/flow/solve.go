package flow

import (
	"context"
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
)

// LaminarLimit is the Reynolds number above which flow in a duct may be turbulent.
const LaminarLimit = 2300

// Solve calls visit with the steady flow, or with that of each step in turn. A
// Solution is valid until the next call.
//
// On a raised space it starts from the flow on the options' Trail, and fails only with
// ErrUnresolved. A march is cheapest there if each step follows that step of the other.
func (p Problem) Solve(ctx context.Context, space *fem.Space, options fem.Options, visit func(*Solution) error) error {
	s, err := p.system(space, options)
	if err != nil {
		return s.fail(err)
	}
	if p.Transient != nil {
		return s.march(ctx, visit)
	}
	if s.lower != nil {
		s.follow()
	}
	if err := s.pose(0, 0, 0, 0); err != nil {
		return s.fail(err)
	}
	if s.lower != nil {
		err = s.sharpen(ctx, s.reduction())
	} else {
		err = s.settle(ctx)
	}
	if err != nil {
		return err
	}
	return visit(s.solution(0))
}

// fail returns the error for conditions that the mesh cannot hold.
func (s *system) fail(err error) error {
	if s.lower != nil {
		return ErrUnresolved
	}
	return err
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
			tolerance = s.tolerance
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
		t, factor := float64(k)*s.Transient.Step, steadyFactor
		if s.lower != nil && s.lower.t == t {
			s.follow()
			factor = stepFactor
		} else if k > 2 {
			linalg.Combine(s.x, -1, earlier, 2) // go on as in the last step
		}
		if err := s.pose(t, now, w1, w2); err != nil {
			return s.fail(err)
		}
		copy(s.trial, last)
		linalg.Combine(s.trial, -w2, earlier, -w1)
		mass.Apply(s.step[:n], s.trial[:n])
		linalg.Combine(s.b[:n], 1, s.step[:n], 1)
		if s.lower != nil {
			if err := s.sharpen(ctx, factor); err != nil {
				return err
			}
		} else if err := s.newton(ctx, 1, s.tolerance); stalled(err) {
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
