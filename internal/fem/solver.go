package fem

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/raw"
)

// Tolerance is the relative residual to which systems are solved.
const Tolerance = 1e-8

// Method is a way to precondition.
type Method string

// The methods, from the cheapest to set up to the most robust.
const (
	Automatic Method = ""
	// Algebraic is TwoLevel with algebraic multigrid in place of the factor.
	Algebraic Method = "algebraic multigrid"
	// TwoLevel smooths the quadratic level and factors the linear one.
	TwoLevel Method = "two-level multigrid"
	Direct   Method = "Cholesky"
)

// Options are a solver's limits and outlets. The zero value is usable.
type Options struct {
	Method   Method                 // to start with
	Memory   int64                  // the bytes that a factor may take; 0 is no limit
	Progress func(fraction float64) // of one solve
	// Tolerance, if set, replaces the usual one. Without it, solves on a raised space
	// only Sharpen their guess.
	Tolerance float64
	Trail     *Trail // which a raised space needs
}

// Solver solves a constrained positive definite system by conjugate gradients,
// for any number of loads. It moves to a stronger preconditioner when that is
// cheaper than going on. It judges by counted operations and not by the clock,
// so that it takes the same path every time.
type Solver struct {
	a       *Operator
	c       *Constraints
	options Options
	cg      linalg.CG
	ladder  *ladder
	// Imbalance is A x − b after a solve: the reactions, where nodes are held.
	Imbalance []float64
	// Scale, if set, is the force that residuals are measured against in place of
	// the first one, which a good guess makes needlessly small.
	Scale float64
	// Recycler, if set, learns from each solve for the next, until the operator changes.
	Recycler *linalg.Recycler
}

// Convergence reports on a solve.
type Convergence struct {
	Method     Method
	Iterations int
	Residual   float64 // |b − A x| over the free unknowns, relative to its first value
	Floor      float64 // the relative residual that rounding x alone would leave
	First      float64 // that first value
	Noise      float64 // how far that rounding can move a sum of nodal forces
}

// Worst combines the reports of several solves.
func (c Convergence) Worst(d Convergence) Convergence {
	return Convergence{d.Method, c.Iterations + d.Iterations, max(c.Residual, d.Residual), max(c.Floor, d.Floor), max(c.First, d.First), max(c.Noise, d.Noise)}
}

// NewSolver sets up the preconditioner.
func NewSolver(ctx context.Context, a *Operator, c *Constraints, options Options) (*Solver, error) {
	s := &Solver{a: a, c: c, options: options, Imbalance: raw.Make[float64](a.Size())}
	s.cg.A, s.cg.R = c.Projected(a), raw.Make[float64](a.Size())
	if base, found := Recall[*Solver](options.Trail, a.Space); found {
		s.ladder = raisedLadder(a, c, base)
		return s, nil
	}
	Keep(options.Trail, a.Space, func() *Solver { return s })
	var err error
	s.ladder, err = newLadder(ctx, a, c, options)
	return s, explain(err)
}

// Change replaces the operator and the constraints by ones that hold the same
// unknowns. The preconditioner is kept for as long as it serves.
func (s *Solver) Change(a *Operator, c *Constraints) {
	if s.Recycler != nil && a != s.a {
		*s.Recycler = linalg.Recycler{}
	}
	s.a, s.c, s.cg.A = a, c, c.Projected(a)
}

// Expect factors the whole system if that makes the work ahead cheaper. That work
// is so many iterations as things stand, or so many solves with the factor.
func (s *Solver) Expect(ctx context.Context, iterations, solves int) error {
	if s.ladder.a != s.a {
		if err := s.renew(ctx); err != nil {
			return explain(err)
		}
	}
	return explain(s.ladder.expect(ctx, float64(iterations), float64(solves)))
}

func (s *Solver) renew(ctx context.Context) (err error) {
	s.cg.Restart()
	s.cg.M, s.ladder.preconditioner = nil, nil
	if s.ladder.base != nil {
		s.ladder = raisedLadder(s.a, s.c, s.ladder.base)
		return nil
	}
	s.ladder, err = newLadder(ctx, s.a, s.c, Options{Method: s.ladder.method, Memory: s.options.Memory})
	return err
}

// Preconditioner returns the present approximation to A⁻¹.
func (s *Solver) Preconditioner() (linalg.Operator, Method) {
	return s.ladder.preconditioner, s.ladder.method
}

// Projected follows an operator by the projection onto the free unknowns.
func (c *Constraints) Projected(op linalg.Operator) linalg.Operator {
	return linalg.Func(func(dst, x []float64) {
		op.Apply(dst, x)
		c.Project(dst)
	})
}

func explain(err error) error {
	if errors.Is(err, linalg.ErrIndefinite) {
		return fault.New(fault.SolverFailed, "The equations have no stable solution: some part is held so weakly, or is so thin, that rounding outweighs it. Add supports, or bring the material values closer together.")
	}
	return err
}

// residual brings Imbalance and the projected residual up to date. It returns
// the residual's length, and that of the forces that the solution carries.
func (s *Solver) residual(x, b []float64) (residual, carried float64) {
	s.a.Apply(s.Imbalance, x)
	carried = linalg.Norm(s.Imbalance)
	linalg.Combine(s.Imbalance, -1, b, 1)
	linalg.Combine(s.cg.R, -1, s.Imbalance, 0)
	s.c.Project(s.cg.R)
	return linalg.Norm(s.cg.R), carried
}

// Solve solves A x = b. On entry x holds the held values and a first guess.
func (s *Solver) Solve(ctx context.Context, x, b []float64) (Convergence, error) {
	const mostRounds = 4
	if s.ladder.method == Cubic && s.options.Tolerance == 0 {
		return s.settle(ctx, x, b)
	}
	report, tolerance := Convergence{Method: s.ladder.method}, max(Tolerance, s.options.Tolerance)
	first, _ := s.residual(x, b)
	if first == 0 {
		return report, nil
	}
	residual := first
	s.cg.X, report.First, first = x, first, max(first, s.Scale)
	target := tolerance * first
	report.Residual = residual / first
	for round := 0; round < mostRounds && residual > target; round++ {
		if err := s.correct(ctx, residual, target, &report); err != nil {
			return report, explain(err)
		}
		var carried float64
		residual, carried = s.residual(x, b)
		// A held value next to a guess of zero makes the first residual far larger
		// than the real forces, and reactions must be accurate beside those.
		floor := s.ladder.rounding(x)
		target = 1.1 * max(tolerance*max(min(first, carried), s.Scale), floor)
		report.Method, report.Residual, report.Floor, report.Noise = s.ladder.method, residual/first, floor/first, floor*math.Sqrt(float64(len(x)))
	}
	if !(report.Residual < 0.01) {
		return report, explain(linalg.ErrIndefinite)
	}
	return report, nil
}

// correct is iterate with the help of the Recycler.
func (s *Solver) correct(ctx context.Context, residual, target float64, report *Convergence) error {
	if s.Recycler == nil {
		return s.iterate(ctx, residual, target, report)
	}
	x := s.cg.X
	if s.Recycler.Improve(x, s.cg.R); linalg.Norm(s.cg.R) <= target {
		return nil
	}
	correction, image := slices.Clone(x), make([]float64, len(x))
	err := s.iterate(ctx, linalg.Norm(s.cg.R), target, report)
	linalg.Combine(correction, 1, x, -1)
	s.cg.A.Apply(image, correction)
	s.Recycler.Learn(correction, image)
	return err
}

// iterate runs conjugate gradients from a residual of the given length.
func (s *Solver) iterate(ctx context.Context, residual, target float64, report *Convergence) error {
	const window, mostIterations = 20, 5000
	history := []float64{residual}
	for s.cg.Restart(); ; report.Iterations++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		s.cg.M = s.ladder.preconditioner
		broke := s.cg.Step()
		// A small residual can hide the error in a material that is far softer than
		// the rest, so the solution must also have stopped moving.
		if broke == nil && (s.cg.Residual <= target && (s.cg.Change < max(1e-5, 10*s.options.Tolerance) || s.ladder.method == Direct) || s.cg.Residual == 0) {
			report.Iterations++
			return nil
		}
		history = append(history, s.cg.Residual)
		n := len(history) - 1
		if s.options.Progress != nil {
			s.options.Progress(min(1, math.Log(slices.Min(history)/residual)/math.Log(target/residual)))
		}
		// A preconditioner of an earlier operator is renewed once it has cost as many
		// extra iterations as a new one does.
		if s.ladder.a == s.a {
			s.ladder.usual = max(s.ladder.usual, n)
		} else if n > s.ladder.usual {
			s.ladder.wasted++
		}
		if s.ladder.a != s.a && (broke != nil || s.ladder.wasted > s.ladder.cost) {
			if err := s.renew(ctx); err != nil {
				return err
			}
			history = history[n:]
			continue
		}
		if broke == nil && (n < 2*window || n%window != 0) {
			continue
		}
		// The residual may rise for long before it falls, so assume that at most a
		// few times the steps so far remain.
		remaining := 3 * float64(n)
		if rate := math.Log(slices.Min(history)/slices.Min(history[:max(1, n-window)])) / window; rate < 0 {
			remaining = min(remaining, math.Log(target/slices.Min(history))/rate)
		}
		if broke != nil || n >= mostIterations {
			remaining = math.Inf(1)
		}
		switch climbed, err := s.ladder.climb(ctx, remaining); {
		case err != nil:
			return err
		case climbed:
			history = history[n:]
			s.cg.Restart()
		case broke != nil:
			return broke
		case n >= mostIterations:
			return fault.New(fault.SolverFailed, "The solver did not converge in %d iterations, and a direct solution does not fit in memory. Use a coarser mesh or a machine with more memory.", n)
		}
	}
}
