package mesh

import (
	"slices"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/par"
)

// Draft is what a mesher delivers: linear cells, and the boundary with its
// points on the CAD model. Faces come in rising order of tag.
type Draft struct {
	Points []geom.Vec // may hold points that nothing uses
	Solids []Patch
	Faces  []Patch
	Edges  []Patch
}

// Patch is the simplices of one CAD entity.
type Patch struct {
	Tag     int
	Corners []int32 // indices into Draft.Points
	// Middles holds, for a curved entity, the point on it between the ends of
	// each edge of each simplex, in the order of CellEdges.
	Middles []geom.Vec
	// Normals holds, for a curved face, its normal at each node of each facet,
	// pointing either way.
	Normals []geom.Vec
}

// Build makes a mesh of the given order in which no cell is inside out.
func Build(d Draft, order int) (*Mesh, error) {
	m := &Mesh{Order: order}
	number := make([]int32, len(d.Points)) // node + 1, or 0 if unused
	size := m.CellSize()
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
		m.Solids = append(m.Solids, Solid{solid.Tag, first, m.CellCount()})
	}
	m.Vertices = len(m.Nodes)
	if err := m.orient(); err != nil {
		return nil, err
	}
	b := builder{Mesh: m, number: number, cells: graph.Incidence(m.Vertices, m.Cells, 4, size)}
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
	if order == 2 {
		m.untangle()
	}
	return m, nil
}

// straight returns the edges that leave the first corner of a cell.
func (m *Mesh) straight(nodes []int32) geom.Mat {
	origin := m.Nodes[nodes[0]]
	return geom.Mat{m.Nodes[nodes[1]].Sub(origin), m.Nodes[nodes[2]].Sub(origin), m.Nodes[nodes[3]].Sub(origin)}
}

// orient refuses cells that are flat or turned against the mesher's convention.
func (m *Mesh) orient() error {
	for c := range m.CellCount() {
		e := m.straight(m.Cell(c))
		if !(e.Det() > 1e-10*e[0].Norm()*e[1].Norm()*e[2].Norm()) {
			return fault.New(fault.BadMesh, "The mesher left a flat or inverted element at %s.", m.Nodes[m.Cell(c)[0]].Place())
		}
	}
	return nil
}

type builder struct {
	*Mesh
	number  []int32
	cells   graph.Graph // the cells at each vertex
	greater graph.Graph // each vertex's neighbours of greater number; entry k is node Vertices+k
}

func (b *builder) middle(p, q int32) int32 {
	return int32(b.Vertices + b.greater.Find(min(p, q), max(p, q)))
}

// addMiddles puts a node halfway along every edge.
func (b *builder) addMiddles() {
	b.greater = graph.Unions(b.Vertices, b.Vertices, func(v int32, row *graph.Set) {
		for _, c := range b.cells.Row(v) {
			corners := b.Cell(int(c))[:4]
			for i, w := range corners {
				if w > v {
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

// simplex returns the nodes of a patch's simplex i, which has the given number
// of corners, with a cell that holds it. It moves the middles onto the model.
func (b *builder) simplex(p Patch, i, corners int) (nodes []int32, owner int32, ok bool) {
	nodes = make([]int32, corners, 6)
	for k := range nodes {
		if nodes[k] = b.number[p.Corners[i*corners+k]] - 1; nodes[k] < 0 || slices.Contains(nodes[:k], nodes[k]) {
			return nil, 0, false
		}
	}
	around := b.cells.Row(nodes[0])
	at := slices.IndexFunc(around, func(c int32) bool {
		cell := b.Cell(int(c))[:4]
		return slices.Contains(cell, nodes[1]) && slices.Contains(cell, nodes[corners-1])
	})
	if at < 0 {
		return nil, 0, false
	}
	edges := b.Size(corners-1) - corners
	for e, ends := range CellEdges[:edges] {
		middle := b.middle(nodes[ends[0]], nodes[ends[1]])
		if p.Middles != nil {
			b.Nodes[middle] = p.Middles[i*edges+e]
		}
		nodes = append(nodes, middle)
	}
	return nodes, around[at], true
}

func (b *builder) addFace(p Patch) error {
	face := Face{Tag: p.Tag, Normals: slices.Clone(p.Normals)}
	size := b.FacetSize()
	for i := range len(p.Corners) / 3 {
		nodes, owner, ok := b.simplex(p, i, 3)
		if !ok {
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
		if face.Normals != nil {
			normals = face.Normals[i*size:][:size]
		}
		if normal.Dot(inward) > 0 {
			normal = normal.Scale(-1)
			turnOver(nodes)
			turnOver(normals)
		}
		for k, n := range normals {
			switch agreement := n.Dot(normal); {
			case agreement < -0.1:
				normals[k] = n.Scale(-1)
			case !(agreement > 0.1): // a cone's tip has no normal
				normals[k] = normal
			}
		}
		face.Facets, face.Owners = append(face.Facets, nodes...), append(face.Owners, owner)
	}
	if len(face.Owners) > 0 {
		b.Faces = append(b.Faces, face)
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
	edge := Edge{Tag: p.Tag}
	for i := range len(p.Corners) / 2 {
		// The pole of a sphere is an edge of no length, which no cell holds.
		if nodes, _, ok := b.simplex(p, i, 2); ok {
			edge.Segments = append(edge.Segments, nodes...)
		}
	}
	b.Edges = append(b.Edges, edge)
}
