package solid

import (
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// RemoteForce acts at a point that is carried by the faces without stiffening them. They
// get the force, spread evenly, and its Moment about their centroid.
type RemoteForce struct{ Force, At geom.Vec }

func (f RemoteForce) spread(m *mesh.Mesh, r mesh.Region) traction {
	_, centre := fem.Centroid(m, r)
	even, turning := Force(f.Force).spread(m, r), Moment(f.At.Sub(centre).Cross(f.Force)).spread(m, r)
	return func(at *fem.Point) geom.Vec { return even(at).Add(turning(at)) }
}

// Spin is a steady rotation, in rad/s, about a line through a point.
type Spin struct{ Velocity, Through geom.Vec }

// Acceleration returns the centrifugal one at a point.
func (s Spin) Acceleration(x geom.Vec) geom.Vec {
	return s.Velocity.Cross(x.Sub(s.Through)).Cross(s.Velocity)
}

// Centrifugal is the load of a Spin on all solids, each with its density.
type Centrifugal struct {
	Spin
	Densities []float64
}

func (c Centrifugal) spread(m *mesh.Mesh, _ mesh.Region) traction {
	return func(at *fem.Point) geom.Vec { return c.Acceleration(at.X).Scale(c.Densities[m.SolidOf(at.Simplex)]) }
}

// PointMass is a payload that moves as the point of a RemoteForce does. It has no
// inertia of rotation about itself.
type PointMass struct {
	mesh.Region
	Mass float64
	At   geom.Vec
}

// functionals returns the load vectors of a distribution along each axis. By virtual
// work, each also measures the motion that goes with its load.
func functionals(m *mesh.Mesh, r mesh.Region, along func(geom.Vec) Distribution) (f [3][]float64) {
	for i := range f {
		f[i] = make([]float64, 3*len(m.Nodes))
		fem.AddLoad(f[i], m, r, along(geom.Axis(i)).spread(m, r))
	}
	return f
}

// addInertia adds a multiple of the mass matrix.
func (p Problem) addInertia(a *fem.Operator, factor float64) {
	densities := make([]float64, len(p.Materials))
	for i, m := range p.Materials {
		densities[i] = factor * m.Density
	}
	a.AddMass(densities)
	for _, m := range p.Masses {
		a.AddDyad(functionals(a.Mesh, m.Region, func(e geom.Vec) Distribution { return RemoteForce{e, m.At} }), geom.Mat{}.AddScaled(factor*m.Mass, geom.Identity))
	}
}

// addArms adds to a geometric stiffness that of the arms r of remote forces F. When the
// faces turn by θ the point moves on by θ × (θ × r)/2, so a force that pushes on its
// arm topples it.
func (p Problem) addArms(g *fem.Operator) {
	for _, load := range p.Loads {
		if f, remote := load.Distribution.(RemoteForce); remote {
			_, centre := fem.Centroid(g.Mesh, load.Region)
			arm := f.At.Sub(centre)
			g.AddDyad(functionals(g.Mesh, load.Region, func(e geom.Vec) Distribution { return Moment(e) }),
				geom.Mat{}.AddScaled(f.Force.Dot(arm), geom.Identity).AddOuter(-0.5, f.Force, arm).AddOuter(-0.5, arm, f.Force))
		}
	}
}

// Foundation is faces on springs, with the traction −kᵢ uᵢ along each axis.
type Foundation struct {
	mesh.Region
	Stiffness geom.Vec // for each unit of area
	Total     [3]bool  // that component is for the whole area instead
}

func (f Foundation) modulus(m *mesh.Mesh) geom.Vec {
	for i, total := range f.Total {
		if total {
			f.Stiffness[i] /= fem.Measure(m, f.Region)
		}
	}
	return f.Stiffness
}

// setStiffness sets that of the solids and their foundations.
func (p Problem) setStiffness(a *fem.Operator) {
	var laws []fem.Law
	for _, m := range p.Materials {
		λ, μ := m.Lame()
		laws = append(laws, hooke{λ, μ})
	}
	a.SetStiffness(laws)
	for _, f := range p.Foundations {
		a.AddSprings(f.Tags, f.modulus(a.Mesh))
	}
}

// restraints returns all that resists a rigid motion, as if it held it.
func (p Problem) restraints(s *fem.Space) *fem.Constraints {
	supports := slices.Clone(p.Supports)
	for _, f := range p.Foundations {
		supports = append(supports, fem.Support{Region: f.Region, Axes: [3]bool{f.Stiffness[0] > 0, f.Stiffness[1] > 0, f.Stiffness[2] > 0}})
	}
	c, _ := fem.NewConstraints(s, 3, supports) // only the directions count, and not the values
	return c
}

// springForces returns what the foundations exert on the body.
func (p Problem) springForces(m *mesh.Mesh, u []float64) (flows fem.Flows) {
	for _, f := range p.Foundations {
		k := f.modulus(m)
		for _, tag := range f.Tags {
			flow := fem.Flow{Dimension: 2, Tag: tag}
			fem.Walk(m, 2, m.Face(tag).Facets, func(at *fem.Point) {
				var v geom.Vec
				at.Interpolate(v[:], u, at.Nodes)
				flow.Add(at.X, geom.Vec{k[0] * v[0], k[1] * v[1], k[2] * v[2]}.Scale(-at.Weight))
			})
			flows = append(flows, flow)
		}
	}
	return flows
}
