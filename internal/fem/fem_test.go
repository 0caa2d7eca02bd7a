package fem

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/mesh/meshtest"
	"github.com/proofload/proofload/internal/near"
)

func TestShapes(t *testing.T) {
	for _, order := range []int{1, 2} {
		nodes := []Barycentric{{1}, {1: 1}, {2: 1}, {3: 1}}
		for _, ends := range mesh.CellEdges[:6*(order-1)] {
			var λ Barycentric
			λ[ends[0]], λ[ends[1]] = 0.5, 0.5
			nodes = append(nodes, λ)
		}
		for i, λ := range nodes {
			for j, n := range ShapeAt(3, order, λ).N {
				near.Absolute(t, "a shape function at a node", n, map[bool]float64{true: 1}[i == j], 1e-15)
			}
		}
		const h = 1e-6
		for d := range 3 {
			ahead, behind := Barycentric{0.1 - h, 0.2, 0.3, 0.4}, Barycentric{0.1 + h, 0.2, 0.3, 0.4}
			ahead[d+1], behind[d+1] = ahead[d+1]+h, behind[d+1]-h
			for i, slope := range ShapeAt(3, order, Barycentric{0.1, 0.2, 0.3, 0.4}).DN {
				near.Absolute(t, "a derivative", slope[d], (ShapeAt(3, order, ahead).N[i]-ShapeAt(3, order, behind).N[i])/(2*h), 1e-9)
			}
		}
	}
}

// Over a simplex of dimension d, ∫ λ₀ᵃ λ₁ᵇ = a! b! / (a + b + d)!.
func TestQuadrature(t *testing.T) {
	factorial := func(n int) float64 { return math.Gamma(float64(n + 1)) }
	for dimension := 1; dimension <= 3; dimension++ {
		for degree := range min(7, 5+dimension) {
			rule := NewRule(dimension, 1, degree)
			for a := range degree + 1 {
				sum := 0.0
				for q, s := range rule.Shapes {
					sum += rule.Weights[q] * math.Pow(s.N[0], float64(a)) * math.Pow(s.N[1], float64(degree-a))
				}
				near.Relative(t, fmt.Sprint("the integral ", dimension, degree, a), sum, factorial(a)*factorial(degree-a)/factorial(degree+dimension), 1e-13)
			}
		}
	}
}

// strain is the law whose flux is the symmetric gradient, and unit the identity.
type (
	strain struct{}
	unit   struct{}
)

func (unit) Flux([]Gradient) {}

func (strain) Flux(points []Gradient) {
	for q := range points {
		g := points[q]
		for i := range 9 * len(g[0][0]) {
			points[q][i%3][i/3%3][i/9] = g[i%3][i/3%3][i/9] + g[i/3%3][i%3][i/9]
		}
	}
}

func wave(n, k int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = math.Sin(float64(k * (i + 1)))
	}
	return x
}

// The vector kernels must give the energy that the textbook's loop gives, and the
// assembled matrix the same products.
func TestOperator(t *testing.T) {
	for _, order := range []int{1, 2} {
		s := NewSpace(meshtest.Grid{Cells: [3]int{5, 7, 3}, Order: order, Map: meshtest.Tube, Jitter: 0.15}.Mesh(t))
		a := NewOperator(s, 3)
		a.SetStiffness([]Law{unit{}})
		a.AddFilm([]int{1, 6}, func(p *Point) float64 { return 2 + p.X[0] })
		u, v, au, assembled := wave(a.Size(), 1), wave(a.Size(), 2), make([]float64, a.Size()), make([]float64, a.Size())
		want := Integrate(s.Mesh, meshtest.Faces(1, 6), func(p *Point) geom.Vec {
			var x, y geom.Vec
			p.Interpolate(x[:], u, p.Nodes)
			p.Interpolate(y[:], v, p.Nodes)
			return geom.Vec{(2 + p.X[0]) * x.Dot(y)}
		})[0]
		rule := s.gaussRule()
		for c := range s.CellCount() {
			for q, shape := range rule.Shapes {
				_, tangents := shape.Map(s.Nodes, s.Cell(c))
				var du, dv geom.Mat
				for i, node := range s.Cell(c) {
					dual, d := tangents.Dual(), shape.DN[i]
					gradient := dual[0].Scale(d[0]).AddScaled(d[1], dual[1]).AddScaled(d[2], dual[2])
					du, dv = du.AddOuter(1, triples(u)[node], gradient), dv.AddOuter(1, triples(v)[node], gradient)
				}
				want += rule.Weights[q] * tangents.Det() * (du[0].Dot(dv[0]) + du[1].Dot(dv[1]) + du[2].Dot(dv[2]))
			}
		}
		a.Apply(au, u)
		near.Relative(t, "the energy", linalg.Dot(v, au), want, 1e-10)
		a.assemble(s.pattern(false)).Apply(assembled, u)
		near.Relative(t, "the assembled energy", linalg.Dot(v, assembled), want, 1e-10)
	}
}

func solve(t *testing.T, grid meshtest.Grid, components int, options Options) ([]float64, Convergence) {
	t.Helper()
	s := NewSpace(grid.Mesh(t))
	a, supports := NewOperator(s, components), []Support{{Region: meshtest.Faces(3), Axes: [3]bool{true, components == 3, components == 3}}}
	a.SetStiffness([]Law{map[int]Law{1: unit{}, 3: strain{}}[components]})
	if components == 3 && grid.Cells[0] > 1 {
		supports = append(supports, Support{Region: meshtest.Faces(1), Normal: true})
	}
	x, b := make([]float64, a.Size()), make([]float64, a.Size())
	AddLoad(b, s.Mesh, meshtest.Faces(4), func(*Point) geom.Vec { return geom.Vec{1, 2, 3} })
	c, err := NewConstraints(s, components, supports)
	if err != nil {
		t.Fatal(err)
	}
	solver, err := NewSolver(t.Context(), a, c, options)
	if err != nil {
		t.Fatal(err)
	}
	report, err := solver.Solve(t.Context(), x, b)
	if err != nil {
		t.Fatal(err)
	}
	return x, report
}

func TestMethodsAgree(t *testing.T) {
	for _, components := range []int{1, 3} {
		for _, order := range []int{1, 2} {
			grid := meshtest.Grid{Cells: [3]int{8, 16, 8}, Order: order, Map: meshtest.Tube, Jitter: 0.1}
			want, _ := solve(t, grid, components, Options{Method: Direct})
			for method, most := range map[Method]int{Direct: 3, TwoLevel: 25, Algebraic: 35} {
				got, report := solve(t, grid, components, Options{Method: method})
				linalg.Combine(got, -1, want, 1)
				near.Absolute(t, string(method), linalg.Norm(got)/linalg.Norm(want), 0, 1e-7)
				if report.Iterations > most || report.Residual > 1.1*Tolerance {
					t.Errorf("order %d with %d components: %+v", order, components, report)
				}
			}
		}
	}
}

// Linear cells lock in a thin sheet, so the coarse level is of little help there.
func TestStubbornSystemIsFactored(t *testing.T) {
	sheet := meshtest.Grid{Cells: [3]int{1, 20, 20}, Order: 2, Map: meshtest.Box(geom.Vec{0.001, 1, 1})}
	if _, report := solve(t, sheet, 3, Options{}); report.Method != Direct || report.Iterations > 100 {
		t.Errorf("%+v", report)
	}
}

func TestThreadsDoNotChangeABit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	grid := meshtest.Grid{Cells: [3]int{12, 16, 12}, Order: 2, Map: meshtest.Tube, Jitter: 0.1}
	for _, method := range []Method{TwoLevel, Algebraic} {
		runtime.GOMAXPROCS(1)
		want, _ := solve(t, grid, 3, Options{Method: method})
		runtime.GOMAXPROCS(7)
		if got, _ := solve(t, grid, 3, Options{Method: method}); !slices.Equal(got, want) {
			t.Errorf("%s differs between 1 and 7 threads", method)
		}
	}
}

func TestLocate(t *testing.T) {
	m := meshtest.Grid{Cells: [3]int{3, 4, 3}, Order: 2, Map: meshtest.Tube, Jitter: 0.1}.Mesh(t)
	for i := range 50 {
		_, _, gap := Locate(m, meshtest.Tube(geom.Vec{0.01 + 0.98*float64(i%5)/4, float64(i) / 49, float64(i%3) / 2}))
		near.Absolute(t, "the gap", gap, 0, 1e-12)
	}
	if _, _, gap := Locate(m, geom.Vec{0.5, 0.5, 0.5}); gap < 0.29 {
		t.Errorf("a point in the bore is %g from the mesh", gap)
	}
}

// stokes is the mixed law of creeping flow, with a pressure term that is stable on the
// linear level if tau is not zero.
type stokes struct{ tau float64 }

func (s stokes) Respond(p *Points, _ *[3]Nodal) {
	p.Force = [3]Nodal{}
	for l := range p.Pressure[0] {
		for q := range 4 {
			pressure, g := p.Pressure[q][l], &p.Gradient[q]
			p.Pressure[q][l] = g[0][0][l] + g[1][1][l] + g[2][2][l]
			for i := range 3 {
				g[i][i][l] -= pressure
			}
		}
		for i := range 3 {
			p.PressureGradient[i][l] *= s.tau
		}
	}
}

func TestMixedPreconditioners(t *testing.T) {
	s := NewSpace(meshtest.Grid{Cells: [3]int{4, 12, 4}, Order: 2, Map: meshtest.Tube, Jitter: 0.1}.Mesh(t))
	c, _ := NewConstraints(s, 3, []Support{{Region: meshtest.Faces(1, 5, 6), Axes: [3]bool{true, true, true}}, {Region: meshtest.Faces(2), Normal: true}})
	viscous := NewOperator(s, 3)
	a, stable := viscous.Clone(), viscous.Clone()
	viscous.SetStiffness([]Law{unit{}})
	a.SetMixed(func(int) MixedLaw { return stokes{} })
	stable.SetMixed(func(int) MixedLaw { return stokes{4e-3} })
	solver, err := NewMixedSolver(c, Options{})
	if err != nil {
		t.Fatal(err)
	}
	x, b, r := make([]float64, a.Size()), wave(a.Size(), 1), make([]float64, a.Size())
	solver.Project(b)
	for i, most := range []int{80, 15} {
		if i == 0 {
			err = solver.Prepare(t.Context(), a, viscous, stable)
		} else {
			solver.Worth()
			err = solver.Factor(t.Context(), a)
		}
		if err == nil {
			_, _, err = solver.Solve(t.Context(), a, x, b, 1e-8, most)
		}
		if err != nil {
			t.Fatal(err)
		}
		a.Apply(r, x)
		linalg.Combine(r, 1, b, -1)
		solver.Project(r)
		near.Absolute(t, fmt.Sprint("the residual of preconditioner ", i), linalg.Norm(r)/linalg.Norm(b), 0, 1e-7)
	}
}
