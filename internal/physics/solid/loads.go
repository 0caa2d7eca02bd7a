package solid

import (
	"fmt"
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
)

// Load is a traction on faces.
type Load struct {
	mesh.Region
	Distribution
}

// Distribution says how a load is spread.
type Distribution interface {
	// spread returns the traction on a region, or nil if it cannot carry the load.
	spread(m *mesh.Mesh, r mesh.Region) traction
}

type traction = func(*fem.Point) geom.Vec

// LoadError says that the faces of a load, given by index, cannot carry it.
type LoadError struct{ Load int }

func (e *LoadError) Error() string {
	return fmt.Sprintf("the faces of load %d cannot carry it", e.Load)
}

func (p Problem) tractions(m *mesh.Mesh) ([]traction, error) {
	tractions := make([]traction, len(p.Loads))
	for i, load := range p.Loads {
		if tractions[i] = load.spread(m, load.Region); tractions[i] == nil {
			return nil, &LoadError{i}
		}
	}
	return tractions, nil
}

// Traction is a force for each unit of area.
type Traction physics.Vector

func (t Traction) spread(*mesh.Mesh, mesh.Region) traction {
	return func(at *fem.Point) geom.Vec { return physics.Vector(t).At(at.X, 0) }
}

// Pressure pushes against the normal.
type Pressure physics.Value

func (p Pressure) spread(*mesh.Mesh, mesh.Region) traction {
	return func(at *fem.Point) geom.Vec { return at.Normal.Scale(-p.At(at.X, 0)) }
}

// loadStiffness returns what pressures that follow their faces add to the geometric
// stiffness: the symmetric part of ∮ p v·(n ∇ₛ·u − ∇ₛuᵀ n). It is nil without pressures.
func (p Problem) loadStiffness(m *mesh.Mesh) *linalg.Sparse {
	loads := slices.DeleteFunc(slices.Clone(p.Loads), func(l Load) bool { _, ok := l.Distribution.(Pressure); return !ok })
	if len(loads) == 0 {
		return nil
	}
	var facets []int32
	for _, load := range loads {
		facets = append(facets, m.Simplices(load.Region)...)
	}
	a := linalg.NewSparse(graph.Cliques(len(m.Nodes), facets, m.FacetSize(), m.FacetSize()), len(m.Nodes), 3, 3)
	for _, load := range loads {
		force := load.spread(m, load.Region)
		fem.Walk(m, 2, m.Simplices(load.Region), func(at *fem.Point) {
			push, slopes := force(at).Scale(-at.Weight/2), at.SurfaceSlopes(m)
			for i, row := range at.Nodes {
				for j, column := range at.Nodes {
					s, block := slopes[j].Scale(at.N[i]).AddScaled(-at.N[j], slopes[i]), a.Values[9*a.Find(row, column):]
					for e := range 9 {
						block[e] += push[e/3]*s[e%3] - s[e/3]*push[e%3]
					}
				}
			}
		})
	}
	return a
}

// Force is a total, spread evenly.
type Force geom.Vec

func (f Force) spread(m *mesh.Mesh, r mesh.Region) traction {
	return Traction(physics.Uniform(geom.Vec(f).Scale(1/fem.Measure(m, r)))).spread(m, r)
}

// Moment is a pure couple. Its traction is ω × r about the centroid, as in the
// elementary theory of bending and of round shafts.
type Moment geom.Vec

func (moment Moment) spread(m *mesh.Mesh, r mesh.Region) traction {
	_, centre := fem.Centroid(m, r)
	var inertia geom.Mat
	fem.Walk(m, 2, m.Simplices(r), func(at *fem.Point) {
		arm := at.X.Sub(centre)
		inertia = inertia.AddScaled(at.Weight*arm.Dot(arm), geom.Identity).AddOuter(-at.Weight, arm, arm)
	})
	ω := inertia.Dual().Apply(geom.Vec(moment))
	return func(at *fem.Point) geom.Vec { return ω.Cross(at.X.Sub(centre)) }
}

// Bearing is the force of a close-fitting pin or sleeve on cylinders. The part
// across the axis presses on the side that faces it, as the cosine of the angle.
// The part along the axis is spread evenly.
type Bearing struct{ Force, Axis geom.Vec }

func (b Bearing) spread(m *mesh.Mesh, r mesh.Region) traction {
	radial, area := b.Force.Across(b.Axis), fem.Measure(m, r)
	// The traction is n min(0, n·a) for some vector a. On part of a cylinder a is
	// not along the force, and Newton's method finds it.
	a := radial.Scale(4 / area)
	pressing := func(at *fem.Point) geom.Vec {
		n := at.Normal.Across(b.Axis).Unit()
		return n.Scale(min(0, n.Dot(a)))
	}
	for range 50 {
		var sum geom.Vec
		slope := geom.Mat{}.AddOuter(area, b.Axis, b.Axis).AddScaled(1e-9*area, geom.Identity)
		fem.Walk(m, 2, m.Simplices(r), func(at *fem.Point) {
			t := pressing(at)
			sum, slope = sum.AddScaled(at.Weight, t), slope.AddOuter(at.Weight, t.Unit(), t.Unit())
		})
		miss := radial.Sub(sum)
		if miss.Norm() <= 1e-12*b.Force.Norm() {
			even := b.Force.Sub(sum).Scale(1 / area)
			return func(at *fem.Point) geom.Vec { return pressing(at).Add(even) }
		}
		a = a.Add(slope.Dual().Apply(miss))
	}
	return nil
}
