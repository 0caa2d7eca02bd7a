package study

import (
	"errors"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// observation is an Observation bound to its model.
type observation struct {
	Observation
	quantity
	region   mesh.Region
	excluded mesh.Region
}

// reading is an observation's value, in SI.
type reading struct {
	value    float64
	method   string
	location *geom.Vec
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
		{"time", o.Time != nil, false}, {"mode", o.Mode != 0, false}, {"selection", o.Selection != "", form.over != nil},
		{"point", o.Point != nil, form.about}, {"exclude", o.Exclude != nil, form.extreme},
	} {
		if key.given && !key.allowed {
			return nil, invalid("In a %s study, %s takes no %s. Remove it.", p.entry.Name, o.name, key.name).At("/%s", key.name)
		}
	}
	switch {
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
	switch {
	case o.name == massTotal.name:
		err = p.needDensity(o.region.Tags, "mass")
	case o.total != nil:
		err = fault.From(p.problem.admits(o))
	}
	return o, err
}

// checkPoints refuses points that lie outside the part.
func (p *plan) checkPoints(m *mesh.Mesh) error {
	size := p.model.Bounds().Size().Norm()
	for i, o := range p.observations {
		if o.field == nil || o.Point == nil {
			continue
		}
		// A point on a curved face may miss the mesh, but then lies on the CAD model.
		x := o.Point.Vec()
		_, _, gap := fem.Locate(m, x)
		onModel := func(face cad.Entity) bool {
			tolerance := 1e-3 * size
			if face.Type == "plane" {
				return math.Abs(x.Sub(face.Centroid).Dot(face.Normal)) < cad.PlaceTolerance*size && p.model.Distance(&face, x) < tolerance
			}
			return p.model.Distance(&face, x) < tolerance
		}
		if gap > 1e-6*size && (math.IsInf(gap, 0) || !slices.ContainsFunc(p.model.Of(2), onModel)) {
			box := p.model.Bounds()
			return invalid("The point %s of observation %q is not in the part, which reaches from %s to %s. Check its coordinates and units.",
				x.Place(), o.ID, box.Min.Place(), box.Max.Place()).At("/observations/%d/point", i)
		}
	}
	return nil
}

func (out *outcome) array(name string) array {
	return out.arrays[slices.IndexFunc(out.arrays, func(a array) bool { return a.name == name })]
}

// observe evaluates an observation. An error says why it has no value.
func (p *plan) observe(out *outcome, o *observation) (reading, error) {
	m := out.Mesh
	switch {
	case o.name == massTotal.name:
		r := reading{method: "integrated on the mesh"}
		for i, solid := range m.Solids {
			if slices.Contains(o.region.Tags, solid.Tag) {
				r.value += p.materials[i].Density.Value * fem.Measure(m, mesh.Region{Dimension: 3, Tags: []int{solid.Tag}})
			}
		}
		return r, nil
	case o.total != nil:
		return out.total(o)
	}
	a := out.array(o.field.array)
	switch o.reduce {
	case "":
		cell, shape, _ := fem.Locate(m, o.Point.Vec())
		values := make([]float64, a.components)
		shape.Interpolate(values, a.values, m.Cell(cell))
		place, _ := shape.Map(m.Nodes, m.Cell(cell))
		return reading{o.field.of(values), "interpolated at the point", &place}, nil
	case "mean":
		return reading{value: fem.Mean(m, o.region, a.values, o.field.of), method: "mean by " + [4]string{1: "length", 2: "area", 3: "volume"}[o.region.Dimension]}, nil
	}
	sign := map[string]float64{"min": -1, "max": 1}[o.reduce]
	return extreme(m, o, sign, func(node int32) float64 { return o.field.of(a.values[int(node)*a.components:]) })
}

// extreme finds the node of an observation where sign × value is greatest.
func extreme(m *mesh.Mesh, o *observation, sign float64, value func(node int32) float64) (reading, error) {
	r := reading{method: map[float64]string{-1: "least", 1: "greatest"}[sign] + " value at the nodes"}
	nodes, zone := m.NodesOf(o.region), (*geom.Tree)(nil)
	if o.Exclude != nil {
		inside := m.NodesOf(o.excluded)
		nodes = slices.DeleteFunc(nodes, func(n int32) bool { _, found := slices.BinarySearch(inside, n); return found })
		zone, r.method = geom.NewTree(m.Triangles(o.excluded)), r.method+" outside the excluded zone"
	}
	for _, node := range nodes {
		if v := value(node); (r.location == nil || sign*v > sign*r.value) && (zone == nil || !zone.Within(m.Nodes[node], o.Exclude.Distance.Value)) {
			r.value, r.location = v, &m.Nodes[node]
		}
	}
	if r.location == nil {
		return r, errors.New("The excluded zone covers every node. Give a smaller distance.")
	}
	return r, nil
}
