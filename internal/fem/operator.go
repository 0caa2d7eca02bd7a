package fem

import (
	"math"
	"slices"
	"unsafe"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/raw"
)

// Operator is the matrix of a bilinear form, kept as its terms.
type Operator struct {
	*Space
	Components int // 1 or 3
	// Mixed adds a pressure of one order less, whose unknowns follow all others. Only a mixed
	// form may be unsymmetric.
	Mixed   bool
	batches [][]batch // by chunk: those of its cells, and then any of facets
	links
}

// batch is one simplex for each lane, with the kernels of its terms. Lanes past
// count repeat the last simplex, with no weight.
type batch struct {
	nodes     [][lane.Count]int32
	pressures [][lane.Count]int32 // the nodes of a mixed term's pressure
	count     int
	metrics   []metric
	gradient  kernel // the term with gradients, if there is one
	masses    []massKernel
}

func (b *batch) apply(w *workspace, components int) {
	if b.gradient != nil {
		b.gradient.apply(w, components)
	} else {
		for c := range components {
			clear(w.r[c][:len(b.nodes)])
		}
		clear(w.r[3][:b.corners()])
	}
	for _, term := range b.masses {
		term.apply(w, components)
	}
}

var workspaces par.Pool[workspace]

// NewOperator returns the zero operator, with the geometry of its cells.
func NewOperator(s *Space, components int) *Operator {
	a := &Operator{Space: s, Components: components, batches: make([][]batch, len(s.chunks))}
	rule, straight, size := a.gaussRule(), NewRule(3, 1, 1).Shapes, a.CellSize()
	par.For(len(a.chunks), func(i int) {
		add := func(first, end int, shapes []Shape) {
			batches := pack(a.Cells[first*size:end*size], size)
			metrics := raw.Make[metric](len(batches) * len(shapes))
			for k := range batches {
				batches[k].metrics = metrics[k*len(shapes):][:len(shapes)]
				for l := range batches[k].count {
					for q, shape := range shapes {
						_, tangents := shape.Map(a.Nodes, a.Cell(first+k*lane.Count+l))
						batches[k].metrics[q].set(l, &tangents, rule.Weights[0])
					}
				}
			}
			a.batches[i] = append(a.batches[i], batches...)
		}
		c := a.chunks[i]
		add(c.first, c.curved, straight)
		add(c.curved, c.end, rule.Shapes)
	})
	return a
}

// Clone returns an operator with the same terms, to which others can be added.
// The two share their geometry.
func (a *Operator) Clone() *Operator {
	clone := *a
	clone.batches = slices.Clone(a.batches)
	for i, batches := range a.batches {
		clone.batches[i] = slices.Clone(batches)
		for k := range batches {
			clone.batches[i][k].masses = slices.Clip(batches[k].masses)
		}
	}
	return &clone
}

// Size is the number of unknowns.
func (a *Operator) Size() int {
	if a.Mixed {
		return a.Components*len(a.Nodes) + a.Pressures()
	}
	return a.Components * len(a.Nodes)
}

// Pressures is the number of pressures of a mixed form: one at each corner, or on a raised
// space at each node of its Base.
func (s *Space) Pressures() int {
	if s.Base != nil {
		return len(s.Base.Nodes)
	}
	return s.Vertices
}

// eachCellBatch visits the batches of cells, with their first cell and their
// number among all Batches, on all cores.
func (a *Operator) eachCellBatch(visit func(b *batch, c *chunk, cell, number int)) {
	par.For(len(a.chunks), func(i int) {
		c := &a.chunks[i]
		for k, cell := 0, c.first; cell < c.end; k, cell = k+1, cell+a.batches[i][k].count {
			visit(&a.batches[i][k], c, cell, c.batch+k)
		}
	})
}

// pack lays out simplices of the given size in batches, without their kernels.
func pack(simplices []int32, size int) []batch {
	n := len(simplices) / size
	batches := make([]batch, (n+lane.Count-1)/lane.Count)
	nodes := make([][lane.Count]int32, len(batches)*size)
	for i := range batches {
		b := &batches[i]
		b.nodes, b.count = nodes[i*size:][:size], min(lane.Count, n-i*lane.Count)
		for l := range lane.Count {
			for k, node := range simplices[(i*lane.Count+min(l, b.count-1))*size:][:size] {
				b.nodes[k][l] = node
			}
		}
	}
	return batches
}

// gaussRule is the quadrature of stiffness terms: exact on straight cells, and
// of the order that convergence needs on curved ones.
func (s *Space) gaussRule() Rule { return NewRule(3, s.Order, 2*s.Order-2) }

// SetStiffness sets the term ∫ ∇v : flux(∇u), with one law for each solid.
func (a *Operator) SetStiffness(laws []Law) {
	a.eachCellBatch(func(b *batch, c *chunk, _, _ int) { b.gradient = &stiffness{laws[c.solid], a.Order, b.metrics} })
}

// SetVaryingStiffness is SetStiffness with a law for each batch of cells. A
// Sample tells which batch and lane a cell has.
func (a *Operator) SetVaryingStiffness(law func(batch int) Law) {
	a.eachCellBatch(func(b *batch, _ *chunk, _, number int) { b.gradient = &stiffness{law(number), a.Order, b.metrics} })
}

// set fills lane l from the tangents at a point with the given reference weight.
func (m *metric) set(l int, t *geom.Mat, weight float64) {
	for i := range 3 {
		u, v := &t[(i+1)%3], &t[(i+2)%3]
		m[i][0][l], m[i][1][l], m[i][2][l] = u[1]*v[2]-u[2]*v[1], u[2]*v[0]-u[0]*v[2], u[0]*v[1]-u[1]*v[0]
	}
	det := t[0][0]*m[0][0][l] + t[0][1]*m[0][1][l] + t[0][2]*m[0][2][l]
	if !(det > 0) {
		panic("fem: an inverted cell reached the solver")
	}
	scale := math.Sqrt(weight / det)
	for i := range 3 {
		m[i][0][l], m[i][1][l], m[i][2][l] = scale*m[i][0][l], scale*m[i][1][l], scale*m[i][2][l]
	}
}

// sweep visits the chunks so that no two that share a node run at once.
func (a *Operator) sweep(visit func(chunk int, w *workspace)) {
	par.After(a.before, func(i int) {
		w := workspaces.Get()
		visit(i, w)
		workspaces.Put(w)
	})
}

// Apply sets dst to A x, taking no account of constraints.
func (a *Operator) Apply(dst, x []float64) {
	n := a.Components
	pressures := n * len(a.Nodes)
	a.sweep(func(i int, w *workspace) {
		fresh := a.chunks[i].fresh
		clear(dst[n*fresh[0].first : n*fresh[0].end])
		clear(dst[n*fresh[1].first : n*fresh[1].end])
		if a.Mixed {
			clear(dst[pressures+fresh[0].first : pressures+fresh[0].end])
		}
		if a.Mixed && a.Base != nil {
			middles := a.Base.chunks[i].fresh[1]
			clear(dst[pressures+middles.first : pressures+middles.end])
		}
		for k := range a.batches[i] {
			b := &a.batches[i][k]
			if gather(w.u[:n], x, b.nodes); a.Mixed {
				gather(w.u[n:], x[pressures:], b.pressures)
			}
			b.apply(w, n)
			if scatter(dst, w.r[:n], b.nodes); a.Mixed {
				scatter(dst[pressures:], w.r[n:], b.pressures)
			}
		}
	})
	a.addLinks(dst, x)
}

// flat is the inverse of triples.
func flat(x []geom.Vec) []float64 { return unsafe.Slice(&x[0][0], 3*len(x)) }

// triples views the unknowns of a vector field by node.
func triples(x []float64) []geom.Vec {
	return unsafe.Slice((*geom.Vec)(unsafe.Pointer(unsafe.SliceData(x))), len(x)/3)
}
