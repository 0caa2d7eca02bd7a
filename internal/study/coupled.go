package study

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/units"
)

// coupling is the entry of a physics whose first part drives its second.
func coupling(v schema.Variant, first, second *entry, note, example string) *entry {
	return second.variant(func(e *entry) {
		e.Variant, e.boundaries, e.parts, e.notes, e.controls, e.example = v, schema.Union{}, []*entry{first, second}, []string{note}, []string{"steady-state"}, example
		e.fields, e.summaries = slices.Concat(first.fields, e.fields), slices.Concat(first.summaries, e.summaries)
		e.totals = slices.Concat(first.totals[:len(first.totals)-1], e.totals) // both end with mass
		e.cellBytes[0], e.cellBytes[1] = e.cellBytes[0]+first.cellBytes[0], e.cellBytes[1]+first.cellBytes[1]
	})
}

var thermalStress = coupling(schema.Case[thermalStressBlock]("thermal-stress", "A steady temperature, and the stress that it and any loads cause."), steadyThermal, staticStructural,
	"Each solid needs a thermalExpansion, in its material in either block.",
	`{"kind":"thermal-stress","referenceTemperature":"20 degC","temperature":{"expression":"60+100*x","units":"degC"},"structural":{"defaultBoundary":"free",`+
		`"materials":[{"selection":"body","youngsModulus":"69 GPa","poissonRatio":0.33,"thermalExpansion":"23e-6 1/K"}],"boundaries":[{"selection":"a","kind":"fixed-displacement"}]}}`)

var jouleHeating = coupling(schema.Case[jouleBlock]("joule-heating", "A steady current, and the temperature that its heat causes."), dcConduction, steadyThermal,
	"With a temperatureCoefficient, current and heat are iterated until they agree, and thermal runaway is reported. Without one, a rise of over 25 K fails a check.",
	`{"kind":"joule-heating","electrical":{"defaultBoundary":"insulated","materials":[{"selection":"body","electricalConductivity":"58 MS/m"}],`+
		`"boundaries":[{"selection":"a","kind":"current","current":"200 A"},{"selection":"b","kind":"potential","potential":"0 V"}]},"thermal":{"defaultBoundary":"insulated",`+
		`"materials":[{"selection":"body","conductivity":"390 W/(m.K)"}],"boundaries":[{"selection":"b","kind":"temperature","temperature":"40 degC"}]}}`)

// Expanding is what a material needs for thermal stress.
type Expanding struct {
	Expansion *units.Quantity `json:"thermalExpansion,omitzero" unit:"1/K" doc:"The linear coefficient, for thermal-stress."`
}

type thermalStressBlock struct {
	Tagged
	Thermal     *steadyBlock    `json:"thermal,omitzero" doc:"A steady-thermal block. Give this or temperature."`
	Temperature *Varying        `json:"temperature,omitzero" unit:"K" range:"[0,)" doc:"The temperature everywhere."`
	Structural  structuralBlock `json:"structural" doc:"A static-structural block."`
	Reference   units.Quantity  `json:"referenceTemperature" unit:"K" range:"[0,)" doc:"At which the part has no stress."`
}

type jouleBlock struct {
	Tagged
	Electrical electricalBlock `json:"electrical" doc:"A dc-conduction block."`
	Thermal    steadyBlock     `json:"thermal" doc:"A steady-thermal block."`
}

// part returns the binder of a block inside another, which need not give its kind.
func (b *binder) part(key string, block Tagged, kind string) *binder {
	inner := &binder{binding: b.binding, root: b.root + "/" + key, faces: map[int][]claim{}}
	if block.Kind != "" && block.Kind != kind {
		b.fail(invalid("This block has the kind %.40q. It must be %q.", block.Kind, kind).At("%s/kind", inner.root))
	}
	b.parts = append(b.parts, inner)
	return inner
}

// join adds the outcome of the physics that drove this one.
func (out *outcome) join(first *outcome) *outcome {
	out.arrays, out.Convergence = slices.Concat(first.arrays, out.arrays), first.Convergence.Worst(out.Convergence)
	maps.Copy(out.totals, first.totals)
	if driven := out.roughness; first.roughness != nil {
		out.roughness = func(mode int) fem.Roughness { return driven(mode).Plus(first.roughness(mode)) }
	}
	second := out.review
	out.review = func() review {
		a, b := first.review(), second()
		return review{slices.Concat(a.checks, b.checks), slices.Concat(a.loads, b.loads)}
	}
	return out
}

type thermalStressProblem struct {
	*structuralProblem
	thermal   *thermalProblem
	given     physics.Value
	reference float64
}

func (t *thermalStressBlock) bind(b *binder) problem {
	p := &thermalStressProblem{reference: t.Reference.Value}
	switch {
	case (t.Thermal == nil) == (t.Temperature == nil):
		b.fail(invalid("The block has neither or both of thermal and temperature. Give exactly one.").At("%s", b.root))
	case t.Thermal != nil:
		p.thermal = new(t.Thermal.thermal(b.part("thermal", t.Thermal.Tagged, "steady-thermal")))
	default:
		p.given = site{b, b.root}.value("temperature", *t.Temperature)
	}
	p.structuralProblem = t.Structural.structural(b.part("structural", t.Structural.Tagged, "static-structural"))
	for i, solid := range b.model.Of(3) {
		own, other := p.solids[i].Expansion, (*units.Quantity)(nil)
		if p.thermal != nil {
			other = p.thermal.solids[i].Expansion
		}
		if α := cmp.Or(own, other); α == nil || other != nil && *other != *α {
			b.fail(invalid("Solid %v has no thermalExpansion, or two that differ. Give one in its structural material.", &solid).At("%s/materials", p.root))
		} else {
			p.Materials[i].Expansion = α.Value
		}
	}
	return p
}

func (p *thermalStressProblem) admits(o *observation) error {
	if p.thermal == nil && (o.name == "heat_rate" || o.field != nil && o.field.array == "temperature flux") {
		return invalid("The temperature is given, not solved for, so there is no %s. Add a thermal block, or remove the observation.", o.name)
	}
	return p.structuralProblem.admits(o)
}

func (p *thermalStressProblem) check(s *fem.Space) error {
	if p.thermal != nil {
		if err := p.thermal.check(s); err != nil {
			return err
		}
	}
	return p.structuralProblem.check(s)
}

func (p *thermalStressProblem) solve(ctx context.Context, s *fem.Space, options fem.Options, emit func(*outcome) error) error {
	stress := func(heat *outcome) error {
		p.Warming = slices.Clone(heat.arrays[0].values())
		floats.AddConst(-p.reference, p.Warming)
		return p.structuralProblem.solve(ctx, s, share(options, 0.3, 1), func(out *outcome) error { return emit(out.join(heat)) })
	}
	if p.thermal != nil {
		return p.thermal.solve(ctx, s, share(options, 0, 0.3), stress)
	}
	split, _ := s.Parted()
	values := make([]float64, len(split.Nodes))
	for i, x := range split.Nodes {
		values[i] = p.given.At(x, 0)
	}
	return stress(&outcome{
		Solution: &physics.Solution{}, review: func() review { return review{} },
		arrays: []array{{name: "temperature", components: 1, values: func() []float64 { return values }}},
	})
}
