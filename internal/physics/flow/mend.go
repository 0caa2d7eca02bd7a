package flow

import (
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh"
)

// mend is a correction to the equations of one node.
type mend struct {
	node int32
	ends [2]int32 // the corners whose pressures it takes the mean of
	// leak is a part of the node's ∫ p ∇N that must not act. On a curved slip face it is
	// ∮ p N n: this consistent normal is not quite the CAD normal along which the node
	// is held. In curved cells it is the quadrature's error. Taking it out of both
	// equations keeps mass exactly, and a uniform pressure at rest.
	leak geom.Vec
	// bend is μ ∮ N ∇n, which turns ∂u/∂n = 0 on a curved slip face into zero shear stress.
	bend geom.Mat
}

// mends lists the corrections, given the force of a unit pressure on each node.
func (b *boundary) mends(push []float64) (list []mend) {
	m := b.space.Mesh
	for _, o := range b.Openings {
		fem.AddLoad(push, m, o.Region, func(p *fem.Point) geom.Vec { return p.Normal })
	}
	bends, linear := map[int32]geom.Mat{}, fem.NewRule(2, 1, 4).Shapes
	for _, tag := range b.Slip.Tags {
		face := m.Face(tag)
		for i := range len(face.Normals) / 6 {
			viscosity := b.Fluids[m.SolidOf(int(face.Owners[i]))].Viscosity
			nodes, point := face.Facets[6*i:][:6], 0
			var leaks [6][3]geom.Vec
			fem.Walk(m, 2, nodes, func(p *fem.Point) {
				for k := range 18 {
					leaks[k/3][k%3] = leaks[k/3][k%3].AddScaled(p.Weight*p.N[k/3]*linear[point].N[k%3], p.Normal)
				}
				point++
				for k, slope := range p.SurfaceSlopes(m) {
					for j, node := range p.Nodes {
						bends[node] = bends[node].AddOuter(viscosity*p.Weight*p.N[j], face.Normals[6*i+k], slope)
					}
				}
			})
			for k := range 18 {
				node, corner := nodes[k/3], nodes[k%3]
				list = append(list, mend{node: node, ends: [2]int32{corner, corner}, leak: leaks[k/3][k%3]})
				*(*geom.Vec)(push[3*node:]) = geom.Vec(push[3*node:]).Add(leaks[k/3][k%3])
			}
		}
	}
	b.constraints.Project(push)
	seen := make([]bool, len(m.Nodes))
	for c := range m.CellCount() {
		nodes := m.Cell(c)
		side := m.Nodes[nodes[0]].Sub(m.Nodes[nodes[1]])
		for k, node := range nodes {
			fix := mend{node, [2]int32{node, node}, geom.Vec(push[3*node:]).Scale(-1), bends[node]}
			if k >= 4 {
				fix.ends = [2]int32{nodes[mesh.CellEdges[k-4][0]], nodes[mesh.CellEdges[k-4][1]]}
			}
			if !seen[node] && (fix.leak.Norm() > 1e-12*side.Dot(side) || fix.bend != geom.Mat{}) {
				list = append(list, fix)
			}
			seen[node] = true
		}
	}
	return list
}

// mended is an operator with its corrections.
func mended(a *fem.Operator, list []mend) linalg.Operator {
	return linalg.Func(func(dst, x []float64) {
		a.Apply(dst, x)
		p, continuity := x[3*len(a.Nodes):], dst[3*len(a.Nodes):]
		for i := range list {
			fix := &list[i]
			u, force := geom.Vec(x[3*fix.node:]), (*geom.Vec)(dst[3*fix.node:])
			*force = force.AddScaled((p[fix.ends[0]]+p[fix.ends[1]])/2, fix.leak).Sub(fix.bend.Apply(u))
			for _, end := range fix.ends {
				continuity[end] -= fix.leak.Dot(u) / 2
			}
		}
	})
}
