package flow

import (
	"math"
	"simd"
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/lane"
)

// A gradient is linear over a cell, so it is Σ g L over the quadrature points, where
// L is the linear function that is 1 at one point and 0 at the others. The
// convective terms are then exact sums over moments: for each node and point, the
// mean of a vector field times N L.
type moments [10][4][3]lane.Pack

// triples holds the mean of Nᵢ L Nⱼ over a cell, indexed [i][point of L][j].
var triples = func() (t [10][4][10]float64) {
	fine, gauss := fem.NewRule(3, 2, 5), fem.NewRule(3, 1, 2).Shapes[0].N
	for k, λ := range fem.NewRule(3, 1, 5).Shapes {
		for e := range 400 {
			i, q, j := e/40, e/10%4, e%10
			t[i][q][j] += 6 * fine.Weights[k] * fine.Shapes[k].N[i] * fine.Shapes[k].N[j] * (λ.N[q] - gauss[1]) / (gauss[0] - gauss[1])
		}
	}
	return t
}()

// wind is the flow w about which one batch of cells is linearised.
type wind struct {
	velocity [3]fem.Nodal
	size     [4]lane.Pack    // 4 ρ √weight at each point: with the root that a gradient brings, ρ times the volume
	carry    moments         // of w, times size
	shear    [4]fem.Gradient // ∇w, times ρ and the volume
	momentum [4][3]lane.Pack // ρ w
	// The preconditioner is stabilised by streamline (ρw·∇u)·(ρw·∇v) on the quadratic
	// level, and by bubble (ρw·∇u + ∇p)·(ρw·∇v + ∇q) on the linear one.
	streamline, bubble lane.Pack
	// The viscous and the convective force on a unit velocity that varies across the cell.
	viscous, convective lane.Pack
}

// terms says which parts of the linearised equations an operator has.
type terms struct {
	newton             bool // ρ u·∇w, beside ρ w·∇u
	streamline, bubble bool
}

// law is the equations for one batch of cells, without the rate of change.
type law struct {
	*wind
	has       terms
	viscosity float64
}

var none, ones = lane.Pack{}, [4]lane.Pack(slices.Repeat([]lane.Pack{{1, 1, 1, 1, 1, 1, 1, 1}}, 4))

// Flux is the symmetric part of the velocity block, with streamline diffusion.
func (k law) Flux(g []fem.Gradient) { streamFlux(g, k.momentum[:], &k.streamline, k.viscosity) }

func streamFlux(g []fem.Gradient, momentum [][3]lane.Pack, streamline *lane.Pack, viscosity float64) {
	var unused lane.Pack
	for q := range g {
		for i := range 3 {
			diffuse(&g[q][i], &unused, &none, &momentum[q], streamline, viscosity)
		}
	}
}

// friction is the viscous term alone.
type friction float64

func (μ friction) Flux(g []fem.Gradient) {
	var calm [points][3]lane.Pack
	streamFlux(g, calm[:], &none, float64(μ))
}

func (k law) Respond(p *fem.Points, u *[3]fem.Nodal) {
	for i := range p.Force {
		clear(p.Force[i][:10])
	}
	p.Scratch = k.carry // a copy streams in from memory far faster than the kernel's own loads
	convect(&p.Force, &p.Gradient, (*moments)(&p.Scratch))
	if k.has.newton {
		takeMoments((*moments)(&p.Scratch), u, &ones)
		convect(&p.Force, &k.shear, (*moments)(&p.Scratch))
	}
	stabiliser, drive := &none, [3]lane.Pack{}
	switch {
	case k.has.bubble:
		stabiliser, drive = &k.bubble, p.PressureGradient
	case k.has.streamline:
		stabiliser = &k.streamline
	}
	p.PressureGradient = [3]lane.Pack{}
	for q := range 4 {
		g, pressure := &p.Gradient[q], p.Pressure[q]
		trace(&p.Pressure[q], g)
		for i := range 3 {
			diffuse(&g[i], &p.PressureGradient[i], &drive[i], &k.momentum[q], stabiliser, k.viscosity)
		}
		press(g, &pressure)
	}
}

func takeMoments(m *moments, u *[3]fem.Nodal, scale *[4]lane.Pack) {
	var zero simd.Float64s
	for l := 0; l <= lane.Count-zero.Len(); l += zero.Len() {
		for i := range m {
			for q := 0; q < 3; q += 2 { // two points at a time keep the adders busy
				x, y, z, a, b, c := zero, zero, zero, zero, zero, zero
				for j := range 10 {
					s, t := simd.BroadcastFloat64s(triples[i][q][j]), simd.BroadcastFloat64s(triples[i][q+1][j])
					ux, uy, uz := lane.Load(&u[0][j], l), lane.Load(&u[1][j], l), lane.Load(&u[2][j], l)
					x, y, z, a, b, c = s.MulAdd(ux, x), s.MulAdd(uy, y), s.MulAdd(uz, z), ux.MulAdd(t, a), uy.MulAdd(t, b), uz.MulAdd(t, c)
				}
				storeScaled(&m[i][q], l, lane.Load(&scale[q], l), x, y, z)
				storeScaled(&m[i][q+1], l, lane.Load(&scale[q+1], l), a, b, c)
			}
		}
	}
}

func storeScaled(v *[3]lane.Pack, l int, s, x, y, z simd.Float64s) {
	x.Mul(s).Store(v[0][l:])
	y.Mul(s).Store(v[1][l:])
	z.Mul(s).Store(v[2][l:])
}

// convect adds to each node's force the gradient g applied to a field's moments.
func convect(force *[3]fem.Nodal, g *[4]fem.Gradient, m *moments) {
	var f0 simd.Float64s
	for l := 0; l <= lane.Count-f0.Len(); l += f0.Len() {
		for node := range m {
			f0 = lane.Load(&force[0][node], l)
			f1, f2 := lane.Load(&force[1][node], l), lane.Load(&force[2][node], l)
			for q := range 4 {
				c := &m[node][q]
				x, y, z := lane.Load(&c[0], l), lane.Load(&c[1], l), lane.Load(&c[2], l)
				f0, f1, f2 = f0.Add(lane.Dot(&g[q][0], l, x, y, z)), f1.Add(lane.Dot(&g[q][1], l, x, y, z)), f2.Add(lane.Dot(&g[q][2], l, x, y, z))
			}
			lane.Store(&force[0][node], l, f0)
			lane.Store(&force[1][node], l, f1)
			lane.Store(&force[2][node], l, f2)
		}
	}
}

// diffuse replaces one component's gradient by its viscous and stabilising flux, and
// adds the stabilised residual, stabiliser × (ρ w·∇ + drive), to sum.
func diffuse(g *[3]lane.Pack, sum, drive *lane.Pack, momentum *[3]lane.Pack, stabiliser *lane.Pack, viscosity float64) {
	μ := simd.BroadcastFloat64s(viscosity)
	for l := 0; l <= lane.Count-μ.Len(); l += μ.Len() {
		x, y, z := lane.Load(&g[0], l), lane.Load(&g[1], l), lane.Load(&g[2], l)
		residual := lane.Dot(momentum, l, x, y, z).Add(lane.Load(drive, l)).Mul(lane.Load(stabiliser, l))
		lane.Store(sum, l, lane.Load(sum, l).Add(residual))
		lane.Store(&g[0], l, x.MulAdd(μ, residual.Mul(lane.Load(&momentum[0], l))))
		lane.Store(&g[1], l, y.MulAdd(μ, residual.Mul(lane.Load(&momentum[1], l))))
		lane.Store(&g[2], l, z.MulAdd(μ, residual.Mul(lane.Load(&momentum[2], l))))
	}
}

func trace(divergence *lane.Pack, g *fem.Gradient) {
	var x simd.Float64s
	for l := 0; l <= lane.Count-x.Len(); l += x.Len() {
		lane.Store(divergence, l, lane.Load(&g[0][0], l).Add(lane.Load(&g[1][1], l)).Add(lane.Load(&g[2][2], l)))
	}
}

// press takes the pressure from the diagonal of a stress.
func press(σ *fem.Gradient, pressure *lane.Pack) {
	var x simd.Float64s
	for l := 0; l <= lane.Count-x.Len(); l += x.Len() {
		for i := range 3 {
			lane.Store(&σ[i][i], l, lane.Load(&σ[i][i], l).Sub(lane.Load(pressure, l)))
		}
	}
}

var corners = [4]geom.Vec{{-1, -1, -1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}

// set fills one lane from a cell of the flow u, with a share of the true inertia.
// rate is the weight of the present velocity in its rate of change. Once all lanes
// are set, finish must follow.
func (w *wind) set(cell *fem.Sampled, nodes []int32, u []float64, fluid Fluid, inertia, rate float64) {
	l, ρ := cell.Lane, inertia*fluid.Density
	for k, node := range nodes {
		w.velocity[0][k][l], w.velocity[1][k][l], w.velocity[2][k][l] = u[3*node], u[3*node+1], u[3*node+2]
	}
	var mean geom.Vec
	for q := range cell.Points {
		var velocity geom.Vec
		p := &cell.Points[q]
		p.Interpolate(velocity[:], u, nodes)
		mean, w.size[q][l] = mean.AddScaled(ρ/4, velocity), 4*ρ*math.Sqrt(p.Weight)
		for i := range 3 {
			w.momentum[q][i][l] = ρ * velocity[i]
			for j, slope := range &p.Gradient[i] {
				w.shear[q][i][j][l] = 4 * ρ * p.Weight * slope
			}
		}
	}
	var viscous, convective float64
	for _, derivatives := range corners {
		slope := cell.Slope(0, derivatives)
		viscous, convective = viscous+fluid.Viscosity*slope.Dot(slope), convective+math.Abs(mean.Dot(slope))
	}
	w.viscous[l], w.convective[l] = viscous, convective
	// The factors change only how fast GMRES converges. bubble stands for the response
	// of the middle nodes, which the linear level lacks.
	w.streamline[l] = 0.7 / math.Hypot(convective, viscous+fluid.Density*rate)
	w.bubble[l] = 1 / (6*viscous + convective + 3*fluid.Density*rate)
}

func (w *wind) finish() { takeMoments(&w.carry, &w.velocity, &w.size) }
