package flow

import (
	"cmp"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// boundary is a Problem's conditions on a space.
type boundary struct {
	Problem
	space         *fem.Space
	quadratic     *fem.Space // space, or its Base if it is raised
	constraints   *fem.Constraints
	still, onWall []bool               // of each node: it is on a wall at rest, and on any wall
	sliding       []bool               // of each Inlet: it is a wall that moves along itself
	profiles      []map[int32]geom.Vec // of each Inlet with a Rate: the velocity at each node for a unit inflow
	normals       []map[int32]geom.Vec // of each Inlet
	bodyOf        []int32              // of each quadratic node
	closed        map[int32]int        // the tag of a solid of each body that has no opening
}

func (p Problem) boundary(s *fem.Space) (*boundary, error) {
	b := &boundary{Problem: p, space: s, quadratic: cmp.Or(s.Base, s), onWall: make([]bool, len(s.Nodes)), profiles: make([]map[int32]geom.Vec, len(p.Inlets)), closed: map[int32]int{}}
	all := [3]bool{true, true, true}
	supports := []fem.Support{{Region: p.Walls, Axes: all}, {Region: p.Slip, Normal: true}}
	for _, node := range s.Simplices(p.Walls) {
		b.onWall[node] = true
	}
	b.still = slices.Clone(b.onWall)
	for i, in := range p.Inlets {
		if b.sliding = append(b.sliding, p.slides(b.quadratic.Mesh, in)); b.sliding[i] {
			for _, node := range s.Simplices(in.Region) {
				b.onWall[node] = true
			}
		}
	}
	for i, in := range p.Inlets {
		if supports = append(supports, fem.Support{Region: in.Region, Axes: all}); !slices.ContainsFunc(s.Simplices(in.Region), func(node int32) bool { return !b.yields(i, node) }) {
			return nil, &BlockedError{i}
		}
		if b.normals = append(b.normals, nodeNormals(s.Mesh, in.Region)); in.Rate != nil {
			b.profiles[i] = b.developed(in.Region)
		}
	}
	var solids []int
	b.bodyOf, solids = b.quadratic.Bodies()
	for body, solid := range solids {
		b.closed[int32(body)] = s.Solids[solid].Tag
	}
	for _, o := range p.Openings {
		for _, node := range b.quadratic.Simplices(o.Region) {
			delete(b.closed, b.bodyOf[node])
		}
	}
	var err error
	b.constraints, err = fem.NewConstraints(s, 3, supports)
	return b, err
}

// slides reports whether an Inlet moves, but never across its faces.
func (p Problem) slides(m *mesh.Mesh, in Inlet) bool {
	if in.Rate != nil {
		return false
	}
	times := []float64{0}
	if p.Transient != nil {
		end := p.Transient.Step * float64(p.Transient.Steps)
		times = []float64{p.Transient.Step, end / math.E, end / math.Sqrt2, end}
	}
	sums := fem.Integrate(m, in.Region, func(at *fem.Point) (sum geom.Vec) {
		for _, t := range times {
			u := in.Velocity.At(at.X, t)
			sum = sum.Add(geom.Vec{math.Abs(u.Dot(at.Normal)), u.Norm()})
		}
		return sum
	})
	return sums[0] <= 5e-3*sums[1]
}

// yields reports whether a wall sets the velocity at a node of an Inlet.
func (b *boundary) yields(i int, node int32) bool {
	return b.still[node] || b.onWall[node] && !b.sliding[i]
}

// Check finds the faults that only a mesh shows: a *BlockedError, a *ClosedError,
// or a *fem.ConflictError between two Inlets.
func (p Problem) Check(s *fem.Space) error {
	b, err := p.boundary(s)
	if err != nil {
		return err
	}
	t := 0.0
	if p.Transient != nil {
		t = p.Transient.Step
	}
	return b.impose(make([]float64, 3*len(s.Nodes)), t)
}

// outflow returns ∮ u·n over faces, and ∮ |u|.
func outflow(m *mesh.Mesh, r mesh.Region, at func(node int32) geom.Vec) (net, gross float64) {
	sums := fem.Integrate(m, r, func(p *fem.Point) geom.Vec {
		var u geom.Vec
		for i, node := range p.Nodes {
			u = u.AddScaled(p.N[i], at(node))
		}
		return geom.Vec{u.Dot(p.Normal), u.Norm()}
	})
	return sums[0], sums[1]
}

// velocity returns an Inlet's velocity at its nodes. u has that of the walls.
func (b *boundary) velocity(i int, t float64, u []float64) func(node int32) geom.Vec {
	in, m := b.Inlets[i], b.space.Mesh
	rim := func(node int32) geom.Vec {
		if b.yields(i, node) {
			return geom.Vec(u[3*node:])
		}
		return geom.Vec{}
	}
	if in.Rate != nil {
		dragged, _ := outflow(m, in.Region, rim) // by moving walls
		rate := in.Rate.At(geom.Vec{}, t) + dragged
		return func(node int32) geom.Vec { return rim(node).AddScaled(rate, b.profiles[i][node]) }
	}
	given := func(node int32) geom.Vec { return in.Velocity.At(m.Nodes[node], t) }
	// The walls take some of a uniform inlet's area, so the part across it is scaled up:
	// by one factor where the flow enters, and by another where it leaves.
	var gains [2]float64
	across := func(node int32) (part geom.Vec, side int) {
		speed := given(node).Dot(b.normals[i][node])
		if speed > 0 {
			side = 1
		}
		return b.normals[i][node].Scale(speed), side
	}
	flux := func(side int, onWall bool) float64 {
		net, _ := outflow(m, in.Region, func(node int32) geom.Vec {
			if part, s := across(node); s == side && b.yields(i, node) == onWall {
				return part.Sub(rim(node))
			}
			return geom.Vec{}
		})
		return net
	}
	for side := 0; in.Uniform && side < 2; side++ {
		if kept := flux(side, false); kept != 0 {
			gains[side] = flux(side, true) / kept
		}
	}
	return func(node int32) geom.Vec {
		if b.yields(i, node) {
			return rim(node)
		}
		part, side := across(node)
		return given(node).AddScaled(gains[side], part)
	}
}

// nodeNormals returns the mean outward normal at each node of faces.
func nodeNormals(m *mesh.Mesh, r mesh.Region) map[int32]geom.Vec {
	normals := map[int32]geom.Vec{}
	fem.Walk(m, 2, m.Simplices(r), func(p *fem.Point) {
		for _, node := range p.Nodes {
			normals[node] = normals[node].AddScaled(p.Weight, p.Normal)
		}
	})
	for node, sum := range normals {
		normals[node] = sum.Unit()
	}
	return normals
}

// impose gives the held velocities their values at time t.
func (b *boundary) impose(u []float64, t float64) error {
	b.constraints.Project(u)
	owner := map[int32]int{}
	net, gross := map[int32]float64{}, map[int32]float64{}
	var order []int // the moving walls come first, since they hold on shared edges
	for i := range b.Inlets {
		if b.sliding[i] {
			order = slices.Insert(order, 0, i)
		} else {
			order = append(order, i)
		}
	}
	for _, i := range order {
		in, velocity := b.Inlets[i], b.velocity(i, t, u)
		for _, node := range b.space.NodesOf(in.Region) {
			v, before := velocity(node), geom.Vec(u[3*node:])
			if first, shared := owner[node]; shared && v.Sub(before).Norm() > 1e-6*(v.Norm()+before.Norm()) {
				return &fem.ConflictError{First: min(first, i), Second: max(first, i), At: b.space.Nodes[node]}
			}
			owner[node] = i
			copy(u[3*node:], v[:])
		}
		for _, tag := range in.Tags {
			if facets := b.space.Face(tag).Facets; len(b.closed) > 0 && len(facets) > 0 {
				out, size := outflow(b.space.Mesh, mesh.Region{Dimension: 2, Tags: []int{tag}}, velocity)
				net[b.bodyOf[facets[0]]] -= out
				gross[b.bodyOf[facets[0]]] += size
			}
		}
	}
	for body := range int32(len(b.space.Solids)) {
		if solid, closed := b.closed[body]; closed && math.Abs(net[body]) > 1e-3*gross[body] {
			return &ClosedError{solid, net[body]}
		}
	}
	return nil
}

// developed returns the velocity with which a unit rate would enter through faces
// from a long duct.
func (b *boundary) developed(r mesh.Region) map[int32]geom.Vec {
	c, profile := b.section(r), map[int32]geom.Vec{}
	for i, u := range c.driven(0) {
		profile[c.nodes[i]] = u
	}
	return profile
}
