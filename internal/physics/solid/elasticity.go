// Package solid solves linear elasticity at small strain:
//
//	∇·σ + ρ g = 0                            in the body
//	σ = λ tr(ε) I + 2 μ ε − (3λ + 2μ) α ΔT I,  ε = (∇u + ∇uᵀ)/2
//	u, or some of its components, given      on supports
//	σ n = t                                  on other faces
//
// In weak form, ∫ σ(u) : ∇v = ∫ ρ g·v + ∮ t·v. Displacements are in m and
// stresses in Pa, positive in tension; n points out of the body. See Hughes, The
// Finite Element Method, chapter 2.
package solid

import (
	"simd"
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
)

// Material is isotropic.
type Material struct{ Young, Poisson, Density, Expansion float64 }

// Lame returns λ and μ.
func (m Material) Lame() (λ, μ float64) {
	return m.Young * m.Poisson / ((1 + m.Poisson) * (1 - 2*m.Poisson)), m.Young / (2 + 2*m.Poisson)
}

// stress returns σ, given the displacement's gradient and ΔT.
func (m Material) stress(g *geom.Mat, warming float64) Tensor {
	λ, μ := m.Lame()
	mean := λ*(g[0][0]+g[1][1]+g[2][2]) - (3*λ+2*μ)*m.Expansion*warming
	return Tensor{mean + 2*μ*g[0][0], mean + 2*μ*g[1][1], mean + 2*μ*g[2][2], μ * (g[0][1] + g[1][0]), μ * (g[1][2] + g[2][1]), μ * (g[0][2] + g[2][0])}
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
	Materials   []Material // of each solid
	Supports    []fem.Support
	Foundations []Foundation
	Loads       []Load
	Masses      []PointMass // for modes; their weight is among the Loads
	Gravity     geom.Vec
	Warming     []float64 // if set, ΔT at each node of the parted mesh
}

// Solution is the fields and the forces.
type Solution struct {
	physics.Solution
	Displacement []float64       // three at each node
	Stress       []float64       // a Tensor at each node
	Reactions    fem.Flows       // what the supports exert on the body
	Loads        []fem.Resultant // the integral of each Load
	Weight       fem.Resultant
	// Balance and MomentBalance are what loads and reactions fail to cancel, over their size.
	Balance, MomentBalance float64

	problem     Problem
	stiffness   *fem.Operator
	constraints *fem.Constraints
	solver      *fem.Solver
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
	return constraints, loose(p.restraints(s))
}

func (p Problem) stressAt(s *fem.Space, cell *fem.Sampled, q int) Tensor {
	var warming [1]float64
	if p.Warming != nil {
		parted, _ := s.Parted()
		cell.Points[q].Interpolate(warming[:], p.Warming, parted.Cell(cell.Cell))
	}
	return p.Materials[cell.Solid].stress(&cell.Points[q].Gradient, warming[0])
}

func (s *Solution) recoverStress(a *fem.Operator, u []float64) {
	s.Stress = a.Recover(s.Mesh, u, 6, func(dst []float64, cell *fem.Sampled, q int) {
		*(*Tensor)(dst) = s.problem.stressAt(a.Space, cell, q)
	})
	s.smoothPressure(a, u)
}

// Deformation returns, for each cell, the largest principal strain in size and the
// largest angle in radians at its quadrature points.
func (s *Solution) Deformation() (strains, rotations []float64) {
	a := s.stiffness
	strains, rotations = make([]float64, a.CellCount()), make([]float64, a.CellCount())
	a.Sample(s.Displacement, func(sampled *fem.Sampled) {
		for q := range sampled.Points {
			cell, g := sampled.Cell, &sampled.Points[q].Gradient
			ε := Tensor{g[0][0], g[1][1], g[2][2], (g[0][1] + g[1][0]) / 2, (g[1][2] + g[2][1]) / 2, (g[0][2] + g[2][0]) / 2}
			most, least := ε.Principal()
			strains[cell] = max(strains[cell], most, -least)
			rotations[cell] = max(rotations[cell], geom.Vec{g[2][1] - g[1][2], g[0][2] - g[2][0], g[1][0] - g[0][1]}.Norm()/2)
		}
	})
	return strains, rotations
}

// Roughness says where elements of one order less fail to follow the displacement.
func (s *Solution) Roughness() fem.Roughness { return s.stiffness.Roughness(s.Displacement) }

// smoothPressure mends the mean stress of nearly incompressible solids. There λ
// magnifies a dilatation that swings from point to point, whose projection onto
// continuous linear functions is sound, as in a mixed element.
func (s *Solution) smoothPressure(a *fem.Operator, u []float64) {
	stiff := func(m Material) bool { return m.Poisson > 0.4 }
	if !slices.ContainsFunc(s.problem.Materials, stiff) {
		return
	}
	mean := a.Project(s.Mesh, u, func(cell *fem.Sampled, q int) float64 { return s.problem.stressAt(a.Space, cell, q).Mean() })
	for i, m := range s.problem.Materials {
		if !stiff(m) {
			continue
		}
		for _, node := range s.Mesh.NodesOf(mesh.Region{Dimension: 3, Tags: []int{a.Solids[i].Tag}}) {
			σ := (*Tensor)(s.Stress[6*node:])
			shift := mean[node] - σ.Mean()
			σ[0], σ[1], σ[2] = σ[0]+shift, σ[1]+shift, σ[2]+shift
		}
	}
}
