package study

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proofload/proofload/internal/units"
)

// explainSingular says where and why a value is singular, and what would settle it.
func (p *presenter) explainSingular(o *Observed, r reading, s scale) {
	const mostSpots = 4
	first := r.spots[0]
	o.Location = new(place(first.at))
	o.Reason = fmt.Sprintf("The value lies at %s (%s, at %s), where the model's field grows without limit as the mesh is refined.", first.cause, first.edge.ID(), first.at.Place())
	var shown []spot
	for _, one := range r.spots {
		apart := !slices.ContainsFunc(shown, func(other spot) bool { return other.at.Sub(one.at).Norm() < 2*other.distance })
		if apart && len(shown) < mostSpots && (r.engulfed || r.sign*one.value > r.sign*r.value) {
			value, _ := p.shown(one.value, s)
			shown, o.HotSpots = append(shown, one), append(o.HotSpots, HotSpot{place(one.at), value, Estimate{Trust: Singular}, one.edge.ID(), one.cause})
		}
	}
	o.Remedy = new(Remedy)
	edges, distance := &Selection{Name: "singular_" + o.ID[:min(len(o.ID), 39)]}, first.distance
	zones := slices.Clone(r.silenced)
	for _, one := range r.spots {
		if zones = append(zones, one.zone); one.cause == innerCorner {
			o.Remedy.Fillet = append(o.Remedy.Fillet, one.edge.ID())
		}
	}
	for _, z := range zones {
		// A selection has one dimension, and the least distance covers no other feature.
		if z.edge.Dimension == first.edge.Dimension {
			edges.Entities, distance = append(edges.Entities, z.edge.ID()), min(distance, z.distance)
		}
	}
	var ways []string
	if r.engulfed {
		ways = append(ways, fmt.Sprintf("read it %g mm or more from the edge, or as a mean over a face", units.Round(1000*first.distance, 2)))
	} else {
		r.singular = false
		value, unit := p.shown(r.value, s)
		rest := HotSpot{Location: place(*r.location), Value: value, Estimate: p.estimate(r, s)}
		o.HotSpots = append(o.HotSpots, rest)
		o.Reason += fmt.Sprintf(" Outside the singular zones it is %s (%s), at %s.", strings.TrimSuffix(fmt.Sprintf("%.4g %s", value, unit), " 1"), rest.Trust, r.location.Place())
		o.Remedy.Selection, o.Remedy.Exclude = edges, &Exclusion{edges.Name, units.Quantity{Value: units.Round(1000*distance, 2), Units: "mm"}}
		ways = append(ways, "if the peak does not matter, add the remedy's selection and exclude")
	}
	if o.Remedy.Fillet != nil {
		ways = append([]string{"give the corner its real fillet in CAD"}, ways...)
	}
	if r.engulfed && o.Remedy.Fillet == nil {
		o.Remedy = nil
	}
	o.Reason += " To settle it, " + strings.Join(ways, "; or, ") + "."
}
