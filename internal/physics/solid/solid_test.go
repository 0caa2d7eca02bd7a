package solid

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/fem/femtest"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh/meshtest"
	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/physics"
)

var (
	faces        = meshtest.Faces
	block        = meshtest.Grid{Cells: [3]int{6, 4, 3}, Order: 2, Map: meshtest.Box(geom.Vec{2, 1, 0.5}), Jitter: 0.2}
	tube         = meshtest.Grid{Cells: [3]int{8, 16, 2}, Order: 2, Map: meshtest.Tube}
	manufactured = femtest.Manufactured{
		Components: 3, Law: hooke{2, 3},
		Flux: func(g geom.Mat) (σ geom.Mat) {
			for i := range 9 {
				σ[i/3][i%3] = 3 * (g[i/3][i%3] + g[i%3][i/3])
			}
			return σ.AddScaled(2*(g[0][0]+g[1][1]+g[2][2]), geom.Identity)
		},
		U: func(x geom.Vec) geom.Vec {
			return geom.Vec{math.Sin(x[0] + x[2]), math.Cos(x[1]) * math.Exp(x[0]/2), math.Sin(x[0] - x[1] + x[2])}
		},
	}
)

func TestPatch(t *testing.T) { manufactured.CheckPatch(t) }
func TestRates(t *testing.T) { manufactured.CheckRates(t) }

func rollers(tags ...int) fem.Support { return fem.Support{Region: faces(tags...), Normal: true} }

func solve(t *testing.T, grid meshtest.Grid, p Problem) *Solution {
	t.Helper()
	if p.Materials == nil {
		p.Materials = []Material{{Young: 1000, Poisson: 0.3}}
	}
	s, err := p.Solve(t.Context(), fem.NewSpace(grid.Mesh(t)), fem.Options{})
	if err != nil {
		t.Fatal(err)
	}
	near.Absolute(t, "the balance", s.Balance+s.MomentBalance, 0, 1e-7)
	return s
}

// each visits the nodes.
func each(s *Solution, visit func(x, u geom.Vec, σ Tensor)) {
	for i, x := range s.Mesh.Nodes {
		visit(x, geom.Vec(s.Displacement[3*i:]), Tensor(s.Stress[6*i:]))
	}
}

// A block turned in space and pressed between rollers has one uniform stress, and
// each roller carries its own share although they share nodes.
func TestInclinedRollers(t *testing.T) {
	turn := geom.Mat{geom.Vec{2, -1, 2}.Unit(), geom.Vec{2, 2, -1}.Unit(), geom.Vec{-1, 2, 2}.Unit()}
	turned := block
	turned.Map = func(p geom.Vec) geom.Vec { return turn.Apply(block.Map(p)) }
	s := solve(t, turned, Problem{Supports: []fem.Support{rollers(1, 3, 5)}, Loads: []Load{{faces(2), Pressure(physics.Constant(4))}, {faces(4), Pressure(physics.Constant(1))}}})
	each(s, func(_, _ geom.Vec, σ Tensor) {
		most, least := σ.Principal()
		near.Absolute(t, "the stress", math.Abs(most)+math.Abs(least+4)+math.Abs(σ.VonMises()-math.Sqrt(13)), 0, 1e-5)
	})
	for tag, want := range map[int]geom.Vec{1: {4 * 0.5}, 3: {1: 1}, 5: {}} {
		near.Absolute(t, "a reaction's error", s.Reactions.Over(faces(tag)).Force.Sub(turn.Apply(want)).Norm(), 0, 1e-6)
	}
}

// Lamé's tube under inner pressure p, with radii 1 and 2: σθ = p (1 + 4/r²) / 3.
func TestThickTube(t *testing.T) {
	s := solve(t, tube, Problem{Supports: []fem.Support{rollers(3, 4, 5)}, Loads: []Load{{faces(1), Pressure(physics.Constant(3))}}})
	each(s, func(x, _ geom.Vec, σ Tensor) {
		most, _ := σ.Principal()
		near.Relative(t, "the hoop stress", most, 1+4/(x[0]*x[0]+x[1]*x[1]), 0.015)
	})
	near.Relative(t, "the hoop force", s.Reactions.Over(faces(3)).Force[1], -3, 1e-6)
}

// Between curved rollers, axial pressure gives uniaxial strain, and the walls must
// not resist the sliding.
func TestCurvedRollers(t *testing.T) {
	s := solve(t, tube, Problem{Supports: []fem.Support{rollers(1, 2, 3, 4, 5)}, Loads: []Load{{faces(6), Pressure(physics.Constant(1))}}})
	λ, μ := Material{Young: 1000, Poisson: 0.3}.Lame()
	each(s, func(x, u geom.Vec, σ Tensor) {
		near.Absolute(t, "the settlement", u[2], -x[2]/(λ+2*μ), 1e-3/(λ+2*μ))
		near.Relative(t, "the axial stress", σ[2], -1, 1e-3)
	})
}

// With ν = 0 a clamped beam under an end couple has σ = M y / I exactly, and under
// its own weight along its length σ = ρ g (L − x).
func TestCoupleAndWeight(t *testing.T) {
	s := solve(t, block, Problem{
		Materials: []Material{{Young: 1000, Density: 2}}, Gravity: geom.Vec{5},
		Supports: []fem.Support{{Region: faces(1), Axes: [3]bool{true, true, true}}},
		Loads:    []Load{{faces(2), Moment{2: 3}}},
	})
	each(s, func(x, _ geom.Vec, σ Tensor) {
		near.Absolute(t, "the stress", σ[0], 10*(2-x[0])-3*(x[1]-0.5)/(0.5/12), 1e-4)
	})
	reaction := s.Reactions.Over(faces(1))
	near.Relative(t, "the reaction", reaction.Force[0], -10, 1e-7)
	near.Relative(t, "its moment", reaction.About(geom.Vec{0, 0.5, 0.25})[2], -3, 1e-6)
}

func TestBearing(t *testing.T) {
	m := tube.Mesh(t)
	force := geom.Vec{3, 2, 1}
	spread := Bearing{force, geom.Axis(2)}.spread(m, faces(1))
	near.Absolute(t, "the sum's error", fem.Integrate(m, faces(1), spread).Sub(force).Norm(), 0, 1e-10)
	fem.Walk(m, 2, m.Face(1).Facets, func(p *fem.Point) {
		if spread(p).Dot(p.Normal) > 1e-3 {
			t.Fatal("the pin pulls")
		}
	})
	if (Bearing{geom.Vec{-1, -1}, geom.Axis(2)}).spread(m, faces(1)) != nil {
		t.Error("a pin pressed on a side that is not there")
	}
}

func TestFreeMotions(t *testing.T) {
	for _, c := range []struct {
		grid    meshtest.Grid
		support fem.Support
		want    string
	}{
		{block, rollers(1, 5), "slide y;"},
		{block, rollers(5), "slide x;slide y;turn z;"},
		{tube, rollers(1, 5), "turn z;"},
		{meshtest.Grid{Cells: [3]int{2, 3, 2}, Order: 1, Map: meshtest.Tube, Jitter: 0.2}, rollers(2), "slide z;turn z;"},
		{tube, rollers(1, 3, 5), ""},
	} {
		var got strings.Builder
		if loose, ok := errors.AsType[*physics.LooseError](Problem{Supports: []fem.Support{c.support}}.Check(fem.NewSpace(c.grid.Mesh(t)))); ok {
			for _, m := range loose.Motions {
				got.WriteString(map[bool]string{false: "slide ", true: "turn "}[m.Turns] + m.Direction.Line() + ";")
				if m.Turns && c.support.Tags[0] != 5 {
					near.Absolute(t, "the axis's distance from the tube's", math.Hypot(m.Point[0], m.Point[1]), 0, 1e-6)
				}
			}
		}
		if got.String() != c.want {
			t.Errorf("rollers on %v leave %q, want %q", c.support.Tags, got.String(), c.want)
		}
	}
}

// A cantilever deflects by F L³ / 3EI. Rounding and locking must spoil neither a
// very slender one nor a nearly incompressible one.
func TestHardCantilevers(t *testing.T) {
	for _, c := range []struct{ length, poisson, tolerance float64 }{{500, 0.3, 0.003}, {40, 0.499, 0.03}} {
		beam := meshtest.Grid{Cells: [3]int{int(min(2*c.length, 400)), 2, 2}, Order: 2, Map: meshtest.Box(geom.Vec{c.length, 1, 1})}
		s := solve(t, beam, Problem{
			Materials: []Material{{Young: 1e9, Poisson: c.poisson}},
			Supports:  []fem.Support{{Region: faces(1), Axes: [3]bool{true, true, true}}},
			Loads:     []Load{{faces(2), Force{2: 1}}},
		})
		near.Relative(t, "the deflection", s.Displacement[3*s.Mesh.Face(2).Facets[0]+2], 4*c.length*c.length*c.length/1e9, c.tolerance)
		near.Relative(t, "the reaction", s.Reactions.Over(faces(1)).Force[2], -1, 1e-4)
	}
}

// In plane strain, Lamé's tube has the axial stress 2 ν p / 3 everywhere.
func TestNearlyIncompressibleStress(t *testing.T) {
	s := solve(t, meshtest.Grid{Cells: [3]int{16, 32, 2}, Order: 2, Map: meshtest.Tube}, Problem{
		Materials: []Material{{Young: 1000, Poisson: 0.499}},
		Supports:  []fem.Support{rollers(3, 4, 5, 6)}, Loads: []Load{{faces(1), Pressure(physics.Constant(3))}},
	})
	each(s, func(_, _ geom.Vec, σ Tensor) { near.Absolute(t, "the axial stress", σ[2], 0.998, 0.02*7) }) // of the peak von Mises stress
}

func TestFreeExpansion(t *testing.T) {
	s := solve(t, tube, Problem{
		Materials: []Material{{Young: 1000, Poisson: 0.3, Expansion: 1e-5}}, Supports: []fem.Support{rollers(3, 4, 5)},
		Warming: slices.Repeat([]float64{100}, len(tube.Mesh(t).Nodes)),
	})
	each(s, func(x, u geom.Vec, σ Tensor) {
		near.Absolute(t, "the motion's error", u.Sub(x.Scale(1e-3)).Norm(), 0, 1e-9)
		near.Absolute(t, "the stress", σ.VonMises()+math.Abs(σ.Mean()), 0, 1e-5)
	})
}

// Between rollers, a unit cube has one pressure wave for each (l, m, n) but (0, 0, 0), and
// one shear wave for each index that is not zero, less one. Many are repeated six times.
func TestRepeatedModes(t *testing.T) {
	m := Material{Young: 1, Poisson: 0.25, Density: 1}
	λ, μ := m.Lame()
	var want []float64
	for i := 1; i < 216; i++ {
		k := geom.Vec{float64(i % 6), float64(i / 6 % 6), float64(i / 36)}
		want = append(want, math.Sqrt(λ+2*μ)*k.Norm()/2)
		for range int(min(k[0], 1)+min(k[1], 1)+min(k[2], 1)) - 1 {
			want = append(want, math.Sqrt(μ)*k.Norm()/2)
		}
	}
	slices.Sort(want)
	cube := meshtest.Grid{Cells: [3]int{8, 8, 8}, Order: 2, Map: meshtest.Box(geom.Vec{1, 1, 1}), Jitter: 0.1}
	found, err := Problem{Materials: []Material{m}, Supports: []fem.Support{rollers(1, 2, 3, 4, 5, 6)}}.Vibrate(t.Context(), fem.NewSpace(cube.Mesh(t)), fem.Options{}, 45)
	if err != nil {
		t.Fatal(err)
	}
	shaken := 0.0
	for i, mode := range found.Modes {
		near.Relative(t, "a frequency", mode.Value, want[i], 0.01)
		if mode.Value < 1 {
			shaken += mode.EffectiveMass[0]
		}
	}
	near.Relative(t, "the effective mass of the first wave", shaken, 8/(math.Pi*math.Pi), 1e-3)
}

func TestRigidModes(t *testing.T) {
	p := Problem{Materials: []Material{{Young: 1, Poisson: 0.3, Density: 5}}}
	for rigid, supports := range map[int][]fem.Support{6: nil, 3: {rollers(5)}, 1: {rollers(3, 5)}} {
		p.Supports = supports
		found, err := p.Vibrate(t.Context(), fem.NewSpace(block.Mesh(t)), fem.Options{}, 8)
		if err != nil {
			t.Fatal(err)
		}
		mass := 0.0
		for i, mode := range found.Modes {
			if mass += mode.EffectiveMass[0]; mode.Rigid != (i < rigid) || mode.Rigid != (mode.Value == 0) {
				t.Errorf("mode %d of a body with %d rigid ones is at %g Hz", i+1, rigid, mode.Value)
			}
		}
		near.Relative(t, "the effective mass", mass, 5, 1e-8)
	}
}

func TestTensionDoesNotBuckle(t *testing.T) {
	beam := meshtest.Grid{Cells: [3]int{30, 2, 2}, Order: 2, Map: meshtest.Box(geom.Vec{30, 1, 1})}
	s := solve(t, beam, Problem{Supports: []fem.Support{{Region: faces(1), Axes: [3]bool{true, true, true}}}, Loads: []Load{{faces(2), Force{1}}}})
	if found, err := s.Buckle(t.Context(), fem.Options{}, 2); err != nil || len(found.Modes) > 0 {
		t.Errorf("%v, %v", found, err)
	}
}
