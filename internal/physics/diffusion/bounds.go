package diffusion

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
)

// bounds is what the maximum principle allows u to be: between the extremes of its
// initial, held and ambient values so far, except on a side to which an inflow drives it.
type bounds struct {
	low, high    float64
	drained, fed bool
}

// widen takes in the data of the present step.
func (s *system) widen(first bool) {
	b := &s.bounds
	each := func(r mesh.Region, v physics.Value, visit func(float64)) {
		if first || v.Timed {
			for _, node := range s.space.NodesOf(r) {
				visit(v.At(s.space.Nodes[node], s.t))
			}
		}
	}
	include := func(u float64) { b.low, b.high = min(b.low, u-s.datum), max(b.high, u-s.datum) }
	for _, h := range s.Held {
		each(h.Region, h.Value, include)
	}
	for _, f := range s.Films {
		each(f.Region, f.Ambient, include)
	}
	for _, in := range s.Inflows {
		each(in.Region, in.Value, func(rate float64) { b.drained, b.fed = b.drained || rate < 0, b.fed || rate > 0 })
	}
}

// Coolest returns the least held or ambient value of a steady problem.
func (s *Solution) Coolest() float64 {
	s.system.bounds = bounds{low: math.Inf(1), high: math.Inf(-1)}
	s.system.widen(true)
	return s.system.bounds.low + s.system.datum
}

// Overshoot returns how far a step lies outside its bounds, over the range of both.
func (s *Solution) Overshoot() float64 {
	b, least, most := s.system.bounds, floats.Min(s.system.u), floats.Max(s.system.u)
	beyond := 0.0
	if !b.drained {
		beyond = max(beyond, b.low-least)
	}
	if !b.fed {
		beyond = max(beyond, most-b.high)
	}
	return physics.Imbalance(beyond, max(most, b.high)-min(least, b.low), 1e-9*s.system.datum)
}
