package study

import (
	"fmt"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/physics/diffusion"
)

type thermalJoint struct {
	Between     [2]string `json:"between" doc:"Two selections of solids that touch."`
	Conductance PerArea   `json:"conductance" unit:"W/(m2.K)" range:"(0,)" doc:"For each unit of area, or in W/K for the whole."`
}

type electricalJoint struct {
	Between     [2]string `json:"between" doc:"Two selections of solids that touch."`
	Conductance PerArea   `json:"conductance" unit:"S/m2" range:"(0,)" doc:"For each unit of area, or in S for the whole."`
}

// sides is two sets of solids, by index.
type sides [2][]int

// between resolves two selections of solids, and returns the interfaces that join them.
func (b *binding) between(names [2]string) (s sides, joins []cad.Interface, err *fault.Error) {
	var tags [2][]int
	for i, name := range names {
		r, err := b.regions.get(name, 3)
		if err != nil {
			return s, nil, err.At("/between/%d", i)
		}
		tags[i], s[i] = r.Tags, solidsOf(b.model, r)
	}
	if slices.ContainsFunc(s[0], func(solid int) bool { return slices.Contains(s[1], solid) }) {
		return s, nil, invalid("%q and %q have a solid in common. Name the two sides of the interface.", names[0], names[1]).At("/between")
	}
	joins = slices.DeleteFunc(slices.Clone(b.model.Interfaces), func(i cad.Interface) bool {
		has := func(side, k int) bool { return slices.Contains(tags[side], i.Solids[k]) }
		return (!has(0, 0) || !has(1, 1)) && (!has(0, 1) || !has(1, 0))
	})
	if len(joins) == 0 {
		err = fault.New(fault.InvalidSelection, "%q and %q have no area in common. The model's inventory lists its interfaces and near misses.", names[0], names[1]).At("/between")
	}
	return s, joins, err
}

// join adds entry i of a block's interfaces. Its boundaries must be bound already.
func (p *conduction) join(i int, given thermalJoint) {
	path := fmt.Sprintf("%s/interfaces/%d", p.root, i)
	s, joins, err := p.between(given.Between)
	if err != nil {
		p.fail(err.At("%s", path))
	}
	for _, join := range joins {
		if slices.Contains(p.joined, join) {
			p.fail(invalid("The interface of %v and %v has two conductances. Give it one.", p.model.Find(3, join.Solids[0]), p.model.Find(3, join.Solids[1])).At("%s", path))
		}
		for k, c := range p.inflows {
			if tags := p.regions[c.Selection].Tags; p.Inflows[k].Whole && join.Faces[0] != join.Faces[1] && slices.Contains(tags, join.Faces[0]) && slices.Contains(tags, join.Faces[1]) {
				p.fail(invalid("The heat on %q is on both sides of this interface, which differ in temperature. Select the side that makes it, with where.of.", c.Selection).At("%s", path))
			}
		}
	}
	p.joined = append(p.joined, joins...)
	p.Joints = append(p.Joints, diffusion.Joint{Between: s, Conductance: given.Conductance.Value, Total: given.Conductance.total})
}

// crosses reports whether an observation is taken over an interface.
func (o *observation) crosses() bool { return o.Between != nil || o.field == nil && o.region.Whole }

// crossing sums what enters the observation's first side, or the solids of its faces. It
// also returns the centroid of that interface.
func (o *observation) crossing(all []fem.Crossing) (sum fem.Resultant, centre geom.Vec) {
	area := 0.0
	for _, c := range all {
		if o.Between == nil && slices.Contains(o.region.Tags, c.Face) || slices.Contains(o.sides[0], c.Solid) && slices.Contains(o.sides[1], c.Other) {
			sum, area, centre = sum.Plus(c.Resultant), area+c.Area, centre.AddScaled(c.Area, c.Centre)
		}
	}
	return sum, centre.Scale(1 / area)
}
