package fem

import (
	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/raw"
)

// Point is a quadrature point of a cell, a facet or a segment.
type Point struct {
	Shape
	Nodes   []int32
	Simplex int // its place among those that are walked
	X       geom.Vec
	Weight  float64  // its share of the volume, area or length
	Normal  geom.Vec // of a facet, outward
}

// Walk calls visit at each quadrature point of some simplices of a mesh. The
// rule is exact for the product of two shape functions on a straight simplex.
func Walk(m *mesh.Mesh, dimension int, simplices []int32, visit func(*Point)) {
	rule := NewRule(dimension, m.Order, 2*m.Order)
	rule.walk(m, dimension, simplices, 0, visit)
}

var simplexPlaces = func() (places [4][4][]Barycentric) {
	for i := range 9 {
		places[1+i/3][1+i%3] = mesh.Places(1+i%3, 1+i/3)
	}
	return places
}()

// walk counts the simplices from first.
func (r *Rule) walk(m *mesh.Mesh, dimension int, simplices []int32, first int, visit func(*Point)) {
	p := Point{Simplex: first}
	size, places := m.Size(dimension), simplexPlaces[m.Order][dimension]
	for ; len(simplices) > 0; simplices, p.Simplex = simplices[size:], p.Simplex+1 {
		p.Nodes = simplices[:size]
		var t geom.Mat
		origin, measure := m.Nodes[p.Nodes[0]], 0.0
		for i := range dimension {
			t[i] = m.Nodes[p.Nodes[i+1]].Sub(origin)
		}
		straight, r := straight(m.Nodes, p.Nodes, places, &t), r
		if straight && r.lumped != nil {
			r = r.lumped
		}
		for q, shape := range r.Shapes {
			if p.Shape = shape; straight {
				p.X = spanned(&origin, &t, &r.Places[q])
			} else {
				p.X, t = shape.Map(m.Nodes, p.Nodes)
			}
			switch {
			case straight && q > 0:
			case dimension == 1:
				measure = t[0].Norm()
			case dimension == 2:
				area := t[0].Cross(t[1])
				measure = area.Norm()
				p.Normal = area.Scale(1 / measure)
			default:
				measure = t.Det()
			}
			p.Weight = measure * r.Weights[q]
			visit(&p)
		}
	}
}

// spanned returns a point of the straight simplex with the given edges at a corner.
func spanned(origin *geom.Vec, t *geom.Mat, λ *Barycentric) geom.Vec {
	return geom.Vec{
		origin[0] + λ[1]*t[0][0] + λ[2]*t[1][0] + λ[3]*t[2][0],
		origin[1] + λ[1]*t[0][1] + λ[2]*t[1][1] + λ[3]*t[2][1],
		origin[2] + λ[1]*t[0][2] + λ[2]*t[1][2] + λ[3]*t[2][2],
	}
}

// straight reports whether a simplex's nodes are where its corners would put them.
func straight(points []geom.Vec, nodes []int32, places []Barycentric, t *geom.Mat) bool {
	limit := 1e-22 * t[0].Dot(t[0])
	for k := len(nodes) - 1; k > 1; k-- {
		x, p := spanned(&points[nodes[0]], t, &places[k]), &points[nodes[k]]
		if a, b, c := x[0]-p[0], x[1]-p[1], x[2]-p[2]; a*a+b*b+c*c > limit {
			return false
		}
	}
	return true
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
	simplices, rule := m.Simplices(r), lumpedRule(r.Dimension, m.Order)
	return par.Sum(len(simplices), 2048*m.Size(r.Dimension), func(lo, hi int) (sum float64) {
		rule.walk(m, r.Dimension, simplices[lo:hi], 0, func(p *Point) { sum += p.Weight })
		return sum
	})
}

// lumpedRule serves for integrals of single shape functions. On a straight simplex it
// has one point, which holds their means.
func lumpedRule(dimension, order int) Rule {
	rule := NewRule(dimension, order, min(4, 2*order))
	whole, means := floats.Sum(rule.Weights), make([]float64, len(rule.Shapes[0].N))
	for q, shape := range rule.Shapes {
		floats.AddScaled(means, rule.Weights[q]/whole, shape.N)
	}
	rule.lumped = &Rule{Places: make([]Barycentric, 1), Shapes: []Shape{{N: means}}, Weights: []float64{whole}}
	return rule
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

// AddLoad adds ∫ f·v over a region to the load vector b, and returns its sum. It calls f
// from several threads.
func AddLoad(b []float64, m *mesh.Mesh, r mesh.Region, f func(*Point) geom.Vec) Resultant {
	return addLoad(NewRule(r.Dimension, m.Order, 2*m.Order), b, m, r, f)
}

func addLoad(rule Rule, b []float64, m *mesh.Mesh, r mesh.Region, f func(*Point) geom.Vec) (total Resultant) {
	const piece, wave = 512, 64
	simplices, size, components := m.Simplices(r), m.Size(r.Dimension), len(b)/len(m.Nodes)
	// Simplices are integrated side by side, and added to their shared nodes in order.
	shares := make([]float64, components*min(len(simplices), size*piece*wave))
	for first := 0; first < len(simplices); first += size * piece * wave {
		nodes := simplices[first:min(len(simplices), first+size*piece*wave)]
		clear(shares)
		for _, part := range par.Map(len(nodes), size*piece, func(lo, hi int) (part Resultant) {
			rule.walk(m, r.Dimension, nodes[lo:hi], (first+lo)/size, func(p *Point) {
				share, own := f(p).Scale(p.Weight), shares[components*(size*p.Simplex-first):]
				part.Add(p.X, share)
				for c := range components {
					for i, n := range p.N {
						own[i*components+c] += n * share[c]
					}
				}
			})
			return part
		}) {
			total = total.Plus(part)
		}
		for i, node := range nodes {
			for c := range components {
				b[int(node)*components+c] += shares[i*components+c]
			}
		}
	}
	return total
}

// MeanWeights returns the weight of each node in the mean of a field over a region.
func MeanWeights(m *mesh.Mesh, r mesh.Region) []float64 {
	weights := raw.Make[float64](len(m.Nodes))
	measure := addLoad(lumpedRule(r.Dimension, m.Order), weights, m, r, func(*Point) geom.Vec { return geom.Vec{1} })
	floats.Scale(1/measure.Force[0], weights)
	return weights
}

// SurfaceSlopes returns the gradients of a facet's shape functions along it.
func (p *Point) SurfaceSlopes(m *mesh.Mesh) []geom.Vec {
	_, frame := p.Map(m.Nodes, p.Nodes)
	frame[2] = p.Normal
	dual, slopes := frame.Dual(), make([]geom.Vec, len(p.DN))
	for i, d := range p.DN {
		slopes[i] = dual[0].Scale(d[0]).AddScaled(d[1], dual[1])
	}
	return slopes
}

// Carry interpolates a scalar field onto a mesh of the same cells in another order.
func Carry(from, to *mesh.Mesh, field []float64) []float64 {
	carried := make([]float64, len(to.Nodes))
	for k, λ := range mesh.Places(3, to.Order) {
		shape := ShapeAt(3, from.Order, λ)
		for c := range to.CellCount() {
			shape.Interpolate(carried[to.Cell(c)[k]:][:1], field, from.Cell(c))
		}
	}
	return carried
}
