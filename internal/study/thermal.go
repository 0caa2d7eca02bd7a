package study

import (
	"context"
	"fmt"
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/physics/diffusion"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/units"
)

var steadyThermal = &entry{
	Variant: schema.Case[thermalBlock]("steady-thermal", "Steady heat conduction."),
	boundaries: schema.OneOf[thermalBoundary]("kind",
		schema.Case[temperature]("temperature", "A fixed temperature."),
		schema.Case[heatFlux]("inward-heat-flux", "Heat into the body, for each unit of area."),
		schema.Case[heat]("heat", "A total heat input, spread evenly over the area."),
		schema.Case[convection]("convection", "Exchange with a fluid."),
		schema.Case[insulated]("insulated", "No heat crosses."),
	),
	materialModel: "isotropic-constant",
	notes: []string{
		"Each body needs a temperature or a convection boundary.",
		"Flux, heat and one convection may share a face, and add up. So do sources in one solid.",
	},
	fields: []field{
		{name: "temperature", unit: "K", array: "temperature", of: component(0)},
		{name: "heat_flux_magnitude", unit: "W/m2", array: "temperature flux", of: magnitude},
	},
	totals:     []total{{name: "heat_rate", unit: "W", doc: "Through faces, positive outward.", over: []int{2}}, massTotal},
	summaries:  []string{"temperature_min", "temperature_max", "temperature_mean", "heat_flux_magnitude_mean"},
	components: 1,
	cellBytes:  [2]int64{800, 1400},
	example: `{"kind":"steady-thermal","defaultBoundary":"insulated","materials":[{"selection":"body","conductivity":"167 W/(m.K)"}],` +
		`"boundaries":[{"selection":"a","kind":"heat","power":"20 W"},{"selection":"b","kind":"convection","coefficient":"500 W/(m2.K)","ambient":"25 degC"}]}`,
}

type thermalBlock struct {
	Tagged
	DefaultBoundary string            `json:"defaultBoundary,omitzero" enum:"insulated" doc:"For faces with no condition. Without it, each face needs one."`
	Materials       []thermalMaterial `json:"materials" len:"[1,999]"`
	Boundaries      []thermalBoundary `json:"boundaries" len:"[0,999]"`
	Sources         []heatSource      `json:"sources,omitempty" len:"[0,999]" doc:"Heat made in solids."`
}

type thermalMaterial struct {
	Material
	Conductivity units.Quantity `json:"conductivity" unit:"W/(m.K)" range:"(0,)" doc:"Thermal conductivity."`
}

type heatSource struct {
	Selection string          `json:"selection" doc:"Solids. Add one of volumetricHeat and power."`
	Density   *units.Quantity `json:"volumetricHeat,omitzero" unit:"W/m3" doc:"For each unit of volume."`
	Power     *units.Quantity `json:"power,omitzero" unit:"W" doc:"A total, spread evenly over the volume."`
}

type thermalBoundary interface{ heat(s site, p *conduction) }

type temperature struct {
	Condition
	Temperature units.Quantity `json:"temperature" unit:"K" range:"[0,)"`
}

func (c *temperature) heat(s site, p *conduction) {
	p.hold(c.Condition, diffusion.Held{Region: s.place(c.Condition, sole(c.Temperature)), Value: c.Temperature.Value})
}

type heatFlux struct {
	Condition
	Flux units.Quantity `json:"flux" unit:"W/m2"`
}

func (c *heatFlux) heat(s site, p *conduction) {
	p.feed(c.Condition, diffusion.Inflow{Region: s.place(c.Condition, adds), Value: c.Flux.Value})
}

type heat struct {
	Condition
	Power units.Quantity `json:"power" unit:"W"`
}

func (c *heat) heat(s site, p *conduction) {
	p.feed(c.Condition, diffusion.Inflow{Region: s.place(c.Condition, adds), Value: c.Power.Value, Total: true})
}

type convection struct {
	Condition
	Coefficient units.Quantity `json:"coefficient" unit:"W/(m2.K)" range:"(0,)"`
	Ambient     units.Quantity `json:"ambient" unit:"K" range:"[0,)"`
}

func (c *convection) heat(s site, p *conduction) {
	p.Films = append(p.Films, diffusion.Film{Region: s.place(c.Condition, once), Coefficient: c.Coefficient.Value, Ambient: c.Ambient.Value})
}

func (t *thermalBlock) bind(b *binder) problem {
	p := &conduction{binder: b, complaint: "has no fixed temperature and no convection, so its temperature is not determined. Add a temperature or convection boundary on it."}
	for _, m := range assign(b, t.Materials) {
		p.Conductivity = append(p.Conductivity, m.Conductivity.Value)
	}
	for i, c := range t.Boundaries {
		c.heat(b.boundary(i), p)
	}
	for i, source := range t.Sources {
		path := fmt.Sprintf("/physics/sources/%d", i)
		in := diffusion.Inflow{Region: b.region(path, source.Selection, 3)}
		switch {
		case (source.Density == nil) == (source.Power == nil):
			b.fail(invalid("The source has neither or both of volumetricHeat and power. Give exactly one.").At("%s", path))
		case source.Power != nil:
			in.Value, in.Total = source.Power.Value, true
		default:
			in.Value = source.Density.Value
		}
		p.feed(Condition{source.Selection, "source"}, in)
	}
	p.close(t.DefaultBoundary)
	return thermalProblem{p}
}

type thermalProblem struct{ *conduction }

func (thermalProblem) admits(*observation) error { return nil }

func (p thermalProblem) solve(ctx context.Context, s *fem.Space, options fem.Options) (*outcome, error) {
	solution, out, err := p.run(ctx, s, options, "temperature", "temperature flux", "heat_balance", "W")
	if err != nil {
		return nil, err
	}
	coldest := slices.Min(solution.Value)
	out.checks = append(out.checks, newCheck("above_absolute_zero", assumption, coldest, 0, coldest >= -1e-6*slices.Max(solution.Value),
		"More heat is drawn out than can arrive. Check the signs and sizes of the heat loads."))
	out.total = func(o *observation) (reading, error) { return outflow(solution, o), nil }
	return out, nil
}
