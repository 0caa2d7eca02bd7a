package fem

import (
	"math"
	"slices"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// Locate finds the cell that holds x, and the shape functions there. A point on
// a curved CAD face may lie just outside the mesh, so it gives the nearest place
// and the gap, which is infinite if no cell is close.
func Locate(m *mesh.Mesh, x geom.Vec) (cell int, shape Shape, gap float64) {
	gap = math.Inf(1)
	for c := range m.CellCount() {
		nodes := m.Cell(c)
		a, b := m.Nodes[nodes[0]], m.Nodes[nodes[1]]
		reach := max(math.Abs(a[0]-b[0]), math.Abs(a[1]-b[1]), math.Abs(a[2]-b[2]))
		for _, v := range nodes[2:4] {
			p := &m.Nodes[v]
			reach = max(reach, math.Abs(a[0]-p[0]), math.Abs(a[1]-p[1]), math.Abs(a[2]-p[2]))
		}
		if max(math.Abs(a[0]-x[0]), math.Abs(a[1]-x[1]), math.Abs(a[2]-x[2])) > 1.5*reach {
			continue
		}
		s := ShapeAt(3, m.Order, invert(m, nodes, x))
		if found, _ := s.Map(m.Nodes, nodes); found.Sub(x).Norm() < gap {
			cell, shape, gap = c, s, found.Sub(x).Norm()
		}
	}
	return cell, shape, gap
}

// invert finds by Newton's method the point of a cell that maps to x, or one on
// its boundary near to that.
func invert(m *mesh.Mesh, nodes []int32, x geom.Vec) Barycentric {
	λ := Barycentric{0.25, 0.25, 0.25, 0.25}
	for range 8 {
		at, tangents := ShapeAt(3, m.Order, λ).Map(m.Nodes, nodes)
		step := tangents.Dual().Apply(x.Sub(at))
		λ = Barycentric{λ[0] - step[0] - step[1] - step[2], λ[1] + step[0], λ[2] + step[1], λ[3] + step[2]}
		far, sum := slices.Min(λ[:]) < -1, 0.0
		for i := range λ {
			λ[i] = max(0, λ[i])
			sum += λ[i]
		}
		for i := range λ {
			λ[i] /= sum
		}
		if far || step.Norm() < 1e-12 {
			break
		}
	}
	return λ
}
