package flow

import (
	"errors"
	"iter"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh/meshtest"
	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/physics"
)

// both solves on a grid and on its raised space, step by step, and returns the last solutions.
func both(t *testing.T, grid meshtest.Grid, p Problem) (plain, rich *Solution, failure error) {
	t.Helper()
	p.Walls.Dimension, p.Slip.Dimension = 2, 2
	space, options := fem.NewSpace(grid.Mesh(t)), fem.Options{Trail: new(fem.Trail)}
	next, stop := iter.Pull(func(yield func(*Solution) bool) {
		failure = p.Solve(t.Context(), space.Raised(), options, func(s *Solution) error { yield(s); return nil })
	})
	defer stop()
	if err := p.Solve(t.Context(), space, options, func(s *Solution) error { plain = s; rich, _ = next(); return nil }); err != nil {
		t.Fatal(err)
	}
	return plain, rich, failure
}

// sharper requires that the raised space leaves at most a third of each error, so that
// twice the change covers it with room to spare.
func sharper(t *testing.T, grid meshtest.Grid, p Problem, errs map[string]func(*Solution) float64) (plain, rich *Solution) {
	t.Helper()
	plain, rich, err := both(t, grid, p)
	if err != nil {
		t.Fatal(err)
	}
	for name, miss := range errs {
		t.Logf("%s: %.2e, then %.2e", name, miss(plain), miss(rich))
		near.Absolute(t, "the raised error of "+name, miss(rich), 0, math.Abs(miss(plain))/3)
	}
	return plain, rich
}

// distance returns the root mean square error of a field.
func distance(field func(*Solution) []float64, exact func(geom.Vec) geom.Vec) func(*Solution) float64 {
	return func(s *Solution) float64 {
		values := field(s)
		sums := fem.Integrate(s.Mesh, s.Mesh.Body(), func(p *fem.Point) geom.Vec {
			var u geom.Vec
			p.Interpolate(u[:len(values)/len(s.Mesh.Nodes)], values, p.Nodes)
			u = u.Sub(exact(p.X))
			return geom.Vec{u.Dot(u), 1}
		})
		return math.Sqrt(sums[0] / sums[1])
	}
}

func TestRaisedKovasznay(t *testing.T) {
	p, on, exact, pressure := kovasznay()
	sharper(t, on(6), p, map[string]func(*Solution) float64{
		"the velocity": distance((*Solution).Velocity, exact),
		"the pressure": distance((*Solution).Pressure, func(x geom.Vec) geom.Vec { return geom.Vec{pressure(x)} }),
	})
}

// The rigid rotation of TestCurvedSlip has a quadratic pressure.
func TestRaisedCurvedSlip(t *testing.T) {
	exact := func(x geom.Vec) geom.Vec { return geom.Vec{-x[1], x[0]} }
	_, rich := sharper(t, meshtest.Grid{Cells: [3]int{3, 5, 2}, Order: 2, Map: meshtest.Tube, Jitter: 0.1}, Problem{
		Fluids: []Fluid{{1, 1}}, Slip: faces(1, 2, 5, 6), Inlets: []Inlet{{Region: faces(3, 4), Velocity: given(func(x geom.Vec, _ float64) geom.Vec { return exact(x) })}},
	}, map[string]func(*Solution) float64{
		"the velocity": distance((*Solution).Velocity, exact),
		"the pressure": distance((*Solution).Pressure, func(x geom.Vec) geom.Vec { return geom.Vec{(x[0]*x[0]+x[1]*x[1])/2 - 1.25} }),
	})
	// The ordinary force gains from cancellation, so this is held to the pressure's own error.
	near.Absolute(t, "the force on the outer face", rich.Forces().Over(faces(2)).Force[0], 1.5, 1.5e-3)
}

var (
	duct = meshtest.Grid{Cells: [3]int{6, 4, 4}, Order: 2, Map: meshtest.Box(geom.Vec{2, 1, 1}), Jitter: 0.15}
	// ends are those of duct, at two pressures.
	ends = func(drop float64) []Opening {
		return []Opening{{faces(1), physics.Constant(drop)}, {faces(2), physics.Constant(0)}}
	}
)

// ductRate is the rate through a unit square with a unit viscosity, under a unit pressure gradient.
const ductRate = 0.0351443

func TestRaisedInletProfile(t *testing.T) {
	plain, rich := sharper(t, duct, Problem{
		Fluids: []Fluid{{20, 1}}, Walls: faces(3, 4, 5, 6), Inlets: []Inlet{{Region: faces(1), Rate: new(physics.Constant(1))}}, Openings: ends(0)[1:],
	}, map[string]func(*Solution) float64{
		"the drag": func(s *Solution) float64 { return s.Forces().Over(faces(3, 4, 5, 6)).Force[0] - 2/ductRate },
	})
	near.Relative(t, "the inflow", -rich.Outflow(faces(1)), 1, 1e-9)
	near.Relative(t, "the outflow", rich.Outflow(faces(2)), 1, 1e-4)
	// Viscosity takes the power that the pressure drop gives, and the drop is 2 / ductRate.
	rough := rich.Roughness()
	near.Relative(t, "the whole energy", rough.Whole, 2/ductRate, 2e-3)
	// The ordinary flow takes more power by the energy of its error, which roughness should tell.
	excess := plain.Roughness().Whole - 2/ductRate
	near.Absolute(t, "the rough energy over the excess, as a power of 2", math.Log2(floats.Sum(rough.Cells)/excess), 0, 1)
}

// A wall that moves along the duct, with slip at the sides, drags Couette's flow. With a
// pressure drop it lies in the quadratic space, and neither the mouths' term nor cubic
// elements may change it, even at a Reynolds number of 700.
func TestMouthsFollowAMovingWall(t *testing.T) {
	p := Problem{Fluids: []Fluid{{1000, 1}}, Walls: faces(3), Slip: faces(5, 6), Inlets: []Inlet{{Region: faces(4), Velocity: physics.Uniform(geom.Vec{1})}}, Openings: ends(4)}
	plain, rich, err := both(t, duct, p)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range []*Solution{plain, rich} {
		near.Absolute(t, "the error", distance((*Solution).Velocity, func(x geom.Vec) geom.Vec { return geom.Vec{x[1] * (2 - x[1])} })(s), 0, 1e-5)
		near.Relative(t, "the drag of the wall at rest", s.Forces().Over(faces(3)).Force[0], 4, 1e-3)
	}
}

// The reference sums the duct's Fourier modes over the same steps, so that the error is the mesh's.
func TestRaisedStartUp(t *testing.T) {
	const step, steps, drop = 0.005, 8, 2000
	rate := 0.0
	for i := range 10000 {
		m, n := float64(2*(i/100)+1)*math.Pi, float64(2*(i%100)+1)*math.Pi
		λ := m*m + n*n
		rate += drop / 2 * 64 / (m * m * n * n * λ) * (1 - math.Pow(1+λ*step, -steps))
	}
	sharper(t, duct, Problem{
		Fluids: []Fluid{{1, 1}}, Walls: faces(3, 4, 5, 6), Openings: ends(drop), Transient: &physics.Stepping{Step: step, Steps: steps, Order: 1},
	}, map[string]func(*Solution) float64{"the rate": func(s *Solution) float64 { return s.Outflow(faces(2)) - rate }})
}

// This inflow and outflow balance at the nodes of quadratic facets, but not between them.
func TestRaisedFailureIsDistinct(t *testing.T) {
	jet := given(func(x geom.Vec, _ float64) geom.Vec {
		return geom.Vec{1 + x[0]*math.Pow(math.Sin(8*math.Pi*x[1]), 2)}
	})
	grid := duct
	grid.Jitter = 0
	_, _, err := both(t, grid, Problem{Fluids: []Fluid{{1, 1}}, Slip: faces(3, 4, 5, 6), Inlets: []Inlet{{Region: faces(1, 2), Velocity: jet}}})
	if !errors.Is(err, ErrUnresolved) {
		t.Errorf("the raised space gave %v", err)
	}
}
