package flow

import (
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh"
)

// section is faces seen as the cross-section of a long duct. Flow in such a duct is the
// same in every section, so that each component obeys
//
//	∂u/∂t / ν − ∇²u = G n  on the faces, with u given on walls,
//
// for some pressure gradient G. Fields on a section have a value for each of its nodes.
type section struct {
	nodes           []int32
	onWall          []bool
	normals, shares []geom.Vec // the mean outward normal, and ∮ N n
	areas           []float64  // ∮ N
	mass, stiffness *linalg.Sparse
}

func (b *boundary) section(r mesh.Region) *section {
	m := b.space.Mesh
	c, facets, normals := &section{nodes: m.NodesOf(r)}, slices.Clone(m.Simplices(r)), nodeNormals(m, r)
	local := func(node int32) int32 { i, _ := slices.BinarySearch(c.nodes, node); return int32(i) }
	for i, node := range facets {
		facets[i] = local(node)
	}
	for _, node := range c.nodes {
		c.onWall, c.normals = append(c.onWall, b.onWall[node]), append(c.normals, normals[node])
	}
	n := len(c.nodes)
	pattern := graph.Cliques(n, facets, m.FacetSize(), m.FacetSize())
	c.mass, c.stiffness, c.shares, c.areas = linalg.NewSparse(pattern, n, 1, 1), linalg.NewSparse(pattern, n, 1, 1), make([]geom.Vec, n), make([]float64, n)
	fem.Walk(m, 2, m.Simplices(r), func(p *fem.Point) {
		slopes := p.SurfaceSlopes(m)
		for i, node := range p.Nodes {
			row := local(node)
			c.areas[row], c.shares[row] = c.areas[row]+p.Weight*p.N[i], c.shares[row].AddScaled(p.Weight*p.N[i], p.Normal)
			for j, other := range p.Nodes {
				at := pattern.Find(row, local(other))
				c.mass.Values[at] += p.Weight * p.N[i] * p.N[j]
				c.stiffness.Values[at] += p.Weight * slopes[i].Dot(slopes[j])
			}
		}
	})
	return c
}

// solve finds φ off the walls from lag φ − ∇²φ = f, given ∮ f N, which it overwrites.
func (c *section) solve(φ, load []float64, lag float64) {
	scratch := make([]float64, len(φ))
	offWalls := func(v []float64) {
		for i, held := range c.onWall {
			if held {
				v[i] = 0
			}
		}
	}
	a := linalg.Func(func(dst, x []float64) {
		c.stiffness.Apply(dst, x)
		c.mass.Apply(scratch, x)
		linalg.Combine(dst, lag, scratch, 1)
		offWalls(dst)
	})
	first := make([]float64, len(φ))
	a(first, φ)
	offWalls(load)
	linalg.Combine(load, -1, first, 1)
	cg := linalg.CG{A: a, M: linalg.Func(func(dst, x []float64) { copy(dst, x) }), X: φ, R: load}
	for steps, target := 0, 1e-12*linalg.Norm(load); steps < 10*len(φ) && cg.Step() == nil && cg.Residual > target; steps++ {
	}
}

// driven returns the flow that a pressure gradient adds, scaled to a unit inflow. lag is
// the weight of the present velocity in its rate of change, over ν. With none, it is the
// fully developed flow.
func (c *section) driven(lag float64) []geom.Vec {
	φ := make([]float64, len(c.nodes))
	if slices.Contains(c.onWall, true) {
		c.solve(φ, slices.Clone(c.areas), lag)
	} else {
		φ = slices.Repeat([]float64{1}, len(φ)) // between slip faces, the flow is a plug
	}
	profile := make([]geom.Vec, len(φ))
	for i := range φ {
		profile[i] = c.normals[i].Scale(φ[i])
	}
	out := dot(c.shares, profile)
	for i := range profile {
		profile[i] = profile[i].Scale(-1 / out)
	}
	return profile
}

// weigh returns ∮ u N.
func (c *section) weigh(u []geom.Vec) []geom.Vec {
	moments := make([]geom.Vec, len(u))
	for i := range u {
		for k := c.mass.Start[i]; k < c.mass.Start[i+1]; k++ {
			moments[i] = moments[i].AddScaled(c.mass.Values[k], u[c.mass.To[k]])
		}
	}
	return moments
}

// trace returns the section's part of a velocity.
func (c *section) trace(u []float64) []geom.Vec {
	part := make([]geom.Vec, len(c.nodes))
	for i, node := range c.nodes {
		part[i] = geom.Vec(u[3*node:])
	}
	return part
}

func dot(u, v []geom.Vec) (sum float64) {
	for i := range u {
		sum += u[i].Dot(v[i])
	}
	return sum
}
