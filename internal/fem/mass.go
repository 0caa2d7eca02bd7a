package fem

import (
	"simd"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/par"
)

// AddFilm adds ∫ c u·v over faces. It calls c from several threads.
func (a *Operator) AddFilm(faces []int, c func(*Point) float64) {
	a.addFacets(faces, c, geom.Vec{1, 1, 1})
}

// AddSprings adds ∫ Σ kᵢ uᵢ vᵢ over faces.
func (a *Operator) AddSprings(faces []int, k geom.Vec) {
	a.addFacets(faces, func(*Point) float64 { return 1 }, k)
}

func (a *Operator) addFacets(faces []int, c func(*Point) float64, factors geom.Vec) {
	facets, size, rule := make([][]int32, len(a.chunks)), a.FacetSize(), NewRule(2, a.Order, 2*a.Order)
	for _, tag := range faces {
		face := a.Face(tag)
		for i, owner := range face.Owners {
			facets[a.chunkOf[owner]] = append(facets[a.chunkOf[owner]], face.Facets[i*size:][:size]...)
		}
	}
	par.For(len(a.chunks), func(i int) {
		batches := pack(facets[i], size)
		for k, term := range a.weigh(2, &rule, facets[i], c) {
			term.factors, batches[k].masses = factors, []massKernel{term}
		}
		a.batches[i] = append(a.batches[i], batches...)
	})
}

// weigh returns the kernels of ∫ c u·v for each batch of some simplices.
func (a *Operator) weigh(dimension int, rule *Rule, simplices []int32, c func(*Point) float64) (terms []*mass) {
	points, at := len(rule.Weights), 0
	rule.walk(a.Mesh, dimension, simplices, 0, func(p *Point) {
		if at%(points*lane.Count) == 0 {
			terms = append(terms, &mass{rule, make([]lane.Pack, points), geom.Vec{1, 1, 1}})
		}
		terms[len(terms)-1].weights[at%points][at/points%lane.Count] = c(p) * p.Weight
		at++
	})
	return terms
}

// AddMass adds ∫ c u·v over the cells, with one c for each solid.
func (a *Operator) AddMass(c []float64) {
	rule, size, gauss := NewRule(3, a.Order, 2*a.Order), a.CellSize(), a.gaussRule().Weights
	matrix := newTable(size, size, func(i, j int) (entry float64) { // of a straight cell of unit volume
		for q, shape := range rule.Shapes {
			entry += 6 * rule.Weights[q] * shape.N[i] * shape.N[j]
		}
		return entry
	})
	a.eachCellBatch(func(b *batch, in *chunk, cell, _ int) {
		if cell >= in.curved {
			b.masses = append(b.masses, a.weigh(3, &rule, a.Cells[cell*size:][:b.count*size], func(*Point) float64 { return c[in.solid] })[0])
			return
		}
		term := &straightMass{matrix: matrix}
		for l := range b.count {
			r := root(b.metrics, 0, l, gauss[0])
			term.scale[l] = c[in.solid] * r * r / (6 * gauss[0])
		}
		b.masses = append(b.masses, term)
	})
}

// mass is the kernel of ∫ c u·v by quadrature.
type mass struct {
	rule    *Rule
	weights []lane.Pack // c times the weight of each point
	factors geom.Vec    // on c, by component
}

func (k *mass) apply(w *workspace, components int) {
	for c := range components {
		for q := range k.weights {
			interpolate(&w.product[q], &w.u[c], k.rule.Shapes[q].N, &k.weights[q])
		}
		f := k.factors[c]
		factor := lane.Pack{f, f, f, f, f, f, f, f}
		for q := range k.weights {
			test(&w.r[c], &w.product[q], k.rule.Shapes[q].N, &factor)
		}
	}
}

func (k *mass) diagonal(node, c, l int) (sum float64) {
	for q := range k.weights {
		n := k.rule.Shapes[q].N[node]
		sum += k.weights[q][l] * n * n
	}
	return k.factors[c] * sum
}

// interpolate sets value to scale times Σ Nᵢ uᵢ.
func interpolate(value *lane.Pack, u *Nodal, shape []float64, scale *lane.Pack) {
	var zero simd.Float64s
	shape = shape[:min(len(shape), len(u))]
	for l := 0; l <= lane.Count-zero.Len(); l += zero.Len() {
		sum := zero
		for i, n := range shape {
			sum = lane.Load(&u[i], l).MulAdd(simd.BroadcastFloat64s(n), sum)
		}
		lane.Store(value, l, sum.Mul(lane.Load(scale, l)))
	}
}

// test is the transpose of interpolate. It adds to r.
func test(r *Nodal, value *lane.Pack, shape []float64, scale *lane.Pack) {
	var x simd.Float64s
	shape = shape[:min(len(shape), len(r))]
	for l := 0; l <= lane.Count-x.Len(); l += x.Len() {
		x = lane.Load(value, l).Mul(lane.Load(scale, l))
		for i, n := range shape {
			lane.Store(&r[i], l, simd.BroadcastFloat64s(n).MulAdd(x, lane.Load(&r[i], l)))
		}
	}
}

// straightMass is mass on straight cells, whose matrices differ only in scale.
type straightMass struct {
	scale  lane.Pack
	matrix table
}

func (k *straightMass) apply(w *workspace, components int) {
	for c := range components {
		times(&w.product, k.matrix, w.u[c][:])
		addScaled(w.r[c][:len(k.matrix[0])], &w.product, &k.scale)
	}
}

func (k *straightMass) diagonal(node, _, l int) float64 { return k.scale[l] * k.matrix.at(node, node) }

func addScaled(r []lane.Pack, x *product, scale *lane.Pack) {
	var s simd.Float64s
	for l := 0; l <= lane.Count-s.Len(); l += s.Len() {
		s = lane.Load(scale, l)
		for i := range r {
			lane.Store(&r[i], l, lane.Load(&x[i], l).MulAdd(s, lane.Load(&r[i], l)))
		}
	}
}
