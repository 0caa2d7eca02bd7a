// Package mesh holds tetrahedral meshes in flat slices, in metres. A Mesh does
// not change once built.
package mesh

import (
	"slices"
	"sort"

	"github.com/proofload/proofload/internal/geom"
)

// Mesh is tetrahedra, grouped by the CAD entities that they fill. The corners of
// cells come first among the nodes. Meshes are made and stored as quadratic ones;
// linear and cubic ones are derived from those.
type Mesh struct {
	Order    int
	Nodes    []geom.Vec
	Vertices int     // the number of corner nodes
	Cells    []int32 // CellSize nodes each, at their Places
	Solids   []Solid
	Faces    []Face // what is exposed of each CAD face
	// Covered holds what other solids cover of each CAD face, by rising tag. A bonded
	// facet is listed once for each of its two solids.
	Covered []Face
	Edges   []Edge
	// Straightened lists the places where a curved boundary was flattened to
	// keep a cell from turning inside out.
	Straightened []geom.Vec
}

// Solid is the run of cells [First, End) that fills one CAD solid.
type Solid struct{ Tag, First, End int }

// Face is the facets that cover one CAD face.
type Face struct {
	Tag    int
	Facets []int32 // FacetSize nodes each, anticlockwise seen from outside
	Owners []int32 // the cell behind each facet
	// Normals holds the CAD surface's outward normal at each entry of Facets.
	// It is nil for a plane.
	Normals []geom.Vec
}

// Edge is the segments that cover one CAD edge.
type Edge struct {
	Tag      int
	Segments []int32 // Order+1 nodes each: the ends, then the middle
}

// Region names CAD entities of one dimension: 1 edges, 2 faces, 3 solids.
type Region struct {
	Dimension int   `json:"dimension"`
	Tags      []int `json:"tags"`
	// Whole makes faces include their covered parts.
	Whole bool `json:"-"`
}

// CellEdges gives the corners at the ends of each edge of a cell, in VTK's
// order. The first three are the edges of a facet.
var CellEdges = [6][2]int{{0, 1}, {1, 2}, {0, 2}, {0, 3}, {1, 3}, {2, 3}}

// Size is the number of nodes of a simplex of this mesh in a dimension.
func (m *Mesh) Size(dimension int) int { return sizes[m.Order][dimension] }

var sizes = [4][4]int{1: {1, 2, 3, 4}, 2: {1, 3, 6, 10}, 3: {1, 4, 10, 20}}

// CellSize is the number of nodes of a cell.
func (m *Mesh) CellSize() int { return m.Size(3) }

// FacetSize is the number of nodes of a facet.
func (m *Mesh) FacetSize() int { return m.Size(2) }

// CellCount is the number of cells.
func (m *Mesh) CellCount() int { return len(m.Cells) / m.CellSize() }

// Cell returns the nodes of cell c.
func (m *Mesh) Cell(c int) []int32 { return m.Cells[c*m.CellSize():][:m.CellSize()] }

// SolidOf returns the index in Solids of the solid that holds cell c.
func (m *Mesh) SolidOf(c int) int {
	return sort.Search(len(m.Solids), func(s int) bool { return c < m.Solids[s].End })
}

// Face returns the exposed part of the face with a tag, which may be empty.
func (m *Mesh) Face(tag int) Face { return find(m.Faces, tag) }

// CoveredFace returns the covered part of the face with a tag, which may be empty.
func (m *Mesh) CoveredFace(tag int) Face { return find(m.Covered, tag) }

func find(faces []Face, tag int) Face {
	if i, ok := slices.BinarySearchFunc(faces, tag, func(f Face, tag int) int { return f.Tag - tag }); ok {
		return faces[i]
	}
	return Face{Tag: tag}
}

// Body is the region of all solids.
func (m *Mesh) Body() Region {
	r := Region{Dimension: 3}
	for _, s := range m.Solids {
		r.Tags = append(r.Tags, s.Tag)
	}
	return r
}

// Simplices returns the nodes of a region's cells, facets or segments, Size of
// them for each. The caller must not change them.
func (m *Mesh) Simplices(r Region) []int32 {
	var parts [][]int32
	switch r.Dimension {
	case 3:
		for _, s := range m.Solids {
			if slices.Contains(r.Tags, s.Tag) {
				parts = append(parts, m.Cells[s.First*m.CellSize():s.End*m.CellSize()])
			}
		}
	case 2:
		for _, tag := range r.Tags {
			if parts = append(parts, m.Face(tag).Facets); r.Whole {
				parts = append(parts, m.CoveredFace(tag).Facets)
			}
		}
	default:
		for _, e := range m.Edges {
			if slices.Contains(r.Tags, e.Tag) {
				parts = append(parts, e.Segments)
			}
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return slices.Concat(parts...)
}

// NodesOf returns a region's nodes, each once, in rising order.
func (m *Mesh) NodesOf(r Region) []int32 {
	used := make([]bool, len(m.Nodes))
	for _, n := range m.Simplices(r) {
		used[n] = true
	}
	var nodes []int32
	for n, is := range used {
		if is {
			nodes = append(nodes, int32(n))
		}
	}
	return nodes
}

// Triangles returns flat triangles through the nodes of a region's faces or
// edges. For solids they cover the boundary.
func (m *Mesh) Triangles(r Region) []geom.Triangle {
	if r.Dimension == 3 {
		skin := Region{Dimension: 2, Whole: true}
		for _, f := range slices.Concat(m.Faces, m.Covered) {
			if slices.Contains(r.Tags, m.Solids[m.SolidOf(int(f.Owners[0]))].Tag) {
				skin.Tags = append(skin.Tags, f.Tag)
			}
		}
		r = skin
	}
	pieces := [2][2][][3]int{
		{{{0, 1, 1}}, {{0, 2, 2}, {2, 1, 1}}},
		{{{0, 1, 2}}, {{0, 3, 5}, {1, 4, 3}, {2, 5, 4}, {3, 4, 5}}},
	}[r.Dimension-1][m.Order-1]
	var triangles []geom.Triangle
	for nodes := range slices.Chunk(m.Simplices(r), m.Size(r.Dimension)) {
		for _, p := range pieces {
			triangles = append(triangles, geom.Triangle{m.Nodes[nodes[p[0]]], m.Nodes[nodes[p[1]]], m.Nodes[nodes[p[2]]]})
		}
	}
	return triangles
}

// FillMiddles interpolates a field from the corners to the other nodes.
func (m *Mesh) FillMiddles(field []float64) {
	places := Places(3, m.Order)[4:]
	for nodes := range slices.Chunk(m.Cells, m.CellSize()) {
		a, b, c, d := field[nodes[0]], field[nodes[1]], field[nodes[2]], field[nodes[3]]
		for k, λ := range places {
			field[nodes[4+k]] = λ[0]*a + λ[1]*b + λ[2]*c + λ[3]*d
		}
	}
}

// Flatness returns the least ratio, over all cells, of the volume to that of a regular
// cell with the same mean square edge.
func (m *Mesh) Flatness() float64 {
	least := 1.0
	for c := range m.CellCount() {
		least = min(least, m.shape(c))
	}
	return least
}

// Bent reports whether edge e of a quadratic simplex with so many corners is not straight.
func (m *Mesh) Bent(nodes []int32, corners, e int) bool {
	a, b, x := &m.Nodes[nodes[CellEdges[e][0]]], &m.Nodes[nodes[CellEdges[e][1]]], &m.Nodes[nodes[corners+e]]
	return x[0] != (a[0]+b[0])*0.5 || x[1] != (a[1]+b[1])*0.5 || x[2] != (a[2]+b[2])*0.5
}

// Curved reports whether any edge of cell c is not straight.
func (m *Mesh) Curved(c int) bool {
	nodes := m.Cell(c)
	for e := range nodes[4:] {
		if m.Bent(nodes, 4, e) {
			return true
		}
	}
	return false
}

// Normal returns that of the flat triangle through a facet's corners.
func (m *Mesh) Normal(facet []int32) geom.Vec {
	origin := m.Nodes[facet[0]]
	return m.Nodes[facet[1]].Sub(origin).Cross(m.Nodes[facet[2]].Sub(origin)).Unit()
}

// Outward turns a CAD surface's normal to the side of its facet's. Where the two
// disagree, as at a cone's tip, which has no normal, it returns the facet's.
func Outward(surface, facet geom.Vec) geom.Vec {
	switch agreement := surface.Dot(facet); {
	case agreement < -0.1:
		return surface.Scale(-1)
	case agreement > 0.1:
		return surface
	}
	return facet
}
