package fem

import (
	"cmp"
	"slices"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/mesh"
)

// Opening is a space in which some solids no longer share their nodes, so that a field
// can jump between them. It has the same cells as the closed one.
type Opening struct {
	*Space
	Seams []Seam
	// Nodes holds the node for each node of the closed space's Parted mesh.
	Nodes []int32
}

// Seam is the part of a CAD face that lies on one other solid, and has been parted from it.
type Seam struct {
	Tag          int // under which it is one of the Opening's faces
	Face         int
	Solid, Other int     // by index
	across       []int32 // the cell on the other side of each facet
	twins        []int32 // the node there, for each entry of the facets
}

// seamTags lie above those of any CAD face.
const seamTags = 1 << 30

// Opened parts the pairs of solids, given by index, for which apart holds.
func (s *Space) Opened(apart func(a, b int) bool) *Opening {
	var o *Opening
	if s.Base == nil {
		o = s.open(apart)
	} else {
		o = s.Base.open(apart)
		o.Space = o.Raised()
	}
	parted, _ := s.Parted()
	closed := make([]int32, len(o.Space.Nodes))
	o.Nodes = make([]int32, len(parted.Nodes))
	for at, node := range o.Cells {
		o.Nodes[parted.Cells[at]], closed[node], o.Space.Nodes[node] = node, s.Cells[at], s.Nodes[s.Cells[at]]
	}
	for i := range o.Seams {
		seam := &o.Seams[i]
		for at, node := range o.Face(seam.Tag).Facets {
			other := int(seam.across[at/s.FacetSize()])
			seam.twins = append(seam.twins, o.Cell(other)[slices.Index(s.Cell(other), closed[node])])
		}
	}
	return o
}

func (s *Space) open(apart func(a, b int) bool) *Opening {
	parted, origins := s.Parted()
	size, o := s.FacetSize(), new(Opening)
	corners := func(f mesh.Face, i int) [3]int32 {
		return [3]int32(slices.Sorted(slices.Values(f.Facets[i*size:][:3])))
	}
	sides := map[[3]int32][]int32{}
	for _, f := range s.Covered {
		for i, owner := range f.Owners {
			sides[corners(f, i)] = append(sides[corners(f, i)], owner)
		}
	}
	joined, m := graph.NewForest(len(parted.Nodes)), *parted
	m.Faces = slices.Clone(m.Faces)
	for k, f := range s.Covered {
		for i, owner := range f.Owners {
			both, facet := sides[corners(f, i)], parted.Covered[k].Facets[i*size:][:size]
			other := both[slices.IndexFunc(both, func(c int32) bool { return c != owner })]
			solid, beyond := s.SolidOf(int(owner)), s.SolidOf(int(other))
			if !apart(solid, beyond) {
				for at, node := range f.Facets[i*size:][:size] {
					joined.Join(facet[at], parted.Cell(int(other))[slices.Index(s.Cell(int(other)), node)])
				}
				continue
			}
			n := slices.IndexFunc(o.Seams, func(seam Seam) bool { return seam.Face == f.Tag && seam.Solid == solid && seam.Other == beyond })
			if n < 0 {
				n = len(o.Seams)
				o.Seams, m.Faces = append(o.Seams, Seam{Tag: seamTags + n, Face: f.Tag, Solid: solid, Other: beyond}), append(m.Faces, mesh.Face{Tag: seamTags + n})
			}
			face := &m.Faces[len(s.Faces)+n]
			face.Facets, face.Owners, o.Seams[n].across = append(face.Facets, facet...), append(face.Owners, owner), append(o.Seams[n].across, other)
		}
	}
	// A node's copies follow it, so that each chunk's fresh nodes stay in one run.
	origin := func(node int32) int32 {
		if copied := int(node) - len(s.Nodes); copied >= 0 {
			return origins[copied]
		}
		return node
	}
	var kept []int32
	for node := range int32(len(parted.Nodes)) {
		if joined.Root(node) == node {
			kept = append(kept, node)
		}
	}
	slices.SortStableFunc(kept, func(a, b int32) int { return cmp.Compare(origin(a), origin(b)) })
	number, order := make([]int32, len(parted.Nodes)), make([]int32, s.CellCount())
	for n, node := range kept {
		number[node] = int32(n)
	}
	for node := range number {
		number[node] = number[joined.Root(int32(node))]
	}
	cells := make([]int32, len(parted.Cells))
	for at, node := range parted.Cells {
		cells[at], order[at/s.CellSize()] = number[node], int32(at/s.CellSize())
	}
	first := func(closed int) int {
		n, _ := slices.BinarySearchFunc(kept, int32(closed), func(node, closed int32) int { return cmp.Compare(origin(node), closed) })
		return n
	}
	o.Space = s.rebuilt(m.Renumbered(cells, order, number))
	o.Space.Nodes, o.Vertices = o.Space.Nodes[:len(kept)], first(s.Vertices)
	for i := range o.chunks {
		for k, run := range o.chunks[i].fresh {
			o.chunks[i].fresh[k].first, o.chunks[i].fresh[k].end = first(run.first), first(run.end)
		}
	}
	return o
}

// Region is the seam as a face.
func (s Seam) Region() mesh.Region { return mesh.Region{Dimension: 2, Tags: []int{s.Tag}} }

// Twins returns the nodes across a seam from those of one of its points.
func (s Seam) Twins(p *Point) []int32 { return s.twins[p.Simplex*len(p.Nodes):][:len(p.Nodes)] }

// FromParted carries a field over from the closed space's Parted mesh.
func (o *Opening) FromParted(field []float64) []float64 {
	n := len(field) / len(o.Nodes)
	own := make([]float64, n*len(o.Space.Nodes))
	for from, to := range o.Nodes {
		copy(own[n*int(to):][:n], field[n*from:])
	}
	return own
}

// Crossing is what enters a solid through a seam.
type Crossing struct {
	Seam
	Resultant
	Area   float64
	Centre geom.Vec
}

// Crossings says what each seam exerts on its solid, given the imbalance A x − b of the
// parted solids and the supports that they have besides. Like Reactions, they balance
// the loads on each solid exactly.
func (o *Opening) Crossings(components int, supports []Support, imbalance []float64, flux func(*Point) geom.Vec) (crossings []Crossing) {
	supports = slices.Clone(supports)
	for _, seam := range o.Seams {
		supports = append(supports, Support{Region: seam.Region(), Axes: [3]bool{true, components == 3, components == 3}})
	}
	c, _ := NewConstraints(o.Space, components, supports) // only the directions count, and not the values
	if o.Base != nil {
		c.lump(imbalance)
	}
	flows := c.Reactions(imbalance, o.Mesh, func(_ int, p *Point) geom.Vec { return flux(p) })
	for _, seam := range o.Seams {
		area, centre := Centroid(o.Mesh, seam.Region())
		crossings = append(crossings, Crossing{seam, flows.Over(seam.Region()), area, centre})
	}
	return crossings
}
