package fem

import (
	"context"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/linalg/cholesky"
	"github.com/proofload/proofload/internal/linalg/multigrid"
	"github.com/proofload/proofload/internal/par"
)

// Costs, in the floating-point operations of a factorisation that take as long.
const (
	stepCost  = 3000 // one iteration, for each unknown
	entryCost = 400  // assembling, storing and solving with one entry of a factor
	solveCost = 25   // one more solve, for each entry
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
	// In iterations: what it cost, the most that a solve has needed, and those
	// beyond that since the operator changed.
	cost, usual, wasted int

	groups    []int32 // the corners' order of elimination
	linear    *linalg.Sparse
	analysis  *cholesky.Analysis // of linear
	smoother  *multigrid.Smoother
	transfer  transfer
	quadratic structure
	base      *Solver // of the quadratic space, under a cubic one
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
	if l.a.Order > 1 {
		l.smoother = l.c.smoother(l.a, blocks)
	}
	if l.a.Order == 2 {
		l.transfer = newTransfer(l.a.Space, n)
	}
}

// smoother returns one for the free unknowns, given the operator's diagonal blocks.
func (c *Constraints) smoother(a *Operator, blocks []float64) *multigrid.Smoother {
	n, held := a.Components, make([]*heldNode, len(a.Nodes))
	for i := range c.held {
		h := &c.held[i]
		held[h.node] = h
		h.decouple(blocks[int(h.node)*n*n:][:n*n], n)
	}
	return multigrid.NewSmoother(c.Projected(a), multigrid.NewJacobi(blocks, n, func(node int, inverse []float64) {
		if h := held[node]; h != nil {
			multiply(h.free(n), inverse, h.free(n), n)
		}
	}), 2)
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
	if l.a.Order == 1 {
		return l.analysis
	}
	if q := &l.quadratic; q.analysis == nil {
		q.pattern = l.a.pattern(false)
		q.analysis = cholesky.Analyse(q.pattern, l.transfer.groups(l.groups), l.a.Components)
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

func (l *ladder) expect(ctx context.Context, iterations, solves float64) error {
	cost := func(a *cholesky.Analysis) float64 {
		return l.worth(a) + solves*(0.3+solveCost*float64(a.Entries)/(stepCost*float64(l.a.Size())))
	}
	if l.method == Direct || l.method == Cubic || l.a.Order == 2 && 10*l.worth(l.analysis) > iterations || cost(l.direct()) > iterations {
		return nil
	}
	return l.use(ctx, Direct)
}

func (l *ladder) use(ctx context.Context, method Method) (err error) {
	var inverse linalg.Operator
	switch l.preconditioner, l.cost, l.usual = nil, 2*factorWorth, 0; {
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
		l.cost += int(min(l.worth(analysis), 1e6))
		inverse, err = analysis.Factor(ctx, matrix)
	}
	if method != Direct && l.a.Order == 2 {
		inverse = multigrid.NewCycle(l.smoother, l.c.Projected(linalg.Func(l.transfer.restrict)),
			l.c.Projected(linalg.Func(l.transfer.prolong)), l.c.Projected(inverse), l.linear.Len()*l.linear.R)
	}
	if method != Algebraic {
		l.linear = nil
	}
	l.method, l.preconditioner = method, l.c.Projected(inverse)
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
