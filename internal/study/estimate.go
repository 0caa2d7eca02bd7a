package study

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/adapt"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// bar is the estimated error of a value, in SI.
type bar struct {
	Mesh  float64 `json:"mesh"`
	Steps float64 `json:"steps,omitzero"`
	// Scale is what the tolerance is a share of. It is zero if there is no estimate.
	Scale float64 `json:"scale"`
}

func (b bar) error() float64 { return b.Mesh + b.Steps }

// difference is what richer elements change in an observation, and where that comes from.
type difference struct {
	bar
	// distant is the part of the error that may come from anywhere, and cells is what
	// those that may hold an extreme make themselves.
	distant float64
	cells   []cellError
	places  []geom.Vec // where the value is read
}

type cellError struct {
	cell         int
	error, slack float64 // the second is how far the cell's values stay from the extreme
}

const (
	// scatterShare is how much of the change's scatter over a cell is left in the richer
	// solution. It keeps a bar honest where the two happen to cross.
	scatterShare = 0.7
	// energyShare and mostCancelled do the same for a mean or a total.
	energyShare, mostCancelled = 0.4, 60
	// noiseShare is the share of a scale that the solver's tolerance leaves uncertain.
	noiseShare = 1e-7
	// floorShare is the share of a field's or a load's size below which a value counts as zero.
	floorShare = 0.1
)

// floor returns the least scale of a field's values: its range, or a share of its size.
func (out *outcome) floor(f *field) float64 {
	a := out.array(f.array)
	if floor, known := out.floors[a.name]; known {
		return floor
	}
	var floor float64
	m, values := out.Mesh, a.values()
	if f.ranged() {
		if floor = floats.Max(values) - floats.Min(values); a.span != nil {
			floor = max(floor, a.span())
		}
	} else {
		// Twice the root mean square is about the peak, but no singularity sways it. A
		// thousand cells tell it well enough.
		var sum, whole float64
		for c := 0; c < m.CellCount(); c += 1 + m.CellCount()/1000 {
			h, v := adapt.Diameter(m, c), values[a.components*int(m.Cell(c)[0]):][:a.components]
			sum, whole = sum+h*h*h*floats.Dot(v, v), whole+h*h*h
		}
		floor = floorShare * 2 * math.Sqrt(sum/whole)
	}
	if out.floors == nil {
		out.floors = map[string]float64{}
	}
	out.floors[a.name] = floor
	return floor
}

// scale returns what the tolerance on a value is a share of.
func (p *plan) scale(out *outcome, o *observation, value float64) float64 {
	switch {
	case o.field != nil && o.field.ranged():
		return out.floor(o.field)
	case o.field != nil:
		return max(math.Abs(value), out.floor(o.field))
	case len(o.total.over) == 0 || o.total.optional:
		return math.Abs(value)
	}
	// What passes through the body is half of what crosses all of its faces and edges.
	load := 0.0
	for _, e := range p.model.Entities {
		one := observation{quantity: o.quantity, region: mesh.Region{Dimension: e.Dimension, Tags: []int{e.Tag}}}
		if one.part = magnitude; !slices.Contains(o.total.over, e.Dimension) {
			continue
		}
		for name, total := range out.totals {
			weight := map[string]float64{o.total.name: 1}[name]
			if o.total.about && name == "reaction_force" {
				weight = p.model.Bounds().Size().Norm() / 2
			}
			if weight > 0 && len(out.Mesh.Simplices(one.region)) > 0 {
				r, _ := total(&one) // totals over faces always have a value
				load += weight * math.Abs(r.value) / 2
			}
		}
	}
	return max(math.Abs(value), floorShare*load)
}

// differ estimates the error of an observation from the outcome of richer elements.
func (p *reader) differ(plain, rich *outcome, o *observation) (d difference) {
	was, err := p.read(plain, o)
	if err != nil || was.engulfed {
		return d
	}
	if o.name == massTotal.name {
		// The true volume is known, though not quite exactly where faces are splines.
		d.Mesh = 1.25 * p.mass(plain.Mesh, o, func(onMesh, inCAD float64) float64 { return math.Abs(onMesh - inCAD) })
		return d.finished(was.value, was.value)
	}
	if rich == nil {
		return d
	}
	is, err := p.read(rich, o)
	if err != nil || is.engulfed {
		return d
	}
	change, scale := math.Abs(is.value-was.value), p.scale(plain, o, was.value)
	d.Mesh, d.distant = adapt.Safety*change, adapt.Safety*change
	switch {
	case o.Mode > 0 || o.role != askedRole && o.reduce == "mean":
	case o.field == nil || o.reduce == "mean":
		// A sum's errors of either sign can cancel in the change and not in the truth. The
		// error in energy tells their size, unless the sum is fixed by a balance and so
		// hardly changes at all.
		d.Mesh = max(d.Mesh, min(mostCancelled*change, energyShare*rich.rough(0).Share()*scale))
		d.distant = d.Mesh
	case o.reduce == "":
		c, scatter := adapt.Compare(plain.field(o.field), rich.field(o.field)), 0.0
		for _, at := range p.sight(plain.Mesh, o).probes {
			_, _, s := c.In(at.cell)
			scatter, d.cells = scatter+s, append(d.cells, cellError{at.cell, adapt.Safety * s, 0})
		}
		if change > 1e-13*math.Abs(was.value) { // else the value is held
			d.Mesh = max(d.Mesh, change+scatterShare*scatter)
		}
		d.distant, d.places = d.Mesh, o.points()
	default:
		d.enclose(adapt.Compare(plain.field(o.field), rich.field(o.field)), p.sight(rich.Mesh, o), was.value, is.value)
		if d.places = []geom.Vec{*was.location}; len(was.spots) > 0 && !was.singular {
			d.Mesh = max(d.Mesh, o.sign()*(was.spots[0].value-was.value))
		}
	}
	return d.finished(was.value, scale)
}

// rough returns the roughness of a mode, or with 0 of the whole.
func (out *outcome) rough(mode int) fem.Roughness {
	if _, known := out.roughs[mode]; !known {
		if out.roughs == nil {
			out.roughs = map[int]fem.Roughness{}
		}
		out.roughs[mode] = out.roughness(mode)
	}
	return out.roughs[mode]
}

// finished allows for the solver's own error, unless the value is exact.
func (d difference) finished(value, scale float64) difference {
	if d.Scale = max(scale, 1e-100); d.Mesh > 1e-12*math.Abs(value) {
		d.Mesh += noiseShare * scale
	} else {
		d.Mesh = 0
	}
	return d
}

// enclose bounds an extreme from both sides. Every node of the richer field gets a bar
// of its own, since the true peak may lie elsewhere than either computed one.
func (d *difference) enclose(c *adapt.Comparison, s *sight, was, is float64) {
	sign, values := s.sign(), c.Rich.Values
	was, is = sign*was, sign*is
	upper, lower := is, math.Inf(-1)
	for cell := range c.Rich.CellCount() {
		nodes, high, low := c.Rich.Cell(cell), math.Inf(-1), math.Inf(1)
		for _, node := range nodes {
			if v := sign * values[node]; v > high || v < low {
				high, low = max(high, v), min(low, v)
			}
		}
		if corner := math.Abs(values[nodes[0]] - c.Plain.Values[c.Plain.Cell(cell)[0]]); high+(high-low)/2+2*corner < min(was, is) {
			continue
		}
		changes, mean, scatter := c.In(cell)
		best, top, own := -1, math.Inf(-1), adapt.Safety*scatter
		for k, node := range nodes {
			if s.standing(node) != counted {
				continue
			}
			v, margin := sign*values[node], (adapt.Safety-1)*math.Abs(changes[k])
			if margin > 1e-13*math.Abs(v) { // else the value is held
				margin = max(margin, scatterShare*scatter)
			}
			if top, lower = max(top, v+margin), max(lower, v-margin); best < 0 || v > sign*values[nodes[best]] {
				best = k
			}
			if s.field.gradient() {
				own = max(own, margin+math.Abs(changes[k]))
			}
		}
		if best < 0 {
			continue
		}
		peak := sign * values[nodes[best]]
		gap := s.gap(values, nodes, nodes[best])
		if upper = max(upper, top+gap); peak == is {
			own += adapt.Safety * max(0, math.Abs(is-was)-math.Abs(changes[best])) // the peak lies between plain nodes
			if s.field.gradient() {
				d.distant = min(d.distant, adapt.Safety*math.Abs(mean))
			}
		}
		if top+gap+own >= min(was, is) {
			d.cells = append(d.cells, cellError{cell, own + 2*gap, is - peak})
		}
	}
	d.Mesh = max(d.Mesh, upper-was, was-lower)
}

// gap returns how much higher than at one of its nodes the field gets in a cell before
// it enters a zone. The true extreme outside a zone often lies on its border.
func (s *sight) gap(values []float64, nodes []int32, from int32) (gap float64) {
	for _, to := range nodes {
		rise := s.sign() * (values[to] - values[from])
		if rise <= gap || s.standing(to) == elsewhere {
			continue
		}
		share := 0.0
		for step := 0.5; step > 0.05; step /= 2 {
			if s.at(s.Nodes[from].AddScaled(share+step, s.Nodes[to].Sub(s.Nodes[from]))) == counted {
				share += step
			}
		}
		gap = max(gap, share*rise)
	}
	return gap
}
