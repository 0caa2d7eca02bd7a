package flow

import (
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh"
)

// corrections is what the cells' equations lack at curved faces.
type corrections struct {
	leaks []leak
	bends []bend
}

// leak is a part of a node's ∫ p ∇N that must not act. On a curved slip face it is
// ∮ p N n: this consistent normal is not quite the CAD normal along which the node
// is held. In curved cells it is the quadrature's error. Taking it out of both
// equations keeps mass exactly, and a uniform pressure at rest.
type leak struct {
	node  int32
	ends  [2]int32 // the pressures that it takes the mean of
	force geom.Vec
}

// bend is μ ∮ Nᵢ Nⱼ ∇n for two nodes of a facet, which turns ∂u/∂n = 0 on a curved slip face
// into zero shear stress.
type bend struct {
	i, j  int32
	block geom.Mat
}

// mends lists the corrections, given the force of a unit pressure on each node.
func (b *boundary) mends(push []float64) (c corrections) {
	m := b.space.Mesh
	for _, o := range b.Openings {
		fem.AddLoad(push, m, o.Region, func(p *fem.Point) geom.Vec { return p.Normal })
	}
	size := m.FacetSize()
	lower := fem.NewRule(2, m.Order-1, 2*m.Order).Shapes // of the pressure
	count := len(lower[0].N)
	for _, tag := range b.Slip.Tags {
		face := m.Face(tag)
		for i := range len(face.Normals) / size {
			viscosity := b.Fluids[m.SolidOf(int(face.Owners[i]))].Viscosity
			nodes, point := face.Facets[size*i:][:size], 0
			leaks, bends := make([]geom.Vec, size*count), make([]geom.Mat, size*size)
			fem.Walk(m, 2, nodes, func(p *fem.Point) {
				for k := range leaks {
					leaks[k] = leaks[k].AddScaled(p.Weight*p.N[k/count]*lower[point].N[k%count], p.Normal)
				}
				point++
				var curvature geom.Mat
				for k, slope := range p.SurfaceSlopes(m) {
					curvature = curvature.AddOuter(1, face.Normals[size*i+k], slope)
				}
				for k := range bends {
					bends[k] = bends[k].AddScaled(viscosity*p.Weight*p.N[k/size]*p.N[k%size], curvature)
				}
			})
			for k, block := range bends {
				c.bends = append(c.bends, bend{nodes[k/size], nodes[k%size], block})
			}
			for k, force := range leaks {
				node, pressure := nodes[k/count], b.quadratic.Face(tag).Facets[6*i+k%count]
				c.leaks = append(c.leaks, leak{node, [2]int32{pressure, pressure}, force})
				*(*geom.Vec)(push[3*node:]) = geom.Vec(push[3*node:]).Add(force)
			}
		}
	}
	b.constraints.Project(push)
	var ends [][2]int // the first and the last corner that each node of a cell lies between
	for _, λ := range mesh.Places(3, m.Order) {
		first := slices.IndexFunc(λ[:], func(w float64) bool { return w > 0 })
		slices.Reverse(λ[:])
		ends = append(ends, [2]int{first, 3 - slices.IndexFunc(λ[:], func(w float64) bool { return w > 0 })})
	}
	seen := make([]bool, len(m.Nodes))
	for nodes := range slices.Chunk(m.Cells, m.CellSize()) {
		side := m.Nodes[nodes[0]].Sub(m.Nodes[nodes[1]])
		for k, node := range nodes {
			if force := geom.Vec(push[3*node:]); !seen[node] && force.Norm() > 1e-10*side.Dot(side) {
				c.leaks = append(c.leaks, leak{node, [2]int32{nodes[ends[k][0]], nodes[ends[k][1]]}, force.Scale(-1)})
			}
			seen[node] = true
		}
	}
	return c
}

// mended is an operator with its corrections.
func mended(a *fem.Operator, c corrections) linalg.Operator {
	return linalg.Func(func(dst, x []float64) {
		a.Apply(dst, x)
		p, continuity := x[3*len(a.Nodes):], dst[3*len(a.Nodes):]
		for i := range c.leaks {
			l := &c.leaks[i]
			u, force := geom.Vec(x[3*l.node:]), (*geom.Vec)(dst[3*l.node:])
			*force = force.AddScaled((p[l.ends[0]]+p[l.ends[1]])/2, l.force)
			for _, end := range l.ends {
				continuity[end] -= l.force.Dot(u) / 2
			}
		}
		for i := range c.bends {
			b := &c.bends[i]
			force := (*geom.Vec)(dst[3*b.i:])
			*force = force.Sub(b.block.Apply(geom.Vec(x[3*b.j:])))
		}
	})
}
