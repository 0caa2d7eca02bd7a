package study

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/physics/solid"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/units"
)

var modal = &entry{
	Variant: schema.Case[modalBlock]("modal", "Natural frequencies and shapes, without damping or preload."),
	boundaries: schema.Union{Type: reflect.TypeFor[modalBoundary](), Key: "kind", Variants: slices.DeleteFunc(slices.Clone(structuralBoundaries.Variants), func(v schema.Variant) bool {
		return !slices.Contains([]string{"fixed-displacement", "prescribed-displacement", "roller", "pin", "elastic-support", "point-mass", "free"}, v.Name)
	})},
	materialModel: "isotropic-linear-elastic-with-density",
	controls:      []string{"undamped", "unloaded", "up-to-100-modes"},
	notes: []string{
		"Materials need density, and a prescribed displacement must be zero or null.",
		"Supports may be partial or absent. Rigid modes then come first, count in mode, have a frequency of 0 and are marked rigid.",
		"The file holds each shape, scaled to a modal mass of 1 kg.",
	},
	totals:     []total{{name: "eigenfrequency", unit: "Hz", doc: "Of the given mode.", mode: true}, massTotal},
	components: 3,
	cellBytes:  [2]int64{1500, 3500},
	example: `{"kind":"modal","modes":4,"defaultBoundary":"free","materials":[{"selection":"body","youngsModulus":"69 GPa","poissonRatio":0.33,"density":"2700 kg/m3"}],` +
		`"boundaries":[{"selection":"a","kind":"fixed-displacement"}]}`,
}

var buckling = staticStructural.variant(func(e *entry) {
	e.Variant = schema.Case[bucklingBlock]("buckling", "A static study, and the factors on all its loads at which the perfect shape loses its stability.")
	e.controls = []string{"linear-eigenvalue", "up-to-100-modes"}
	e.notes = []string{"Gravity, centrifugal forces and prescribed displacements are scaled with the loads, and all keep their directions. A pressure is also tried as a fluid's, which follows its faces, and the lower factor counts. Real shells buckle far below this factor."}
	e.totals = append([]total{{name: "buckling_factor", unit: "1", doc: "Of the given mode.", mode: true}}, e.totals...)
	e.example = `{"kind":"buckling","modes":2,"defaultBoundary":"free","materials":[{"selection":"body","youngsModulus":"69 GPa","poissonRatio":0.33}],` +
		`"boundaries":[{"selection":"a","kind":"fixed-displacement"},{"selection":"b","kind":"force","force":["-500 N","0 N","0 N"]}]}`
})

type modalBoundary interface{ structuralBoundary }

type modalBlock struct {
	elasticBlock[modalBoundary]
	Modes int `json:"modes" range:"[1,100]" doc:"How many of the lowest to find."`
}

type bucklingBlock struct {
	structuralBlock
	Modes int `json:"modes" default:"1" range:"[1,100]" doc:"How many of the lowest to find."`
}

// Mode describes one way to vibrate or to buckle.
type Mode struct {
	Mode      int      `json:"mode"`
	Frequency *float64 `json:"frequency,omitzero"` // in Hz
	Factor    *float64 `json:"factor,omitzero"`
	Estimate
	Rigid    bool    `json:"rigid"`
	Residual float64 `json:"residual"`
	// EffectiveMass is in kg, for shaking along x, y and z.
	EffectiveMass *geom.Vec `json:"effectiveMass,omitzero"`
}

func (m *modalBlock) bind(b *binder) problem {
	p := m.elastic(b)
	b.modes = m.Modes
	b.demandDensity("a modal study")
	for i, c := range m.Boundaries {
		if given, ok := c.(*prescribed); ok && slices.ContainsFunc(given.Displacement[:], func(v *Varying) bool { return v != nil && (v.written.Value == nil || *v.written.Value != 0) }) {
			b.fail(fault.New(fault.UnsupportedCondition, "A modal study has no loads, so nothing can be displaced. Give each component as zero or null.").At("%s", b.boundary(i).path))
		}
	}
	return modalProblem{p}
}

type modalProblem struct{ *structuralProblem }

func (modalProblem) check(*fem.Space) error { return nil }

func (p modalProblem) solve(ctx context.Context, s *fem.Space, options fem.Options, emit func(*outcome) error) error {
	found, err := p.Vibrate(ctx, s, options, p.modes)
	if err != nil {
		return p.explain(err)
	}
	out := &outcome{Solution: &found.Solution, totals: totals{}, review: func() review { return review{} }}
	out.addModes(found, "eigenfrequency", "kg^-0.5")
	largest := 0.0
	for _, m := range found.Modes {
		largest = max(largest, m.EffectiveMass.Norm())
	}
	for i, m := range found.Modes {
		mass := rounded(m.EffectiveMass, largest)
		out.modes[i].Frequency, out.modes[i].EffectiveMass = &m.Value, new(geom.Vec{units.Round(mass[0], 6), units.Round(mass[1], 6), units.Round(mass[2], 6)})
	}
	return emit(out)
}

// addModes adds the modes' shapes and the total that reads their values.
func (out *outcome) addModes(found *solid.Modes, quantity, shapeUnit string) {
	const method = "eigenvalue of the mesh, by LOBPCG"
	for i, m := range found.Modes {
		out.arrays = append(out.arrays, array{name: fmt.Sprint("mode_", i+1), components: 3, values: func() []float64 { return m.Shape }, unit: shapeUnit})
		out.modes = append(out.modes, Mode{Mode: i + 1, Rigid: m.Rigid, Residual: units.Round(m.Residual, 2)})
	}
	out.totals[quantity] = func(o *observation) (reading, error) {
		if o.Mode > len(found.Modes) {
			return reading{}, fmt.Errorf("These loads give only %d buckling modes before the material would be crushed. Loads in the opposite direction may give more.", len(found.Modes))
		}
		m := found.Modes[o.Mode-1]
		return reading{value: m.Value, method: method, rigid: m.Rigid}, nil
	}
	static := out.roughness
	out.roughness = func(mode int) fem.Roughness {
		switch {
		case mode > 0 && mode <= len(found.Modes) && static == nil:
			return found.Roughness(mode - 1)
		case mode > 0 && mode <= len(found.Modes):
			return found.Roughness(mode - 1).Plus(static(0))
		case static != nil:
			return static(0)
		}
		return fem.Roughness{}
	}
	before := out.review
	out.review = func() review {
		r := before()
		r.checks = append(r.checks, numerical("mode_residual", found.Convergence.Residual, solid.ModeTolerance))
		return r
	}
	if out.Solution == &found.Solution {
		out.convergence = fmt.Sprintf("Exit 0: %d modes reached a residual of %.1e in %d iterations.", len(found.Modes), found.Convergence.Residual, found.Convergence.Iterations)
	}
}

func (k *bucklingBlock) bind(b *binder) problem {
	b.modes = k.Modes
	return bucklingProblem{k.structural(b)}
}

type bucklingProblem struct{ *structuralProblem }

func (p bucklingProblem) solve(ctx context.Context, s *fem.Space, options fem.Options, emit func(*outcome) error) error {
	rest, err := p.Solve(ctx, s, share(options, 0, 0.2))
	if err != nil {
		return p.explain(err)
	}
	found, err := rest.Buckle(ctx, share(options, 0.2, 1), p.modes)
	if err != nil {
		return err
	}
	out := p.outcome(rest)
	out.Solved = found.Solved
	out.addModes(found, "buckling_factor", "1")
	for i, m := range found.Modes {
		out.modes[i].Factor = &m.Value
	}
	if before := out.review; len(found.Modes) > 0 {
		out.review = func() review {
			r, first := before(), found.Modes[0].Value
			r.checks = append(r.checks, newCheck("stability", assumption, first, 1, first >= 1, "The part buckles before it carries these loads. Lower them, or stiffen it."))
			return r
		}
	}
	return emit(out)
}

// share gives part of a solve's progress to one of its stages.
func share(options fem.Options, from, to float64) fem.Options {
	if whole := options.Progress; whole != nil {
		options.Progress = func(fraction float64) { whole(from + (to-from)*fraction) }
	}
	return options
}
