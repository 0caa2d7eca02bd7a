package fem

import (
	"fmt"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh"
)

// Support prescribes the solution on faces or edges.
type Support struct {
	mesh.Region
	Axes   [3]bool                   // the components that are held; a scalar is the first
	Value  func(x geom.Vec) geom.Vec // at which they are held; nil is zero
	Normal bool                      // instead, hold the component normal to the faces at zero
	Along  geom.Vec                  // with Normal, a further direction that is held
}

// ConflictError says that two supports, given by index, hold a node at
// different values.
type ConflictError struct {
	First, Second int
	At            geom.Vec
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("supports %d and %d disagree at %s", e.First, e.Second, e.At.Place())
}

// Constraints is the supports, node by node. Held directions need not lie along
// the axes: a solution is sought in the range of a projection.
type Constraints struct {
	*Space
	components int
	supports   []Support
	held       []heldNode // by rising node
}

type heldNode struct {
	node  int32
	span  geom.Mat // the projection onto the held directions
	value geom.Vec // in that span
	last  int      // the latest support that narrowed it
}

// parallel is the sine of the angle under which two held directions count as
// one, as where rollers lie on faces that meet smoothly.
const parallel = 0.02

// hold adds the condition direction·u = value, and returns by how much it
// contradicts the earlier ones.
func (h *heldNode) hold(direction geom.Vec, value float64) float64 {
	fresh, miss := direction.Sub(h.span.Apply(direction)), value-direction.Dot(h.value)
	size := fresh.Norm()
	if size <= parallel {
		return math.Abs(miss)
	}
	fresh = fresh.Scale(1 / size)
	h.span, h.value = h.span.AddOuter(1, fresh, fresh), h.value.AddScaled(miss/size, fresh)
	return 0
}

// directions calls visit for each direction that a support holds at each node
// of each simplex of one of its entities.
func (s Support) directions(m *mesh.Mesh, tag int, visit func(node int32, direction geom.Vec, value float64)) {
	nodes := m.Simplices(mesh.Region{Dimension: s.Dimension, Tags: []int{tag}})
	if !s.Normal {
		for _, node := range nodes {
			var value geom.Vec
			if s.Value != nil {
				value = s.Value(m.Nodes[node])
			}
			for i, held := range s.Axes {
				if held {
					visit(node, geom.Axis(i), value[i])
				}
			}
		}
		return
	}
	// A node takes the one normal of the CAD surface, which all its facets share.
	// Normals of the facets themselves would resist sliding.
	normals, area := m.Face(tag).Normals, geom.Vec{}
	if normals == nil {
		Walk(m, 2, nodes, func(p *Point) { area = area.AddScaled(p.Weight, p.Normal) })
		normals = slices.Repeat([]geom.Vec{area.Unit().Tidy(1)}, len(nodes))
	}
	for i, node := range nodes {
		if visit(node, normals[i], 0); s.Along != (geom.Vec{}) {
			visit(node, s.Along, 0)
		}
	}
}

// NewConstraints merges supports. It returns a *ConflictError if they disagree.
func NewConstraints(s *Space, components int, supports []Support) (*Constraints, error) {
	c := &Constraints{Space: s, components: components, supports: supports}
	slot := make([]int32, len(s.Nodes)) // index in held + 1
	var conflict error
	var worst, largest float64
	// Axes go first, so that they are held exactly.
	for _, normal := range []bool{false, true} {
		for i, support := range supports {
			for _, tag := range support.Tags {
				if support.Normal != normal {
					break
				}
				support.directions(s.Mesh, tag, func(node int32, direction geom.Vec, value float64) {
					if slot[node] == 0 {
						c.held = append(c.held, heldNode{node: node})
						slot[node] = int32(len(c.held))
					}
					h := &c.held[slot[node]-1]
					before := h.span
					if miss := h.hold(direction, value); miss > worst {
						worst, conflict = miss, &ConflictError{h.last, i, s.Nodes[node]}
					}
					if largest = max(largest, math.Abs(value)); h.span != before {
						h.last = i
					}
				})
			}
		}
	}
	slices.SortFunc(c.held, func(a, b heldNode) int { return int(a.node - b.node) })
	if worst <= 1e-7*largest {
		return c, nil
	}
	return c, conflict
}

// upTo returns the held nodes among the first n.
func (c *Constraints) upTo(n int) []heldNode {
	end, _ := slices.BinarySearchFunc(c.held, n, func(h heldNode, n int) int { return int(h.node) - n })
	return c.held[:end]
}

// Project removes the held components of a field on all nodes, or on the corners.
func (c *Constraints) Project(x []float64) {
	held := c.upTo(len(x) / c.components)
	for i := range held {
		if h := &held[i]; c.components == 1 {
			x[h.node] = 0
		} else {
			u := &triples(x)[h.node]
			*u = u.Sub(h.span.Apply(*u))
		}
	}
}

// Impose gives the held components of x their values.
func (c *Constraints) Impose(x []float64) {
	c.Project(x)
	for _, h := range c.held {
		for i := range c.components {
			x[int(h.node)*c.components+i] += h.value[i]
		}
	}
}

// Each calls visit with each held node and the projection onto its held directions.
func (c *Constraints) Each(visit func(node int32, span geom.Mat)) {
	for _, h := range c.held {
		visit(h.node, h.span)
	}
}

// free returns the projection onto a node's free directions, as an n × n block. A
// fourth unknown, the pressure, is always free.
func (h *heldNode) free(n int) []float64 {
	block := make([]float64, n*n)
	block[n*n-1] = 1
	for i := range min(n, 3) {
		row := geom.Axis(i).Sub(h.span[i]).Tidy(1e-3)
		copy(block[i*n:][:n], row[:])
	}
	return block
}

// multiply sets block to left·block·right. A nil factor is the identity.
func multiply(left, block, right []float64, n int) {
	var product [16]float64
	if left != nil {
		linalg.MulAdd(product[:], left, block, n, n, n)
		copy(block, product[:])
	}
	if product = [16]float64{}; right != nil {
		linalg.MulAdd(product[:], block, right, n, n, n)
		copy(block, product[:])
	}
}

// decouple makes a diagonal block act on the free directions alone, and as a
// multiple of the identity on the held ones.
func (h *heldNode) decouple(block []float64, n int) {
	size, free := block[0], h.free(n)
	multiply(free, block, free, n)
	for e := range block {
		held := -free[e]
		if e/n == e%n {
			held++
		}
		block[e] += size * held
	}
}

// eliminate cuts the held directions out of an assembled matrix.
func (c *Constraints) eliminate(m *linalg.Sparse) {
	held := c.upTo(m.Len())
	for i := range held {
		h, row := &held[i], held[i].node
		free := h.free(m.R)
		for k := m.Start[row]; k < m.Start[row+1]; k++ {
			if j := m.To[k]; j == row {
				h.decouple(m.Block(k), m.R)
			} else {
				multiply(free, m.Block(k), nil, m.R)
				multiply(nil, m.Block(m.Find(j, row)), free, m.R)
			}
		}
	}
}
