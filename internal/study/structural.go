package study

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/physics/solid"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/units"
)

var staticStructural = &entry{
	Variant:       schema.Case[structuralBlock]("static-structural", "Linear elasticity under steady loads."),
	boundaries:    structuralBoundaries,
	materialModel: "isotropic-linear-elastic",
	controls:      []string{"small-strain", "linear-elastic", "static"},
	notes: []string{
		"The supports must stop all six rigid motions of each body.",
		"Loads may share a face with each other, with a roller and with a partly prescribed displacement.",
		"Stress at a sharp inner corner or at the edge of a support grows without limit as the mesh is refined. An extreme that it governs is singular, and comes with an exclude that settles it.",
	},
	fields: structuralFields(),
	totals: []total{
		{name: "reaction_force", unit: "N", doc: "What the supports on these faces or edges exert on the body. Across an interface, what the other side exerts.", over: []int{2, 1}, vector: true, crosses: true},
		{name: "reaction_moment", unit: "N.m", doc: "Its moment about point, or else about the selection's centroid.", over: []int{2, 1}, vector: true, about: true, crosses: true},
		{name: "safety_factor_min", unit: "1", doc: "The least yieldStrength over von Mises stress.", over: []int{3, 2, 1}, optional: true, extreme: true},
		massTotal,
	},
	summaries: []string{
		"displacement_magnitude_min", "displacement_magnitude_max", "displacement_magnitude_mean",
		"stress_xx_min", "stress_xx_max", "stress_xx_mean", "von_mises_stress_max",
	},
	components: 3,
	cellBytes:  [2]int64{1500, 3500},
	example: `{"kind":"static-structural","defaultBoundary":"free","materials":[{"selection":"body","youngsModulus":"69 GPa","poissonRatio":0.33}],` +
		`"boundaries":[{"selection":"a","kind":"fixed-displacement"},{"selection":"b","kind":"force","force":["0 N","0 N","-500 N"]}]}`,
}

func vonMises(v []float64) float64 { return solid.Tensor(v).VonMises() }

func structuralFields() []field {
	fields := vectorFields("displacement", "m")
	for i, part := range []string{"xx", "yy", "zz", "xy", "yz", "xz"} {
		fields = append(fields, field{"stress_" + part, "Pa", "stress", component(i), "stress_" + part})
	}
	return append(fields,
		field{"von_mises_stress", "Pa", "stress", vonMises, "vonmises"},
		field{"principal_stress_1", "Pa", "stress", func(v []float64) float64 { most, _ := solid.Tensor(v).Principal(); return most }, "principal_stress_1"},
		field{"principal_stress_3", "Pa", "stress", func(v []float64) float64 { _, least := solid.Tensor(v).Principal(); return least }, "principal_stress_3"},
	)
}

type elasticBlock[B structuralBoundary] struct {
	Tagged
	DefaultBoundary string            `json:"defaultBoundary,omitzero" enum:"free" doc:"For faces with no condition. Without it, each face needs one."`
	Materials       []elasticMaterial `json:"materials" len:"[1,999]"`
	Boundaries      []B               `json:"boundaries" default:"[]" len:"[0,999]"`
}

type structuralBlock struct {
	elasticBlock[structuralBoundary]
	Gravity  *units.Vector `json:"gravity,omitzero" unit:"m/s2" doc:"The acceleration of gravity, pointing down."`
	Rotation *rotation     `json:"rotation,omitzero" doc:"A steady spin, as a centrifugal load."`
}

type elasticMaterial struct {
	Material
	Young   units.Quantity  `json:"youngsModulus" unit:"Pa" range:"(0,)" doc:"Young's modulus."`
	Poisson float64         `json:"poissonRatio" range:"(-1,0.499]" doc:"Poisson's ratio."`
	Yield   *units.Quantity `json:"yieldStrength,omitzero" unit:"Pa" range:"(0,)" doc:"Needed for the safety factor and the yield check."`
	Expanding
}

type structuralProblem struct {
	solid.Problem
	*binder
	supports, loads, masses []Condition
	solids                  []elasticMaterial
}

// elastic binds the materials and the conditions.
func (e *elasticBlock[B]) elastic(b *binder) *structuralProblem {
	p := &structuralProblem{binder: b, solids: assign(b, e.Materials)}
	for i, m := range p.solids {
		p.Materials = append(p.Materials, solid.Material{Young: m.Young.Value, Poisson: m.Poisson, Density: b.densities[i]})
		if m.Poisson > 0.47 && !slices.ContainsFunc(b.warnings, func(w Issue) bool { return w.Code == "nearly_incompressible" }) {
			b.warn("nearly_incompressible", b.root+"/materials", "Poisson's ratio is near 0.5, where these elements are too stiff and normal stresses converge slowly. Use quadratic ones, and expect a fine mesh.")
		}
	}
	for i, c := range e.Boundaries {
		c.act(b.boundary(i), p)
	}
	b.cover(e.DefaultBoundary, "free")
	return p
}

func (s *structuralBlock) bind(b *binder) problem { return s.structural(b) }

func (s *structuralBlock) structural(b *binder) *structuralProblem {
	p := s.elastic(b)
	if s.Gravity != nil {
		b.demandDensity("gravity")
		p.Gravity = s.Gravity.Vec()
	}
	p.accelerate(s.Rotation)
	b.anchor(p.anchors(), "has no support, so it is free to move in every direction. Add a fixed-displacement, prescribed-displacement, roller, pin or elastic-support boundary on it.")
	return p
}

// anchors returns where the body has reactions.
func (p *structuralProblem) anchors() (regions []mesh.Region) {
	for _, support := range p.Supports {
		regions = append(regions, support.Region)
	}
	for _, f := range p.Foundations {
		regions = append(regions, f.Region)
	}
	return regions
}

// solidsOf returns the indices of the solids that a region touches.
func solidsOf(model *cad.Model, r mesh.Region) (indices []int) {
	for i, s := range model.Of(3) {
		if slices.ContainsFunc(r.Tags, func(tag int) bool {
			return r.Dimension == 3 && tag == s.Tag || slices.Contains(model.Find(r.Dimension, tag).Solids, s.Tag)
		}) {
			indices = append(indices, i)
		}
	}
	return indices
}

func (p *structuralProblem) admits(o *observation) error {
	if o.total == nil {
		return nil
	}
	if o.total.vector && !o.crosses() && !slices.ContainsFunc(p.anchors(), func(s mesh.Region) bool {
		return s.Dimension == o.region.Dimension && slices.ContainsFunc(s.Tags, func(tag int) bool { return slices.Contains(o.region.Tags, tag) })
	}) {
		return invalid("Selection %q carries no support, so it has no reaction. Name a selection that is supported, or an interface.", o.Selection)
	}
	for _, i := range solidsOf(p.model, o.region) {
		if o.total.extreme && p.solids[i].Yield == nil {
			return invalid("The material of %q has no yieldStrength, which a safety factor needs. Add it.", p.materials[i].Selection)
		}
	}
	return nil
}

func (p *structuralProblem) explain(err error) error {
	if loose, ok := errors.AsType[*physics.LooseError](err); ok {
		var ways []string
		for _, m := range loose.Motions {
			if m.Turns {
				ways = append(ways, fmt.Sprintf("rotate about %s through %s", m.Direction.Line(), m.Point.Tidy(1e3*p.model.Bounds().Size().Norm()).Place()))
			} else {
				ways = append(ways, "slide along "+m.Direction.Line())
			}
		}
		return p.loose(loose.Solid, "is free to "+strings.Join(ways, ", to ")+". Add a support that stops this.")
	}
	if load, ok := errors.AsType[*solid.LoadError](err); ok {
		return fault.New(fault.InvalidPhysics, "A pin cannot press on %q with this bearing force: the faces do not reach far enough round the loaded side. Select the whole bore, or use a force.",
			p.loads[load.Load].Selection).At("%s/boundaries", p.root)
	}
	return conflict(err, p.supports)
}

func (p *structuralProblem) check(s *fem.Space) error { return p.explain(p.Check(s)) }

// The limits of linear theory. At either, it is wrong by about one percent.
const (
	strainLimit   = 0.01
	rotationLimit = 0.1
)

func (p *structuralProblem) solve(ctx context.Context, s *fem.Space, options fem.Options, emit func(*outcome) error) error {
	solution, err := p.Solve(ctx, s, options)
	if err != nil {
		return p.explain(err)
	}
	return emit(p.outcome(solution))
}

func (p *structuralProblem) outcome(s *solid.Solution) *outcome {
	var out *outcome
	crossings := sync.OnceValue(s.Crossings)
	reaction := func(o *observation) (fem.Resultant, geom.Vec) {
		if o.crosses() {
			return o.crossing(crossings())
		}
		_, centre := fem.Centroid(s.Mesh, o.region)
		return s.Reactions.Over(o.region), centre
	}
	out = &outcome{
		Solution: &s.Solution,
		arrays: []array{
			{name: "displacement", components: 3, values: func() []float64 { return s.Displacement }},
			{name: "stress", components: 6, values: func() []float64 { return s.Stress }},
			{name: usageField.array, components: 1, values: sync.OnceValue(func() []float64 { return p.usage(s) })},
		},
		review:    func() review { return p.review(s, out.zones["stress"]) },
		roughness: func(int) fem.Roughness { return s.Roughness() },
		totals: totals{
			"reaction_force": func(o *observation) (reading, error) {
				sum, _ := reaction(o)
				return reading{value: o.part(sum.Force[:]), method: "sum of the nodal residuals; acts on the body"}, nil
			},
			"reaction_moment": func(o *observation) (reading, error) {
				sum, pivot := reaction(o)
				if o.Point != nil {
					pivot = o.Point.Vec()
				}
				moment := sum.About(pivot)
				return reading{value: o.part(moment[:]), method: "moment of the nodal residuals about location; acts on the body", location: &pivot}, nil
			},
		},
	}
	return out
}

func (p *structuralProblem) review(s *solid.Solution, zones []*zone) review {
	const nonlinear = "Linear theory does not hold. Check the loads and units; if they are right, the part needs a nonlinear analysis."
	strains, rotations := s.Deformation()
	strain, rotation := peakOutside(s.Mesh, zones, strains), peakOutside(s.Mesh, zones, rotations)
	r := review{checks: []Check{
		numerical("force_balance", s.Balance, balanceLimit),
		numerical("moment_balance", s.MomentBalance, balanceLimit),
		newCheck("small_strain", assumption, strain, strainLimit, strain <= strainLimit, nonlinear),
		newCheck("small_rotation", assumption, rotation, rotationLimit, rotation <= rotationLimit, nonlinear),
	}}
	for i, load := range s.Loads {
		r.loads = append(r.loads, forceLoad(p.loads[i], s.Mesh, p.Loads[i].Region, load))
	}
	if p.Gravity != (geom.Vec{}) {
		r.loads = append(r.loads, forceLoad(Condition{Kind: "gravity"}, s.Mesh, s.Mesh.Body(), s.Weight))
	}
	return r
}

// usageField is behind the safety factor and the yield check. No file holds it.
var usageField = field{array: "usage", of: component(0)}

func (p *structuralProblem) yields() bool {
	return slices.ContainsFunc(p.solids, func(m elasticMaterial) bool { return m.Yield != nil })
}

// usage returns von Mises stress over yield strength at each node, or nil if no
// material has one.
func (p *structuralProblem) usage(s *solid.Solution) (usage []float64) {
	for i, m := range p.solids {
		if m.Yield == nil {
			continue
		}
		if usage == nil {
			usage = make([]float64, len(s.Mesh.Nodes))
		}
		for _, node := range s.Mesh.NodesOf(mesh.Region{Dimension: 3, Tags: []int{s.Mesh.Solids[i].Tag}}) {
			usage[node] = vonMises(s.Stress[6*node:]) / m.Yield.Value
		}
	}
	return usage
}

func forceLoad(c Condition, m *mesh.Mesh, r mesh.Region, sum fem.Resultant) Load {
	measure, centre := fem.Centroid(m, r)
	// Both are tidied against the larger, since a couple has no force.
	moment, length := sum.About(centre), math.Pow(measure, 1/float64(r.Dimension))
	scale := max(sum.Force.Norm(), moment.Norm()/length)
	load := newLoad(c, m, r, "", 0)
	load.Total, load.Force, load.Moment = nil, withUnit(sum.Force.Tidy(scale), "N"), withUnit(moment.Tidy(scale*length), "N.m")
	return load
}
