// Package femtest verifies a law by the method of manufactured solutions.
package femtest

import (
	"math"
	"testing"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh/meshtest"
	"github.com/proofload/proofload/internal/near"
)

// Manufactured is a chosen solution of −∇·flux(∇u) = f.
type Manufactured struct {
	Components int
	Law        fem.Law
	Flux       func(gradient geom.Mat) geom.Mat // the law, written independently
	U          func(geom.Vec) geom.Vec
}

// derivative returns ∂f/∂x along an axis, by differences of fourth order.
func derivative(f func(geom.Vec) geom.Vec, x geom.Vec, axis int) geom.Vec {
	const h = 2e-3
	at := func(k float64) geom.Vec { return f(x.AddScaled(k*h, geom.Axis(axis))) }
	return at(1).Sub(at(-1)).Scale(8).Sub(at(2).Sub(at(-2))).Scale(1 / (12 * h))
}

func (m Manufactured) gradient(x geom.Vec) (g geom.Mat) {
	for j := range 3 {
		g = g.AddOuter(1, derivative(m.U, x, j), geom.Axis(j))
	}
	return g
}

// Errors solves on a grid, with u held on faces 1 and 3 and its flux given on
// the others. It returns the L2 norms of the errors in u and in its gradient,
// taken with a finer quadrature than the stiffness has.
func (m Manufactured) Errors(t *testing.T, grid meshtest.Grid) (value, slope float64) {
	t.Helper()
	s, n := fem.NewSpace(grid.Mesh(t)), m.Components
	a := fem.NewOperator(s, n)
	a.SetStiffness([]fem.Law{m.Law})
	u, b, held := make([]float64, a.Size()), make([]float64, a.Size()), meshtest.Faces(1, 3)
	fem.AddLoad(b, s.Mesh, s.Body(), func(p *fem.Point) (f geom.Vec) {
		for j := range 3 {
			f = f.Sub(derivative(func(x geom.Vec) geom.Vec { return m.Flux(m.gradient(x)).Apply(geom.Axis(j)) }, p.X, j))
		}
		return f
	})
	fem.AddLoad(b, s.Mesh, meshtest.Faces(2, 4, 5, 6), func(p *fem.Point) geom.Vec { return m.Flux(m.gradient(p.X)).Apply(p.Normal) })
	for _, node := range s.NodesOf(held) {
		exact := m.U(s.Nodes[node])
		copy(u[int(node)*n:], exact[:n])
	}
	constraints, err := fem.NewConstraints(s, n, []fem.Support{{Region: held, Axes: [3]bool{true, n == 3, n == 3}}})
	if err != nil {
		t.Fatal(err)
	}
	solver, err := fem.NewSolver(t.Context(), a, constraints, fem.Options{})
	if err == nil {
		_, err = solver.Solve(t.Context(), u, b)
	}
	if err != nil {
		t.Fatal(err)
	}
	squares := fem.Integrate(s.Mesh, s.Body(), func(p *fem.Point) geom.Vec {
		_, tangents := p.Map(s.Nodes, p.Nodes)
		dual, miss, missSlope := tangents.Dual(), m.U(p.X), m.gradient(p.X)
		for i, node := range p.Nodes {
			var nodal geom.Vec
			copy(nodal[:n], u[int(node)*n:])
			miss = miss.AddScaled(-p.N[i], nodal)
			for k, d := range p.DN[i] {
				missSlope = missSlope.AddOuter(-d, nodal, dual[k])
			}
		}
		return geom.Vec{miss.Dot(miss), missSlope[0].Dot(missSlope[0]) + missSlope[1].Dot(missSlope[1]) + missSlope[2].Dot(missSlope[2])}
	})
	return math.Sqrt(squares[0]), math.Sqrt(squares[1])
}

// CheckRates requires, on a curved body, errors of order p + 1 in u and p in its
// gradient. The margin of 0.1 allows for meshes of finite size.
func (m Manufactured) CheckRates(t *testing.T) {
	t.Helper()
	for order, n := range map[int]int{1: 16, 2: 8} {
		on := func(n int) meshtest.Grid {
			return meshtest.Grid{Cells: [3]int{n, 2 * n, n}, Order: order, Map: meshtest.Tube}
		}
		coarse, coarseSlope := m.Errors(t, on(n))
		fine, fineSlope := m.Errors(t, on(2*n))
		t.Logf("order %d: rates %.2f in L2 and %.2f in H1, error %.1e", order, math.Log2(coarse/fine), math.Log2(coarseSlope/fineSlope), fine)
		near.Absolute(t, "the rate of the value", math.Log2(coarse/fine), float64(order+1), 0.1)
		near.Absolute(t, "the rate of the gradient", math.Log2(coarseSlope/fineSlope), float64(order), 0.1)
		near.Absolute(t, "the error", fine, 0, map[int]float64{1: 1e-2, 2: 1e-4}[order])
	}
}

// CheckPatch requires that a distorted mesh of straight cells gives a polynomial
// of the elements' own order exactly, up to the solver's tolerance.
func (m Manufactured) CheckPatch(t *testing.T) {
	t.Helper()
	for order := 1; order <= 2; order++ {
		m.U = func(x geom.Vec) (u geom.Vec) {
			q := float64(order - 1)
			all := geom.Vec{1 + 2*x[0] - x[1] + q*x[0]*x[2], x[2] - 3*x[0] + q*x[1]*x[1], x[1] + x[2] - q*x[0]*x[1]}
			copy(u[:m.Components], all[:])
			return u
		}
		value, slope := m.Errors(t, meshtest.Grid{Cells: [3]int{4, 3, 3}, Order: order, Map: meshtest.Box(geom.Vec{2, 1, 0.5}), Jitter: 0.2})
		near.Absolute(t, "the patch test's error", value+slope, 0, 1e-7)
	}
}
