package solid

// Free vibration and buckling are both eigenproblems on the stiffness K:
//
//	K φ = ω² M φ,        φᵀ M φ = ∫ ρ φ·φ
//	(K + λ G) φ = 0,     φᵀ G φ = ∫ σ : ∇φᵀ ∇φ
//
// where σ is the stress under the loads, and λ the factor on them. A pressure that
// follows its faces adds its load stiffness to G. Each problem is solved
// for its lowest θ = −1/ω² or −1/λ, so that K, which has a good preconditioner, is
// the positive definite side. See Bathe, Finite Element Procedures.

import (
	"cmp"
	"context"
	"math"
	"simd"
	"slices"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/linalg/eigen"
	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/raw"
)

// ModeTolerance is the residual to which modes are solved. The relative error of
// an eigenvalue is about its square.
const ModeTolerance = 1e-5

// Mode is a way to vibrate or to buckle.
type Mode struct {
	Value    float64   // the frequency in Hz, or the factor on the loads
	Shape    []float64 // three at each node
	Residual float64
	Rigid    bool
	// EffectiveMass is the mass that takes part when the supports shake along each axis.
	EffectiveMass geom.Vec
}

// Modes is the lowest modes, in rising order.
type Modes struct {
	physics.Solution
	Modes []Mode

	stiffness *fem.Operator
}

// Roughness says where elements of one order less fail to follow a mode.
func (m *Modes) Roughness(i int) fem.Roughness { return m.stiffness.Roughness(m.Modes[i].Shape) }

// sharpen carries the pairs of a quadratic space over to the raised one. One step of
// inverse iteration corrects each: with b = A φ, θ is bᵀ B⁻¹ b / φᵀ b.
func sharpen(ctx context.Context, p eigen.Problem, solver *fem.Solver, s *fem.Space, coarse []eigen.Pair) (pairs []eigen.Pair, err error) {
	b, image := raw.Make[float64](p.Size), raw.Make[float64](p.Size)
	for i, pair := range coarse {
		// A pair that is far behind will not overtake, and one near zero is mostly noise.
		if pair.Value >= -p.Floor || i >= p.Want && pair.Value > coarse[p.Want-1].Value/2 {
			break
		}
		x := raw.Make[float64](p.Size)
		s.Prolong(x, pair.Vector)
		p.Confine(x)
		p.A.Apply(b, x)
		work := linalg.Dot(x, b)
		linalg.Combine(x, 0, b, pair.Value)
		if _, err := solver.Sharpen(ctx, x, b); err != nil {
			return nil, err
		}
		p.B.Apply(image, x)
		energy := linalg.Dot(x, image)
		θ := (2*linalg.Dot(x, b) - energy) / work
		linalg.Combine(x, 0, b, 1/math.Sqrt(energy))
		pairs = append(pairs, eigen.Pair{Value: θ, Vector: x})
	}
	slices.SortStableFunc(pairs, func(a, b eigen.Pair) int { return cmp.Compare(a.Value, b.Value) })
	return pairs, nil
}

// lowest solves a pencil whose B is the solver's operator. iterations is how many
// that took for one load.
func lowest(ctx context.Context, p eigen.Problem, solver *fem.Solver, iterations int, s *fem.Space, trail *fem.Trail) ([]eigen.Pair, fem.Convergence, error) {
	const exactSteps = 8 // that a vector needs when the preconditioner is exact
	if coarse, found := fem.Recall[[]eigen.Pair](trail, s); found {
		pairs, err := sharpen(ctx, p, solver, s, coarse)
		return pairs[:min(len(pairs), p.Want)], fem.Convergence{}, err
	}
	block := eigen.Block(p.Want)
	if p.Size < 20*block {
		return nil, fem.Convergence{}, fault.New(fault.InvalidPhysics, "A mesh with %d unknowns is too coarse for %d modes. Use a smaller maxSize.", p.Size, p.Want)
	}
	var report fem.Convergence
	err := solver.Expect(ctx, block*iterations*2/3, block*exactSteps)
	if err != nil {
		return nil, report, err
	}
	p.Tolerance = ModeTolerance
	p.T, report.Method = solver.Preconditioner()
	pairs, iterations, err := p.Lowest(ctx)
	// Those past the wanted ones are kept too, since richer elements may move one ahead.
	fem.Keep(trail, s, func() []eigen.Pair { return pairs })
	pairs = pairs[:min(len(pairs), p.Want)]
	for _, pair := range pairs {
		if pair.Value < -p.Floor {
			report.Residual = max(report.Residual, pair.Residual)
		}
	}
	if report.Iterations = iterations; ctx.Err() == nil && (err != nil || report.Residual > ModeTolerance) {
		err = fault.New(fault.SolverFailed, "The modes did not converge in %d iterations. Ask for fewer, or check for a part that is barely held.", iterations)
	}
	return pairs, report, err
}

// Vibrate finds the lowest natural modes, each of unit modal mass. The supports
// may leave bodies free; their rigid modes then come first.
func (p Problem) Vibrate(ctx context.Context, s *fem.Space, options fem.Options, want int) (*Modes, error) {
	c, err := fem.NewConstraints(s, 3, p.Supports)
	if err != nil {
		return nil, err
	}
	minusMass := fem.NewOperator(s, 3)
	stiffness, n := minusMass.Clone(), minusMass.Size()
	p.setStiffness(stiffness)
	speed2 := math.Inf(1)
	for _, m := range p.Materials {
		speed2 = min(speed2, m.Young/m.Density)
	}
	p.addInertia(minusMass, -1)
	inertia := func(x []float64) []float64 { // M x
		y := raw.Make[float64](n)
		minusMass.Apply(y, x)
		linalg.Combine(y, 0, x, -1)
		return y
	}
	rigid, duals := rigidModes(p.restraints(s), inertia, options.Trail)
	// A shift below the first elastic mode makes a free body's stiffness definite. It
	// also draws the modes on soft springs, which lie decades lower, together; all are then
	// found as one cluster.
	shift, sought := 0.0, want-len(rigid)
	if p.Foundations != nil {
		_, bodies := s.Bodies()
		sought = max(want, min(6*len(bodies)+1, 100)) - len(rigid)
	}
	if size := geom.Bound(s.Nodes...).Size(); rigid != nil || p.Foundations != nil {
		shift = 1e-4 * speed2 / size.Dot(size)
		p.addInertia(stiffness, shift)
	}
	var modes []Mode
	var report fem.Convergence
	for _, shape := range rigid[:min(want, len(rigid))] {
		modes = append(modes, Mode{Shape: shape, Rigid: true})
	}
	if want > len(rigid) {
		confine := func(x []float64) {
			c.Project(x)
			linalg.Remove(x, rigid, duals)
		}
		solver, iterations, err := probe(ctx, stiffness, c, options, inertia, confine)
		if err != nil {
			return nil, err
		}
		var pairs []eigen.Pair
		pairs, report, err = lowest(ctx, eigen.Problem{
			A: c.Projected(minusMass), B: c.Projected(stiffness), Confine: confine, Size: n, Want: sought, Progress: options.Progress,
		}, solver, iterations, s, options.Trail)
		if err != nil {
			return nil, err
		}
		for _, pair := range pairs[:min(len(pairs), want-len(rigid))] {
			linalg.Combine(pair.Vector, 0, pair.Vector, 1/math.Sqrt(-pair.Value))
			modes = append(modes, Mode{Value: math.Sqrt(max(0, -1/pair.Value-shift)) / (2 * math.Pi), Shape: pair.Vector, Residual: pair.Residual})
		}
	}
	out := &Modes{physics.NewSolution(s, n, report), modes, stiffness}
	for axis := range 3 {
		unit := geom.Axis(axis)
		shaken := inertia(slices.Repeat(unit[:], len(s.Nodes)))
		for i := range modes {
			share := linalg.Dot(modes[i].Shape, shaken)
			modes[i].EffectiveMass[axis] = share * share
		}
	}
	for i := range modes {
		modes[i].Shape = out.Spread(modes[i].Shape, 3)
	}
	return out, nil
}

// probe sets a solver up and tries it on one load, which lets it choose a
// preconditioner. It returns the iterations of a full solve.
func probe(ctx context.Context, a *fem.Operator, c *fem.Constraints, options fem.Options, inertia func([]float64) []float64, confine func([]float64)) (*fem.Solver, int, error) {
	options.Progress = nil
	solver, err := fem.NewSolver(ctx, a, c, options)
	if err != nil || a.Base != nil {
		return solver, 0, err
	}
	x := raw.Make[float64](a.Size())
	for i := range x {
		x[i] = 1 + linalg.Noise(i)
	}
	confine(x)
	b := inertia(x)
	clear(x)
	solver.Scale = 1e4 * linalg.Norm(b) // half the digits are enough to tell
	report, err := solver.Solve(ctx, x, b)
	return solver, 3 * report.Iterations / 2, err
}

// rigidModes returns the motions that the supports leave free, orthonormal under
// the mass, and each times the mass.
func rigidModes(c *fem.Constraints, inertia func([]float64) []float64, trail *fem.Trail) (modes, duals [][]float64) {
	bodyOf, solids := c.Bodies()
	for body := range solids {
		// The normals of a raised space are too rough to tell a free motion.
		motions, found := fem.Recall[[]physics.Motion](trail, c.Space)
		if !found {
			motions = motionsOf(c, bodyOf, body)
		}
		fem.Keep(trail, c.Space, func() []physics.Motion { return motions })
		for _, motion := range motions {
			shape := raw.Make[float64](3 * len(c.Nodes))
			for node, x := range c.Nodes {
				u := motion.Direction
				if motion.Turns {
					u = u.Cross(x.Sub(motion.Point))
				}
				if int(bodyOf[node]) == body {
					copy(shape[3*node:], u[:])
				}
			}
			c.Project(shape)
			linalg.Remove(shape, modes, duals)
			linalg.Remove(shape, modes, duals) // twice, for a part far from the origin
			linalg.Combine(shape, 0, shape, 1/math.Sqrt(linalg.Dot(shape, inertia(shape))))
			modes, duals = append(modes, shape), append(duals, inertia(shape))
		}
	}
	return modes, duals
}

// prestress is the law of G for one batch of cells: σ at each point.
type prestress [][3][3]lane.Pack

func (σ prestress) Flux(points []fem.Gradient) { stiffen(points, σ) }

func stiffen(points []fem.Gradient, σ prestress) {
	var x simd.Float64s
	for q := range points {
		for i := range 3 {
			g := &points[q][i]
			for l := 0; l <= lane.Count-x.Len(); l += x.Len() {
				x = lane.Load(&g[0], l)
				y, z := lane.Load(&g[1], l), lane.Load(&g[2], l)
				for j := range 3 {
					lane.Store(&g[j], l, lane.Dot(&σ[q][j], l, x, y, z))
				}
			}
		}
	}
}

// Buckle finds the lowest positive factors on the loads at which the body loses its
// stability. Shapes have a largest displacement of one. A pressure may stand for a
// fluid, which follows its faces, or for a weight, which does not. Both are tried,
// and the modes are those of the one that buckles first.
//
// It returns fewer modes than wanted if the rest would take strains of order one,
// as in a body under tension.
func (s *Solution) Buckle(ctx context.Context, options fem.Options, want int) (*Modes, error) {
	k, n := s.stiffness, s.stiffness.Size()
	stresses, squeeze := make([]prestress, k.Batches), make([]float64, k.CellCount())
	k.Sample(s.Displacement[:n], func(cell *fem.Sampled) {
		if cell.Lane == 0 {
			stresses[cell.Batch] = make(prestress, len(cell.Points))
		}
		for q := range cell.Points {
			σ := s.problem.stressAt(k.Space, cell, q)
			most, least := σ.Principal()
			squeeze[cell.Cell] = max(squeeze[cell.Cell], (-least-1e-6*most)/s.problem.Materials[cell.Solid].Young)
			for i, row := range σ.Mat() {
				for j, v := range row {
					stresses[cell.Batch][q][i][j][cell.Lane] = v
				}
			}
		}
	})
	var modes []Mode
	var pairs []eigen.Pair
	var report fem.Convergence
	// Above this θ, the factor would crush the material where it is squeezed most.
	floor := 4 * slices.Max(squeeze)
	if coarse, found := fem.Recall[float64](options.Trail, k.Space); found {
		floor = coarse
	}
	if fem.Keep(options.Trail, k.Space, func() float64 { return floor }); floor > 0 {
		geometric := fem.NewOperator(k.Space, 3)
		s.problem.addArms(geometric)
		geometric.SetVaryingStiffness(func(batch int) fem.Law { return stresses[batch] })
		cases := []linalg.Operator{geometric}
		if turning := s.problem.loadStiffness(k.Mesh); turning != nil {
			cases = append(cases, linalg.Func(func(dst, x []float64) {
				more := make([]float64, n)
				turning.Apply(more, x)
				geometric.Apply(dst, x)
				linalg.Combine(dst, 1, more, 1)
			}))
		}
		for _, g := range cases {
			found, how, err := lowest(ctx, eigen.Problem{
				A: s.constraints.Projected(g), B: s.constraints.Projected(k), Confine: s.constraints.Project,
				Size: n, Want: want, Floor: floor, Progress: options.Progress,
			}, s.solver, s.Convergence.Iterations, k.Space, options.Trail)
			if err != nil {
				return nil, err
			}
			if len(pairs) == 0 || len(found) > 0 && found[0].Value < pairs[0].Value {
				pairs, report = found, how
			}
		}
	}
	out := &Modes{Solution: physics.NewSolution(k.Space, n, report), stiffness: k}
	for _, pair := range pairs {
		if pair.Value >= -floor {
			break
		}
		largest := 0.0
		for u := range slices.Chunk(pair.Vector, 3) {
			largest = max(largest, geom.Vec(u).Norm())
		}
		linalg.Combine(pair.Vector, 0, pair.Vector, 1/largest)
		modes = append(modes, Mode{Value: -1 / pair.Value, Shape: out.Spread(pair.Vector, 3), Residual: pair.Residual})
	}
	out.Modes = modes
	return out, nil
}
