package fem

import (
	"simd"

	"github.com/proofload/proofload/internal/lane"
)

// Points holds the gradient of a quadratic vector field, and a linear pressure, at
// the four quadrature points of each lane's cell, times the root of their weights.
type Points struct {
	Gradient         [4]Gradient
	Pressure         [4]lane.Pack
	PressureGradient [3]lane.Pack // at the first point
	// Force is a further result, by component, for terms that four points cannot integrate.
	Force   [3]Nodal
	Scratch [10][4][3]lane.Pack // the law's own
}

// MixedLaw is a linear form in a vector and a pressure, of the kind
// ∫ ∇v : F + q g + ∇q·h, plus nodal forces.
type MixedLaw interface {
	// Respond replaces each entry by what multiplies the same entry of the test
	// functions, and sets Force. u is the vector at the nodes.
	Respond(p *Points, u *[3]Nodal)
}

// mixed is the kernel of a MixedLaw on Taylor and Hood's elements.
type mixed struct {
	roots   [4]lane.Pack // of the points' weights
	law     MixedLaw
	metrics []metric
	linear  []Shape
}

// SetMixed makes the operator mixed, with a law for each batch of cells.
func (a *Operator) SetMixed(law func(batch int) MixedLaw) {
	rule := NewRule(3, 1, 2)
	a.Mixed = true
	a.eachCellBatch(func(b *batch, _ *chunk, _, number int) {
		k := &mixed{law: law(number), metrics: b.metrics, linear: rule.Shapes}
		for q, weight := range rule.Weights {
			for l := range b.count {
				k.roots[q][l] = root(b.metrics, q, l, weight)
			}
		}
		b.gradient, b.pressures = k, b.nodes[:4]
	})
}

func (k *mixed) apply(w *workspace, _ int) {
	for c := range 3 {
		quadraticGradient(&w.Gradient, c, &w.u[c], k.metrics)
	}
	linearGradient(&w.PressureGradient, &w.u[3], &k.metrics[0])
	for q, shape := range k.linear {
		interpolate(&w.Pressure[q], &w.u[3], shape.N, &k.roots[q])
	}
	k.law.Respond(&w.Points, (*[3]Nodal)(w.u[:]))
	for c := range 3 {
		quadraticDivergence(&w.r[c], &w.Gradient, c, k.metrics)
		add(&w.r[c], &w.Force[c])
	}
	linearDivergence(&w.r[3], &w.PressureGradient, &k.metrics[0])
	for q, shape := range k.linear {
		test(&w.r[3], &w.Pressure[q], shape.N, &k.roots[q])
	}
}

func add(to, from *Nodal) {
	var x simd.Float64s
	for i := range 10 {
		for l := 0; l <= lane.Count-x.Len(); l += x.Len() {
			lane.Store(&to[i], l, lane.Load(&to[i], l).Add(lane.Load(&from[i], l)))
		}
	}
}
