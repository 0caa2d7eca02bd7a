package fem

import (
	"context"
	"slices"

	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/linalg/multigrid"
	"github.com/proofload/proofload/internal/raw"
)

// Trail is what solving a problem on a quadratic space leaves for solving it again
// on the Raised one: solutions to start from, and solvers to precondition with. The
// difference between the two answers estimates the error of the first.
type Trail struct{ left []any }

// Keep leaves a value on the trail, if there is one and the space is not raised.
func Keep[T any](t *Trail, s *Space, value func() T) {
	if t != nil && s.Base == nil {
		t.left = append(t.left, value())
	}
}

// Recall takes the earliest value of its type from the trail, if the space is raised.
func Recall[T any](t *Trail, s *Space) (value T, found bool) {
	if s.Base == nil {
		return value, false
	}
	i := slices.IndexFunc(t.left, func(v any) bool { _, is := v.(T); return is })
	value = t.left[i].(T)
	t.left = slices.Delete(t.left, i, i+1)
	return value, true
}

// Copy returns a trail with the same values, or an empty one for nil.
func (t *Trail) Copy() *Trail {
	if t == nil {
		return new(Trail)
	}
	return &Trail{slices.Clone(t.left)}
}

// KeepField leaves a copy of a solution for Guess.
func (t *Trail) KeepField(s *Space, x []float64) {
	Keep(t, s, func() []float64 { return slices.Clone(x) })
}

// Guess sets x to the earliest solution that was kept, if the space is raised.
func (t *Trail) Guess(s *Space, x []float64) {
	if base, found := Recall[[]float64](t, s); found {
		s.Prolong(x, base)
	}
}

// Cubic smooths a raised space, and leaves the rest to the solver of its base.
const Cubic Method = "three-level multigrid"

// raisedLadder has the one method Cubic.
func raisedLadder(a *Operator, c *Constraints, base *Solver) *ladder {
	l := &ladder{a: a, c: c, method: Cubic, cost: factorWorth, base: base}
	l.prepareSmoother()
	l.preconditioner = c.Projected(multigrid.NewCycle(l.smoother, base.c.Projected(linalg.Func(a.Restrict)),
		c.Projected(linalg.Func(a.Prolong)), base.ladder.preconditioner, base.a.Size()))
	return l
}

// Sharpen improves x, which holds the solution from the base of a raised space,
// until most of the way to this space's own is gone.
func (s *Solver) Sharpen(ctx context.Context, x, b []float64) (report Convergence, err error) {
	const least, most, negligible = 2, 40, 0.02
	report.Method = Cubic
	report.First, _ = s.residual(x, b)
	s.cg.X, s.cg.M = x, s.ladder.preconditioner
	s.cg.Restart()
	for gained := 0.0; report.Iterations < most && ctx.Err() == nil && linalg.Norm(s.cg.R) > 0; {
		if s.cg.Step() != nil { // the smoother has missed the top of the spectrum
			s.ladder.smoother.Top *= 1.5
			if report.Iterations += most / 4; report.Iterations >= most {
				return report, explain(linalg.ErrIndefinite)
			}
			continue
		}
		gained += s.cg.Gain
		// Where convergence is slow, many more steps like this one are to come.
		if report.Iterations++; report.Iterations >= least && s.cg.Gain*float64(report.Iterations) < 3*negligible*gained {
			break
		}
	}
	return report, ctx.Err()
}

// settle is Sharpen with reactions. Those sum the residual, so what is left of that
// on the base space must go.
func (s *Solver) settle(ctx context.Context, x, b []float64) (Convergence, error) {
	const reduction, most = 3e-3, 30
	report, err := s.Sharpen(ctx, x, b)
	base := s.ladder.base
	cg := &base.cg
	cg.X, cg.M = raw.Make[float64](base.a.Size()), base.ladder.preconditioner
	s.a.Restrict(cg.R, s.cg.R)
	base.c.Project(cg.R)
	cg.Restart()
	for steps, target := 0, reduction*linalg.Norm(cg.R); steps < most && ctx.Err() == nil && cg.Step() == nil && cg.Residual > target; steps++ {
	}
	s.a.Prolong(s.cg.R, cg.X)
	s.c.Project(s.cg.R)
	linalg.Combine(x, 1, s.cg.R, 1)
	s.residual(x, b)
	s.c.lump(s.Imbalance)
	return report, err
}

// lump moves what an unfinished solve on a raised space leaves on the free nodes next to
// a support into its reaction. It measures that with the base's shape functions, which
// leaves an error of second order.
func (c *Constraints) lump(imbalance []float64) {
	n, free := c.components, slices.Clone(imbalance)
	coarse := raw.Make[float64](n * len(c.Base.Nodes))
	c.Project(free)
	c.Restrict(coarse, free)
	linalg.Combine(imbalance, -1, free, 1)
	linalg.Combine(imbalance[:n*c.Vertices], 1, coarse[:n*c.Vertices], 1)
	for i, p := range c.parents {
		for k := 0; k < n && p[3] < 0; k++ {
			imbalance[n*(c.Vertices+i)+k] += coarse[n*int(p[2])+k] / 2
		}
	}
}
