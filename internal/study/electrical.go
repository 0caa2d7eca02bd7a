package study

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/physics/diffusion"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/units"
)

var dcConduction = &entry{
	Variant: schema.Case[electricalBlock]("dc-conduction", "Steady electric current."),
	boundaries: schema.OneOf[electricalBoundary]("kind",
		schema.Case[potential]("potential", "A fixed potential."),
		schema.Case[current]("current", "A terminal at one unknown potential, with this current flowing in."),
		schema.Case[insulated]("insulated", "No current crosses."),
	),
	materialModel: "isotropic-constant-electrical-conductivity",
	controls:      []string{"steady-state", "uncoupled"},
	notes:         []string{"Each body needs a potential, on itself or through a terminal that it shares.", "Terminals must not touch each other."},
	fields: []field{
		{name: "potential", unit: "V", array: "potential", of: component(0)},
		{name: "current_density_magnitude", unit: "A/m2", array: "current_density", of: magnitude},
	},
	totals: []total{
		{name: "current", unit: "A", doc: "Through faces or across an interface, positive outward.", over: []int{2}, crosses: true},
		{name: "resistance", unit: "ohm", doc: "Between exactly two potential or current boundaries."},
		{name: "joule_power", unit: "W", doc: "The heat that the current makes."},
		massTotal,
	},
	summaries:  []string{"potential_min", "potential_max", "potential_mean", "current_density_magnitude_max", "joule_power"},
	components: 1,
	cellBytes:  [2]int64{800, 1400},
	example: `{"kind":"dc-conduction","defaultBoundary":"insulated","materials":[{"selection":"body","electricalConductivity":"58 MS/m"}],` +
		`"boundaries":[{"selection":"a","kind":"current","current":"200 A"},{"selection":"b","kind":"potential","potential":"0 V"}]}`,
}

type electricalBlock struct {
	Tagged
	DefaultBoundary string               `json:"defaultBoundary,omitzero" enum:"insulated" doc:"For faces with no condition. Without it, each face needs one."`
	Materials       []electricalMaterial `json:"materials" len:"[1,999]"`
	Boundaries      []electricalBoundary `json:"boundaries" len:"[0,999]"`
	Interfaces      []electricalJoint    `json:"interfaces,omitempty" len:"[0,999]" doc:"Bolted and pressed joints. Other interfaces conduct perfectly."`
}

type electricalMaterial struct {
	Material
	Conductivity PerAxis         `json:"electricalConductivity" unit:"S/m" range:"(0,)" doc:"Electrical conductivity."`
	Coefficient  *units.Quantity `json:"temperatureCoefficient,omitzero" unit:"1/K" range:"[-0.1,0.1]" doc:"α, for joule-heating: the resistivity grows as 1 + α (T − referenceTemperature)."`
	Calibrated   *units.Quantity `json:"referenceTemperature,omitzero" unit:"K" range:"[0,)" doc:"At which the conductivity and α hold."`
}

type electricalBoundary interface{ conduct(s site, p *conduction) }

type potential struct {
	Condition
	Potential units.Quantity `json:"potential" unit:"V"`
}

func (c *potential) conduct(s site, p *conduction) {
	p.hold(c.Condition, diffusion.Held{Region: s.place(c.Condition, sole(c.Potential)), Value: physics.Constant(c.Potential.Value)})
}

type current struct {
	Condition
	Current units.Quantity `json:"current" unit:"A"`
}

func (c *current) conduct(s site, p *conduction) {
	p.hold(c.Condition, diffusion.Held{Region: s.place(c.Condition, sole(s.path)), Value: physics.Constant(c.Current.Value), Terminal: true})
}

func (e *electricalBlock) bind(b *binder) problem {
	if i := slices.IndexFunc(e.Materials, func(m electricalMaterial) bool { return m.Coefficient != nil }); i >= 0 {
		b.warn("no_temperature", fmt.Sprintf("%s/materials/%d", b.root, i), "This study has no temperature, so the conductivity is that at the reference temperature. For a conductor that heats, use joule-heating.")
	}
	return e.electrical(b)
}

func (e *electricalBlock) electrical(b *binder) electricalProblem {
	p := &conduction{binder: b, complaint: "has no fixed potential, so its voltage is not determined. Add a potential boundary on it, such as 0 V where the current leaves."}
	solids := assign(b, e.Materials)
	for _, m := range solids {
		p.Conductivity = append(p.Conductivity, m.Conductivity.vec())
	}
	for i, m := range e.Materials {
		if m.Coefficient != nil && m.Calibrated == nil {
			b.fail(invalid("The temperatureCoefficient has no referenceTemperature. Add it; tables mostly use 20 degC.").At("%s/materials/%d", b.root, i))
		}
	}
	for i, c := range e.Boundaries {
		c.conduct(b.boundary(i), p)
	}
	for i, j := range e.Interfaces {
		p.join(i, thermalJoint(j))
	}
	p.close(e.DefaultBoundary)
	of := func(h diffusion.Held) float64 { return h.Value.At(geom.Vec{}, 0) }
	driven := slices.ContainsFunc(p.Held, func(h diffusion.Held) bool {
		return h.Terminal && of(h) != 0 || !h.Terminal && slices.ContainsFunc(p.Held, func(g diffusion.Held) bool { return !g.Terminal && of(g) != of(h) })
	})
	if !driven {
		b.fail(invalid("Nothing drives a current. Give two different potentials, or a potential and a current.").At("%s", b.root))
	}
	return electricalProblem{p, solids}
}

type electricalProblem struct {
	*conduction
	solids []electricalMaterial
}

func (p electricalProblem) admits(o *observation) error {
	if o.name == "resistance" && len(p.Held) != 2 {
		return invalid("Resistance needs exactly two terminals, and the study has %d. Join faces at one potential in one selection, or observe current and potential instead.", len(p.Held))
	}
	return nil
}

func (p electricalProblem) solve(ctx context.Context, s *fem.Space, options fem.Options, emit func(*outcome) error) error {
	return p.explain(p.Solve(ctx, s, options, func(solution *diffusion.Solution) error { return emit(p.outcome(solution)) }))
}

func (p electricalProblem) outcome(s *diffusion.Solution) *outcome {
	out, power := p.conduction.outcome(s, "potential", "current_density", "current_balance", "A"), sync.OnceValue(func() float64 { return floats.Sum(s.Dissipation()) })
	out.totals = totals{
		"current": outflow(s),
		"joule_power": func(*observation) (reading, error) {
			return reading{value: power(), method: "integral of σ |∇V|², with the losses of any joints"}, nil
		},
		"resistance": func(*observation) (reading, error) {
			drop := s.Level(0) - s.Level(1)
			if math.Abs(power()/drop) <= 100*s.Convergence.Noise {
				return reading{}, errors.New("No current flows: no body joins the two terminals.")
			}
			return reading{value: drop * drop / power(), method: "voltage squared over power"}, nil
		},
	}
	return out
}
