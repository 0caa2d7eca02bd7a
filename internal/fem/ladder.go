package fem

import (
	"context"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/linalg/cholesky"
	"github.com/proofload/proofload/internal/linalg/multigrid"
	"github.com/proofload/proofload/internal/par"
)

// Costs, in the floating-point operations of a factorisation that take as long.
const (
	stepCost  = 3000 // one iteration, for each unknown
	entryCost = 400  // assembling, storing and solving with one entry of a factor
	// A factor of the linear level is worth this many iterations, since algebraic
	// multigrid has its own set-up and converges more slowly.
	factorWorth = 10
	// Below this many unknowns nothing is gained by iterating.
	smallSystem = 3000
)

// ladder holds the preconditioner, and builds the next stronger one on demand.
type ladder struct {
	a       *Operator
	c       *Constraints
	memory  int64
	weights []float64 // the size of each node's diagonal block

	method         Method
	preconditioner linalg.Operator

	groups    []int32 // the corners' order of elimination
	linear    *linalg.Sparse
	analysis  *cholesky.Analysis // of linear
	smoother  *multigrid.Smoother
	transfer  transfer
	quadratic struct {
		pattern  graph.Graph
		analysis *cholesky.Analysis
	}
}

func newLadder(ctx context.Context, a *Operator, c *Constraints, options Options) (*ladder, error) {
	l := &ladder{a: a, c: c, memory: options.Memory}
	pattern := a.pattern(true)
	par.Do(func() {
		l.groups = cholesky.Dissect(pattern, a.Nodes[:a.Vertices], cholesky.Leaf(a.Components))
		l.analysis = cholesky.Analyse(pattern, l.groups, a.Components)
	}, func() {
		l.linear = a.assemble(pattern)
		c.eliminate(l.linear)
		l.prepareSmoother()
	})
	method := options.Method
	switch {
	case method != Automatic:
	case !l.affordable(l.analysis):
		method = Algebraic
	case a.Size() > smallSystem:
		method = TwoLevel
	default:
		method = Direct
	}
	return l, l.use(ctx, method)
}

func (l *ladder) prepareSmoother() {
	n := l.a.Components
	blocks := l.a.diagonal()
	l.weights = make([]float64, len(l.a.Nodes))
	for node := range l.weights {
		l.weights[node] = blocks[node*n*n]
	}
	if l.a.Order == 1 {
		return
	}
	held := make([]*heldNode, len(l.a.Nodes))
	for i := range l.c.held {
		h := &l.c.held[i]
		held[h.node] = h
		h.decouple(blocks[int(h.node)*n*n:][:n*n], n)
	}
	jacobi := multigrid.NewJacobi(blocks, n, func(node int, inverse []float64) {
		if h := held[node]; h != nil {
			multiply(h.free(n), inverse, h.free(n), n)
		}
	})
	l.smoother, l.transfer = multigrid.NewSmoother(projected(l.c, l.a), jacobi, 2), newTransfer(l.a.Space, n)
}

// rounding returns the length of the residual that rounding x would leave.
func (l *ladder) rounding(x []float64) float64 {
	n := l.a.Components
	return 1e-15 * math.Sqrt(par.Sum(len(l.weights), 1<<14, func(lo, hi int) (sum float64) {
		for node := lo; node < hi; node++ {
			for _, v := range x[node*n:][:n] {
				sum += v * l.weights[node] * v * l.weights[node]
			}
		}
		return sum
	}))
}

// worth returns the iterations that take as long as a factor, which is infinite
// if the factor does not fit in memory.
func (l *ladder) worth(a *cholesky.Analysis) float64 {
	if l.memory > 0 && a.Bytes > l.memory {
		return math.Inf(1)
	}
	return (a.Flops + entryCost*float64(a.Entries)) / (stepCost * float64(l.a.Size()))
}

func (l *ladder) affordable(a *cholesky.Analysis) bool { return l.worth(a) <= factorWorth }

// direct returns the analysis of the whole system.
func (l *ladder) direct() *cholesky.Analysis {
	if q := &l.quadratic; q.analysis == nil {
		// A middle node touches only cells that hold both its ends, so it can be
		// eliminated with the earlier of the two.
		groups := slices.Clone(l.groups)
		for _, ends := range l.transfer.ends {
			groups = append(groups, min(groups[ends[0]], groups[ends[1]]))
		}
		q.pattern = l.a.pattern(false)
		q.analysis = cholesky.Analyse(q.pattern, groups, l.a.Components)
	}
	return l.quadratic.analysis
}

// climb moves to the next method if that costs less than the remaining iterations.
func (l *ladder) climb(ctx context.Context, remaining float64) (bool, error) {
	switch {
	case l.method == Algebraic && l.worth(l.analysis) < remaining:
		return true, l.use(ctx, TwoLevel)
	// The whole system costs at least ten times its linear level.
	case l.method == TwoLevel && 10*l.worth(l.analysis) < remaining && l.worth(l.direct()) < remaining:
		return true, l.use(ctx, Direct)
	}
	return false, nil
}

func (l *ladder) use(ctx context.Context, method Method) (err error) {
	var inverse linalg.Operator
	switch l.preconditioner = nil; {
	case method == Algebraic:
		inverse, err = multigrid.Algebraic(ctx, multigrid.System{A: l.linear, Points: l.a.Nodes[:l.a.Vertices], Modes: l.modes()},
			func(a *cholesky.Analysis) bool { return l.worth(a) <= factorWorth/2 })
	case l.a.Order == 1:
		method = Direct
		fallthrough
	case method == TwoLevel:
		inverse, err = l.analysis.Factor(ctx, l.linear)
	default:
		analysis, matrix := l.direct(), l.a.assemble(l.quadratic.pattern)
		l.c.eliminate(matrix)
		inverse, err = analysis.Factor(ctx, matrix)
	}
	if method != Direct && l.a.Order == 2 {
		inverse = multigrid.NewCycle(l.smoother, projected(l.c, linalg.Func(l.transfer.restrict)),
			projected(l.c, linalg.Func(l.transfer.prolong)), projected(l.c, inverse), l.linear.Len()*l.linear.R)
	}
	if method != Algebraic {
		l.linear = nil
	}
	l.method, l.preconditioner = method, projected(l.c, inverse)
	return err
}

// modes returns the fields of no energy on the corners, as multigrid.System has them.
func (l *ladder) modes() []float64 {
	points := l.a.Nodes[:l.a.Vertices]
	if l.a.Components == 1 {
		return slices.Repeat([]float64{1}, len(points))
	}
	box, modes := geom.Bound(points...), make([]float64, 0, 18*len(points))
	for _, p := range points {
		for i := range 3 {
			row := RigidMotions(geom.Axis(i), p.Sub(box.Min).Scale(1/box.Size().Norm()))
			modes = append(modes, row[:]...)
		}
	}
	return modes
}

// RigidMotions returns how far a point moves along a direction under the three
// unit translations and the three unit rotations about the origin.
func RigidMotions(direction, point geom.Vec) [6]float64 {
	arm := point.Cross(direction)
	return [6]float64{direction[0], direction[1], direction[2], arm[0], arm[1], arm[2]}
}
