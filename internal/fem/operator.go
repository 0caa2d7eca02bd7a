package fem

import (
	"math"
	"unsafe"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/raw"
)

// Operator is the matrix of a symmetric bilinear form, kept as its terms.
type Operator struct {
	*Space
	Components int       // 1 or 3
	batches    [][]batch // by chunk
}

// batch is one simplex for each lane, with the kernel of one term. Lanes past
// count repeat the last simplex, with no weight.
type batch struct {
	kernel
	nodes [][lane.Count]int32
	count int
}

var workspaces par.Pool[workspace]

// NewOperator returns the zero operator.
func NewOperator(s *Space, components int) *Operator {
	return &Operator{s, components, make([][]batch, len(s.chunks))}
}

// Size is the number of unknowns.
func (a *Operator) Size() int { return a.Components * len(a.Nodes) }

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

// AddStiffness adds ∫ ∇v : flux(∇u), with one law for each solid.
func (a *Operator) AddStiffness(laws []Law) {
	rule, straight, size := a.gaussRule(), NewRule(3, 1, 1).Shapes, a.CellSize()
	par.For(len(a.chunks), func(i int) {
		c := a.chunks[i]
		add := func(first, end int, shapes []Shape) {
			batches := pack(a.Cells[first*size:end*size], size)
			kernels, metrics := make([]stiffness, len(batches)), raw.Make[metric](len(batches)*len(shapes))
			for k := range batches {
				kernels[k] = stiffness{laws[c.solid], a.Order, metrics[k*len(shapes):][:len(shapes)]}
				batches[k].kernel = &kernels[k]
				for l := range batches[k].count {
					for q, shape := range shapes {
						_, tangents := shape.Map(a.Nodes, a.Cell(first+k*lane.Count+l))
						kernels[k].metrics[q].set(l, &tangents, rule.Weights[q])
					}
				}
			}
			a.batches[i] = append(a.batches[i], batches...)
		}
		add(c.first, c.curved, straight)
		add(c.curved, c.end, rule.Shapes)
	})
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

// AddFilm adds ∫ c u·v over faces. It calls c from several threads.
func (a *Operator) AddFilm(faces []int, c func(*Point) float64) {
	facets, size := make([][]int32, len(a.chunks)), a.FacetSize()
	for _, tag := range faces {
		face := a.Face(tag)
		for i, owner := range face.Owners {
			facets[a.chunkOf[owner]] = append(facets[a.chunkOf[owner]], face.Facets[i*size:][:size]...)
		}
	}
	a.addMass(2, facets, c)
}

// addMass adds ∫ c u·v over each chunk's simplices.
func (a *Operator) addMass(dimension int, simplices [][]int32, c func(*Point) float64) {
	rule := NewRule(dimension, a.Order, 2*a.Order)
	points := len(rule.Weights)
	par.For(len(a.chunks), func(i int) {
		batches := pack(simplices[i], a.Mesh.Size(dimension))
		weights, at := make([]lane.Pack, len(batches)*points), 0
		Walk(a.Mesh, dimension, simplices[i], func(p *Point) {
			simplex := at / points
			weights[simplex/lane.Count*points+at%points][simplex%lane.Count] = c(p) * p.Weight
			at++
		})
		for k := range batches {
			batches[k].kernel = &mass{&rule, weights[k*points:][:points]}
		}
		a.batches[i] = append(a.batches[i], batches...)
	})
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
	a.sweep(func(i int, w *workspace) {
		for _, fresh := range a.chunks[i].fresh {
			clear(dst[n*fresh.first : n*fresh.end])
		}
		for k := range a.batches[i] {
			b := &a.batches[i][k]
			b.gather(&w.u, x, n)
			b.apply(w, n)
			b.scatter(dst, &w.r, n)
		}
	})
}

// triples views the unknowns of a vector field by node.
func triples(x []float64) []geom.Vec {
	return unsafe.Slice((*geom.Vec)(unsafe.Pointer(unsafe.SliceData(x))), len(x)/3)
}

// gather and scatter take most of Apply's time, since portable vector code has
// neither. That is why they are written out.
func (b *batch) gather(u *[3]nodal, x []float64, components int) {
	nodes := b.nodes[:min(len(b.nodes), len(u[0]))]
	if components == 1 {
		for k := range nodes {
			n, to := &nodes[k], &u[0][k]
			to[0], to[1], to[2], to[3], to[4], to[5], to[6], to[7] = x[n[0]], x[n[1]], x[n[2]], x[n[3]], x[n[4]], x[n[5]], x[n[6]], x[n[7]]
		}
		return
	}
	vectors := triples(x)
	for k := range nodes {
		n, ux, uy, uz := &nodes[k], &u[0][k], &u[1][k], &u[2][k]
		for l := 0; l <= lane.Count-4; l += 4 {
			p, q, r, s := &vectors[n[l]], &vectors[n[l+1]], &vectors[n[l+2]], &vectors[n[l+3]]
			ux[l], ux[l+1], ux[l+2], ux[l+3] = p[0], q[0], r[0], s[0]
			uy[l], uy[l+1], uy[l+2], uy[l+3] = p[1], q[1], r[1], s[1]
			uz[l], uz[l+1], uz[l+2], uz[l+3] = p[2], q[2], r[2], s[2]
		}
	}
}

// scatter goes simplex by simplex. The nodes of one are distinct, so several can
// be read before any is written, and the reads need not wait for each other.
func (b *batch) scatter(dst []float64, r *[3]nodal, components int) {
	for c := range components {
		y, from, s := dst[c:], &r[c], int32(components)
		if len(b.nodes) == 10 {
			n := (*[10][lane.Count]int32)(b.nodes)
			for l := range lane.Count {
				p0, p1, p2, p3, p4 := &y[s*n[0][l]], &y[s*n[1][l]], &y[s*n[2][l]], &y[s*n[3][l]], &y[s*n[4][l]]
				p5, p6, p7, p8, p9 := &y[s*n[5][l]], &y[s*n[6][l]], &y[s*n[7][l]], &y[s*n[8][l]], &y[s*n[9][l]]
				*p0, *p1, *p2, *p3, *p4, *p5, *p6, *p7, *p8, *p9 = *p0+from[0][l], *p1+from[1][l], *p2+from[2][l], *p3+from[3][l], *p4+from[4][l],
					*p5+from[5][l], *p6+from[6][l], *p7+from[7][l], *p8+from[8][l], *p9+from[9][l]
			}
			continue
		}
		k := 0
		for ; k+3 <= len(b.nodes); k += 3 {
			n, values := (*[3][lane.Count]int32)(b.nodes[k:]), (*[3]lane.Pack)(from[k:])
			for l := range lane.Count {
				p0, p1, p2 := &y[s*n[0][l]], &y[s*n[1][l]], &y[s*n[2][l]]
				*p0, *p1, *p2 = *p0+values[0][l], *p1+values[1][l], *p2+values[2][l]
			}
		}
		for ; k < len(b.nodes); k++ {
			for l, node := range &b.nodes[k] {
				y[s*node] += from[k][l]
			}
		}
	}
}
