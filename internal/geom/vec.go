// Package geom is the geometry of points, boxes and triangles in space.
package geom

import (
	"fmt"
	"math"
)

// Vec is a point or a direction.
type Vec [3]float64

// Add returns a + b.
func (a Vec) Add(b Vec) Vec { return Vec{a[0] + b[0], a[1] + b[1], a[2] + b[2]} }

// Sub returns a − b.
func (a Vec) Sub(b Vec) Vec { return Vec{a[0] - b[0], a[1] - b[1], a[2] - b[2]} }

// Scale returns s a.
func (a Vec) Scale(s float64) Vec { return Vec{s * a[0], s * a[1], s * a[2]} }

// AddScaled returns a + s b.
func (a Vec) AddScaled(s float64, b Vec) Vec { return Vec{a[0] + s*b[0], a[1] + s*b[1], a[2] + s*b[2]} }

// Mid returns the point halfway from a to b.
func (a Vec) Mid(b Vec) Vec { return a.Add(b).Scale(0.5) }

// Dot returns a · b.
func (a Vec) Dot(b Vec) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }

// Cross returns a × b.
func (a Vec) Cross(b Vec) Vec {
	return Vec{a[1]*b[2] - a[2]*b[1], a[2]*b[0] - a[0]*b[2], a[0]*b[1] - a[1]*b[0]}
}

// Norm returns |a|.
func (a Vec) Norm() float64 { return math.Sqrt(a.Dot(a)) }

// Unit returns a / |a|, or zero for zero.
func (a Vec) Unit() Vec {
	if n := a.Norm(); n > 0 {
		return Vec{a[0] / n, a[1] / n, a[2] / n}
	}
	return Vec{}
}

// Across returns the part of a at right angles to the unit vector n.
func (a Vec) Across(n Vec) Vec { return a.AddScaled(-a.Dot(n), n) }

// Tidy drops rounding noise: components far below scale become zero.
func (a Vec) Tidy(scale float64) Vec {
	for i, x := range a {
		if math.Abs(x) <= 1e-9*scale {
			a[i] = 0
		}
	}
	return a
}

// Place words a point, given in metres, for a message.
func (a Vec) Place() string {
	a = a.Tidy(1).Scale(1000)
	return fmt.Sprintf("(%.5g, %.5g, %.5g) mm", a[0], a[1], a[2])
}

// Line words a direction without its sense: "x", "y", "z" or its components.
func (a Vec) Line() string {
	a = a.Unit().Tidy(1e5)
	for i, name := range []string{"x", "y", "z"} {
		if math.Abs(a[i]) > 1-1e-8 {
			return name
		}
	}
	return fmt.Sprintf("(%.3g, %.3g, %.3g)", a[0], a[1], a[2])
}

// Axis returns the unit vector along axis i.
func Axis(i int) (e Vec) {
	e[i] = 1
	return e
}

// Circle returns the centre and the unit normal of the circle through three
// points, which run anticlockwise about that normal.
func Circle(a, b, c Vec) (centre, normal Vec) {
	u, v := b.Sub(a), c.Sub(a)
	n := u.Cross(v)
	offset := v.Cross(n).Scale(u.Dot(u)).AddScaled(v.Dot(v), n.Cross(u))
	return a.AddScaled(0.5/n.Dot(n), offset), n.Unit()
}

// Mat is a 3 × 3 matrix, by rows.
type Mat [3]Vec

// Identity is the unit matrix.
var Identity = Mat{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}

// Apply returns m v.
func (m Mat) Apply(v Vec) Vec { return Vec{m[0].Dot(v), m[1].Dot(v), m[2].Dot(v)} }

// AddOuter returns m + s a bᵀ.
func (m Mat) AddOuter(s float64, a, b Vec) Mat {
	return Mat{m[0].AddScaled(s*a[0], b), m[1].AddScaled(s*a[1], b), m[2].AddScaled(s*a[2], b)}
}

// AddScaled returns m + s n.
func (m Mat) AddScaled(s float64, n Mat) Mat {
	return Mat{m[0].AddScaled(s, n[0]), m[1].AddScaled(s, n[1]), m[2].AddScaled(s, n[2])}
}

// Det returns the determinant.
func (m Mat) Det() float64 { return m[0].Dot(m[1].Cross(m[2])) }

// Dual returns the inverse of the transpose: row i has a dot product of one
// with row i of m, and of zero with the others.
func (m Mat) Dual() Mat {
	s := 1 / m.Det()
	return Mat{m[1].Cross(m[2]).Scale(s), m[2].Cross(m[0]).Scale(s), m[0].Cross(m[1]).Scale(s)}
}

// Box is aligned with the axes.
type Box struct{ Min, Max Vec }

// Bound returns the least box that holds the points. With none it is empty.
func Bound(points ...Vec) Box {
	inf := math.Inf(1)
	b := Box{Vec{inf, inf, inf}, Vec{-inf, -inf, -inf}}
	for i := range points {
		for d := range 3 {
			if x := points[i][d]; x < b.Min[d] || x > b.Max[d] {
				b.Min[d], b.Max[d] = min(b.Min[d], x), max(b.Max[d], x)
			}
		}
	}
	return b
}

// Union returns the least box that holds b and c.
func (b Box) Union(c Box) Box {
	for d := range 3 {
		b.Min[d], b.Max[d] = min(b.Min[d], c.Min[d]), max(b.Max[d], c.Max[d])
	}
	return b
}

// Size returns the edge lengths.
func (b Box) Size() Vec { return b.Max.Sub(b.Min) }

// Gap returns the distance between two boxes: zero if they meet.
func (b Box) Gap(c Box) float64 {
	var gap Vec
	for d := range 3 {
		gap[d] = max(0, b.Min[d]-c.Max[d], c.Min[d]-b.Max[d])
	}
	return gap.Norm()
}
