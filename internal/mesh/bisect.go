package mesh

import (
	"slices"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
)

// piece is a cell, a facet or a segment of a quadratic mesh that is being cut.
type piece struct {
	nodes   [10]int32
	list    int32 // its index in Solids, in Faces and then Covered, or in Edges
	origin  int32 // the facet of that list that it is part of
	corners int8
	cuts    int8 // still wanted
	cut     bool
}

// edgeBetween gives the place in CellEdges of the edge between two corners.
var edgeBetween = [4][4]int{{0, 0, 2, 3}, {0, 0, 1, 4}, {2, 1, 0, 5}, {3, 4, 5, 0}}

func (p *piece) middle(i, j int) *int32 { return &p.nodes[int(p.corners)+edgeBetween[i][j]] }

func (p *piece) corner(node int32) int { return slices.Index(p.nodes[:p.corners], node) }

type bisector struct {
	points []geom.Vec
	pieces []piece
	at     [][]int32 // the pieces at each corner
}

// Bisected returns a quadratic mesh in which each cell is halved the given number of
// times, and its neighbours as often as it takes for all to fit. Every cut halves the
// longest edge of each cell that it passes, after Rivara, which keeps their shapes
// sound. The parts fill their cells exactly, so all are valid and none follows the
// CAD model any closer. Facets that were cut have normals of zero.
func (m *Mesh) Bisected(cuts []int8) *Mesh {
	b := bisector{points: slices.Clone(m.Nodes), at: make([][]int32, len(m.Nodes))}
	var corners []int32
	add := func(list, dimension int, simplices []int32) {
		for i := range len(simplices) / m.Size(dimension) {
			p := piece{list: int32(list), origin: int32(i), corners: int8(dimension + 1)}
			copy(p.nodes[:m.Size(dimension)], simplices[i*m.Size(dimension):])
			b.pieces, corners = append(b.pieces, p), append(corners, p.nodes[:4]...)
			for k := p.corners; k < 4; k++ {
				corners[len(corners)-4+int(k)] = int32(m.Vertices) // a row that nothing reads
			}
		}
	}
	for i, s := range m.Solids {
		add(i, 3, m.Cells[10*s.First:10*s.End])
	}
	for i, f := range slices.Concat(m.Faces, m.Covered) {
		add(i, 2, f.Facets)
	}
	for i, e := range m.Edges {
		add(i, 1, e.Segments)
	}
	incidence := graph.Incidence(m.Vertices+1, corners, 4, 4)
	for v := range int32(m.Vertices) {
		b.at[v] = slices.Clip(incidence.Row(v))
	}
	for c, n := range cuts {
		b.pieces[c].cuts = n
	}
	for i := 0; i < len(b.pieces); { // the list grows
		if b.pieces[i].cuts == 0 {
			i++
		} else {
			b.split(b.longest(&b.pieces[i]))
		}
	}
	return b.mesh(m)
}

// longest returns the ends of a cell's longest edge. Ties go by number, so that all
// cells agree.
func (b *bisector) longest(p *piece) (u, v int32) {
	most := 0.0
	for _, ends := range CellEdges {
		s, t := min(p.nodes[ends[0]], p.nodes[ends[1]]), max(p.nodes[ends[0]], p.nodes[ends[1]])
		d := b.points[s].Sub(b.points[t])
		if length := d.Dot(d); length > most || length == most && (s < u || s == u && t < v) {
			most, u, v = length, s, t
		}
	}
	return u, v
}

// split halves an edge and all that holds it, after any longer edges of its cells.
func (b *bisector) split(u, v int32) {
	var ring []int32
	for k := 0; k < len(b.at[u]); k++ {
		p := &b.pieces[b.at[u][k]]
		if p.corner(v) < 0 {
			continue
		}
		if ring = append(ring, b.at[u][k]); p.corners < 4 {
			continue
		}
		if s, t := b.longest(p); s != u || t != v {
			b.split(s, t)
			ring, k = ring[:0], -1
		}
	}
	first := &b.pieces[ring[0]]
	middle := *first.middle(first.corner(u), first.corner(v))
	var spokes [][2]int32 // each corner that is joined to the middle, and the node between
	spoke := func(to int32, bulge geom.Vec) int32 {
		if i := slices.IndexFunc(spokes, func(s [2]int32) bool { return s[0] == to }); i >= 0 {
			return spokes[i][1]
		}
		spokes = append(spokes, [2]int32{to, int32(len(b.points))})
		b.points, b.at = append(b.points, b.points[middle].Mid(b.points[to]).Add(bulge)), append(b.at, nil)
		return int32(len(b.points) - 1)
	}
	for _, id := range ring {
		p := b.pieces[id]
		// How far a middle lies off its chord, which is exactly zero on a straight edge.
		bulge := func(i, j int) geom.Vec {
			return b.points[*p.middle(i, j)].Sub(b.points[p.nodes[i]].Mid(b.points[p.nodes[j]]))
		}
		i, j := p.corner(u), p.corner(v)
		p.cuts, p.cut = max(0, p.cuts-1), true
		near, far := p, p
		near.nodes[j], far.nodes[i] = middle, middle
		along := bulge(i, j).Scale(0.25)
		*near.middle(i, j), *far.middle(i, j) = spoke(u, along), spoke(v, along)
		for k := range int(p.corners) {
			if k != i && k != j {
				between := spoke(p.nodes[k], bulge(i, k).Mid(bulge(j, k)).Sub(along))
				*near.middle(j, k), *far.middle(i, k) = between, between
				b.at[p.nodes[k]] = append(b.at[p.nodes[k]], int32(len(b.pieces)))
			}
		}
		b.at[v][slices.Index(b.at[v], id)] = int32(len(b.pieces))
		b.at[middle] = append(b.at[middle], id, int32(len(b.pieces)))
		b.pieces[id] = near
		b.pieces = append(b.pieces, far)
	}
}

// mesh gathers the pieces into the lists of the mesh that they came from.
func (b *bisector) mesh(old *Mesh) *Mesh {
	m := &Mesh{Order: 2, Straightened: old.Straightened}
	number := make([]int32, len(b.points))
	for _, corner := range []bool{true, false} {
		m.Vertices = len(m.Nodes)
		for n, x := range b.points {
			if corner == (b.at[n] != nil) {
				number[n], m.Nodes = int32(len(m.Nodes)), append(m.Nodes, x)
			}
		}
	}
	nodes := func(list []int32, p *piece) []int32 {
		for _, n := range p.nodes[:m.Size(int(p.corners)-1)] {
			list = append(list, number[n])
		}
		return list
	}
	solids, place := make([][]int32, len(old.Solids)), make([]int32, len(b.pieces))
	for i := range b.pieces {
		if p := &b.pieces[i]; p.corners == 4 {
			place[i], solids[p.list] = int32(len(solids[p.list])/10), nodes(solids[p.list], p)
		}
	}
	for i, cells := range solids {
		m.Solids = append(m.Solids, Solid{old.Solids[i].Tag, m.CellCount(), m.CellCount() + len(cells)/10})
		m.Cells = append(m.Cells, cells...)
	}
	before := slices.Concat(old.Faces, old.Covered)
	var faces []Face
	for _, f := range before {
		faces = append(faces, Face{Tag: f.Tag})
	}
	for _, e := range old.Edges {
		m.Edges = append(m.Edges, Edge{Tag: e.Tag})
	}
	for i := range b.pieces {
		switch p := &b.pieces[i]; p.corners {
		case 2:
			m.Edges[p.list].Segments = nodes(m.Edges[p.list].Segments, p)
		case 3:
			f, was := &faces[p.list], &before[p.list]
			solid, around := old.SolidOf(int(was.Owners[p.origin])), b.at[p.nodes[0]]
			owner := around[slices.IndexFunc(around, func(id int32) bool {
				c := &b.pieces[id]
				return c.corners == 4 && int(c.list) == solid && c.corner(p.nodes[1]) >= 0 && c.corner(p.nodes[2]) >= 0
			})]
			f.Facets, f.Owners = nodes(f.Facets, p), append(f.Owners, int32(m.Solids[solid].First)+place[owner])
			if was.Normals == nil {
				continue
			}
			if f.Normals = append(f.Normals, was.Normals[6*p.origin:][:6]...); p.cut {
				clear(f.Normals[len(f.Normals)-6:])
			}
		}
	}
	m.Faces, m.Covered = slices.Clip(faces[:len(old.Faces)]), faces[len(old.Faces):]
	return m
}

// Approach moves nodes of a mesh that is not yet in use to their targets, or as far
// as their cells stay sound.
func (m *Mesh) Approach(targets map[int32]geom.Vec) {
	// Bounds on a cell's Jacobian, as it is and as it would be with straight edges.
	volumes := func(c int) [2]float64 {
		straight := m.straight(m.Cell(c)).Det()
		return [2]float64{m.Validity(c) * straight, straight}
	}
	starts, moves := map[int32]geom.Vec{}, make([]bool, len(m.Nodes))
	for n := range targets {
		starts[n], moves[n] = m.Nodes[n], true
	}
	before := map[int32][2]float64{}
	var doubtful []int32
	for c := range m.CellCount() {
		if slices.ContainsFunc(m.Cell(c), func(n int32) bool { return moves[n] }) {
			before[int32(c)], doubtful = volumes(c), append(doubtful, int32(c))
		}
	}
	for n, x := range targets {
		m.Nodes[n] = x
	}
	const kept, halvings = 0.2, 4
	cells := graph.Incidence(len(m.Nodes), m.Cells, 10, 10)
	for round, held, touched := 0, graph.NewSet(len(m.Nodes)), graph.NewSet(m.CellCount()); len(doubtful) > 0; round++ {
		for _, c := range doubtful {
			if was, is := before[c], volumes(int(c)); !(is[0] >= kept*was[0]) || was[1] > 0 && is[1] < kept*was[1] {
				held.Add(m.Cell(int(c)))
			}
		}
		for _, n := range held.Drain() {
			if !moves[n] {
				continue
			}
			if m.Nodes[n] = m.Nodes[n].Mid(starts[n]); round >= halvings {
				m.Nodes[n], moves[n] = starts[n], false
			}
			touched.Add(cells.Row(n))
		}
		doubtful = touched.Drain()
	}
}

// Straighten puts the middles of a mesh that is not yet in use on their chords, and
// forgets its normals.
func (m *Mesh) Straighten() {
	for nodes := range slices.Chunk(m.Cells, 10) {
		for e, ends := range CellEdges {
			m.Nodes[nodes[4+e]] = m.Nodes[nodes[ends[0]]].Mid(m.Nodes[nodes[ends[1]]])
		}
	}
	for _, f := range slices.Concat(m.Faces, m.Covered) {
		clear(f.Normals)
	}
}
