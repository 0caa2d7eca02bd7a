package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/units"
)

// observation is an Observation bound to its model.
type observation struct {
	Observation
	quantity
	region   mesh.Region
	excluded mesh.Region
	sides    sides // of Between
	step     int   // that its time names, or 0
	role     role
	// Refinement goes on until one that is sought meets the tolerance, and its limits lie
	// outside its bar.
	sought  bool
	limits  []Criterion
	efforts []effort
	stalled bool
	inverse bool // the field is one over what is asked for

	fence *geom.Tree // of what the user excludes
	// zones are the singular ones that it reaches, and silenced those that the user excludes.
	zones, silenced []*zone
}

// role is what an observation is for. Those that the user asks for come first.
type role int

const (
	askedRole role = iota
	summaryRole
	yieldRole
)

// asked is the number of the user's own observations.
func (p *plan) asked() int { return len(p.Observations) }

// points returns where a field is read: nowhere, at one point, or at two.
func (o *observation) points() (points []geom.Vec) {
	for _, point := range []*units.Vector{o.Point, o.Minus} {
		if point != nil && o.field != nil {
			points = append(points, point.Vec())
		}
	}
	return points
}

func (p *plan) bindObservations() *fault.Error {
	for i, given := range p.Observations {
		if slices.ContainsFunc(p.observations, func(o *observation) bool { return o.ID == given.ID }) {
			return invalid("The id %q is used twice. Rename one.", given.ID).At("/observations/%d/id", i)
		}
		o, err := p.observation(given)
		if err != nil {
			return err.At("/observations/%d", i)
		}
		o.sought, p.observations = true, append(p.observations, o)
	}
	p.imply()
	return nil
}

// imply adds the observations that every study of its kind has.
func (p *plan) imply() {
	summarise := func(given Observation) {
		if o, refused := p.observation(given); refused == nil { // else this study lacks the field
			o.role, o.sought, p.observations = summaryRole, given.Mode > 0 && p.asked() == 0, append(p.observations, o)
		}
	}
	for _, name := range p.entry.summaries {
		summarise(Observation{ID: name, Quantity: name})
	}
	for mode := 1; mode <= p.modes; mode++ {
		name := p.entry.totals[0].name
		summarise(Observation{ID: fmt.Sprintf("%s_mode_%d", name, mode), Quantity: name, Mode: mode})
	}
	if elastic, ok := p.problem.(interface{ yields() bool }); ok && elastic.yields() && p.entry != modal {
		o := &observation{quantity: quantity{field: &usageField, reduce: "max"}, region: p.body(), role: yieldRole}
		if p.observations = append(p.observations, o); len(p.Criteria) > 0 {
			o.limits = []Criterion{{Operator: "<=", Threshold: units.Quantity{Value: 1}}}
		}
	}
}

func (p *plan) observation(given Observation) (o *observation, err *fault.Error) {
	names := p.entry.quantityNames()
	i := slices.Index(names, given.Quantity)
	if i < 0 {
		return nil, invalid("A %s study has no quantity %.60q. %s", p.entry.Name, given.Quantity, fault.Choices(given.Quantity, names)).At("/quantity")
	}
	o = &observation{Observation: given, quantity: p.entry.quantities()[i], region: p.body()}
	form := o.total
	if form == nil {
		form = &total{over: []int{3, 2, 1}, optional: true, about: o.reduce == "", extreme: o.reduce == "min" || o.reduce == "max"}
		if o.reduce == "" && o.Point != nil {
			form.over = nil
		}
	}
	for _, key := range []struct {
		name           string
		given, allowed bool
	}{
		{"time", o.Time != nil, p.stepping != nil}, {"mode", o.Mode != 0, form.mode}, {"selection", o.Selection != "", form.over != nil},
		{"point", o.Point != nil, form.about}, {"minus", o.Minus != nil, form.about && o.field != nil}, {"exclude", o.Exclude != nil, form.extreme},
		{"between", o.Between != nil, form.crosses && o.Selection == ""},
	} {
		if key.given && !key.allowed {
			return nil, invalid("In this %s study, %s takes no %s. Remove it.", p.entry.Name, o.name, key.name).At("/%s", key.name)
		}
	}
	if o.Time != nil {
		if o.step = p.stepping.step(o.Time.Value); o.step == 0 {
			return nil, invalid("No step ends at %g s. Give a multiple of %g s up to %g s.", o.Time.Value, p.stepping.at(1).Value, p.stepping.at(p.stepping.Steps).Value).At("/time")
		}
	}
	switch {
	case form.mode && (o.Mode == 0 || o.Mode > p.modes):
		return nil, invalid("%s needs a mode from 1 to %d. Give one, or ask for more modes.", o.name, p.modes).At("/mode")
	case o.total == nil && o.reduce == "" && o.Point == nil:
		return nil, invalid("%s is a field. Give a point, or ask for %[1]s_min, %[1]s_max or %[1]s_mean.", o.name)
	case o.Between != nil:
		if o.sides, _, err = p.between(*o.Between); err != nil {
			return nil, err
		}
	case o.Selection != "":
		if o.region, err = p.regions.get(o.Selection, form.over...); err != nil {
			return nil, err.At("/selection")
		}
	case form.over != nil && !form.optional:
		return nil, invalid("%s is taken over %s. Add a selection.", o.name, dimensionNames[form.over[0]])
	}
	if o.Exclude != nil {
		if o.excluded, err = p.regions.get(o.Exclude.Near); err != nil {
			return nil, err.At("/exclude/near")
		}
	}
	if form.extreme && o.total != nil {
		o.field, o.reduce, o.inverse = &usageField, "max", true
	}
	// A field has values where solids cover each other.
	if o.excluded.Whole = true; o.field != nil {
		o.region.Whole = true
	} else if o.region.Whole && !form.crosses {
		return nil, invalid("Other solids cover all of %q, so %s has no exposed area there. Select a face on the outside.", o.Selection, o.name).At("/selection")
	}
	if o.name == massTotal.name {
		return o, p.needDensity(o.region.Tags, "mass")
	}
	return o, fault.From(p.problem.admits(o))
}

// checkPoints refuses points that lie outside the part.
func (p *plan) checkPoints(m *mesh.Mesh) error {
	for i, o := range p.observations {
		for _, x := range o.points() {
			if box := p.model.Bounds(); !p.holds(m, x) {
				return invalid("The point %s of observation %q is not in the part, which reaches from %s to %s. Check its coordinates and units.",
					x.Place(), o.ID, box.Min.Place(), box.Max.Place()).At("/observations/%d", i)
			}
		}
	}
	return nil
}

// holds reports whether a point is in the part. One on a curved face may miss the
// mesh, but then lies on the CAD model.
func (p *plan) holds(m *mesh.Mesh, x geom.Vec) bool {
	size := p.model.Bounds().Size().Norm()
	_, _, gap := fem.Locate(m, x)
	return gap <= 1e-6*size || !math.IsInf(gap, 0) && slices.ContainsFunc(p.model.Of(2), func(face cad.Entity) bool {
		tolerance := min(1e-3*size, 0.04*cmp.Or(face.Radius, face.Bounds.Size().Norm())) // what its tessellation can miss by
		return p.model.Distance(&face, x) < tolerance && math.Abs(x.Sub(face.Centroid).Dot(face.Normal)) < cad.PlaceTolerance*size
	})
}
