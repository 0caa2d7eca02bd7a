package flow

import (
	"simd"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/lane"
)

const points = len(fem.CubicPoints{}.Value)

// cubicWind is wind on a raised space, where the convection is summed over the points of the stiffness.
type cubicWind struct {
	momentum   [points][3]lane.Pack // ρ w
	shear      [points]fem.Gradient // ρ ∇w
	streamline lane.Pack
}

// cubicLaw is law on a raised space.
type cubicLaw struct {
	*cubicWind
	has       terms
	viscosity float64
}

func (k cubicLaw) Flux(g []fem.Gradient) { streamFlux(g, k.momentum[:], &k.streamline, k.viscosity) }

func (k cubicLaw) Respond(p *fem.CubicPoints) {
	stabiliser, unused := &none, lane.Pack{}
	if k.has.streamline {
		stabiliser = &k.streamline
	}
	for q := range points {
		g, pressure, u := &p.Gradient[q], p.Pressure[q], p.Value[q]
		p.Value[q] = [3]lane.Pack{}
		if carry(&p.Value[q], g, &k.momentum[q]); k.has.newton {
			carry(&p.Value[q], &k.shear[q], &u)
		}
		trace(&p.Pressure[q], g)
		for i := range 3 {
			diffuse(&g[i], &unused, &none, &k.momentum[q], stabiliser, k.viscosity)
		}
		press(g, &pressure)
	}
}

// carry adds a gradient applied to a vector.
func carry(sum *[3]lane.Pack, g *fem.Gradient, v *[3]lane.Pack) {
	var x simd.Float64s
	for l := 0; l <= lane.Count-x.Len(); l += x.Len() {
		x = lane.Load(&v[0], l)
		y, z := lane.Load(&v[1], l), lane.Load(&v[2], l)
		for i := range sum {
			lane.Store(&sum[i], l, lane.Load(&sum[i], l).Add(lane.Dot(&g[i], l, x, y, z)))
		}
	}
}

func (w *cubicWind) set(p *fem.CubicPoints, ρ float64) {
	for q := range points {
		for i := range 3 {
			for l := range lane.Count {
				w.momentum[q][i][l] = ρ * p.Value[q][i][l]
				w.shear[q][i][0][l], w.shear[q][i][1][l], w.shear[q][i][2][l] = ρ*p.Gradient[q][i][0][l], ρ*p.Gradient[q][i][1][l], ρ*p.Gradient[q][i][2][l]
			}
		}
	}
}

// conductance is a scalar law.
type conductance lane.Pack

func (c *conductance) Flux(g []fem.Gradient) {
	for q := range g {
		for j := range 3 {
			for l, factor := range c {
				g[q][0][j][l] *= factor
			}
		}
	}
}
