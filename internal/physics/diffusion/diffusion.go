// Package diffusion solves conduction, of heat or of charge:
//
//	c ∂u/∂t − ∇·(k ∇u) = s     in the body; c = 0 in a steady state
//	u = g                      on held faces
//	k ∂u/∂n = q                on faces with an inflow q
//	k ∂u/∂n = h (u∞ − u)       on faces with a film
//	k ∂u/∂n = ε σ (u∞⁴ − u⁴)   on faces that radiate to large surroundings
//	u is uniform and ∫ k ∂u/∂n = I on each terminal
//	k ∂u/∂n = h (u' − u)       on joints, where u' is on the other side
//
// In weak form, ∫ c u̇ v + ∫ k ∇u·∇v + ∮ h u v + ∮ h [u][v] = ∫ s v + ∮ (q + h u∞) v, where Newton's
// method makes a film of radiation. For heat, u is in K, k in W/(m K) and c in
// J/(m³ K); for current, u is in V and k in S/m. The flux is −k ∇u, and n points out
// of the body. See Zienkiewicz and Taylor, The Finite Element Method, volume 1, on
// field problems.
package diffusion

import (
	"simd"
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
)

// Problem is conduction on a mesh. Faces with no condition are insulated.
type Problem struct {
	Conductivity []geom.Vec // of each solid, along each axis
	// Resistivity, if set, divides the conductivity at each node of the parted mesh.
	Resistivity []float64
	Joints      []Joint
	Held        []Held
	Inflows     []Inflow
	Films       []Film
	// Nodal, if set, is a further source that is already shared out to the nodes of the parted mesh.
	Nodal []float64
	// Transient, if set, makes the problem one in time.
	Transient *Transient
}

// Transient is the start and the pace of a problem in time.
type Transient struct {
	physics.Stepping
	Capacity []float64 // c of each solid
	Initial  physics.Value
}

// Held is faces at given values of u.
type Held struct {
	mesh.Region
	Value physics.Value
	// Terminal makes Value the rate that flows in instead, and u there uniform and
	// unknown. Terminals need a steady, linear problem.
	Terminal bool
}

// Inflow is a source on faces or in solids.
type Inflow struct {
	mesh.Region
	Value physics.Value // for each unit of area or volume
	Total bool          // Value is the whole, to be spread evenly
}

// Film is faces that exchange with their surroundings.
type Film struct {
	mesh.Region
	Coefficient, Ambient physics.Value
	Radiates             bool // Coefficient is an emissivity
}

// stefanBoltzmann is σ, in W/(m² K⁴).
const stefanBoltzmann = 5.670374419e-8

// tangent returns h and u∞ of the linear film that touches this one at the value u.
func (f Film) tangent(x geom.Vec, t, u float64) (h, ambient float64) {
	h, ambient = f.Coefficient.At(x, t), f.Ambient.At(x, t)
	if !f.Radiates {
		return h, ambient
	}
	u = max(u, 1) // the tangent at absolute zero is flat
	return 4 * h * stefanBoltzmann * u * u * u, (ambient*ambient*ambient*ambient/(u*u*u) + 3*u) / 4
}

// conductor is Fourier's or Ohm's law, without the sign.
type conductor geom.Vec

func (k conductor) Flux(points []fem.Gradient) { conduct(points, (*geom.Vec)(&k), nil) }

// weakened is a conductor with a factor at each point of one batch of cells.
type weakened struct {
	k       geom.Vec
	factors []lane.Pack
}

func (w *weakened) Flux(points []fem.Gradient) { conduct(points, &w.k, w.factors) }

func conduct(points []fem.Gradient, k *geom.Vec, factors []lane.Pack) {
	kx, ky, kz := simd.BroadcastFloat64s(k[0]), simd.BroadcastFloat64s(k[1]), simd.BroadcastFloat64s(k[2])
	for q := range points {
		g := &points[q][0]
		for l := 0; l <= lane.Count-kx.Len(); l += kx.Len() {
			x, y, z := kx, ky, kz
			if factors != nil {
				f := lane.Load(&factors[q], l)
				x, y, z = x.Mul(f), y.Mul(f), z.Mul(f)
			}
			lane.Store(&g[0], l, lane.Load(&g[0], l).Mul(x))
			lane.Store(&g[1], l, lane.Load(&g[1], l).Mul(y))
			lane.Store(&g[2], l, lane.Load(&g[2], l).Mul(z))
		}
	}
}

// datum is a value that u takes or tends to somewhere. The solver works with
// differences from it, so that a millikelvin at 300 K keeps its digits.
func (p Problem) datum(s *fem.Space) float64 {
	on := func(r mesh.Region) geom.Vec { return s.Nodes[s.Simplices(r)[0]] }
	switch i := slices.IndexFunc(p.Held, func(h Held) bool { return !h.Terminal }); {
	case p.Transient != nil:
		return p.Transient.Initial.At(s.Nodes[0], 0)
	case i >= 0:
		return p.Held[i].Value.At(on(p.Held[i].Region), 0)
	case len(p.Films) > 0:
		return p.Films[0].Ambient.At(on(p.Films[0].Region), 0)
	}
	return 0
}

// Check finds the faults that only a mesh shows: a *fem.ConflictError between two
// Held, or a *physics.LooseError.
func (p Problem) Check(s *fem.Space) error {
	if p.Transient != nil {
		if o := p.open(s); o != nil {
			s = o.Space
		}
		_, err := p.constraints(s, p.Transient.Step, 0)
		return err
	}
	bodyOf, solids := s.Bodies()
	ground := int32(len(solids))
	linked := graph.NewForest(len(solids) + 1)
	link := func(r mesh.Region, to int32) {
		for _, tag := range r.Tags {
			if facets := s.Face(tag).Facets; len(facets) > 0 {
				if to < 0 {
					to = bodyOf[facets[0]]
				}
				linked.Join(bodyOf[facets[0]], to)
			}
		}
	}
	var terminals []fem.Support
	for i, h := range p.Held {
		// A value of its own makes a terminal conflict with whatever it touches.
		mark, to := 0.0, ground
		if h.Terminal {
			mark, to = float64(i+1), -1
		}
		link(h.Region, to)
		terminals = append(terminals, fem.Support{Region: h.Region, Axes: [3]bool{true}, Value: func(geom.Vec) geom.Vec { return geom.Vec{mark} }})
	}
	for _, f := range p.Films {
		link(f.Region, ground)
	}
	for body, solid := range solids {
		if linked.Root(int32(body)) != linked.Root(ground) {
			return &physics.LooseError{Solid: s.Solids[solid].Tag}
		}
	}
	if o := p.open(s); o != nil { // values may differ across a joint
		s = o.Space
	}
	_, err := fem.NewConstraints(s, 1, terminals)
	if err == nil {
		_, err = p.constraints(s, 0, p.datum(s))
	}
	return err
}

// constraints holds u at time t, with the terminals at the datum.
func (p Problem) constraints(s *fem.Space, t, datum float64) (*fem.Constraints, error) {
	return fem.NewConstraints(s, 1, p.supports(t, datum))
}

func (p Problem) supports(t, datum float64) []fem.Support {
	supports := make([]fem.Support, len(p.Held))
	for i, h := range p.Held {
		if supports[i] = (fem.Support{Region: h.Region, Axes: [3]bool{true}}); !h.Terminal {
			supports[i].Value = func(x geom.Vec) geom.Vec { return geom.Vec{h.Value.At(x, t) - datum} }
		}
	}
	return supports
}
