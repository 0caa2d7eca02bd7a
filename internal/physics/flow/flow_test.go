package flow

import (
	"math"
	"testing"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh/meshtest"
	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/physics"
)

var faces = meshtest.Faces

func given(u func(x geom.Vec, t float64) geom.Vec) (v physics.Vector) {
	for i := range v {
		v[i] = physics.Value{Timed: true, At: func(x geom.Vec, t float64) float64 { return u(x, t)[i] }}
	}
	return v
}

// miss solves, and returns the last solution with its largest error in velocity.
func miss(t *testing.T, grid meshtest.Grid, p Problem, exact func(geom.Vec) geom.Vec) (s *Solution, worst float64) {
	t.Helper()
	p.Walls.Dimension, p.Slip.Dimension = 2, 2
	if err := p.Solve(t.Context(), fem.NewSpace(grid.Mesh(t)), fem.Options{}, func(last *Solution) error { s = last; return nil }); err != nil {
		t.Fatal(err)
	}
	for i, x := range s.Mesh.Nodes {
		worst = max(worst, geom.Vec(s.Velocity()[3*i:]).Sub(exact(x)).Norm())
	}
	return s, worst
}

// Kovasznay's flow behind a grid is an exact solution with strong convection. The
// domain is closed, so its pressure has a mean of zero.
func kovasznay() (p Problem, on func(n int) meshtest.Grid, exact func(geom.Vec) geom.Vec, pressure func(geom.Vec) float64) {
	const re = 40
	λ := re/2 - math.Sqrt(re*re/4+4*math.Pi*math.Pi)
	exact = func(x geom.Vec) geom.Vec {
		sin, cos := math.Sincos(2 * math.Pi * x[1])
		return geom.Vec{1 - math.Exp(λ*x[0])*cos, λ / (2 * math.Pi) * math.Exp(λ*x[0]) * sin}
	}
	p = Problem{Fluids: []Fluid{{1, 1.0 / re}}, Slip: faces(5, 6), Inlets: []Inlet{{Region: faces(1, 2, 3, 4), Velocity: given(func(x geom.Vec, _ float64) geom.Vec { return exact(x) })}}}
	on = func(n int) meshtest.Grid {
		return meshtest.Grid{Cells: [3]int{n, n, 2}, Order: 2, Map: meshtest.Box(geom.Vec{1, 1, 2 / float64(n)})}
	}
	return p, on, exact, func(x geom.Vec) float64 { return (math.Expm1(2*λ)/(2*λ) - math.Exp(2*λ*x[0])) / 2 }
}

func TestKovasznay(t *testing.T) {
	p, on, exact, pressure := kovasznay()
	_, coarse := miss(t, on(12), p, exact)
	s, fine := miss(t, on(24), p, exact)
	if rate := math.Log2(coarse / fine); rate < 2.9 || fine > 1e-3 {
		t.Errorf("the error is %.1e, with a rate of %.2f", fine, rate)
	}
	for i, x := range s.Mesh.Nodes {
		near.Absolute(t, "the pressure", s.Pressure()[i], pressure(x), 2e-3)
	}
}

// A rigid rotation has no shear, so it must pass between curved slip faces unchanged.
// They then carry its pressure, ρ ω² r² / 2 less the mean.
func TestCurvedSlip(t *testing.T) {
	exact := func(x geom.Vec) geom.Vec { return geom.Vec{-x[1], x[0]} }
	s, worst := miss(t, meshtest.Grid{Cells: [3]int{6, 14, 2}, Order: 2, Map: meshtest.Tube, Jitter: 0.1}, Problem{
		Fluids: []Fluid{{1, 1}}, Slip: faces(1, 2, 5, 6), Inlets: []Inlet{{Region: faces(3, 4), Velocity: given(func(x geom.Vec, _ float64) geom.Vec { return exact(x) })}},
	}, exact)
	near.Absolute(t, "the error", worst, 0, 2e-3)
	near.Relative(t, "the force on the outer face", s.Forces().Over(faces(2)).Force[0], 2*(2-1.25), 0.01)
}

// Between slip faces, a pressure drop sin t over a unit length drives the plug
// u = (1 − cos t) / ρ, which lies in the space. All the error is the steps'.
func TestOrderInTime(t *testing.T) {
	drop := physics.Value{Timed: true, At: func(_ geom.Vec, t float64) float64 { return math.Sin(t) }}
	for order := 1; order <= 2; order++ {
		after := func(steps int) float64 {
			_, worst := miss(t, meshtest.Grid{Cells: [3]int{3, 2, 2}, Order: 2, Map: meshtest.Box(geom.Vec{1, 1, 1})}, Problem{
				Fluids: []Fluid{{2, 1}}, Slip: faces(3, 4, 5, 6), Openings: []Opening{{faces(1), drop}, {faces(2), physics.Constant(0)}},
				Transient: &physics.Stepping{Step: 2 / float64(steps), Steps: steps, Order: order},
			}, func(geom.Vec) geom.Vec { return geom.Vec{(1 - math.Cos(2)) / 2} })
			return worst
		}
		rate := math.Log2(after(40) / after(80))
		t.Logf("order %d: rate %.2f", order, rate)
		near.Absolute(t, "the rate", rate, float64(order), 0.1)
	}
}
