package fem

import (
	"cmp"
	"slices"
	"sync"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/raw"
)

// Space is a mesh renumbered for speed and cut into chunks of nearby cells.
// Chunks that share a node are visited in a fixed order and all others side by
// side, so sums over cells need no locks and do not depend on the threads.
type Space struct {
	*mesh.Mesh
	chunks  []chunk   // in the order of visiting
	before  [][]int32 // for each chunk, the earlier ones that share a node with it
	chunkOf []int32   // for each cell
	// Batches is the number of groups of cells that share the lanes of a vector.
	Batches int
	// Base is the quadratic space that this one was Raised from, or nil.
	Base    *Space
	parents []lineage // of each node after the corners
	// Parted is Split, done once.
	Parted func() (*mesh.Mesh, []int32)
}

// chunk is a run of cells of one solid, the straight ones first.
type chunk struct {
	solid, first, curved, end int
	batch                     int // the number of its first batch
	// fresh gives the runs of corner and of middle nodes that no earlier chunk has.
	fresh [2]struct{ first, end int }
}

// NewSpace renumbers a copy of a mesh.
func NewSpace(m *mesh.Mesh) *Space {
	s := &Space{chunkOf: raw.Make[int32](m.CellCount())}
	order := alongCurve(m)
	size := min(max(m.CellCount()/96, 128), 2048) / lane.Count * lane.Count
	for i, solid := range m.Solids {
		for first := solid.First; first < solid.End; first += size {
			s.chunks = append(s.chunks, chunk{solid: i, first: first, end: min(first+size, solid.End)})
		}
	}
	cells, n := raw.Make[int32](len(m.Cells)), m.CellSize()
	par.For(len(s.chunks), func(i int) {
		c := &s.chunks[i]
		var curved []int32
		c.curved = c.first
		for _, cell := range order[c.first:c.end] {
			if m.Curved(int(cell)) {
				curved = append(curved, cell)
			} else {
				order[c.curved], c.curved = cell, c.curved+1
			}
		}
		copy(order[c.curved:], curved)
		for at := c.first; at < c.end; at++ {
			copy(cells[at*n:], m.Cell(int(order[at])))
		}
	})
	s.schedule(m, cells)

	number, next := slices.Repeat([]int32{-1}, len(m.Nodes)), [2]int{0, m.Vertices}
	for i := range s.chunks {
		c := &s.chunks[i]
		c.fresh[0].first, c.fresh[1].first, c.batch = next[0], next[1], s.Batches
		s.Batches += (c.curved-c.first+lane.Count-1)/lane.Count + (c.end-c.curved+lane.Count-1)/lane.Count
		for at := c.first; at < c.end; at++ {
			s.chunkOf[at] = int32(i)
			nodes := cells[at*n:][:n]
			for k, node := range nodes {
				if kind := min(k/4, 1); number[node] < 0 {
					number[node], next[kind] = int32(next[kind]), next[kind]+1
				}
				nodes[k] = number[node]
			}
		}
		c.fresh[0].end, c.fresh[1].end = next[0], next[1]
	}
	s.Mesh = m.Renumbered(cells, order, number)
	s.Parted = sync.OnceValues(s.Split)
	return s
}

// alongCurve sorts each solid's cells along Morton's space-filling curve.
func alongCurve(m *mesh.Mesh) []int32 {
	const bits = 12
	box := geom.Bound(m.Nodes[:m.Vertices]...)
	size := box.Size()
	scale := (1<<bits - 1) / slices.Max(size[:])
	var spread [1 << bits]uint64
	for i := range spread {
		spread[i] = spread[i/2]<<3 | uint64(i&1)
	}
	keys, spare := raw.Make[uint64](m.CellCount()), raw.Make[uint64](m.CellCount())
	const indexBits = 64 - 3*bits
	par.Range(len(keys), 8192, func(lo, hi int) {
		for c := lo; c < hi; c++ {
			v, key := m.Cell(c), uint64(0)
			for d := range 3 {
				x := (m.Nodes[v[0]][d]+m.Nodes[v[1]][d]+m.Nodes[v[2]][d]+m.Nodes[v[3]][d])/4 - box.Min[d]
				key |= spread[int(x*scale)] << d
			}
			keys[c] = key<<indexBits | uint64(c)
		}
	})
	order := make([]int32, 0, len(keys))
	for _, solid := range m.Solids {
		from, to := keys[solid.First:solid.End], spare[solid.First:solid.End]
		for shift := indexBits; shift < 64; shift += bits { // a radix sort
			var start [1<<bits + 1]int32
			for _, key := range from {
				start[key>>shift&(1<<bits-1)+1]++
			}
			for i := range 1 << bits {
				start[i+1] += start[i]
			}
			for _, key := range from {
				digit := key >> shift & (1<<bits - 1)
				to[start[digit]], start[digit] = key, start[digit]+1
			}
			from, to = to, from
		}
		for _, key := range from {
			order = append(order, int32(key&(1<<indexBits-1)))
		}
	}
	return order
}

// schedule colours the chunks and orders them by colour, so that a chunk seldom
// has to wait for a neighbour.
func (s *Space) schedule(m *mesh.Mesh, cells []int32) {
	var vertices, holders []int32 // each pair of a vertex and a chunk that has it
	last, start, n := make([]int32, m.Vertices), []int{0}, m.CellSize()
	for i, c := range s.chunks {
		for at := c.first; at < c.end; at++ {
			for _, v := range cells[at*n:][:4] {
				if last[v] != int32(i+1) {
					last[v], vertices, holders = int32(i+1), append(vertices, v), append(holders, int32(i))
				}
			}
		}
		start = append(start, len(vertices))
	}
	pairs := graph.Incidence(m.Vertices, vertices, 1, 1)
	neighbours := graph.Unions(len(s.chunks), len(s.chunks), func(i int32, row *graph.Set) {
		for _, v := range vertices[start[i]:start[i+1]] {
			for _, pair := range pairs.Row(v) {
				row.Add(holders[pair : pair+1])
			}
		}
	})
	colour, order := make([]int, len(s.chunks)), make([]int32, len(s.chunks))
	for i := range int32(len(order)) {
		for order[i] = i; slices.ContainsFunc(neighbours.Row(i), func(j int32) bool { return j < i && colour[j] == colour[i] }); {
			colour[i]++
		}
	}
	slices.SortStableFunc(order, func(i, j int32) int { return cmp.Compare(colour[i], colour[j]) })
	unsorted, place := slices.Clone(s.chunks), make([]int32, len(order))
	s.before = make([][]int32, len(order))
	for at, i := range order {
		s.chunks[at], place[i] = unsorted[i], int32(at)
		for _, j := range neighbours.Row(i) {
			if colour[j] < colour[i] {
				s.before[at] = append(s.before[at], place[j])
			}
		}
	}
}

// Bodies numbers the connected parts of the mesh, and returns the part of each
// node and one solid's index for each part.
func (s *Space) Bodies() (bodyOf []int32, solids []int) {
	// A solid is connected in itself, so solids that share a node are joined.
	forest := graph.NewForest(len(s.Solids))
	bodyOf = raw.Make[int32](len(s.Nodes))
	for i := 1; i < len(s.Solids); i++ {
		for _, node := range s.Cells[s.Solids[i].First*s.CellSize() : s.Solids[i].End*s.CellSize()] {
			if bodyOf[node] != 0 {
				forest.Join(bodyOf[node], int32(i))
			}
			bodyOf[node] = int32(i)
		}
	}
	for _, node := range s.Cells[:s.Solids[0].End*s.CellSize()] {
		if bodyOf[node] != 0 {
			forest.Join(bodyOf[node], 0)
		}
	}
	number := make([]int32, len(s.Solids))
	for i := range int32(len(s.Solids)) {
		if forest.Root(i) == i {
			number[i], solids = int32(len(solids)), append(solids, int(i))
		}
		number[i] = number[forest.Root(i)]
	}
	for node, solid := range bodyOf {
		bodyOf[node] = number[solid]
	}
	return bodyOf, solids
}
