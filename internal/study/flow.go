package study

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics/flow"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/units"
)

var laminarFlow = &entry{
	Variant: schema.Case[flowBlock]("laminar-flow", "Incompressible laminar flow, steady or from rest. The solids of the model are the fluid."),
	boundaries: schema.OneOf[flowBoundary]("kind",
		schema.Case[opening]("pressure", "An opening, with μ ∂u/∂n − p n = −pressure × n. Where flow enters, place it at the end of a straight run: fast flow enters as from a long duct."),
		schema.Case[velocity]("velocity", "An inlet or a moving wall. A wall holds on shared edges, and a uniform inlet is scaled up across its faces to keep its flux."),
		schema.Case[flowRate]("flow-rate", "An inlet with the fully developed profile of its faces; negative flows out."),
		schema.Case[noSlip]("no-slip", "A wall at rest."),
		schema.Case[slip]("slip", "No flow across and no shear: a symmetry plane."),
	),
	materialModel: "incompressible-Newtonian-constant-density-viscosity",
	controls:      []string{"steady-or-transient", "first-or-second-order-BDF", "quiescent-transient-initial-condition", "laminar-only"},
	notes:         []string{"Materials need density. Elements are always quadratic in velocity and linear in pressure. In a closed body the mean pressure is zero."},
	fields:        append(vectorFields("velocity", "m/s"), field{name: "pressure", unit: "Pa", array: "pressure", of: component(0)}),
	totals: []total{
		{name: "flow_rate", unit: "m3/s", doc: "Through faces, positive outward.", over: []int{2}},
		{name: "fluid_force", unit: "N", doc: "What the fluid exerts on faces.", over: []int{2}, vector: true},
		massTotal,
	},
	summaries:  []string{"velocity_magnitude_max", "velocity_x_max", "pressure_min", "pressure_max"},
	time:       "transient-only",
	components: 3,
	quadratic:  true,
	cellBytes:  [2]int64{1: 7500},
	example: `{"kind":"laminar-flow","defaultBoundary":"no-slip","materials":[{"selection":"body","density":"870 kg/m3","dynamicViscosity":"46 cP"}],` +
		`"boundaries":[{"selection":"a","kind":"flow-rate","flowRate":"1 L/min"},{"selection":"b","kind":"pressure","pressure":"0 Pa"}]}`,
}

type flowBlock struct {
	Tagged
	DefaultBoundary string         `json:"defaultBoundary,omitzero" enum:"no-slip" doc:"For faces with no condition. Without it, each face needs one."`
	Materials       []fluid        `json:"materials" len:"[1,999]"`
	Boundaries      []flowBoundary `json:"boundaries" len:"[0,999]"`
	Regime          struct {
		Mode    string        `json:"mode" default:"steady" enum:"steady transient" doc:"A transient flow needs time."`
		Initial *units.Vector `json:"initialVelocity,omitzero" unit:"m/s" doc:"It must be zero."`
		Time    *Stepping     `json:"time,omitzero" doc:"The steps."`
	} `json:"regime" default:"{}" doc:"Steady or transient."`
}

type fluid struct {
	Material
	Viscosity units.Quantity `json:"dynamicViscosity" unit:"Pa.s" range:"(0,)" doc:"Dynamic viscosity."`
}

type flowBoundary interface{ bound(s site, p *flowProblem) }

type opening pressure

func (c *opening) bound(s site, p *flowProblem) {
	p.Openings = append(p.Openings, flow.Opening{Region: s.place(c.Condition, sole(s.path)), Pressure: s.value("pressure", c.Pressure)})
	p.driven = p.driven || c.Pressure.written.Value == nil || p.Openings[0].Pressure.At(geom.Vec{}, 0) != *c.Pressure.written.Value
}

func (p *flowProblem) admit(s site, c Condition, in flow.Inlet) {
	in.Region = s.place(c, sole(s.path))
	p.Inlets, p.inlets, p.driven = append(p.Inlets, in), append(p.inlets, c), true
}

type velocity struct {
	Condition
	Velocity [3]Varying `json:"velocity" unit:"m/s"`
}

func (c *velocity) bound(s site, p *flowProblem) {
	p.admit(s, c.Condition, flow.Inlet{Velocity: s.vector("velocity", c.Velocity), Uniform: !slices.ContainsFunc(c.Velocity[:], Varying.inSpace)})
}

type flowRate struct {
	Condition
	Rate Varying `json:"flowRate" unit:"m3/s"`
}

func (c *flowRate) bound(s site, p *flowProblem) {
	p.admit(s, c.Condition, flow.Inlet{Rate: new(s.whole("flowRate", c.Rate))})
}

type noSlip struct{ Condition }

func (c *noSlip) bound(s site, p *flowProblem) {
	p.Walls.Tags = append(p.Walls.Tags, s.place(c.Condition, sole(nil)).Tags...)
}

type slip struct{ Condition }

func (c *slip) bound(s site, p *flowProblem) {
	p.Slip.Tags = append(p.Slip.Tags, s.place(c.Condition, sole(nil)).Tags...)
}

type flowProblem struct {
	flow.Problem
	*binder
	inlets []Condition
	driven bool
}

func (f *flowBlock) bind(b *binder) problem {
	p := &flowProblem{binder: b}
	switch r := f.Regime; {
	case (r.Mode == "transient") != (r.Time != nil):
		b.fail(invalid("A transient flow needs time, and a steady one takes none. Make mode and time agree.").At("%s/regime", b.root))
	case r.Initial != nil && r.Initial.Vec() != geom.Vec{}:
		b.fail(fault.New(fault.UnsupportedCondition, "A uniform flow cannot meet the walls' conditions, so a transient flow starts from rest. Make initialVelocity zero.").At("%s/regime/initialVelocity", b.root))
	case r.Time != nil:
		p.Transient = new(b.march(*r.Time))
	}
	for _, m := range assign(b, f.Materials) {
		p.Fluids = append(p.Fluids, flow.Fluid{Density: m.density(), Viscosity: m.Viscosity.Value})
	}
	b.demandDensity("a flow")
	for i, c := range f.Boundaries {
		c.bound(b.boundary(i), p)
	}
	b.cover(f.DefaultBoundary, "no-slip")
	for _, face := range b.bare() {
		p.Walls.Tags = append(p.Walls.Tags, face.Tag)
	}
	for _, r := range []*mesh.Region{&p.Walls, &p.Slip} {
		*r = mesh.Region{Dimension: 2, Tags: slices.Compact(slices.Sorted(slices.Values(r.Tags)))}
	}
	if !p.driven {
		b.fail(invalid("Nothing drives a flow. Give two different pressures, a velocity or a flow-rate.").At("%s", b.root))
	}
	anchors := []mesh.Region{p.Walls}
	for _, in := range p.Inlets {
		anchors = append(anchors, in.Region)
	}
	if p.Transient == nil {
		b.anchor(anchors, "has no wall and no given velocity, so nothing resists its flow. Add a no-slip boundary on it.")
	}
	return p
}

func (*flowProblem) admits(*observation) error { return nil }

func (p *flowProblem) explain(err error) error {
	if closed, ok := errors.AsType[*flow.ClosedError](err); ok {
		return p.loose(closed.Solid, fmt.Sprintf("has a net inflow of %.3g m3/s and no opening, which an incompressible fluid cannot do. Make an outlet a pressure boundary.", closed.Net))
	}
	if blocked, ok := errors.AsType[*flow.BlockedError](err); ok {
		return coarseError{fault.New(fault.BadMesh, "Every node of %q lies on a wall, so nothing can pass. Refine the mesh there.", p.inlets[blocked.Inlet].Selection)}
	}
	if d, ok := errors.AsType[*flow.DivergedError](err); ok {
		return p.diverged(d)
	}
	return conflict(err, p.inlets)
}

func (p *flowProblem) diverged(d *flow.DivergedError) error {
	switch {
	case d.Step > 0:
		err := fault.New(fault.SolverFailed, "The flow did not converge at step %d, with a Reynolds number of about %.0f. Use a shorter timestep or a finer mesh; above %d the flow is not laminar.", d.Step, d.Reynolds, flow.LaminarLimit)
		if d.Reynolds > flow.LaminarLimit {
			return err
		}
		return coarseError{err}
	case d.Share == 0:
		return coarseError{fault.New(fault.SolverFailed, "The flow did not converge, even with little inertia: the mesh is too coarse for the passages, or the flow is far from laminar. Put at least three elements across each passage.")}
	case d.Reynolds/math.Sqrt(d.Share) > flow.LaminarLimit:
		return fault.New(fault.SolverFailed, "The flow is not laminar: its Reynolds number is %.0f or more, and the limit is %d. Proofload has no model of turbulence, so check the flow rate, viscosity and units.", d.Reynolds/math.Sqrt(d.Share), flow.LaminarLimit)
	case len(p.Inlets) == 0:
		return coarseError{fault.New(fault.SolverFailed, "The flow did not converge beyond a Reynolds number of about %.0f. A passage that widens regains pressure, so given pressures may allow no steady flow: make the inlet a flow-rate and read its pressure. A finer mesh may also converge.", d.Reynolds)}
	}
	return coarseError{fault.New(fault.SolverFailed, "The flow did not converge beyond a Reynolds number of about %.0f, with %.0f%% of its inertia. Refine the mesh; if that does not help, the flow is probably not steady or not laminar.", d.Reynolds, 100*d.Share)}
}

// span is a hundredth of the pressures that inertia and viscosity could cause, for a flow
// that causes none.
func (p *flowProblem) span(s *flow.Solution) float64 {
	speed, f := floats.Norm(s.Velocity(), math.Inf(1)), p.Fluids[0]
	return (f.Density*speed*speed + f.Viscosity*speed/p.model.Bounds().Size().Norm()) / 100
}

func (p *flowProblem) check(s *fem.Space) error { return p.explain(p.Check(s)) }

func (p *flowProblem) solve(ctx context.Context, s *fem.Space, options fem.Options, emit func(*outcome) error) error {
	reynolds := 0.0 // the highest so far
	return p.explain(p.Solve(ctx, s, options, func(solution *flow.Solution) error {
		reynolds = max(reynolds, solution.Reynolds())
		c := solution.Convergence
		return emit(&outcome{
			Solution:    &solution.Solution,
			convergence: fmt.Sprintf("Exit 0: Newton's method reached a relative residual of %.1e, with %d iterations of GMRES.", c.Residual, c.Iterations),
			arrays:      []array{{name: "velocity", components: 3, values: solution.Velocity}, {name: "pressure", components: 1, values: solution.Pressure, span: func() float64 { return p.span(solution) }}},
			roughness:   func(int) fem.Roughness { return solution.Roughness() },
			totals: totals{
				"flow_rate": func(o *observation) (reading, error) {
					return reading{value: solution.Outflow(o.region), method: "integral of u·n, positive outward"}, nil
				},
				"fluid_force": func(o *observation) (reading, error) {
					force := solution.Forces().Over(o.region).Force
					return reading{value: o.part(force[:]), method: "sum of the nodal residuals; acts on the faces"}, nil
				},
			},
			review: func() review {
				r := review{checks: []Check{
					newCheck("mass_balance", numericalKind, solution.Balance(), balanceLimit, solution.Balance() <= balanceLimit, "The mesh is too coarse at the curved faces. Refine it."),
					newCheck("reynolds_number", assumption, reynolds, flow.LaminarLimit, reynolds <= flow.LaminarLimit, "The real flow is probably turbulent, not laminar, and loses more pressure than this."),
				}}
				for i, in := range p.Inlets {
					r.loads = append(r.loads, newLoad(p.inlets[i], s.Mesh, in.Region, "m3/s", -solution.Outflow(in.Region)))
				}
				return r
			},
		})
	}))
}
