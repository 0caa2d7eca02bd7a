package fem

import (
	"math"
	"simd"

	"github.com/proofload/proofload/internal/lane"
)

// CubicPoints holds a cubic vector field, its gradient and a quadratic pressure at the
// quadrature points of each lane's cell, times the root of their weights.
type CubicPoints struct {
	Gradient *[cubicPoints]Gradient
	Value    [cubicPoints][3]lane.Pack
	Pressure [cubicPoints]lane.Pack
}

// CubicLaw is a linear form in a vector and a pressure, of the kind ∫ ∇v : F + v·f + q g.
type CubicLaw interface {
	// Respond replaces each entry by what multiplies the same entry of the test functions.
	Respond(p *CubicPoints)
}

// cubicMixed is the kernel of a CubicLaw.
type cubicMixed struct {
	roots   []lane.Pack // the factor in each metric
	law     CubicLaw
	metrics []metric
}

// cubicShares holds the root of each point's weight over the first's.
var cubicShares = func() (shares [cubicPoints]float64) {
	rule := NewRule(3, 1, 4)
	for q, weight := range rule.Weights {
		shares[q] = math.Sqrt(weight / rule.Weights[0])
	}
	return shares
}()

// valueTables returns the table from nodal values to those at a cubic cell's points, and its transpose.
func valueTables(order int) (values, tests table) {
	shapes := NewRule(3, order, 4).Shapes
	value := func(q, node int) float64 { return cubicShares[q] * shapes[q].N[node] }
	return newTable(cubicPoints, len(shapes[0].N), value), newTable(len(shapes[0].N), cubicPoints, func(i, j int) float64 { return value(j, i) })
}

var (
	vectorValues, vectorTests     = valueTables(3)
	pressureValues, pressureTests = valueTables(2)
)

// SetCubicMixed is SetMixed on a raised space, whose pressure lives on its Base.
func (a *Operator) SetCubicMixed(law func(batch int) CubicLaw) {
	weight := a.gaussRule().Weights[0]
	a.Mixed = true
	a.eachCellBatch(func(b *batch, _ *chunk, cell, number int) {
		k := &cubicMixed{roots: make([]lane.Pack, len(b.metrics)), law: law(number), metrics: b.metrics}
		for q := range k.roots {
			for l := range b.count {
				k.roots[q][l] = root(b.metrics, q, l, weight)
			}
		}
		b.gradient, b.pressures = k, pack(a.Base.Cells[10*cell:][:10*b.count], 10)[0].nodes
	})
}

func (k *cubicMixed) root(q int) *lane.Pack { return &k.roots[min(q, len(k.roots)-1)] }

// vector sets the vector's part of w.CubicPoints.
func (k *cubicMixed) vector(w *workspace) *CubicPoints {
	p := &w.mixed
	p.Gradient = &w.cubic
	for c := range 3 {
		cubicGradient(w, c, k.metrics)
		times(&w.product, vectorValues, w.u[c][:])
		for q := range p.Value {
			scale(&p.Value[q][c], &w.product[q], k.root(q))
		}
	}
	return p
}

func (k *cubicMixed) apply(w *workspace, _ int) {
	p := k.vector(w)
	times(&w.product, pressureValues, w.u[3][:])
	for q := range p.Pressure {
		scale(&p.Pressure[q], &w.product[q], k.root(q))
	}
	k.law.Respond(p)
	for c := range 3 {
		cubicDivergence(w, c, k.metrics)
		for q := range p.Value {
			scale(&w.fluxes[q], &p.Value[q][c], k.root(q))
		}
		times(&w.product, vectorTests, w.fluxes[:])
		addScaled(w.r[c][:], &w.product, &ones)
	}
	for q := range p.Pressure {
		scale(&w.fluxes[q], &p.Pressure[q], k.root(q))
	}
	times(&w.product, pressureTests, w.fluxes[:])
	copy(w.r[3][:10], w.product[:])
}

func scale(dst, x, by *lane.Pack) {
	var v simd.Float64s
	for l := 0; l <= lane.Count-v.Len(); l += v.Len() {
		lane.Store(dst, l, lane.Load(x, l).Mul(lane.Load(by, l)))
	}
}

// Evaluate calls visit for each batch of a cubic mixed operator, with the vector of x and its
// gradient, which here carry no weights. It does so on all cores.
func (a *Operator) Evaluate(x []float64, visit func(batch int, p *CubicPoints)) {
	a.eachCellBatch(func(b *batch, _ *chunk, _, number int) {
		w, k := workspaces.Get(), b.gradient.(*cubicMixed)
		defer workspaces.Put(w)
		gather(w.u[:3], x, b.nodes)
		p := k.vector(w)
		for q, share := range cubicShares {
			var inverse lane.Pack
			for l := range b.count {
				inverse[l] = 1 / (share * k.root(q)[l])
			}
			for i := range 3 {
				scale(&p.Value[q][i], &p.Value[q][i], &inverse)
				for j := range 3 {
					scale(&p.Gradient[q][i][j], &p.Gradient[q][i][j], &inverse)
				}
			}
		}
		visit(number, p)
	})
}
