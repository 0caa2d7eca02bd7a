package flow

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/mesh"
)

// mouth is open faces that close off a duct. Where flow enters through them, only
// viscosity settles its profile, with a stiffness of about 80 ρU / Re². The mesh's error in
// the convection soon outweighs that, so a mouth adds the stabilising term
//
//	β ∮ P(u − d)·v,
//
// where d is the flow of a long duct of this section, and P takes out the part that a
// pressure gradient drives in such a duct, which leaves the rate free. The term is zero
// for the flow of a straight duct, steady or not. β is zero where flow leaves, and where
// the mesh resolves the flow.
type mouth struct {
	*section
	faces       []int
	fluid       Fluid
	area, size  float64 // size is that of a facet, over the elements' order
	lag         float64
	β, slope    float64    // slope is its derivative by the outflow
	strain      []geom.Vec // ∮ P(u − d) N
	driven      []geom.Vec
	pull        []geom.Vec // ∮ driven N / ∮ driven²
	duct        []geom.Vec // d, but for some multiple of driven
	last, older []geom.Vec // d at the two steps before
}

// mouths finds the sets of joined open faces that are about flat, and that only walls and
// slip faces surround.
func (b *boundary) mouths() (list []*mouth) {
	m := b.space.Mesh
	var tags []int
	for _, o := range b.Openings {
		tags = append(tags, o.Tags...)
	}
	forest, owner := graph.NewForest(len(tags)), map[int32]int32{}
	for i, tag := range tags {
		for _, node := range m.Face(tag).Facets {
			if other, shared := owner[node]; shared {
				forest.Join(other, int32(i))
			}
			owner[node] = int32(i)
		}
	}
	joined := make([][]int, len(tags))
	for i, tag := range tags {
		if root := forest.Root(int32(i)); len(m.Face(tag).Facets) > 0 {
			joined[root] = append(joined[root], tag)
		}
	}
	for i, in := range b.Inlets {
		for _, node := range m.Simplices(in.Region) {
			if other, shared := owner[node]; shared && !b.sliding[i] {
				joined[forest.Root(other)] = nil
			}
		}
	}
	for _, faces := range joined {
		r := mesh.Region{Dimension: 2, Tags: faces}
		if len(faces) == 0 || fem.Integrate(m, r, func(p *fem.Point) geom.Vec { return p.Normal }).Norm() < 0.9*fem.Measure(m, r) {
			continue
		}
		o := &mouth{section: b.section(r), faces: faces, fluid: b.Fluids[m.SolidOf(int(m.Face(faces[0]).Owners[0]))]}
		o.area, o.last, o.older = floats.Sum(o.areas), make([]geom.Vec, len(o.nodes)), make([]geom.Vec, len(o.nodes))
		o.size = fem.Integrate(m, r, func(p *fem.Point) geom.Vec {
			return geom.Vec{m.Nodes[p.Nodes[0]].Sub(m.Nodes[p.Nodes[1]]).Norm()}
		})[0] / o.area / float64(m.Order)
		if slices.Contains(o.onWall, false) {
			list = append(list, o)
		}
	}
	return list
}

// pose finds the duct's flow for a step, given the weights of its rate of change and the
// walls' velocities in u.
func (o *mouth) pose(u []float64, now, last, older float64) {
	ν, n := o.fluid.Viscosity/o.fluid.Density, len(o.nodes)
	if o.driven == nil || now/ν != o.lag {
		o.lag = now / ν
		o.driven = o.section.driven(o.lag)
		o.pull = o.weigh(o.driven)
		for i, square := 0, dot(o.pull, o.driven); i < n; i++ {
			o.pull[i] = o.pull[i].Scale(1 / square)
		}
	}
	o.duct = o.trace(u)
	past := make([]geom.Vec, n)
	for i := range past {
		if past[i] = o.last[i].Scale(-last/ν).AddScaled(-older/ν, o.older[i]); !o.onWall[i] {
			o.duct[i] = geom.Vec{}
		}
	}
	past = o.weigh(past)
	φ, load := make([]float64, n), make([]float64, n)
	for axis := range 3 {
		for i := range n {
			φ[i], load[i] = o.duct[i][axis], past[i][axis]
		}
		o.solve(φ, load, o.lag)
		for i := range n {
			o.duct[i][axis] = φ[i]
		}
	}
}

// advance ends a step, with the duct carrying as much as the flow u does.
func (o *mouth) advance(u []float64) {
	missing := dot(o.shares, o.duct) - dot(o.shares, o.trace(u))
	o.last, o.older = o.older, o.last
	for i := range o.last {
		o.last[i] = o.duct[i].AddScaled(missing, o.driven[i])
	}
}

// A mouth's β is firmness × ρU at high cell Péclet numbers, enough that more would change
// nothing. Up to resolved, plain Galerkin settles the profile to about 0.1%.
const firmness, resolved = 4, 4

// linearise sets β and its derivative from the flow u, with a share of the true inertia.
func (o *mouth) linearise(u []float64, inertia float64) {
	ρ, at := inertia*o.fluid.Density, o.trace(u)
	speed := max(0, -dot(o.shares, at)) / o.area
	excess := max(0, 1-resolved*o.fluid.Viscosity/(ρ*speed*o.size)) // of the cells' Péclet number
	o.β, o.slope = firmness*ρ*speed*excess*excess, -firmness*ρ*excess*(2-excess)/o.area
	o.strain = o.resist(at, o.duct)
}

// resist returns ∮ P(u − d) N. It overwrites u, and d may be nil.
func (o *mouth) resist(u, d []geom.Vec) []geom.Vec {
	for i := range d {
		u[i] = u[i].Sub(d[i])
	}
	for i, free := 0, dot(o.pull, u); i < len(u); i++ {
		u[i] = u[i].AddScaled(-free, o.driven[i])
	}
	return o.weigh(u)
}

// add adds to dst the term's force on the flow about which it is linearised, or with newton
// the change in that force for a change u.
func (o *mouth) add(dst, u []float64, newton bool) {
	if o.β == 0 {
		return
	}
	push := func(scale float64, forces []geom.Vec) {
		for i, node := range o.nodes {
			sum := (*geom.Vec)(dst[3*node:])
			*sum = sum.AddScaled(scale, forces[i])
		}
	}
	if !newton {
		push(o.β, o.strain)
		return
	}
	change := o.trace(u)
	push(o.slope*dot(o.shares, change), o.strain)
	push(o.β, o.resist(change, nil))
}

// release returns the nodal forces f for which the term's matrix is that of β ∮ u·v, less f fᵀ.
// With linear, that holds for the linear level, whose best profile is straight along each edge.
func (o *mouth) release(space *fem.Space, linear bool) []float64 {
	f := make([]float64, 3*len(space.Nodes))
	at := func(node int32) *geom.Vec { return (*geom.Vec)(f[3*node:]) }
	for i, node := range o.nodes {
		*at(node) = o.driven[i]
	}
	for nodes := range slices.Chunk(space.Simplices(mesh.Region{Dimension: 2, Tags: o.faces}), 6) {
		for e := 0; e < 3 && linear; e++ {
			*at(nodes[3+e]) = at(nodes[mesh.CellEdges[e][0]]).Mid(*at(nodes[mesh.CellEdges[e][1]]))
		}
	}
	profile := o.trace(f)
	forces := o.weigh(profile)
	for i, scale := 0, math.Sqrt(o.β/max(dot(forces, profile), math.SmallestNonzeroFloat64)); i < len(forces); i++ {
		*at(o.nodes[i]) = forces[i].Scale(scale)
	}
	return f
}
