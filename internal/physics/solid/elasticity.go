// Package solid solves linear elasticity at small strain:
//
//	∇·σ + ρ g = 0,  σ = λ tr(ε) I + 2 μ ε,  ε = (∇u + ∇uᵀ)/2  in the body
//	u, or some of its components, given                        on supports
//	σ n = t                                                    on other faces
//
// In weak form, ∫ σ(u) : ∇v = ∫ ρ g·v + ∮ t·v. Displacements are in m and
// stresses in Pa, positive in tension; n points out of the body. See Hughes, The
// Finite Element Method, chapter 2.
package solid

import (
	"context"
	"math"
	"simd"
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/raw"
)

// Material is isotropic.
type Material struct{ Young, Poisson, Density float64 }

// Lame returns λ and μ.
func (m Material) Lame() (λ, μ float64) {
	return m.Young * m.Poisson / ((1 + m.Poisson) * (1 - 2*m.Poisson)), m.Young / (2 + 2*m.Poisson)
}

// hooke is Hooke's law.
type hooke struct{ λ, μ float64 }

func (h hooke) Flux(points []fem.Gradient) { stress(points, h.λ, h.μ) }

func stress(points []fem.Gradient, lambda, mu float64) {
	λ, μ, μ2 := simd.BroadcastFloat64s(lambda), simd.BroadcastFloat64s(mu), simd.BroadcastFloat64s(2*mu)
	for q := range points {
		g := &points[q]
		for l := 0; l <= lane.Count-λ.Len(); l += λ.Len() {
			xx, yy, zz := lane.Load(&g[0][0], l), lane.Load(&g[1][1], l), lane.Load(&g[2][2], l)
			dilatation := xx.Add(yy).Add(zz).Mul(λ)
			lane.Store(&g[0][0], l, xx.MulAdd(μ2, dilatation))
			lane.Store(&g[1][1], l, yy.MulAdd(μ2, dilatation))
			lane.Store(&g[2][2], l, zz.MulAdd(μ2, dilatation))
			xy := lane.Load(&g[0][1], l).Add(lane.Load(&g[1][0], l)).Mul(μ)
			yz := lane.Load(&g[1][2], l).Add(lane.Load(&g[2][1], l)).Mul(μ)
			xz := lane.Load(&g[0][2], l).Add(lane.Load(&g[2][0], l)).Mul(μ)
			lane.Store(&g[0][1], l, xy)
			lane.Store(&g[1][0], l, xy)
			lane.Store(&g[1][2], l, yz)
			lane.Store(&g[2][1], l, yz)
			lane.Store(&g[0][2], l, xz)
			lane.Store(&g[2][0], l, xz)
		}
	}
}

// Problem is a body at rest under loads. Faces with no condition are free.
type Problem struct {
	Materials []Material // of each solid
	Supports  []fem.Support
	Loads     []Load
	Gravity   geom.Vec
}

// Solution is the fields and the forces.
type Solution struct {
	physics.Solution
	Displacement []float64       // three at each node
	Stress       []float64       // a Tensor at each node
	Reactions    fem.Flows       // what the supports exert on the body
	Loads        []fem.Resultant // the integral of each Load
	Weight       fem.Resultant
	// Strain and Rotation are the largest principal strain in size, and the largest
	// angle in radians, at the quadrature points.
	Strain, Rotation float64
	MomentBalance    float64 // as Balance, which is that of forces
}

// Check finds the faults that only a mesh shows: a *fem.ConflictError between two
// supports, a *physics.LooseError or a *LoadError.
func (p Problem) Check(s *fem.Space) error {
	if _, err := p.constraints(s); err != nil {
		return err
	}
	_, err := p.tractions(s.Mesh)
	return err
}

func (p Problem) constraints(s *fem.Space) (*fem.Constraints, error) {
	constraints, err := fem.NewConstraints(s, 3, p.Supports)
	if err != nil {
		return nil, err
	}
	return constraints, loose(constraints)
}

// Solve solves the problem.
func (p Problem) Solve(ctx context.Context, s *fem.Space, options fem.Options) (*Solution, error) {
	constraints, err := p.constraints(s)
	if err != nil {
		return nil, err
	}
	tractions, err := p.tractions(s.Mesh)
	if err != nil {
		return nil, err
	}
	a, out := fem.NewOperator(s, 3), &Solution{}
	b, u, laws := raw.Make[float64](a.Size()), raw.Make[float64](a.Size()), make([]fem.Law, len(p.Materials))
	for i, m := range p.Materials {
		λ, μ := m.Lame()
		if laws[i] = (hooke{λ, μ}); p.Gravity != (geom.Vec{}) {
			solid := mesh.Region{Dimension: 3, Tags: []int{s.Solids[i].Tag}}
			out.Weight = out.Weight.Plus(fem.AddLoad(b, s.Mesh, solid, func(*fem.Point) geom.Vec { return p.Gravity.Scale(m.Density) }))
		}
	}
	for i, load := range p.Loads {
		out.Loads = append(out.Loads, fem.AddLoad(b, s.Mesh, load.Region, tractions[i]))
	}
	a.AddStiffness(laws)
	solver, err := fem.NewSolver(ctx, a, constraints, options)
	if err != nil {
		return nil, err
	}
	constraints.Impose(u)
	convergence, err := solver.Solve(ctx, u, b)
	if err != nil {
		return nil, err
	}
	out.Solution = physics.NewSolution(a, convergence)
	out.recoverStress(a, u)
	out.Reactions = constraints.Reactions(solver.Imbalance, out.Mesh, func(at *fem.Point) geom.Vec {
		var σ Tensor
		at.Interpolate(σ[:], out.Stress, at.Nodes)
		return σ.Mat().Apply(at.Normal)
	})
	out.balance(s.Nodes, b, solver.Imbalance)
	out.Displacement = out.Spread(u, 3)
	return out, nil
}

func (s *Solution) recoverStress(a *fem.Operator, u []float64) {
	strains, rotations := make([]float64, a.CellCount()), make([]float64, a.CellCount())
	s.Stress = a.Recover(s.Mesh, u, 6, func(dst []float64, cell int, g, σ *geom.Mat) {
		dst[0], dst[1], dst[2], dst[3], dst[4], dst[5] = σ[0][0], σ[1][1], σ[2][2], σ[0][1], σ[1][2], σ[0][2]
		ε := Tensor{g[0][0], g[1][1], g[2][2], (g[0][1] + g[1][0]) / 2, (g[1][2] + g[2][1]) / 2, (g[0][2] + g[2][0]) / 2}
		most, least := ε.Principal()
		strains[cell] = max(strains[cell], most, -least)
		rotations[cell] = max(rotations[cell], geom.Vec{g[2][1] - g[1][2], g[0][2] - g[2][0], g[1][0] - g[0][1]}.Norm()/2)
	})
	s.Strain, s.Rotation = slices.Max(strains), slices.Max(rotations)
}

// balance weighs the loads against the reactions. Its scale is the sum of the
// sizes of the nodal forces, since a pressure vessel's loads sum to nothing.
func (s *Solution) balance(nodes []geom.Vec, b, imbalance []float64) {
	sum, size := s.Weight, 0.0
	for _, load := range s.Loads {
		sum = sum.Plus(load)
	}
	for _, reaction := range s.Reactions {
		sum = sum.Plus(reaction.Resultant)
	}
	for i := 0; i < len(b); i += 3 {
		size += geom.Vec(b[i:]).Norm()
	}
	if size == 0 { // driven by displacements alone
		for _, force := range imbalance {
			size += math.Abs(force) / 2
		}
	}
	for _, reaction := range s.Reactions {
		size = max(size, reaction.Force.Norm())
	}
	box := geom.Bound(nodes...)
	s.Balance = physics.Imbalance(sum.Force.Norm(), size, s.Convergence.Noise)
	s.MomentBalance = physics.Imbalance(sum.About(box.Min.Mid(box.Max)).Norm()/box.Size().Norm(), size, s.Convergence.Noise)
}

// Tensor is symmetric: xx, yy, zz, xy, yz, xz.
type Tensor [6]float64

// Mat returns all nine components.
func (t Tensor) Mat() geom.Mat {
	return geom.Mat{{t[0], t[3], t[5]}, {t[3], t[1], t[4]}, {t[5], t[4], t[2]}}
}

// VonMises returns √(3 J₂).
func (t Tensor) VonMises() float64 {
	a, b, c := t[0]-t[1], t[1]-t[2], t[2]-t[0]
	return math.Sqrt((a*a+b*b+c*c)/2 + 3*(t[3]*t[3]+t[4]*t[4]+t[5]*t[5]))
}

// Principal returns the greatest and the least eigenvalue, by the Lode angle.
func (t Tensor) Principal() (most, least float64) {
	mean, radius := (t[0]+t[1]+t[2])/3, t.VonMises()/3
	if radius == 0 {
		return mean, mean
	}
	a, b, c := t[0]-mean, t[1]-mean, t[2]-mean
	j3 := a*b*c + 2*t[3]*t[4]*t[5] - a*t[4]*t[4] - b*t[5]*t[5] - c*t[3]*t[3]
	sin, cos := math.Sincos(math.Acos(max(-1, min(1, j3/radius/radius/radius/2))) / 3)
	return mean + 2*radius*cos, mean - radius*(cos+math.Sqrt(3)*sin)
}
