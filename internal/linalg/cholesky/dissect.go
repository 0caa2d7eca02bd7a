package cholesky

import (
	"math"
	"simd"
	"slices"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/par"
)

// Dissect orders a mesh's graph by nested dissection: it finds few vertices
// whose removal parts the rest in two, puts them last, and goes on with each
// part until at most leaf vertices remain. It returns each vertex's group;
// groups are eliminated in rising order, each as one dense block.
//
// Separators start from the best plane among 16 directions, or from a level of
// a breadth-first search, which follows bent shapes. They are then thinned
// vertex by vertex. That is several times quicker than multilevel partitioning.
func Dissect(g graph.Graph, points []geom.Vec, leaf int) []int32 {
	n := g.Len()
	d := dissector{Graph: g, leaf: leaf, spans: make([]span, n), side: make([]side, n), note: make([]int32, n), group: make([]int32, n), spare: make([]int32, n)}
	d.project(points)
	vertices := make([]int32, n)
	for v := range vertices {
		vertices[v] = int32(v)
	}
	d.split(vertices, 0)
	return d.group
}

// Leaf is a good size of leaf for nodes with the given number of unknowns.
func Leaf(block int) int { return 4 + 20/block }

const (
	directions = 16
	slabs      = 32 // cuts tried in each direction
)

// span is a vertex's height in each direction, and that of its highest neighbour.
type span struct{ own, reach [directions]float32 }

type side uint8

const (
	below side = iota
	above
	separator
	unseen
	placed
)

// dissector's slices are indexed by vertex. Parts that are split side by side
// meet only at placed vertices, so they share these without a lock.
type dissector struct {
	graph.Graph
	leaf  int
	spans []span
	side  []side
	note  []int32 // the level in a search, or a count of neighbours
	group []int32
	spare []int32 // indexed by position
}

func (d *dissector) project(points []geom.Vec) {
	axes := [directions]geom.Vec{
		{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 1, 0}, {1, -1, 0}, {1, 0, 1}, {1, 0, -1}, {0, 1, 1},
		{0, 1, -1}, {1, 1, 1}, {1, 1, -1}, {1, -1, 1}, {1, -1, -1}, {5, 2, 1}, {1, 5, -2}, {-2, 1, 5},
	}
	box := geom.Bound(points...)
	scale := 1 / max(box.Size().Norm(), math.SmallestNonzeroFloat32)
	par.Range(len(points), 4096, func(lo, hi int) {
		for v := lo; v < hi; v++ {
			p := points[v].Sub(box.Min).Scale(scale)
			for k := range axes {
				d.spans[v].own[k] = float32(p[0]*axes[k][0] + p[1]*axes[k][1] + p[2]*axes[k][2])
			}
		}
	})
	par.Range(len(points), 4096, func(lo, hi int) {
		for v := lo; v < hi; v++ {
			_, d.spans[v].reach = extent(d.spans, d.Row(int32(v)))
		}
	})
}

// extent returns the least and greatest height of some vertices.
func extent(spans []span, vertices []int32) (lo, hi [directions]float32) {
	var x simd.Float32s
	for l := 0; l <= directions-x.Len(); l += x.Len() {
		least, most := simd.BroadcastFloat32s(math.MaxFloat32), simd.BroadcastFloat32s(-math.MaxFloat32)
		for _, v := range vertices {
			x = simd.LoadFloat32s(spans[v].own[l:])
			least, most = least.Min(x), most.Max(x)
		}
		least.Store(lo[l:])
		most.Store(hi[l:])
	}
	return lo, hi
}

// place makes a group of vertices that start at a position in the order.
func (d *dissector) place(vertices []int32, position int) {
	for _, v := range vertices {
		d.side[v], d.group[v] = placed, int32(position)
	}
}

// split orders vertices, which start at a position in the order.
func (d *dissector) split(vertices []int32, position int) {
	if len(vertices) <= d.leaf {
		d.place(vertices, position)
		return
	}
	sizes := d.search(vertices, d.spare[position:][:0])
	if len(sizes) == 1 {
		d.cut(vertices)
		d.thin(vertices)
		var count [3]int
		for _, v := range vertices {
			count[d.side[v]]++
		}
		if count[below] == 0 || count[above] == 0 {
			d.place(vertices, position)
			return
		}
		next, sorted := [3]int{0, count[below], count[below] + count[above]}, d.spare[position:]
		for _, v := range vertices {
			sorted[next[d.side[v]]] = v
			next[d.side[v]]++
		}
		copy(vertices, sorted)
		d.place(vertices[next[above]:], position+next[above])
		sizes = count[:2]
	}
	starts := make([]int, len(sizes)+1)
	for i, size := range sizes {
		starts[i+1] = starts[i] + size
	}
	part := func(i int) { d.split(vertices[starts[i]:starts[i+1]], position+starts[i]) }
	if len(vertices) > 2000 {
		par.For(len(sizes), part)
		return
	}
	for i := range sizes {
		part(i)
	}
}

// search sorts vertices breadth first, notes their levels, and returns the
// sizes of their connected parts. It starts where the last search ended, which
// is at a far end of the graph.
func (d *dissector) search(vertices, queue []int32) (sizes []int) {
	sides, note := d.side, d.note
	for _, v := range vertices {
		sides[v] = unseen
	}
	for _, root := range slices.Backward(vertices) {
		if sides[root] != unseen {
			continue
		}
		first := len(queue)
		queue, sides[root], note[root] = append(queue, root), below, 0
		for head := first; head < len(queue); head++ {
			level := note[queue[head]] + 1
			for _, w := range d.Row(queue[head]) {
				if sides[w] == unseen {
					queue, sides[w], note[w] = append(queue, w), below, level
				}
			}
		}
		sizes = append(sizes, len(queue)-first)
	}
	copy(vertices, queue)
	return sizes
}

// cost is lower for a separator that is small and parts evenly.
func cost(separator, below, above int) float64 {
	if below <= 0 || above <= 0 {
		return math.Inf(1)
	}
	return float64(separator) / (float64(below) * float64(above))
}

// cut assigns sides by the best plane or level. The separator is the vertices
// under the cut that have a neighbour over it.
func (d *dissector) cut(vertices []int32) {
	lo, hi := extent(d.spans, vertices)
	var scale [directions]float32
	for k := range scale {
		scale[k] = slabs / (hi[k] - lo[k] + 1e-6)
	}
	// A sample judges the planes of a large part well enough.
	stride, samples := 1+len(vertices)/4000, 0
	var owns, reaches [directions][2 * slabs]int32
	var own, reach [directions]int32
	for i := 0; i < len(vertices); i, samples = i+stride, samples+1 {
		locate(&d.spans[vertices[i]], &own, &reach, &lo, &scale)
		for k := range directions {
			owns[k][own[k]&(2*slabs-1)]++
			reaches[k][reach[k]&(2*slabs-1)]++
		}
	}
	best, direction, at := math.Inf(1), -1, int32(0)
	for k := range directions {
		under, wholly := 0, 0
		for t := range slabs {
			under, wholly = under+int(owns[k][t]), wholly+int(reaches[k][t])
			if c := cost(stride*(under-wholly), stride*wholly, stride*(samples-under)); c < best {
				best, direction, at = c, k, int32(t)
			}
		}
	}
	for first, i := 0, 0; i < len(vertices); i++ {
		if level := d.note[vertices[first]]; d.note[vertices[i]] != level {
			if c := cost(i-first, first, len(vertices)-i); c < best {
				best, direction, at = c, -1, level
			}
			first = i
		}
	}
	for _, v := range vertices {
		height, top := d.note[v], d.note[v]+1
		if direction >= 0 {
			locate(&d.spans[v], &own, &reach, &lo, &scale)
			height, top = own[direction], reach[direction]
		}
		switch {
		case height > at:
			d.side[v] = above
		case top > at:
			d.side[v] = separator
		default:
			d.side[v] = below
		}
	}
}

// locate says in which slab of each direction a span starts and ends.
func locate(s *span, own, reach *[directions]int32, lo, scale *[directions]float32) {
	last := simd.BroadcastFloat32s(slabs)
	for l := 0; l <= directions-last.Len(); l += last.Len() {
		from, per := simd.LoadFloat32s(lo[l:]), simd.LoadFloat32s(scale[l:])
		simd.LoadFloat32s(s.own[l:]).Sub(from).Mul(per).Min(last).ConvertToInt32().Store(own[l:])
		simd.LoadFloat32s(s.reach[l:]).Sub(from).Mul(per).Min(last).ConvertToInt32().Store(reach[l:])
	}
}
