// Package meshtest makes meshes for tests, without a mesher.
package meshtest

import (
	"math"
	"testing"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// Faces returns the region of some faces of a Grid. Faces 1 to 6 are the images
// of x = 0, x = 1, y = 0, y = 1, z = 0 and z = 1.
func Faces(tags ...int) mesh.Region { return mesh.Region{Dimension: 2, Tags: tags} }

// Grid is the unit cube cut into tetrahedra, and mapped to another shape.
type Grid struct {
	Cells  [3]int // along each axis, before each is cut in six
	Order  int
	Map    func(geom.Vec) geom.Vec // keeps orientation
	Jitter float64                 // moves inner vertices by this share of a cell
	Halves bool                    // makes two solids that meet at x = 1/2
}

// Box maps the cube to a box with a corner at the origin.
func Box(size geom.Vec) func(geom.Vec) geom.Vec {
	return func(p geom.Vec) geom.Vec { return geom.Vec{size[0] * p[0], size[1] * p[1], size[2] * p[2]} }
}

// Tube maps the cube to a quarter of a tube with radii 1 and 2 and height 1: x
// runs outward, and y round.
func Tube(p geom.Vec) geom.Vec {
	sin, cos := math.Sincos(p[1] * math.Pi / 2)
	return geom.Vec{(1 + p[0]) * cos, (1 + p[0]) * sin, p[2]}
}

// Mesh builds the grid.
func (g Grid) Mesh(t testing.TB) *mesh.Mesh {
	t.Helper()
	var d mesh.Draft
	var unit []geom.Vec
	n := g.Cells
	stride := [3]int32{1, int32(n[0] + 1), int32((n[0] + 1) * (n[1] + 1))}
	index := func(v int32) [3]int {
		return [3]int{int(v % stride[1]), int(v % stride[2] / stride[1]), int(v / stride[2])}
	}
	for v := range stride[2] * int32(n[2]+1) {
		var p geom.Vec
		for a, i := range index(v) {
			if p[a] = float64(i) / float64(n[a]); i > 0 && i < n[a] && (!g.Halves || a > 0) {
				p[a] += g.Jitter * math.Sin(float64(int(v)*(7+4*a)+a)) / float64(n[a])
			}
		}
		unit, d.Points = append(unit, p), append(d.Points, g.Map(p))
	}
	d.Solids, d.Faces = []mesh.Patch{{Tag: 1}, {Tag: 2}}, make([]mesh.Patch, 6)
	for v := range int32(len(unit)) {
		at := index(v)
		if at[0] == n[0] || at[1] == n[1] || at[2] == n[2] {
			continue
		}
		for k, path := range [6][3]int{{0, 1, 2}, {1, 2, 0}, {2, 0, 1}, {0, 2, 1}, {2, 1, 0}, {1, 0, 2}} {
			c := [4]int32{v, v + stride[path[0]], v + stride[path[0]] + stride[path[1]], v + stride[0] + stride[1] + stride[2]}
			if at[path[2]] == 0 {
				g.addFacet(&d.Faces[2*path[2]], unit, path[2], c[:3])
			}
			if at[path[0]] == n[path[0]]-1 {
				g.addFacet(&d.Faces[2*path[0]+1], unit, path[0], c[1:])
			}
			if k >= 3 {
				c[2], c[3] = c[3], c[2]
			}
			solid := &d.Solids[0]
			if g.Halves && 2*at[0] >= n[0] {
				solid = &d.Solids[1]
			}
			solid.Corners = append(solid.Corners, c[:]...)
		}
	}
	for i := range d.Faces {
		d.Faces[i].Tag = i + 1
	}
	if !g.Halves {
		d.Solids = d.Solids[:1]
	}
	m, err := mesh.Build(d, g.Order)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func (g Grid) addFacet(face *mesh.Patch, unit []geom.Vec, axis int, corners []int32) {
	face.Corners = append(face.Corners, corners...)
	nodes := []geom.Vec{unit[corners[0]], unit[corners[1]], unit[corners[2]]}
	for _, ends := range mesh.CellEdges[:3*(g.Order-1)] {
		nodes = append(nodes, nodes[ends[0]].Mid(nodes[ends[1]]))
		face.Middles = append(face.Middles, g.Map(nodes[len(nodes)-1]))
	}
	for _, p := range nodes {
		tangent := func(a int) geom.Vec {
			return g.Map(p.AddScaled(1e-4, geom.Axis(a%3))).Sub(g.Map(p.AddScaled(-1e-4, geom.Axis(a%3))))
		}
		face.Normals = append(face.Normals, tangent(axis+1).Cross(tangent(axis+2)).Unit())
	}
}
