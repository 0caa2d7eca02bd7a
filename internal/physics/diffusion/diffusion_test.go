package diffusion

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/fem/femtest"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh/meshtest"
	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/physics"
)

var (
	faces        = meshtest.Faces
	constant     = physics.Constant
	bar          = meshtest.Grid{Cells: [3]int{6, 3, 3}, Order: 2, Map: meshtest.Box(geom.Vec{2, 1, 0.5}), Jitter: 0.2}
	manufactured = femtest.Manufactured{
		Components: 1, Law: conductor{3, 5, 2},
		Flux: func(g geom.Mat) geom.Mat { return geom.Mat{{3 * g[0][0], 5 * g[0][1], 2 * g[0][2]}} },
		U:    func(x geom.Vec) geom.Vec { return geom.Vec{math.Sin(x[0]+x[2]) * math.Exp(x[1]/2)} },
	}
)

func isotropic(values ...float64) (all []geom.Vec) {
	for _, k := range values {
		all = append(all, geom.Vec{k, k, k})
	}
	return all
}

func TestPatch(t *testing.T) { manufactured.CheckPatch(t) }
func TestRates(t *testing.T) { manufactured.CheckRates(t) }

func solve(t *testing.T, grid meshtest.Grid, p Problem) (s *Solution) {
	t.Helper()
	if err := p.Solve(t.Context(), fem.NewSpace(grid.Mesh(t)), fem.Options{}, func(last *Solution) error { s = last; return nil }); err != nil {
		t.Fatal(err)
	}
	near.Absolute(t, "the balance", s.Balance(), 0, 1e-7)
	return s
}

// A slab with a source q, insulated at x = 0 and cooled at x = L, peaks at
// T∞ + q L / h + q L² / 2k. Quadratic elements hold that exactly.
func TestSourceAndFilm(t *testing.T) {
	body := bar.Mesh(t).Body()
	s := solve(t, bar, Problem{Conductivity: isotropic(4), Inflows: []Inflow{{body, constant(10), true}}, Films: []Film{{faces(2), constant(5), constant(300), false}}})
	near.Absolute(t, "the peak", slices.Max(s.Value()), 300+10*2/5.0+10*4/8.0, 1e-6)
	near.Relative(t, "the rate", s.Entering().Over(faces(2)).Force[0], -10, 1e-7)
}

// Conductances in series add as resistances, and the flux keeps its value in each
// material however far apart they are.
func TestTwoMaterials(t *testing.T) {
	halves := bar
	halves.Halves = true
	k := []float64{1e6, 1}
	s := solve(t, halves, Problem{Conductivity: isotropic(k...), Held: []Held{{faces(1), constant(1), false}, {faces(2), constant(0), false}}})
	near.Relative(t, "the rate", s.Entering().Over(faces(1)).Force[0], 0.5/(1/k[0]+1/k[1]), 1e-7)

	s = solve(t, halves, Problem{Conductivity: isotropic(k...), Held: []Held{{faces(3), constant(1), false}, {faces(4), constant(0), false}}})
	for c := range s.Mesh.CellCount() {
		for _, node := range s.Mesh.Cell(c) {
			near.Relative(t, "the flux beside the interface", s.Flux()[3*node+1], k[s.Mesh.SolidOf(c)], 1e-6)
		}
	}
}

// Radially through a quarter tube, R = 2 ln(r₂/r₁) / (π σ height).
func TestTerminal(t *testing.T) {
	tube := meshtest.Grid{Cells: [3]int{6, 10, 3}, Order: 2, Map: meshtest.Tube}
	s := solve(t, tube, Problem{Conductivity: isotropic(5), Held: []Held{{faces(1), constant(3), true}, {faces(2), constant(12), false}}})
	resistance := 2 * math.Ln2 / (math.Pi * 5)
	near.Relative(t, "the drop", s.Level(0), 3*resistance, 1e-4)
	near.Relative(t, "the power", floats.Sum(s.Dissipation()), 9*resistance, 1e-4)
	near.Relative(t, "the current", s.Entering().Over(faces(2)).Force[0], -3, 1e-7)
}

// Two held faces that meet share the nodes of their edge. By symmetry each takes
// half of the source.
func TestHeldFacesShareAnEdge(t *testing.T) {
	cube := meshtest.Grid{Cells: [3]int{8, 6, 2}, Order: 2, Map: meshtest.Box(geom.Vec{1, 1, 1})}
	s := solve(t, cube, Problem{Conductivity: isotropic(1), Inflows: []Inflow{{cube.Mesh(t).Body(), constant(2), true}}, Held: []Held{{faces(1, 3), constant(0), false}}})
	near.Relative(t, "one face's rate", s.Entering().Over(faces(1)).Force[0], -1, 1e-3)
}

func TestFaults(t *testing.T) {
	space := fem.NewSpace(bar.Mesh(t))
	if _, ok := errors.AsType[*physics.LooseError](Problem{Held: []Held{{faces(1), constant(1), true}}}.Check(space)); !ok {
		t.Error("a body with only a terminal passed")
	}
	for _, terminal := range []bool{false, true} {
		if _, ok := errors.AsType[*fem.ConflictError](Problem{Held: []Held{{faces(1), constant(0), false}, {faces(3), constant(1), terminal}}}.Check(space)); !ok {
			t.Error("different values on one edge passed")
		}
	}
}

// u = x² e⁻ᵗ lies in the space at every time, so all the error is the steps'.
func TestOrderInTime(t *testing.T) {
	exact := func(x geom.Vec, t float64) float64 { return x[0] * x[0] * math.Exp(-t) }
	source := physics.Value{Timed: true, At: func(x geom.Vec, t float64) float64 { return -3*exact(x, t) - 2*math.Exp(-t) }}
	for order := 1; order <= 2; order++ {
		miss := func(steps int) (worst float64) {
			s := solve(t, bar, Problem{
				Conductivity: isotropic(1), Held: []Held{{faces(2), physics.Value{At: exact, Timed: true}, false}}, Inflows: []Inflow{{bar.Mesh(t).Body(), source, false}},
				Transient: &Transient{physics.Stepping{Step: 2 / float64(steps), Steps: steps, Order: order}, []float64{3}, physics.Value{At: exact}},
			})
			for i, x := range s.Mesh.Nodes {
				worst = max(worst, math.Abs(s.Value()[i]-exact(x, 2)))
			}
			return worst
		}
		rate := math.Log2(miss(40) / miss(80))
		t.Logf("order %d: rate %.2f", order, rate)
		near.Absolute(t, "the rate", rate, float64(order), 0.1)
	}
}

// A body that conducts well and radiates to empty space follows
// T = (T₀⁻³ + 3 ε σ A t / C)^(−1/3), and with a source settles at (P / ε σ A)^¼.
func TestRadiation(t *testing.T) {
	const area = 7
	p := Problem{Conductivity: isotropic(1e7), Films: []Film{{faces(1, 2, 3, 4, 5, 6), constant(0.5), constant(0), true}}}
	p.Transient = &Transient{physics.Stepping{Step: 5, Steps: 200, Order: 2}, []float64{1e5}, constant(800)}
	near.Relative(t, "the temperature", solve(t, bar, p).Value()[0], math.Pow(1.0/800/800/800+1.5*stefanBoltzmann*area*1000/1e5, -1.0/3), 1e-4)

	p.Transient, p.Inflows = nil, []Inflow{{faces(1), constant(1000), true}}
	near.Relative(t, "the steady temperature", solve(t, bar, p).Value()[0], math.Pow(1000/(0.5*stefanBoltzmann*area), 0.25), 1e-5)
}
