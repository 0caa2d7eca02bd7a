package fem

import (
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/par"
)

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
	rule := NewRule(dimension, m.Order, 2*m.Order)
	rule.walk(m, dimension, simplices, visit)
}

func (r *Rule) walk(m *mesh.Mesh, dimension int, simplices []int32, visit func(*Point)) {
	var p Point
	size := m.Size(dimension)
	for ; len(simplices) > 0; simplices = simplices[size:] {
		p.Nodes = simplices[:size]
		for q, shape := range r.Shapes {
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
			p.Weight *= r.Weights[q]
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
