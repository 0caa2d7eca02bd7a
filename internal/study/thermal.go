package study

import (
	"context"
	"fmt"
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/physics/diffusion"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/units"
)

var thermalBoundaries = schema.OneOf[thermalBoundary]("kind",
	schema.Case[temperature]("temperature", "A fixed temperature."),
	schema.Case[heatFlux]("inward-heat-flux", "Heat into the body, for each unit of area."),
	schema.Case[heat]("heat", "A total heat input, spread evenly over the area."),
	schema.Case[convection]("convection", "Exchange with a fluid."),
	schema.Case[radiation]("radiation", "Grey radiation to large surroundings. Faces do not see each other, so select only those with a clear view."),
	schema.Case[insulated]("insulated", "No heat crosses."),
)

var steadyThermal = &entry{
	Variant:       schema.Case[steadyBlock]("steady-thermal", "Steady heat conduction."),
	boundaries:    thermalBoundaries,
	materialModel: "isotropic-constant",
	controls:      []string{"orthotropic-conductivity", "interface-conductance"},
	notes: []string{
		"Each body needs a temperature, a convection or a radiation boundary.",
		"Flux, heat, one convection and one radiation may share a face, and add up. So do sources in one solid.",
	},
	fields: []field{
		{name: "temperature", unit: "K", array: "temperature", of: component(0)},
		{name: "heat_flux_magnitude", unit: "W/m2", array: "temperature flux", of: magnitude},
	},
	totals:     []total{{name: "heat_rate", unit: "W", doc: "Through faces or across an interface, positive outward.", over: []int{2}, crosses: true}, massTotal},
	summaries:  []string{"temperature_min", "temperature_max", "temperature_mean", "heat_flux_magnitude_mean"},
	components: 1,
	cellBytes:  [2]int64{800, 1400},
	example: `{"kind":"steady-thermal","defaultBoundary":"insulated","materials":[{"selection":"body","conductivity":"167 W/(m.K)"}],` +
		`"boundaries":[{"selection":"a","kind":"heat","power":"20 W"},{"selection":"b","kind":"convection","coefficient":"500 W/(m2.K)","ambient":"25 degC"}]}`,
}

var transientThermal = steadyThermal.variant(func(e *entry) {
	e.Variant = schema.Case[transientBlock]("transient-thermal", "Heat conduction in time.")
	e.controls = append([]string{"uniform-initial-temperature", "constant-timestep", "up-to-10000-steps", "first-or-second-order"}, e.controls...)
	e.notes, e.time, e.cellBytes = []string{"Materials need density."}, "optional", [2]int64{1100, 2800}
	e.example = `{"kind":"transient-thermal","defaultBoundary":"insulated","materials":[{"selection":"body","conductivity":"45 W/(m.K)","density":"7850 kg/m3","heatCapacity":"470 J/(kg.K)"}],` +
		`"boundaries":[{"selection":"a","kind":"temperature","temperature":{"expression":"20+2*t","units":"degC"}}],"initialTemperature":"20 degC","time":{"timestep":"2 s","steps":30,"order":2}}`
})

type thermalBlock[M any] struct {
	Tagged
	DefaultBoundary string            `json:"defaultBoundary,omitzero" enum:"insulated" doc:"For faces with no condition. Without it, each face needs one."`
	Materials       []M               `json:"materials" len:"[1,999]"`
	Boundaries      []thermalBoundary `json:"boundaries" len:"[0,999]"`
	Sources         []heatSource      `json:"sources,omitempty" len:"[0,999]" doc:"Heat made in solids."`
	Interfaces      []thermalJoint    `json:"interfaces,omitempty" len:"[0,999]" doc:"Paste, pads and joints. Other interfaces conduct perfectly."`
}

type steadyBlock struct{ thermalBlock[thermalMaterial] }

type transientBlock struct {
	thermalBlock[storingMaterial]
	Initial Varying  `json:"initialTemperature" unit:"K" range:"[0,)" doc:"At t = 0."`
	Time    Stepping `json:"time" doc:"The steps."`
}

type thermalMaterial struct {
	Material
	Conductivity PerAxis `json:"conductivity" unit:"W/(m.K)" range:"(0,)" doc:"Thermal conductivity."`
	Expanding
}

type storingMaterial struct {
	thermalMaterial
	Capacity units.Quantity `json:"heatCapacity" unit:"J/(kg.K)" range:"(0,)" doc:"Specific heat."`
}

type heatSource struct {
	Selection string   `json:"selection" doc:"Solids. Add one of volumetricHeat and power."`
	Density   *Varying `json:"volumetricHeat,omitzero" unit:"W/m3" doc:"For each unit of volume."`
	Power     *Varying `json:"power,omitzero" unit:"W" doc:"A total, spread evenly over the volume."`
}

type thermalBoundary interface{ heat(s site, p *conduction) }

type temperature struct {
	Condition
	Temperature Varying `json:"temperature" unit:"K" range:"[0,)"`
}

func (c *temperature) heat(s site, p *conduction) {
	p.hold(c.Condition, diffusion.Held{Region: s.place(c.Condition, sole(c.Temperature)), Value: s.value("temperature", c.Temperature)})
}

type heatFlux struct {
	Condition
	Flux Varying `json:"flux" unit:"W/m2"`
}

func (c *heatFlux) heat(s site, p *conduction) {
	p.feed(c.Condition, diffusion.Inflow{Region: s.place(c.Condition, adds), Value: s.value("flux", c.Flux)})
}

type heat struct {
	Condition
	Power Varying `json:"power" unit:"W"`
}

func (c *heat) heat(s site, p *conduction) {
	p.feed(c.Condition, diffusion.Inflow{Region: s.place(c.Condition, adds), Value: s.whole("power", c.Power), Total: true})
}

type convection struct {
	Condition
	Coefficient Varying `json:"coefficient" unit:"W/(m2.K)" range:"(0,)"`
	Ambient     Varying `json:"ambient" unit:"K" range:"[0,)"`
}

func (c *convection) heat(s site, p *conduction) {
	p.Films = append(p.Films, diffusion.Film{Region: s.place(c.Condition, once), Coefficient: s.value("coefficient", c.Coefficient), Ambient: s.value("ambient", c.Ambient)})
}

type radiation struct {
	Condition
	Emissivity float64 `json:"emissivity" range:"(0,1]"`
	Ambient    Varying `json:"ambient" unit:"K" range:"[0,)"`
}

func (c *radiation) heat(s site, p *conduction) {
	p.Films = append(p.Films, diffusion.Film{Region: s.place(c.Condition, once), Coefficient: physics.Constant(c.Emissivity), Ambient: s.value("ambient", c.Ambient), Radiates: true})
}

// conditions binds all but the materials' values.
func (t *thermalBlock[M]) conditions(p *conduction) thermalProblem {
	p.complaint = "has no fixed temperature, convection or radiation, so its temperature is not determined. Add one of those on it."
	for i, c := range t.Boundaries {
		c.heat(p.boundary(i), p)
	}
	for i, source := range t.Sources {
		s := site{p.binder, fmt.Sprintf("%s/sources/%d", p.root, i)}
		in := diffusion.Inflow{Region: s.region(s.path, source.Selection, 3)}
		switch {
		case (source.Density == nil) == (source.Power == nil):
			s.fail(invalid("The source has neither or both of volumetricHeat and power. Give exactly one.").At("%s", s.path))
		case source.Power != nil:
			in.Value, in.Total = s.whole("power", *source.Power), true
		default:
			in.Value = s.value("volumetricHeat", *source.Density)
		}
		p.feed(Condition{source.Selection, "source"}, in)
	}
	for i, j := range t.Interfaces {
		p.join(i, j)
	}
	p.close(t.DefaultBoundary)
	return thermalProblem{conduction: p}
}

func (t *steadyBlock) bind(b *binder) problem { return t.thermal(b) }

func (t *steadyBlock) thermal(b *binder) thermalProblem {
	p, materials := &conduction{binder: b}, assign(b, t.Materials)
	for _, m := range materials {
		p.Conductivity = append(p.Conductivity, m.Conductivity.vec())
	}
	bound := t.conditions(p)
	bound.solids = materials
	return bound
}

func (t *transientBlock) bind(b *binder) problem {
	in := &diffusion.Transient{Stepping: b.march(t.Time)}
	p := &conduction{binder: b, Problem: diffusion.Problem{Transient: in}}
	for _, m := range assign(b, t.Materials) {
		p.Conductivity, in.Capacity = append(p.Conductivity, m.Conductivity.vec()), append(in.Capacity, m.density()*m.Capacity.Value)
	}
	b.demandDensity("a transient study")
	in.Initial = site{b, b.root}.value("initialTemperature", t.Initial)
	return t.conditions(p)
}

type thermalProblem struct {
	*conduction
	solids []thermalMaterial
}

func (thermalProblem) admits(*observation) error { return nil }

func (p thermalProblem) solve(ctx context.Context, s *fem.Space, options fem.Options, emit func(*outcome) error) error {
	return p.explain(p.Solve(ctx, s, options, func(solution *diffusion.Solution) error { return emit(p.outcome(solution)) }))
}

func (p thermalProblem) outcome(solution *diffusion.Solution) *outcome {
	out := p.conduction.outcome(solution, "temperature", "temperature flux", "heat_balance", "W")
	balance := out.review
	out.review = func() review {
		r, coldest := balance(), slices.Min(solution.Value())
		r.checks = append(r.checks, newCheck("above_absolute_zero", assumption, coldest, 0, coldest >= -1e-6*slices.Max(solution.Value()),
			"More heat is drawn out than can arrive. Check the signs and sizes of the heat loads."))
		if p.Transient != nil {
			beyond := solution.Overshoot()
			r.checks = append(r.checks, newCheck("temperature_bounds", numericalKind, beyond, overshootLimit, beyond <= overshootLimit,
				"The heated layer is thinner than an element, so temperatures overshoot. Refine the mesh at those faces."))
		}
		return r
	}
	out.totals = totals{"heat_rate": outflow(solution)}
	return out
}
