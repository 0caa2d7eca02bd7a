package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics/diffusion"
)

type jouleProblem struct {
	electricalProblem
	thermal thermalProblem
}

func (j *jouleBlock) bind(b *binder) problem {
	return jouleProblem{j.Electrical.electrical(b.part("electrical", j.Electrical.Tagged, "dc-conduction")), j.Thermal.thermal(b.part("thermal", j.Thermal.Tagged, "steady-thermal"))}
}

func (p jouleProblem) check(s *fem.Space) error {
	return cmp.Or(p.electricalProblem.check(s), p.thermal.check(s))
}

func (p jouleProblem) solve(ctx context.Context, s *fem.Space, options fem.Options, emit func(*outcome) error) error {
	if err := p.check(s); err != nil { // so that each block words its own faults
		return err
	}
	both := diffusion.Joule{Electrical: p.Problem, Thermal: p.thermal.Problem}
	for _, m := range p.solids {
		both.Coefficient, both.Reference = append(both.Coefficient, optional(m.Coefficient)), append(both.Reference, optional(m.Calibrated))
	}
	options.Progress = nil // the number of passes is not known
	current, heat, err := both.Solve(ctx, s, options)
	if runaway, ok := errors.AsType[*diffusion.RunawayError](err); ok {
		return fault.New(fault.SolverFailed, "Thermal runaway near %s: as the conductor warms, its loss grows faster than the heat can leave, and there is no steady temperature below %d K. Lower the current, or add section or cooling.",
			runaway.At.Place(), diffusion.Hottest)
	} else if err != nil {
		return err
	}
	out := p.thermal.outcome(heat).join(p.outcome(current))
	parts := out.review
	out.review = func() review {
		r := parts()
		r.checks = append(r.checks, p.checkRise(current, heat))
		return r
	}
	return emit(out)
}

// riseLimit is in K. It adds a tenth to the resistivity of copper or aluminium.
const riseLimit = 25

// checkRise measures how hot the conductors get whose resistivity is taken as constant.
func (p jouleProblem) checkRise(current, heat *diffusion.Solution) Check {
	const significant = 0.01 // of the power
	losses, rise := current.Dissipation(), 0.0
	for i, m := range p.solids {
		if m.Coefficient != nil {
			continue
		}
		power, hottest := 0.0, math.Inf(-1)
		for _, node := range heat.Mesh.NodesOf(mesh.Region{Dimension: 3, Tags: []int{heat.Mesh.Solids[i].Tag}}) {
			power, hottest = power+losses[node], max(hottest, heat.Value()[node])
		}
		if power > significant*floats.Sum(losses) {
			rise = max(rise, hottest-cmp.Or(optional(m.Calibrated), heat.Coolest()))
		}
	}
	return newCheck("constant_resistivity", assumption, rise, riseLimit, rise <= riseLimit,
		fmt.Sprintf("A conductor warms by %.3g K, and a metal then loses about %.0f%% more. Give its material a temperatureCoefficient, such as 0.00393 1/K for copper, and a referenceTemperature.", rise, 0.39*rise))
}
