package fem

import (
	"slices"
	"sync"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/raw"
)

// lineage is the nodes of a quadratic space that a cubic node interpolates: the near
// end, the far end and the middle of an edge, with −1 after them, or the corners and
// the middles of a facet.
type lineage [6]int32

var lineageWeights = [2][]float64{ShapeAt(1, 2, mesh.Places(1, 3)[2]).N, ShapeAt(2, 2, mesh.Places(2, 3)[9]).N}

func (p *lineage) weights() []float64 {
	if p[3] < 0 {
		return lineageWeights[0]
	}
	return lineageWeights[1]
}

// rebuilt returns a space with the same chunks, for a mesh with the same cells.
func (s *Space) rebuilt(m *mesh.Mesh) *Space {
	t := &Space{Mesh: m, chunks: slices.Clone(s.chunks), before: s.before, chunkOf: s.chunkOf, Batches: s.Batches}
	t.Parted = sync.OnceValues(t.Split)
	return t
}

// Lowered returns the linear space on the corners of a quadratic one, with its cells
// in the same order.
func (s *Space) Lowered() *Space {
	t := s.rebuilt(s.Linear())
	t.Batches = 0
	for i := range t.chunks {
		c := &t.chunks[i]
		c.curved, c.batch, c.fresh[1].first, c.fresh[1].end = c.end, t.Batches, 0, 0
		t.Batches += (c.end - c.first + lane.Count - 1) / lane.Count
	}
	return t
}

// Raised returns the cubic space on the cells of a quadratic one, in the same order.
// Its boundary lies nearer to the CAD model.
func (s *Space) Raised() *Space {
	r := raiser{Space: s, pairs: raw.Make[int32](len(s.Nodes)), latest: raw.Make[int32](len(s.Nodes))}
	r.parents = raw.Make[lineage](3*len(s.Nodes) + s.CellCount())[:0]
	r.earlier = raw.Make[int32](cap(r.parents))[:0]
	cells := raw.Make[int32](20 * s.CellCount())
	fresh := make([]struct{ first, end int }, len(s.chunks))
	for i, c := range s.chunks {
		fresh[i].first = s.Vertices + len(r.parents)
		r.raise(cells[20*c.first:20*c.first], 3, s.Cells[10*c.first:10*c.end])
		fresh[i].end = s.Vertices + len(r.parents)
	}
	m := s.Reshaped(3, cells, func(dimension int, simplices []int32) []int32 { return r.raise(nil, dimension, simplices) })
	t := s.rebuilt(m)
	t.Base, t.parents = s, r.parents
	for i := range t.chunks {
		t.chunks[i].fresh[1] = fresh[i]
	}
	m.Nodes = raw.Make[geom.Vec](s.Vertices + len(r.parents))
	t.Prolong(flat(m.Nodes), flat(s.Nodes))
	t.follow()
	return t
}

// raiser numbers cubic nodes as it first meets them.
type raiser struct {
	*Space
	parents []lineage
	pairs   []int32 // at each middle: the first of its edge's two nodes, the one by the lower corner
	// The nodes of facets are chained from the least of their middles.
	latest, earlier []int32
}

func (r *raiser) add(p lineage, earlier int32) int32 {
	r.parents, r.earlier = append(r.parents, p), append(r.earlier, earlier)
	return int32(r.Vertices + len(r.parents) - 1)
}

// raise appends the cubic nodes of quadratic simplices.
func (r *raiser) raise(cubic []int32, dimension int, simplices []int32) []int32 {
	for nodes := range slices.Chunk(simplices, r.Size(dimension)) {
		cubic = append(cubic, nodes[:dimension+1]...)
		middles := nodes[dimension+1:]
		for e, middle := range middles {
			a, b := nodes[mesh.CellEdges[e][0]], nodes[mesh.CellEdges[e][1]]
			if r.pairs[middle] == 0 {
				r.pairs[middle] = r.add(lineage{min(a, b), max(a, b), middle, -1}, 0)
				r.add(lineage{max(a, b), min(a, b), middle, -1}, 0)
			}
			if first := r.pairs[middle]; a < b {
				cubic = append(cubic, first, first+1)
			} else {
				cubic = append(cubic, first+1, first)
			}
		}
		for _, side := range mesh.CellSides[:[4]int{2: 1, 3: 4}[dimension]] {
			p := lineage{nodes[side[0]], nodes[side[1]], nodes[side[2]], middles[side[3]-4], middles[side[4]-4], middles[side[5]-4]}
			least := min(p[3], p[4], p[5])
			node := r.latest[least]
			for ; node != 0; node = r.earlier[int(node)-r.Vertices] {
				if q := &r.parents[int(node)-r.Vertices]; q[0]+q[1]+q[2] == p[0]+p[1]+p[2] {
					break
				}
			}
			if node == 0 {
				node = r.add(p, r.latest[least])
				r.latest[least] = node
			}
			cubic = append(cubic, node)
		}
	}
	return cubic
}

// Prolong interpolates a field of the base of a raised space.
func (s *Space) Prolong(fine, coarse []float64) {
	n := len(fine) / len(s.Nodes)
	added := fine[copy(fine, coarse[:n*s.Vertices]):]
	par.Range(len(s.parents), 8192, func(lo, hi int) {
		for i, from := lo, triples(coarse); i < hi; i++ {
			var x, y, z float64
			p := &s.parents[i]
			if n == 1 {
				for k, w := range p.weights() {
					x += w * coarse[p[k]]
				}
				added[i] = x
				continue
			}
			for k, w := range p.weights() {
				u := &from[p[k]]
				x, y, z = x+w*u[0], y+w*u[1], z+w*u[2]
			}
			added[3*i], added[3*i+1], added[3*i+2] = x, y, z
		}
	})
}

// Restrict is the transpose of Prolong.
func (s *Space) Restrict(coarse, fine []float64) {
	n := len(fine) / len(s.Nodes)
	clear(coarse[copy(coarse, fine[:n*s.Vertices]):])
	par.After(s.before, func(chunk int) {
		fresh, to := s.chunks[chunk].fresh[1], triples(coarse)
		for i := fresh.first; i < fresh.end; i++ {
			p := &s.parents[i-s.Vertices]
			if n == 1 {
				for k, w := range p.weights() {
					coarse[p[k]] += w * fine[i]
				}
				continue
			}
			x, y, z := fine[3*i], fine[3*i+1], fine[3*i+2]
			for k, w := range p.weights() {
				u := &to[p[k]]
				u[0], u[1], u[2] = u[0]+w*x, u[1]+w*y, u[2]+w*z
			}
		}
	})
}

// follow moves the nodes of a raised space's curved facets towards the CAD surface,
// which it knows by its normals nᵢ at the quadratic nodes xᵢ. A chord of a sphere or a
// cylinder is at right angles to the sum of the normals at its ends, so the surface lies
//
//	Σ Nᵢ (xᵢ − x)·nᵢ / (1 + |Σ Nᵢ nᵢ|)
//
// above a point x of the facet. On other surfaces that is at most half as much again
// as the true gap, which will do for an estimate.
func (s *Space) follow() {
	base, moves := s.Base, map[int32]*heldNode{}
	var shapes []Shape
	for _, λ := range mesh.Places(2, 3) {
		shapes = append(shapes, ShapeAt(2, 2, λ))
	}
	coarse, fine := slices.Concat(base.Faces, base.Covered), slices.Concat(s.Faces, s.Covered)
	// Planes go first, so that nodes stay in them.
	for _, curved := range []bool{false, true} {
		for f, face := range coarse {
			for i := 0; i < len(face.Owners) && curved == (face.Normals != nil); i++ {
				corners := face.Facets[6*i:][:6]
				bent := [4]bool{base.Bent(corners, 3, 0), base.Bent(corners, 3, 1), base.Bent(corners, 3, 2)}
				bent[3] = bent[0] || bent[1] || bent[2]
				for k, node := range fine[f].Facets[10*i:][:10] {
					var normal geom.Vec
					gap, length := 0.0, 0.0
					if curved {
						for j, n := range face.Normals[6*i:][:6] {
							normal, gap = normal.AddScaled(shapes[k].N[j], n), gap+shapes[k].N[j]*n.Dot(base.Nodes[corners[j]].Sub(s.Nodes[node]))
						}
						length, fine[f].Normals[10*i+k] = normal.Norm(), normal.Unit()
					}
					if k < 3 || !bent[(k-3)/2] {
						continue
					}
					if x := base.Nodes[corners[0]]; !curved {
						normal = base.Nodes[corners[1]].Sub(x).Cross(base.Nodes[corners[2]].Sub(x))
					}
					if moves[node] == nil {
						moves[node] = new(heldNode)
					}
					// Where faces meet at a shallow angle, their line is ill defined.
					if h, n := moves[node], normal.Unit(); n.Sub(h.span.Apply(n)).Norm() > 0.3 {
						h.hold(n, gap/(1+length))
					}
				}
			}
		}
	}
	plain := map[int32]geom.Vec{}
	for node, h := range moves {
		plain[node], s.Nodes[node] = s.Nodes[node], s.Nodes[node].Add(h.value)
	}
	for spoilt := s.spoilt(plain); len(spoilt) > 0; spoilt = s.spoilt(plain) {
		for _, node := range spoilt {
			if x, moved := plain[node]; moved {
				s.Nodes[node] = x
				delete(plain, node)
			}
		}
	}
}

// spoilt returns the nodes of the cells that moving some nodes has squashed.
func (s *Space) spoilt(moved map[int32]geom.Vec) []int32 {
	cubic, quadratic := s.gaussRule().Shapes, NewRule(3, 2, 4).Shapes
	return slices.Concat(par.Map(len(s.chunks), 1, func(i, _ int) (nodes []int32) {
		for c := s.chunks[i].curved; c < s.chunks[i].end; c++ {
			if !slices.ContainsFunc(s.Cell(c)[4:], func(node int32) bool { _, is := moved[node]; return is }) {
				continue
			}
			for q := range cubic {
				_, after := cubic[q].Map(s.Nodes, s.Cell(c))
				if _, before := quadratic[q].Map(s.Base.Nodes, s.Base.Cell(c)); !(after.Det() > before.Det()/2) {
					nodes = append(nodes, s.Cell(c)...)
					break
				}
			}
		}
		return nodes
	})...)
}
