package adapt

import (
	"math"
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// Safety bounds the error of a value over its change under richer elements. Where the
// solution is smooth that tends to 1. At an edge where it goes as r^λ, cubic elements keep
// (2/3)^4λ of the error of quadratic ones: the ratio is 1.8 at a crack, and 2.5 at λ = 0.3,
// as in a clamped inner corner.
const Safety = 2.5

// Field is a number at each node of a mesh.
type Field struct {
	*mesh.Mesh
	Values []float64
}

// Comparison holds a field beside a richer one on the same cells.
type Comparison struct {
	Plain, Rich Field
	shapes      []fem.Shape // of the plain elements, at the nodes of the rich
	change      []float64
}

// Compare pairs two fields.
func Compare(plain, rich Field) *Comparison {
	c := &Comparison{Plain: plain, Rich: rich, change: make([]float64, rich.CellSize())}
	for _, λ := range mesh.Places(3, rich.Order) {
		c.shapes = append(c.shapes, fem.ShapeAt(3, plain.Order, λ))
	}
	return c
}

// In returns the change at each rich node of a cell, until the next call. Its mean
// comes mostly from other cells, and its scatter about that from this one.
func (c *Comparison) In(cell int) (change []float64, mean, scatter float64) {
	n := float64(len(c.change))
	for k, node := range c.Rich.Cell(cell) {
		c.shapes[k].Interpolate(c.change[k:k+1], c.Plain.Values, c.Plain.Cell(cell))
		c.change[k] = c.Rich.Values[node] - c.change[k]
		mean += c.change[k] / n
	}
	for _, d := range c.change {
		scatter += (d - mean) * (d - mean) / n
	}
	return c.change, mean, math.Sqrt(scatter)
}

// Influence returns each cell's share in the error of a value, from the energies of
// the cells' own errors. That error is their product with those of the value's adjoint.
// Far away, the adjoint is taken to be as rough as the solution. Near the places where
// the value is read, it is taken to be Green's function, whose gradient falls with the
// distance to the given power.
func Influence(m *mesh.Mesh, energies []float64, places []geom.Vec, power int) []float64 {
	shares, near := make([]float64, len(energies)), make([]float64, len(energies))
	var whole, wholeNear float64
	for c, e := range energies {
		if whole += max(e, 0); len(places) == 0 {
			continue
		}
		h, centre := Diameter(m, c), Centre(m, c)
		for _, x := range places {
			r := centre.Sub(x).Norm() + h/2
			near[c] += math.Sqrt(max(e, 0)*h*h*h) * h * h / math.Pow(r, float64(power+2))
		}
		wholeNear += near[c]
	}
	for c, e := range energies {
		if shares[c] = max(e, 0) / max(whole, math.SmallestNonzeroFloat64); wholeNear > 0 {
			shares[c] += near[c] / wholeNear
		}
	}
	return shares
}

// Bulges returns about how much of the CAD volume each cell of a quadratic mesh gets
// wrong, or would if it were of the first order.
func Bulges(m *mesh.Mesh, order int) []float64 {
	volumes := make([]float64, m.CellCount())
	onSurface := make([]bool, len(m.Nodes))
	for _, f := range slices.Concat(m.Faces, m.Covered) {
		for _, node := range f.Facets {
			onSurface[node] = true
		}
	}
	for c := range volumes {
		nodes := m.Cell(c)
		for e, ends := range mesh.CellEdges {
			a, b := m.Nodes[nodes[ends[0]]], m.Nodes[nodes[ends[1]]]
			if bulge, chord := m.Nodes[nodes[4+e]].Sub(a.Mid(b)).Norm(), a.Sub(b).Norm(); onSurface[nodes[4+e]] {
				volumes[c] += chord * chord * chord * math.Pow(bulge/chord, float64(2*order-1))
			}
		}
	}
	return volumes
}
