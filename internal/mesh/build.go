package mesh

import (
	"slices"
	"sync"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/par"
)

// Draft is what a mesher delivers: linear cells, and the boundary with its
// points on the CAD model. Patches come in rising order of tag, and those with one tag
// are joined. An interface has a patch for each of its solids.
type Draft struct {
	Points []geom.Vec // may hold points that nothing uses
	Solids []Patch
	Faces  []Patch
	Edges  []Patch
}

// Patch is the simplices of one CAD entity.
type Patch struct {
	Tag     int
	Solid   int     // the tag of the solid that a face or an edge bounds, or 0 for any
	Corners []int32 // indices into Draft.Points
	// Middles holds, for a curved entity, the point on it between the ends of
	// each edge of each simplex, in the order of CellEdges.
	Middles []geom.Vec
	// Normals holds, for a curved face, its normal at each node of each facet,
	// pointing either way.
	Normals []geom.Vec
}

// Build makes a mesh of the given order in which no cell is inside out.
//
// Where curving spoils a cell, inner nodes are moved; if that is not enough, the cell is
// divided so that there are more of them; and only then is the boundary flattened. Slivers
// get the first two remedies.
func Build(d Draft, order int) (*Mesh, error) {
	const divisions = 4
	for round := 0; ; round++ {
		b, err := assemble(d, order)
		if err != nil {
			return nil, err
		}
		if order == 1 {
			return b.Mesh, nil
		}
		repair := sync.OnceValue(b.untangler)
		if flat := b.those(b.flat); flat != nil {
			if slivers := repair().inflate(flat); round == 0 && len(slivers) > 0 {
				d = repair().divide(d, slivers, b.points())
				continue
			}
		}
		bad := b.those(func(c int) bool { return b.Validity(c) < leastValidity })
		if bad == nil {
			return b.Mesh, nil
		}
		u := repair()
		// Pinned cells are divided before any effort goes into the others.
		if pinned := slices.DeleteFunc(slices.Clone(bad), func(c int32) bool { return !u.pinned(c) }); round < divisions/2 && len(pinned) > 0 {
			bad = pinned
		} else if bad = u.relax(bad, 3); len(bad) == 0 || round == divisions {
			u.flatten(bad)
			return b.Mesh, nil
		}
		d = u.divide(d, bad, b.points())
	}
}

// points returns the place in the draft of each vertex.
func (b *builder) points() []int32 {
	points := make([]int32, b.Vertices)
	for p, number := range b.number {
		if number > 0 {
			points[number-1] = int32(p)
		}
	}
	for v, original := range b.copied {
		points[v] = points[original]
	}
	return points
}

// assemble makes a mesh of a draft as it is.
func assemble(d Draft, order int) (*builder, error) {
	m := &Mesh{Order: order}
	size := m.CellSize()
	b := &builder{Mesh: m, number: make([]int32, len(d.Points)), solids: map[int]Solid{}}
	number := b.number
	for _, solid := range d.Solids {
		first := m.CellCount()
		m.Cells = append(m.Cells, make([]int32, len(solid.Corners)/4*size)...)
		for i, p := range solid.Corners {
			if number[p] == 0 {
				m.Nodes = append(m.Nodes, d.Points[p])
				number[p] = int32(len(m.Nodes))
			}
			m.Cells[(first+i/4)*size+i%4] = number[p] - 1
		}
		if joined, ok := b.solids[solid.Tag]; ok {
			first, m.Solids = joined.First, m.Solids[:len(m.Solids)-1]
		}
		b.solids[solid.Tag] = Solid{solid.Tag, first, m.CellCount()}
		m.Solids = append(m.Solids, b.solids[solid.Tag])
	}
	m.Vertices = len(m.Nodes)
	if err := m.orient(); err != nil {
		return nil, err
	}
	b.solids[0], b.cells = Solid{End: m.CellCount()}, graph.Incidence(m.Vertices, m.Cells, 4, size)
	b.unpinch()
	if order == 2 {
		b.addMiddles()
	}
	for _, face := range d.Faces {
		if err := b.addFace(face); err != nil {
			return nil, err
		}
	}
	for _, edge := range d.Edges {
		b.addEdge(edge)
	}
	return b, nil
}

// straight returns the edges that leave the first corner of a cell.
func (m *Mesh) straight(nodes []int32) geom.Mat {
	origin := m.Nodes[nodes[0]]
	return geom.Mat{m.Nodes[nodes[1]].Sub(origin), m.Nodes[nodes[2]].Sub(origin), m.Nodes[nodes[3]].Sub(origin)}
}

// FlatError is the place of a cell of a draft that is flat or inside out.
type FlatError geom.Vec

func (e FlatError) Error() string { return "a flat or inverted element at " + geom.Vec(e).Place() }

// orient refuses cells that are flat or turned against the mesher's convention.
func (m *Mesh) orient() error {
	for c := range m.CellCount() {
		e := m.straight(m.Cell(c))
		if !(e.Det() > 1e-10*e[0].Norm()*e[1].Norm()*e[2].Norm()) {
			return FlatError(m.Nodes[m.Cell(c)[0]])
		}
	}
	return nil
}

type builder struct {
	*Mesh
	number  []int32       // each point's vertex + 1, or 0 if it is unused
	solids  map[int]Solid // by tag
	cells   graph.Graph   // the cells at each vertex, or at its copies
	copied  []int32       // the vertex that each vertex is a copy of, or itself
	greater graph.Graph   // each vertex's neighbours of greater number; entry k is node Vertices+k
}

// unpinch gives solids that meet at a vertex, but in no facet there, a copy of it
// each. A shared line or point carries no force or flux in the limit, and would
// carry as much as the mesh is coarse.
func (b *builder) unpinch() {
	b.copied = make([]int32, b.Vertices)
	corners := slices.Clone(b.Cells)
	for v := range int32(len(b.copied)) {
		b.copied[v] = v
		around := b.cells.Row(v)
		if b.SolidOf(int(around[0])) == b.SolidOf(int(around[len(around)-1])) {
			continue
		}
		groups, copies := graph.NewForest(len(around)), map[int32]int32{0: v}
		for i, c := range around {
			for j, d := range around[:i] {
				common := 0
				for _, w := range corners[int(c)*b.CellSize():][:4] {
					if slices.Contains(corners[int(d)*b.CellSize():][:4], w) {
						common++
					}
				}
				if common == 3 || b.SolidOf(int(c)) == b.SolidOf(int(d)) {
					groups.Join(int32(i), int32(j))
				}
			}
		}
		for i, c := range around {
			group, cell := groups.Root(int32(i)), b.Cell(int(c))
			if _, ok := copies[group]; !ok {
				copies[group], b.Nodes, b.copied = int32(len(b.Nodes)), append(b.Nodes, b.Nodes[v]), append(b.copied, v)
			}
			cell[slices.Index(cell, v)] = copies[group]
		}
	}
	b.Vertices = len(b.Nodes)
}

func (b *builder) middle(p, q int32) int32 {
	return int32(b.Vertices + b.greater.Find(min(p, q), max(p, q)))
}

// addMiddles puts a node halfway along every edge.
func (b *builder) addMiddles() {
	b.greater = graph.Unions(b.Vertices, b.Vertices, func(v int32, row *graph.Set) {
		for _, c := range b.cells.Row(b.copied[v]) {
			corners := b.Cell(int(c))[:4]
			for i, w := range corners {
				if w > v && slices.Contains(corners, v) {
					row.Add(corners[i : i+1])
				}
			}
		}
	})
	b.Nodes = slices.Grow(b.Nodes, len(b.greater.To))
	for v := range int32(b.Vertices) {
		for _, w := range b.greater.Row(v) {
			b.Nodes = append(b.Nodes, b.Nodes[v].Mid(b.Nodes[w]))
		}
	}
	par.Range(b.CellCount(), 4096, func(lo, hi int) {
		for c := lo; c < hi; c++ {
			nodes := b.Cell(c)
			for e, ends := range CellEdges {
				nodes[4+e] = b.middle(nodes[ends[0]], nodes[ends[1]])
			}
		}
	})
}

// simplex returns the nodes of a patch's simplex i, which has the given number of
// corners, with a cell of the patch's solid that holds it and the number of all that
// do. It moves the middles onto the model. There are no nodes if there is no such cell.
func (b *builder) simplex(p Patch, i, corners int) (nodes []int32, owner int32, holders int) {
	var vertices, found [3]int32
	for k := range corners {
		if vertices[k] = b.number[p.Corners[i*corners+k]] - 1; vertices[k] < 0 || slices.Contains(vertices[:k], vertices[k]) {
			return nil, 0, 0
		}
	}
	solid := b.solids[p.Solid]
	for _, c := range b.cells.Row(vertices[0]) {
		count := 0
		for _, v := range b.Cell(int(c))[:4] {
			if k := slices.Index(vertices[:corners], b.copied[v]); k >= 0 {
				found[k], count = v, count+1
			}
		}
		if count < corners {
			continue
		}
		if holders++; nodes == nil && int(c) >= solid.First && int(c) < solid.End {
			nodes, owner = append(make([]int32, 0, 6), found[:corners]...), c
		}
	}
	if nodes == nil {
		return nil, 0, 0
	}
	edges := b.Size(corners-1) - corners
	for e, ends := range CellEdges[:edges] {
		middle := b.middle(nodes[ends[0]], nodes[ends[1]])
		if p.Middles != nil {
			b.Nodes[middle] = p.Middles[i*edges+e]
		}
		nodes = append(nodes, middle)
	}
	return nodes, owner, holders
}

func (b *builder) addFace(p Patch) error {
	size := b.FacetSize()
	for i := range len(p.Corners) / 3 {
		nodes, owner, holders := b.simplex(p, i, 3)
		if nodes == nil {
			return fault.New(fault.BadMesh, "The elements on face 2:%d do not match those inside the solid.", p.Tag)
		}
		origin, inward := b.Nodes[nodes[0]], geom.Vec{}
		for _, v := range b.Cell(int(owner))[:4] {
			if !slices.Contains(nodes, v) {
				inward = b.Nodes[v].Sub(origin)
			}
		}
		normal := b.Nodes[nodes[1]].Sub(origin).Cross(b.Nodes[nodes[2]].Sub(origin)).Unit()
		var normals []geom.Vec
		if p.Normals != nil {
			normals = slices.Clone(p.Normals[i*size:][:size])
		}
		if normal.Dot(inward) > 0 {
			normal = normal.Scale(-1)
			turnOver(nodes)
			turnOver(normals)
		}
		for k, n := range normals {
			normals[k] = Outward(n, normal)
		}
		faces := &b.Faces
		if holders > 1 {
			faces = &b.Covered
		}
		if len(*faces) == 0 || (*faces)[len(*faces)-1].Tag != p.Tag {
			*faces = append(*faces, Face{Tag: p.Tag})
		}
		face := &(*faces)[len(*faces)-1]
		face.Facets, face.Owners, face.Normals = append(face.Facets, nodes...), append(face.Owners, owner), append(face.Normals, normals...)
	}
	return nil
}

// turnOver reverses the sense of the values at a facet's nodes.
func turnOver[T any](facet []T) {
	if len(facet) >= 3 {
		facet[1], facet[2] = facet[2], facet[1]
	}
	if len(facet) == 6 {
		facet[3], facet[5] = facet[5], facet[3]
	}
}

func (b *builder) addEdge(p Patch) {
	if len(b.Edges) == 0 || b.Edges[len(b.Edges)-1].Tag != p.Tag {
		b.Edges = append(b.Edges, Edge{Tag: p.Tag})
	}
	edge := &b.Edges[len(b.Edges)-1]
	for i := range len(p.Corners) / 2 {
		// The pole of a sphere is an edge of no length, which no cell holds.
		nodes, _, _ := b.simplex(p, i, 2)
		edge.Segments = append(edge.Segments, nodes...)
	}
}
