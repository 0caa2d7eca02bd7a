package fem

import (
	"simd"

	"github.com/proofload/proofload/internal/lane"
)

// Gradient is ∂uᵢ/∂xⱼ at one point of each lane's cell, indexed [i][j]. A
// scalar field uses row 0.
type Gradient [3][3]lane.Pack

// Law is a material: a symmetric linear map from gradient to flux.
type Law interface {
	// Flux replaces each gradient by its flux.
	Flux(points []Gradient)
}

// Nodal holds one component at the nodes of each lane's simplex.
type Nodal [20]lane.Pack

// workspace is what one thread needs to apply a kernel to one batch.
type workspace struct {
	u, r [4]Nodal // by component, the input and the result; the last is a pressure
	Points
	cubic           [cubicPoints]Gradient
	mixed           CubicPoints
	product, fluxes product
	block           Gradient // on the diagonal
}

// kernel applies the element matrices of one term to a batch. A term with
// gradients sets w.r from w.u, and a mass term adds to it.
type kernel interface {
	apply(w *workspace, components int)
}

// massKernel treats each component alike.
type massKernel interface {
	kernel
	diagonal(node, component, l int) float64
}

// metric is √w ∂λᵢ/∂xⱼ at a quadrature point, indexed [i][j], where w is the volume
// that the weight of the rule's first point would give it. The root enters once on the way to the flux and once on the way back.
type metric [3][3]lane.Pack

// stiffness is the kernel of ∫ ∇v : flux(∇u).
type stiffness struct {
	law     Law
	order   int
	metrics []metric // one for straight cells, else one for each point
}

// gradients sets w.Gradient to √w ∇u at the quadrature points, and returns those.
func (k *stiffness) gradients(w *workspace, components int) []Gradient {
	for c := range components {
		switch k.order {
		case 1:
			linearGradient(&w.Gradient[0][c], &w.u[c], &k.metrics[0])
		case 2:
			quadraticGradient(&w.Gradient, c, &w.u[c], k.metrics)
		default:
			cubicGradient(w, c, k.metrics)
		}
	}
	if k.order == 3 {
		return w.cubic[:]
	}
	return w.Gradient[:3*k.order-2]
}

func (k *stiffness) apply(w *workspace, components int) {
	k.law.Flux(k.gradients(w, components))
	for c := range components {
		switch k.order {
		case 1:
			linearDivergence(&w.r[c], &w.Gradient[0][c], &k.metrics[0])
		case 2:
			quadraticDivergence(&w.r[c], &w.Gradient, c, k.metrics)
		default:
			cubicDivergence(w, c, k.metrics)
		}
	}
}

// along returns Σ dᵢ m[i][j], which takes derivatives by λ to those by xⱼ.
func along(m *metric, j, l int, d1, d2, d3 simd.Float64s) simd.Float64s {
	return lane.Load(&m[0][j], l).MulAdd(d1, lane.Load(&m[1][j], l).MulAdd(d2, lane.Load(&m[2][j], l).Mul(d3)))
}

func linearGradient(g *[3]lane.Pack, u *Nodal, m *metric) {
	var u0 simd.Float64s
	for l := 0; l <= lane.Count-u0.Len(); l += u0.Len() {
		u0 = lane.Load(&u[0], l)
		d1, d2, d3 := lane.Load(&u[1], l).Sub(u0), lane.Load(&u[2], l).Sub(u0), lane.Load(&u[3], l).Sub(u0)
		for j := range 3 {
			lane.Store(&g[j], l, along(m, j, l, d1, d2, d3))
		}
	}
}

func linearDivergence(r *Nodal, f *[3]lane.Pack, m *metric) {
	var zero simd.Float64s
	for l := 0; l <= lane.Count-zero.Len(); l += zero.Len() {
		x, y, z, sum := lane.Load(&f[0], l), lane.Load(&f[1], l), lane.Load(&f[2], l), zero
		for i := range 3 {
			t := lane.Dot(&m[i], l, x, y, z)
			lane.Store(&r[i+1], l, t)
			sum = sum.Sub(t)
		}
		lane.Store(&r[0], l, sum)
	}
}

// between[q][i] is the node between corners q and i, or the corner itself.
var between = [4][4]uint8{{0, 4, 6, 7}, {4, 1, 5, 8}, {6, 5, 2, 9}, {7, 8, 9, 3}}

// At the quadrature point near corner q, the derivative of a quadratic is
//
//	∂u/∂λᵢ = Sᵢ + leap·u[between[q][i]],  Sᵢ = own·uᵢ + shared·Σⱼ u[between[j][i]], j ≠ i,
//
// so the four points share most of the work.
const (
	own    = 4*gaussFar - 1
	shared = 4 * gaussFar
	leap   = 4 * (gaussNear - gaussFar)
)

func quadraticGradient(g *[4]Gradient, c int, u *Nodal, metrics []metric) {
	a, b, jump := simd.BroadcastFloat64s(own), simd.BroadcastFloat64s(shared), simd.BroadcastFloat64s(leap)
	for l := 0; l <= lane.Count-a.Len(); l += a.Len() {
		u4, u5, u6, u7, u8, u9 := lane.Load(&u[4], l), lane.Load(&u[5], l), lane.Load(&u[6], l), lane.Load(&u[7], l), lane.Load(&u[8], l), lane.Load(&u[9], l)
		s0 := lane.Load(&u[0], l).MulAdd(a, u4.Add(u6).Add(u7).Mul(b))
		s1 := lane.Load(&u[1], l).MulAdd(a, u4.Add(u5).Add(u8).Mul(b)).Sub(s0)
		s2 := lane.Load(&u[2], l).MulAdd(a, u5.Add(u6).Add(u9).Mul(b)).Sub(s0)
		s3 := lane.Load(&u[3], l).MulAdd(a, u7.Add(u8).Add(u9).Mul(b)).Sub(s0)
		for q := range 4 {
			n, m, out := &between[q], &metrics[q&(len(metrics)-1)], &g[q][c]
			u0 := lane.Load(&u[n[0]], l)
			d1 := lane.Load(&u[n[1]], l).Sub(u0).MulAdd(jump, s1)
			d2 := lane.Load(&u[n[2]], l).Sub(u0).MulAdd(jump, s2)
			d3 := lane.Load(&u[n[3]], l).Sub(u0).MulAdd(jump, s3)
			lane.Store(&out[0], l, along(m, 0, l, d1, d2, d3))
			lane.Store(&out[1], l, along(m, 1, l, d1, d2, d3))
			lane.Store(&out[2], l, along(m, 2, l, d1, d2, d3))
		}
	}
}

// quadraticDivergence is the transpose of quadraticGradient. It overwrites f.
func quadraticDivergence(r *Nodal, f *[4]Gradient, c int, metrics []metric) {
	a, b, jump := simd.BroadcastFloat64s(own), simd.BroadcastFloat64s(shared), simd.BroadcastFloat64s(leap)
	f0, f1, f2, f3 := &f[0][c], &f[1][c], &f[2][c], &f[3][c]
	for l := 0; l <= lane.Count-a.Len(); l += a.Len() {
		var s1, s2, s3 simd.Float64s
		for q := range 4 {
			m, t := &metrics[q&(len(metrics)-1)], &f[q][c]
			x, y, z := lane.Load(&t[0], l), lane.Load(&t[1], l), lane.Load(&t[2], l)
			t1, t2, t3 := lane.Dot(&m[0], l, x, y, z), lane.Dot(&m[1], l, x, y, z), lane.Dot(&m[2], l, x, y, z)
			s1, s2, s3 = s1.Add(t1), s2.Add(t2), s3.Add(t3)
			lane.Store(&t[0], l, t1)
			lane.Store(&t[1], l, t2)
			lane.Store(&t[2], l, t3)
		}
		// The flux against λ₀ is minus the sum of those against the others.
		s0 := s1.Add(s2).Add(s3)
		lane.Store(&r[0], l, s0.MulAdd(a, total(f0, l).Mul(jump)).Neg())
		lane.Store(&r[1], l, lane.Load(&f1[0], l).MulAdd(jump, s1.Mul(a)))
		lane.Store(&r[2], l, lane.Load(&f2[1], l).MulAdd(jump, s2.Mul(a)))
		lane.Store(&r[3], l, lane.Load(&f3[2], l).MulAdd(jump, s3.Mul(a)))
		lane.Store(&r[4], l, lane.Load(&f0[0], l).Sub(total(f1, l)).MulAdd(jump, s1.Sub(s0).Mul(b)))
		lane.Store(&r[6], l, lane.Load(&f0[1], l).Sub(total(f2, l)).MulAdd(jump, s2.Sub(s0).Mul(b)))
		lane.Store(&r[7], l, lane.Load(&f0[2], l).Sub(total(f3, l)).MulAdd(jump, s3.Sub(s0).Mul(b)))
		lane.Store(&r[5], l, lane.Load(&f1[1], l).Add(lane.Load(&f2[0], l)).MulAdd(jump, s1.Add(s2).Mul(b)))
		lane.Store(&r[8], l, lane.Load(&f1[2], l).Add(lane.Load(&f3[0], l)).MulAdd(jump, s1.Add(s3).Mul(b)))
		lane.Store(&r[9], l, lane.Load(&f2[2], l).Add(lane.Load(&f3[1], l)).MulAdd(jump, s2.Add(s3).Mul(b)))
	}
}

func total(t *[3]lane.Pack, l int) simd.Float64s {
	return lane.Load(&t[0], l).Add(lane.Load(&t[1], l)).Add(lane.Load(&t[2], l))
}

// shareOut adds half of a middle node's value to each end of its edge.
func shareOut(a, b, middle *lane.Pack) {
	half := simd.BroadcastFloat64s(0.5)
	for l := 0; l <= lane.Count-half.Len(); l += half.Len() {
		x := lane.Load(middle, l).Mul(half)
		lane.Store(a, l, lane.Load(a, l).Add(x))
		lane.Store(b, l, lane.Load(b, l).Add(x))
	}
}
