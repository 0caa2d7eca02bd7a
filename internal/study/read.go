package study

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/adapt"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/raw"
)

// reading is an observation's value, in SI.
type reading struct {
	value    float64 // of an extreme, outside the singular zones
	method   string
	location *geom.Vec
	rigid    bool
	yields   float64 // if not zero, the factor on the loads at which the part yields before it buckles
	step     int
	reason   string // why there is no value

	// spots are the peaks of the zones that come near to the value or pass it, the highest first.
	spots []spot
	// singular says that the first spot governs, and engulfed that nothing lies outside the zones.
	singular, engulfed bool
	stalled            bool    // refinement has not narrowed the bar
	sign               float64 // of an extreme: 1 for a greatest value
	silenced           []*zone // by the user
	bar
}

// spot is the peak within a singular zone.
type spot struct {
	*zone
	value float64
	at    geom.Vec
}

// reported is the value that the user sees.
func (r reading) reported() float64 {
	if r.singular {
		return r.spots[0].value
	}
	return r.value
}

// sight is where an observation looks on one mesh. It is found once, for all steps.
type sight struct {
	*observation
	*mesh.Mesh
	rich      bool       // the mesh only checks another, so its singular peaks do not matter
	standings []standing // of each node
	weights   []float64  // of each node in the mean
	probes    []probe
}

// standing says whether a node counts towards an extreme.
type standing int8

const (
	elsewhere standing = iota // not in the selection
	untested
	fenced // in the zone that the user excludes
	zoned
	counted
)

// probe is a place in a cell.
type probe struct {
	fem.Shape
	cell int
}

// reader reads a plan's observations, and remembers where each looks on each mesh.
type reader struct {
	*plan
	sights  map[looking]*sight
	weights map[meanOver][]float64
}

type (
	looking struct {
		*mesh.Mesh
		*observation
	}
	meanOver struct {
		*mesh.Mesh
		selection string
	}
)

func (p *reader) sight(m *mesh.Mesh, o *observation) *sight {
	if s := p.sights[looking{m, o}]; s != nil {
		return s
	}
	s := &sight{observation: o, Mesh: m, rich: m.Order > p.order()}
	switch o.reduce {
	case "":
		for _, x := range o.points() {
			cell, shape, _ := fem.Locate(m, x)
			s.probes = append(s.probes, probe{shape, cell})
		}
	case "mean":
		if s.weights = p.weights[meanOver{m, o.Selection}]; s.weights == nil {
			s.weights = fem.MeanWeights(m, o.region)
			p.weights[meanOver{m, o.Selection}] = s.weights
		}
	default:
		if s.standings = slices.Repeat([]standing{untested}, len(m.Nodes)); o.Selection != "" {
			clear(s.standings)
			for _, node := range m.Simplices(o.region) {
				s.standings[node] = untested
			}
		}
		if o.Exclude != nil {
			for _, node := range m.Simplices(o.excluded) {
				s.standings[node] = min(fenced, 2*s.standings[node])
			}
		}
	}
	p.sights[looking{m, o}] = s
	return s
}

// at returns the standing of a point of the observation's selection.
func (o *observation) at(x geom.Vec) standing {
	switch {
	case o.fence != nil && o.fence.Within(x, o.Exclude.Distance.Value):
		return fenced
	case slices.ContainsFunc(o.zones, func(z *zone) bool { return z.tree.Within(x, z.distance) }):
		return zoned
	}
	return counted
}

func (s *sight) standing(node int32) standing {
	if s.standings[node] == untested {
		s.standings[node] = s.at(s.Nodes[node])
	}
	return s.standings[node]
}

func (out *outcome) array(name string) array {
	return out.arrays[slices.IndexFunc(out.arrays, func(a array) bool { return a.name == name })]
}

// field returns a field at the nodes.
func (out *outcome) field(f *field) adapt.Field {
	a := out.array(f.array)
	if a.components == 1 {
		return adapt.Field{Mesh: out.Mesh, Values: a.values()}
	}
	// Observations of one field tend to come in a row, so only the last is kept.
	if out.derivedField != f {
		values := a.values()
		if out.derivedField = f; out.derived == nil {
			out.derived = raw.Make[float64](len(out.Mesh.Nodes))
		}
		par.Range(len(out.derived), 1<<14, func(lo, hi int) {
			for node := lo; node < hi; node++ {
				out.derived[node] = f.of(values[node*a.components:])
			}
		})
	}
	return adapt.Field{Mesh: out.Mesh, Values: out.derived}
}

// read evaluates an observation. An error says why it has no value.
func (p *reader) read(out *outcome, o *observation) (reading, error) {
	m := out.Mesh
	switch {
	case o.name == massTotal.name:
		return reading{value: p.mass(m, o, func(onMesh, _ float64) float64 { return onMesh }), method: "integrated on the mesh"}, nil
	case o.field == nil:
		return out.totals[o.total.name](o)
	}
	s := p.sight(m, o)
	switch o.reduce {
	case "":
		a := out.array(o.field.array)
		place, _ := s.probes[0].Map(m.Nodes, m.Cell(s.probes[0].cell))
		r, here := reading{method: "interpolated at the point", location: &place}, make([]float64, a.components)
		for i, at := range s.probes {
			if at.Interpolate(here, a.values(), m.Cell(at.cell)); i == 0 {
				r.value = o.field.of(here)
			} else {
				r.value, r.method = r.value-o.field.of(here), "difference between two points"
			}
		}
		return r.lyingOn(o.zones, place), nil
	case "mean":
		r := reading{value: linalg.Dot(s.weights, out.field(o.field).Values), method: "mean by " + [4]string{1: "length", 2: "area", 3: "volume"}[o.region.Dimension]}
		return r.lyingOn(o.zones, m.Nodes[m.Simplices(o.region)[0]]), nil
	}
	return s.extreme(out.field(o.field).Values, out.floor(o.field))
}

// lyingOn marks a reading as singular if it is taken on the edge of a zone.
func (r reading) lyingOn(zones []*zone, x geom.Vec) reading {
	if len(zones) > 0 {
		r.singular, r.engulfed, r.spots = true, true, []spot{{zones[0], r.value, x}}
	}
	return r
}

// mass sums the density times a function of each solid's volume on the mesh and in CAD.
func (p *plan) mass(m *mesh.Mesh, o *observation, of func(onMesh, inCAD float64) float64) (sum float64) {
	for i, solid := range p.model.Of(3) {
		if slices.Contains(o.region.Tags, solid.Tag) {
			sum += p.densities[i] * of(fem.Measure(m, mesh.Region{Dimension: 3, Tags: []int{solid.Tag}}), solid.Measure)
		}
	}
	return sum
}

// sign is that with which an extreme is the greatest value.
func (o *observation) sign() float64 {
	if o.reduce == "min" {
		return -1
	}
	return 1
}

// A zone governs an extreme when its peak passes the rest by this share, which the
// noise in a uniform field does not. It is listed from the second share below.
const governing, listed = 0.01, 0.25

// extreme finds the peak outside the singular zones, and those inside them.
func (s *sight) extreme(values []float64, floor float64) (reading, error) {
	sign, r := s.sign(), reading{method: map[string]string{"min": "least", "max": "greatest"}[s.reduce] + " value at the nodes"}
	if s.Exclude != nil {
		r.method += " outside the excluded zone"
	}
	for node, v := range values {
		if (r.location == nil || sign*v > sign*r.value) && s.standing(int32(node)) == counted {
			r.value, r.location = v, &s.Nodes[node]
		}
	}
	scale := max(math.Abs(r.value), floor)
	if s.field.ranged() {
		scale = floor
	}
	peaks := map[*zone]int{}
	for node := 0; node < len(values) && len(s.zones) > 0 && !s.rich; node++ {
		if v := values[node]; (r.location == nil || sign*v > sign*r.value-listed*scale) && s.standing(int32(node)) == zoned {
			z := zoneAt(s.zones, s.Nodes[node])
			if i, seen := peaks[z]; !seen {
				peaks[z], r.spots = len(r.spots), append(r.spots, spot{z, v, s.Nodes[node]})
			} else if sign*v > sign*r.spots[i].value {
				r.spots[i] = spot{z, v, s.Nodes[node]}
			}
		}
	}
	slices.SortStableFunc(r.spots, func(a, b spot) int { return cmp.Compare(sign*b.value, sign*a.value) })
	r.engulfed = r.location == nil
	r.singular = len(r.spots) > 0 && (r.engulfed || sign*r.spots[0].value > sign*r.value+governing*scale)
	switch {
	case r.engulfed && !r.singular:
		return r, errors.New("The excluded zone covers every node. Give a smaller distance.")
	case s.inverse && r.reported() == 0:
		return r, errors.New("There is no stress, so the safety factor has no value.")
	case s.inverse:
		r.method = "least yield strength over von Mises stress at the nodes"
	}
	if len(s.zones) > 0 && !r.singular {
		r.method += ", away from singular edges"
	}
	return r, nil
}

// inverted turns a reading of stress over strength into one of the safety factor.
func (r reading) inverted() reading {
	if !r.engulfed {
		// The factor's bar is lopsided, and its longer side counts.
		stretch := 1 / (r.value * max(r.value-r.error(), r.value/10))
		r.value, r.Mesh, r.Steps, r.Scale = 1/r.value, r.Mesh*stretch, r.Steps*stretch, r.Scale/(r.value*r.value)
	}
	r.sign, r.spots = -r.sign, slices.Clone(r.spots)
	for i := range r.spots {
		r.spots[i].value = 1 / r.spots[i].value
	}
	return r
}
