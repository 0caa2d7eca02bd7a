package study

import (
	"cmp"
	"errors"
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
	step     int // that its time names, or 0

	// Where it looks is found once, for all steps.
	nodes  []int32
	zone   *geom.Tree
	probes []probe
}

// probe is a place in a cell.
type probe struct {
	fem.Shape
	nodes []int32
}

// points returns where a field is read: nowhere, at one point, or at two.
func (o *observation) points() (points []geom.Vec) {
	for _, point := range []*units.Vector{o.Point, o.Minus} {
		if point != nil && o.field != nil {
			points = append(points, point.Vec())
		}
	}
	return points
}

// reading is an observation's value, in SI.
type reading struct {
	value    float64
	method   string
	location *geom.Vec
	rigid    bool
	yields   float64 // if not zero, the factor on the loads at which the part yields before it buckles
	step     int
	reason   string // why there is no value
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
		p.observations = append(p.observations, o)
	}
	return nil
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

func (out *outcome) array(name string) array {
	return out.arrays[slices.IndexFunc(out.arrays, func(a array) bool { return a.name == name })]
}

// read evaluates an observation. An error says why it has no value.
func (p *plan) read(out *outcome, o *observation) (reading, error) {
	m := out.Mesh
	switch {
	case o.name == massTotal.name:
		r := reading{method: "integrated on the mesh"}
		for i, solid := range m.Solids {
			if slices.Contains(o.region.Tags, solid.Tag) {
				r.value += p.densities[i] * fem.Measure(m, mesh.Region{Dimension: 3, Tags: []int{solid.Tag}})
			}
		}
		return r, nil
	case o.total != nil:
		return out.totals[o.total.name](o)
	}
	a := out.array(o.field.array)
	values := a.values()
	switch o.reduce {
	case "":
		for _, x := range o.points()[len(o.probes):] {
			cell, shape, _ := fem.Locate(m, x)
			o.probes = append(o.probes, probe{shape, m.Cell(cell)})
		}
		place, _ := o.probes[0].Map(m.Nodes, o.probes[0].nodes)
		r, here := reading{method: "interpolated at the point", location: &place}, make([]float64, a.components)
		for i, at := range o.probes {
			if at.Interpolate(here, values, at.nodes); i == 0 {
				r.value = o.field.of(here)
			} else {
				r.value, r.method = r.value-o.field.of(here), "difference between two points"
			}
		}
		return r, nil
	case "mean":
		return reading{value: meanOf(fem.MeanWeights(m, o.region), values, o.field.of), method: "mean by " + [4]string{1: "length", 2: "area", 3: "volume"}[o.region.Dimension]}, nil
	}
	sign := map[string]float64{"min": -1, "max": 1}[o.reduce]
	return extreme(m, o, sign, func(node int32) float64 { return o.field.of(values[int(node)*a.components:]) })
}

func meanOf(weights, values []float64, of func([]float64) float64) (mean float64) {
	for node, w := range weights {
		mean += w * of(values[node*len(values)/len(weights):])
	}
	return mean
}

// extreme finds the node of an observation where sign × value is greatest.
func extreme(m *mesh.Mesh, o *observation, sign float64, value func(node int32) float64) (reading, error) {
	r := reading{method: map[float64]string{-1: "least", 1: "greatest"}[sign] + " value at the nodes"}
	if o.nodes == nil {
		o.nodes = m.NodesOf(o.region)
	}
	if o.Exclude != nil {
		r.method += " outside the excluded zone"
	}
	if o.Exclude != nil && o.zone == nil {
		inside := m.NodesOf(o.excluded)
		o.nodes = slices.DeleteFunc(o.nodes, func(n int32) bool { _, found := slices.BinarySearch(inside, n); return found })
		o.zone = geom.NewTree(m.Triangles(o.excluded))
	}
	for _, node := range o.nodes {
		if v := value(node); (r.location == nil || sign*v > sign*r.value) && (o.zone == nil || !o.zone.Within(m.Nodes[node], o.Exclude.Distance.Value)) {
			r.value, r.location = v, &m.Nodes[node]
		}
	}
	if r.location == nil {
		return r, errors.New("The excluded zone covers every node. Give a smaller distance.")
	}
	return r, nil
}
