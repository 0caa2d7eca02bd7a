package fem

import (
	"math"
	"simd"

	"github.com/proofload/proofload/internal/lane"
)

// table is a small matrix of constants, kept by columns in strips of rows so that
// each strip's sums stay in registers.
type table [][][strip]float64

const strip = 7

func newTable(rows, columns int, entry func(i, j int) float64) table {
	t := make(table, (rows+strip-1)/strip)
	for i := range rows {
		if i%strip == 0 {
			t[i/strip] = make([][strip]float64, columns)
		}
		for j := range columns {
			t[i/strip][j][i%strip] = entry(i, j)
		}
	}
	return t
}

func (t table) at(i, j int) float64 { return t[i/strip][j][i%strip] }

// product is room for a table's rows, up to the end of their last strip.
type product [3 * cubicPoints]lane.Pack

// times sets dst to t x.
func times(dst *product, t table, x []lane.Pack) {
	var zero simd.Float64s
	for s, columns := range t {
		out, x := (*[strip]lane.Pack)(dst[strip*s:]), x[:len(columns)]
		for l := 0; l <= lane.Count-zero.Len(); l += zero.Len() {
			r0, r1, r2, r3, r4, r5, r6 := zero, zero, zero, zero, zero, zero, zero
			for j := range columns {
				c, v := &columns[j], lane.Load(&x[j], l)
				r0, r1 = simd.BroadcastFloat64s(c[0]).MulAdd(v, r0), simd.BroadcastFloat64s(c[1]).MulAdd(v, r1)
				r2, r3 = simd.BroadcastFloat64s(c[2]).MulAdd(v, r2), simd.BroadcastFloat64s(c[3]).MulAdd(v, r3)
				r4, r5 = simd.BroadcastFloat64s(c[4]).MulAdd(v, r4), simd.BroadcastFloat64s(c[5]).MulAdd(v, r5)
				r6 = simd.BroadcastFloat64s(c[6]).MulAdd(v, r6)
			}
			lane.Store(&out[0], l, r0)
			lane.Store(&out[1], l, r1)
			lane.Store(&out[2], l, r2)
			lane.Store(&out[3], l, r3)
			lane.Store(&out[4], l, r4)
			lane.Store(&out[5], l, r5)
			lane.Store(&out[6], l, r6)
		}
	}
}

// cubicPoints is the number of quadrature points of a cubic cell's stiffness.
const cubicPoints = 14

// cubicSlopes takes nodal values to ∂u/∂λᵢ at each point, and cubicTests is its
// transpose. Every metric holds the first point's weight, so these hold the rest.
var cubicSlopes, cubicTests = func() (table, table) {
	rule := NewRule(3, 3, 4)
	slope := func(row, node int) float64 {
		return math.Sqrt(rule.Weights[row/3]/rule.Weights[0]) * rule.Shapes[row/3].DN[node][row%3]
	}
	return newTable(3*cubicPoints, len(Nodal{}), slope), newTable(len(Nodal{}), 3*cubicPoints, func(i, j int) float64 { return slope(j, i) })
}()

func cubicGradient(w *workspace, c int, metrics []metric) {
	times(&w.product, cubicSlopes, w.u[c][:])
	toSpace(w, c, metrics)
}

// toSpace turns the derivatives by λ in w.product into row c of w.cubic.
func toSpace(w *workspace, c int, metrics []metric) {
	var d1 simd.Float64s
	for q := range w.cubic {
		m, d, g := &metrics[min(q, len(metrics)-1)], (*[3]lane.Pack)(w.product[3*q:]), &w.cubic[q][c]
		for l := 0; l <= lane.Count-d1.Len(); l += d1.Len() {
			d1 = lane.Load(&d[0], l)
			d2, d3 := lane.Load(&d[1], l), lane.Load(&d[2], l)
			lane.Store(&g[0], l, along(m, 0, l, d1, d2, d3))
			lane.Store(&g[1], l, along(m, 1, l, d1, d2, d3))
			lane.Store(&g[2], l, along(m, 2, l, d1, d2, d3))
		}
	}
}

// cubicDivergence is the transpose of cubicGradient.
func cubicDivergence(w *workspace, c int, metrics []metric) {
	var x simd.Float64s
	for q := range w.cubic {
		m, d, f := &metrics[min(q, len(metrics)-1)], (*[3]lane.Pack)(w.fluxes[3*q:]), &w.cubic[q][c]
		for l := 0; l <= lane.Count-x.Len(); l += x.Len() {
			x = lane.Load(&f[0], l)
			y, z := lane.Load(&f[1], l), lane.Load(&f[2], l)
			lane.Store(&d[0], l, lane.Dot(&m[0], l, x, y, z))
			lane.Store(&d[1], l, lane.Dot(&m[1], l, x, y, z))
			lane.Store(&d[2], l, lane.Dot(&m[2], l, x, y, z))
		}
	}
	times(&w.product, cubicTests, w.fluxes[:])
	w.r[c] = Nodal(w.product[:])
}

// cubicBlock sets w.block to a node's diagonal block. Applying the
// whole kernel to a unit vector would take ten times as long.
func cubicBlock(w *workspace, k *stiffness, node, components int) {
	var slopes [cubicPoints][3]lane.Pack
	var sum simd.Float64s
	for q := range slopes {
		m := &k.metrics[min(q, len(k.metrics)-1)]
		d1, d2, d3 := simd.BroadcastFloat64s(cubicSlopes.at(3*q, node)), simd.BroadcastFloat64s(cubicSlopes.at(3*q+1, node)), simd.BroadcastFloat64s(cubicSlopes.at(3*q+2, node))
		for l := 0; l <= lane.Count-sum.Len(); l += sum.Len() {
			for j := range 3 {
				lane.Store(&slopes[q][j], l, along(m, j, l, d1, d2, d3))
			}
		}
	}
	for c := range components {
		for q := range slopes {
			clear(w.cubic[q][:components])
			w.cubic[q][c] = slopes[q]
		}
		k.law.Flux(w.cubic[:])
		for d := range components {
			for l := 0; l <= lane.Count-sum.Len(); l += sum.Len() {
				sum = simd.Float64s{}
				for q := range slopes {
					g := &slopes[q]
					sum = sum.Add(lane.Dot(&w.cubic[q][d], l, lane.Load(&g[0], l), lane.Load(&g[1], l), lane.Load(&g[2], l)))
				}
				lane.Store(&w.block[c][d], l, sum)
			}
		}
	}
}
