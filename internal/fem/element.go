// Package fem is the finite element method on Lagrange tetrahedra of order 1
// to 3, with the geometry of the same order.
//
// A physics states its weak form as terms, its loads as integrals and its
// supports as constraints. Operators are applied element by element without a
// global matrix, with vector lanes across elements. Where a matrix is needed, it
// is assembled by applying those same kernels to unit vectors.
package fem

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// Barycentric is a point of a simplex, as the weights of its corners.
type Barycentric = [4]float64

// Shape holds the shape functions of a simplex at one point.
type Shape struct {
	N  []float64
	DN []geom.Vec // with respect to λ₁, λ₂ and λ₃
}

// ShapeAt evaluates the shape functions of a segment, triangle or tetrahedron.
func ShapeAt(dimension, order int, λ Barycentric) (s Shape) {
	if order == 3 {
		return cubicShape(dimension, λ)
	}
	for i := range dimension + 1 {
		if order == 1 {
			s.N, s.DN = append(s.N, λ[i]), append(s.DN, dλ[i])
		} else {
			s.N, s.DN = append(s.N, λ[i]*(2*λ[i]-1)), append(s.DN, dλ[i].Scale(4*λ[i]-1))
		}
	}
	for _, ends := range mesh.CellEdges[:(order-1)*dimension*(dimension+1)/2] {
		i, j := ends[0], ends[1]
		s.N, s.DN = append(s.N, 4*λ[i]*λ[j]), append(s.DN, dλ[i].Scale(4*λ[j]).AddScaled(4*λ[i], dλ[j]))
	}
	return s
}

// dλ holds the derivatives of each corner's weight.
var dλ = [4]geom.Vec{{-1, -1, -1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}

// products evaluates each product of three of the corners' weights.
func products(dimension int, λ Barycentric) (s Shape) {
	for i := range dimension + 1 {
		for j := range i + 1 {
			for k := range j + 1 {
				s.N = append(s.N, λ[i]*λ[j]*λ[k])
				s.DN = append(s.DN, dλ[i].Scale(λ[j]*λ[k]).AddScaled(λ[i]*λ[k], dλ[j]).AddScaled(λ[i]*λ[j], dλ[k]))
			}
		}
	}
	return s
}

// cubicBases combines those products into the shape functions of each dimension.
var cubicBases = func() (bases [4]mat.Dense) {
	for dimension := 1; dimension <= 3; dimension++ {
		places := mesh.Places(dimension, 3)
		values := mat.NewDense(len(places), len(places), nil)
		for i, λ := range places {
			values.SetRow(i, products(dimension, λ).N)
		}
		_ = bases[dimension].Inverse(values) // Lagrange's nodes make it regular
	}
	return bases
}()

func cubicShape(dimension int, λ Barycentric) Shape {
	p := products(dimension, λ)
	s := Shape{make([]float64, len(p.N)), make([]geom.Vec, len(p.N))}
	for k, value := range p.N {
		for i, c := range cubicBases[dimension].RawRowView(k) {
			s.N[i], s.DN[i] = s.N[i]+c*value, s.DN[i].AddScaled(c, p.DN[k])
		}
	}
	return s
}

// Map returns the point's place in a simplex, and the tangents ∂x/∂λᵢ as rows.
func (s Shape) Map(points []geom.Vec, nodes []int32) (x geom.Vec, tangents geom.Mat) {
	// Measuring from a corner keeps a part far from the origin accurate.
	origin := points[nodes[0]]
	var x0, x1, x2, a0, a1, a2, b0, b1, b2, c0, c1, c2 float64
	for i := 1; i < len(s.N); i++ {
		p, n, d := &points[nodes[i]], s.N[i], &s.DN[i]
		p0, p1, p2 := p[0]-origin[0], p[1]-origin[1], p[2]-origin[2]
		x0, x1, x2 = x0+n*p0, x1+n*p1, x2+n*p2
		a0, a1, a2 = a0+d[0]*p0, a1+d[0]*p1, a2+d[0]*p2
		b0, b1, b2 = b0+d[1]*p0, b1+d[1]*p1, b2+d[1]*p2
		c0, c1, c2 = c0+d[2]*p0, c1+d[2]*p1, c2+d[2]*p2
	}
	return geom.Vec{origin[0] + x0, origin[1] + x1, origin[2] + x2}, geom.Mat{{a0, a1, a2}, {b0, b1, b2}, {c0, c1, c2}}
}

// Interpolate sets dst to the value at the point of a field with len(dst) components.
func (s Shape) Interpolate(dst, field []float64, nodes []int32) {
	for c := range dst {
		sum := 0.0
		for i, n := range s.N {
			sum += n * field[int(nodes[i])*len(dst)+c]
		}
		dst[c] = sum
	}
}

// Rule is a quadrature rule, with the shape functions at its points.
type Rule struct {
	Places  []Barycentric
	Shapes  []Shape
	Weights []float64 // they sum to the measure of the reference simplex
	lumped  *Rule     // if set, what straight simplices take instead
}

// The corners' weights at a point of the four-point rule for tetrahedra.
const (
	gaussFar  = 0.1381966011250105 // (5 − √5)/20
	gaussNear = 1 - 3*gaussFar
)

// add puts in a point and its images under exchange of corners.
func (r *Rule) add(dimension, order int, weight float64, λ Barycentric) {
	seen := map[Barycentric]bool{}
	var permute func(k int, λ Barycentric)
	permute = func(k int, λ Barycentric) {
		if k == dimension && !seen[λ] {
			seen[λ] = true
			r.Places, r.Shapes, r.Weights = append(r.Places, λ), append(r.Shapes, ShapeAt(dimension, order, λ)), append(r.Weights, weight)
		}
		for i := k; i <= dimension && k < dimension; i++ {
			λ[k], λ[i] = λ[i], λ[k]
			permute(k+1, λ)
			λ[k], λ[i] = λ[i], λ[k]
		}
	}
	permute(0, λ)
}

// NewRule returns a symmetric rule with positive weights that is exact for
// polynomials of the given degree, up to 6 or for segments 5. Point q of the four-point
// rule lies nearest to corner q.
func NewRule(dimension, order, degree int) (r Rule) {
	triangle := func(w, a float64) { r.add(2, order, w/2, Barycentric{1 - 2*a, a, a}) }
	tetrahedron := func(w, a float64) { r.add(3, order, w/6, Barycentric{1 - 3*a, a, a, a}) }
	switch {
	case dimension == 1:
		a := (1 - math.Sqrt(0.6)) / 2
		r.add(1, order, 5.0/18, Barycentric{1 - a, a})
		r.add(1, order, 8.0/18, Barycentric{0.5, 0.5})
	case dimension == 2 && degree > 4:
		const a, b = 0.053145049844816947, 0.31035245103378440
		triangle(0.11678627572637937, 0.24928674517091042)
		triangle(0.050844906370206817, 0.063089014491502228)
		r.add(2, order, 0.082851075618373575/2, Barycentric{a, b, 1 - a - b})
	case dimension == 2:
		triangle(0.22338158967801147, 0.44594849091596489)
		triangle(0.10995174365532187, 0.09157621350977074)
	case degree <= 1:
		tetrahedron(1, 0.25)
	case degree == 2:
		tetrahedron(0.25, gaussFar)
	case degree > 5:
		const a, b = 0.063661001875017525, 0.26967233145831580
		tetrahedron(0.039922750258167870, 0.21460287125915168)
		tetrahedron(0.010077211055320657, 0.040673958534611340)
		tetrahedron(0.055357181543654391, 0.32233789014227565)
		r.add(3, order, 27.0/560/6, Barycentric{a, a, b, 1 - 2*a - b})
	default:
		const a = 0.04550370412564965
		tetrahedron(0.11268792571801585, 0.31088591926330061)
		tetrahedron(0.07349304311636195, 0.09273525031089123)
		r.add(3, order, 0.04254602077708147/6, Barycentric{a, a, 0.5 - a, 0.5 - a})
	}
	return r
}
