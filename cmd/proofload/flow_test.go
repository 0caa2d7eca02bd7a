package main

import (
	"fmt"
	"math"
	"testing"

	"github.com/proofload/proofload/internal/near"
)

// duct is water in a passage 10 mm across and 30 mm long, driven by a pressure at one end.
func duct(model, size, pressure string) string {
	return `{"model":` + model + `,"mesh":{"maxSize":"` + size + `"},
"selections":[{"name":"body","where":{"dimension":3}},{"name":"in","where":{"extreme":"-z"}},{"name":"out","where":{"extreme":"+z"}}],
"physics":{"kind":"laminar-flow","defaultBoundary":"no-slip","materials":[{"selection":"body","density":"1000 kg/m3","dynamicViscosity":"1 cP"}],
"boundaries":[{"selection":"in","kind":"pressure","pressure":` + pressure + `},{"selection":"out","kind":"pressure","pressure":"0 Pa"}]},
"observations":[{"id":"q","quantity":"flow_rate","selection":"out"}]}`
}

var (
	round  = recipe(`cylinder "radius":5,"height":30`)
	square = recipe(`box "size":[10,10,30]`)
)

func pascals(p float64) string { return fmt.Sprintf(`"%g Pa"`, p) }

// The pressure drop of a short duct is a small part of ρU², so the least error in the
// entering profile shows in the rate.
func TestFastFlowBetweenTwoPressures(t *testing.T) {
	for _, c := range []struct {
		model, size              string
		reynolds, area, friction float64 // the last is Darcy's f Re
	}{
		{round, "2.5 mm", 300, math.Pi * 25e-6, 64},
		{round, "2.5 mm", -1000, math.Pi * 25e-6, 64},
		{round, "1.5 mm", 2000, math.Pi * 25e-6, 64},
		{square, "1.5 mm", 1000, 1e-4, 56.908},
	} {
		speed := c.reynolds * 1e-6 / 0.01
		r, v := newUser(t).solve(duct(c.model, c.size, pascals(c.friction/2*1e-3*speed*0.03/1e-4)))
		near.Relative(t, fmt.Sprint("the rate at a Reynolds number of ", c.reynolds), v["q"], speed*c.area, 0.01)
		if bar, miss := r.Observations[0].Error, math.Abs(v["q"]-speed*c.area); bar == nil || *bar < miss || *bar > 5*miss {
			t.Errorf("at a Reynolds number of %g the error is %g, and its bar %s", c.reynolds, miss, mustJSON(bar))
		}
	}
}

// One selection holds the inlets of two pipes, which must each find their own rate.
func TestPipesSideBySide(t *testing.T) {
	pair := recipe(`cylinder "radius":5,"height":30`, `cylinder "radius":4,"height":30`, `translate "input":"b","offset":[12,0,0]`, `union "inputs":["a","c"]`)
	_, v := newUser(t).solve(duct(pair, "2 mm", pascals(0.5)))
	near.Relative(t, "the rate", v["q"], math.Pi*(625e-12+256e-12)*0.5/(8*1e-3*0.03), 0.01)
}

// pipeRate is the rate in the round duct after some steps of a second, from rest under a
// drop of cos ωt pascals. It sums the modes J₀(j r / R) over the zeros j of Bessel's function,
// and takes the same steps as the solver, so that only the error of the mesh is left.
func pipeRate(ω float64, steps int) (rate float64) {
	for k := range 200 {
		j := (float64(k) + 0.75) * math.Pi
		for range 4 {
			j += math.J0(j) / math.J1(j)
		}
		λ := 1e-6 * j * j / 25e-6
		now, last := math.Cos(ω)/(1+λ), 0.0
		for t := 2; t <= steps; t++ {
			now, last = (math.Cos(ω*float64(t))+2*now-last/2)/(1.5+λ), now
		}
		rate += 4 * math.Pi * 25e-6 / (j * j) / (1000 * 0.03) * now
	}
	return rate
}

// The flow starts from rest, passes a Reynolds number of 200, and then enters by the other end.
func TestFlowThatReverses(t *testing.T) {
	_, v := newUser(t).solve(edit(duct(round, "2.5 mm", `{"expression":"0.4*cos(0.2*t)","units":"Pa"}`),
		`"defaultBoundary"`, `"regime":{"mode":"transient","time":{"timestep":"1 s","steps":19,"order":2}},"defaultBoundary"`,
		`"selection":"out"}]`, `"selection":"out"},{"id":"early","quantity":"flow_rate","selection":"out","time":"5 s"}]`))
	near.Relative(t, "the rate at 5 s", v["early"], 0.4*pipeRate(0.2, 5), 0.01)
	near.Relative(t, "the rate at 19 s", v["q"], 0.4*pipeRate(0.2, 19), 0.01)
}
