// Package fem is the finite element method on Lagrange tetrahedra of order 1
// and 2, with the geometry of the same order.
//
// A physics states its weak form as terms, its loads as integrals and its
// supports as constraints. Operators are applied element by element without a
// global matrix, with vector lanes across elements. Where a matrix is needed, it
// is assembled by applying those same kernels to unit vectors.
package fem

import (
	"math"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/par"
)

// Barycentric is a point of a simplex, as the weights of its corners.
type Barycentric [4]float64

// Shape holds the shape functions of a simplex at one point.
type Shape struct {
	N  []float64
	DN []geom.Vec // with respect to λ₁, λ₂ and λ₃
}

// ShapeAt evaluates the shape functions of a segment, triangle or tetrahedron.
func ShapeAt(dimension, order int, λ Barycentric) (s Shape) {
	dλ := [4]geom.Vec{{-1, -1, -1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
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
	Shapes  []Shape
	Weights []float64 // they sum to the measure of the reference simplex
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
			r.Shapes, r.Weights = append(r.Shapes, ShapeAt(dimension, order, λ)), append(r.Weights, weight)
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
// polynomials of the given degree, up to 4. Point q of the four-point rule lies
// nearest to corner q.
func NewRule(dimension, order, degree int) (r Rule) {
	triangle := func(w, a float64) { r.add(2, order, w/2, Barycentric{1 - 2*a, a, a}) }
	tetrahedron := func(w, a float64) { r.add(3, order, w/6, Barycentric{1 - 3*a, a, a, a}) }
	switch {
	case dimension == 1:
		a := (1 - math.Sqrt(0.6)) / 2
		r.add(1, order, 5.0/18, Barycentric{1 - a, a})
		r.add(1, order, 8.0/18, Barycentric{0.5, 0.5})
	case dimension == 2:
		triangle(0.22338158967801147, 0.44594849091596489)
		triangle(0.10995174365532187, 0.09157621350977074)
	case degree <= 1:
		tetrahedron(1, 0.25)
	case degree == 2:
		tetrahedron(0.25, gaussFar)
	default:
		const a = 0.04550370412564965
		tetrahedron(0.11268792571801585, 0.31088591926330061)
		tetrahedron(0.07349304311636195, 0.09273525031089123)
		r.add(3, order, 0.04254602077708147/6, Barycentric{a, a, 0.5 - a, 0.5 - a})
	}
	return r
}

// Point is a quadrature point of a cell, a facet or a segment.
type Point struct {
	Shape
	Nodes  []int32
	X      geom.Vec
	Weight float64  // its share of the volume, area or length
	Normal geom.Vec // of a facet, outward

	scratch [9]float64
}

// Walk calls visit at each quadrature point of some simplices of a mesh. The
// rule is exact for the product of two shape functions on a straight simplex.
func Walk(m *mesh.Mesh, dimension int, simplices []int32, visit func(*Point)) {
	rule, size := NewRule(dimension, m.Order, 2*m.Order), m.Size(dimension)
	var p Point
	for ; len(simplices) > 0; simplices = simplices[size:] {
		p.Nodes = simplices[:size]
		for q, shape := range rule.Shapes {
			var t geom.Mat
			p.Shape = shape
			switch p.X, t = shape.Map(m.Nodes, p.Nodes); dimension {
			case 1:
				p.Weight = t[0].Norm()
			case 2:
				area := t[0].Cross(t[1])
				p.Weight = area.Norm()
				p.Normal = area.Scale(1 / p.Weight)
			default:
				p.Weight = t.Det()
			}
			p.Weight *= rule.Weights[q]
			visit(&p)
		}
	}
}

// Integrate returns the integral over a region of up to three quantities. It
// calls f from several threads.
func Integrate(m *mesh.Mesh, r mesh.Region, f func(*Point) geom.Vec) (sum geom.Vec) {
	simplices := m.Simplices(r)
	for _, part := range par.Map(len(simplices), 2048*m.Size(r.Dimension), func(lo, hi int) (part geom.Vec) {
		Walk(m, r.Dimension, simplices[lo:hi], func(p *Point) { part = part.AddScaled(p.Weight, f(p)) })
		return part
	}) {
		sum = sum.Add(part)
	}
	return sum
}

// Centroid returns a region's measure and its centre.
func Centroid(m *mesh.Mesh, r mesh.Region) (measure float64, centre geom.Vec) {
	measure = Measure(m, r)
	return measure, Integrate(m, r, func(p *Point) geom.Vec { return p.X }).Scale(1 / measure)
}

// Measure returns a region's volume, area or length.
func Measure(m *mesh.Mesh, r mesh.Region) float64 {
	return Integrate(m, r, func(*Point) geom.Vec { return geom.Vec{1} })[0]
}

// Resultant is the sum of a distributed load or flow.
type Resultant struct {
	Force  geom.Vec // or the rate of a scalar, in the first place
	Moment geom.Vec // about the origin
}

// Add takes in a part that acts at x.
func (r *Resultant) Add(x, force geom.Vec) {
	r.Force, r.Moment = r.Force.Add(force), r.Moment.Add(x.Cross(force))
}

// Plus returns the sum of two resultants.
func (r Resultant) Plus(s Resultant) Resultant {
	return Resultant{r.Force.Add(s.Force), r.Moment.Add(s.Moment)}
}

// About returns the moment about a point.
func (r Resultant) About(x geom.Vec) geom.Vec { return r.Moment.Sub(x.Cross(r.Force)) }

// AddLoad adds ∫ f·v over a region to the load vector b, and returns its sum.
func AddLoad(b []float64, m *mesh.Mesh, r mesh.Region, f func(*Point) geom.Vec) (total Resultant) {
	components := len(b) / len(m.Nodes)
	Walk(m, r.Dimension, m.Simplices(r), func(p *Point) {
		share := f(p).Scale(p.Weight)
		total.Add(p.X, share)
		for i, node := range p.Nodes {
			for c := range components {
				b[int(node)*components+c] += p.N[i] * share[c]
			}
		}
	})
	return total
}

// Mean returns the mean over a region of a function of a nodal field.
func Mean(m *mesh.Mesh, r mesh.Region, field []float64, of func(values []float64) float64) float64 {
	n := len(field) / len(m.Nodes)
	sums := Integrate(m, r, func(p *Point) geom.Vec {
		p.Interpolate(p.scratch[:n], field, p.Nodes)
		return geom.Vec{of(p.scratch[:n]), 1}
	})
	return sums[0] / sums[1]
}
