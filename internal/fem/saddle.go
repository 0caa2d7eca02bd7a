package fem

import (
	"context"
	"math"
	"runtime"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/linalg/cholesky"
	"github.com/proofload/proofload/internal/linalg/multigrid"
	"github.com/proofload/proofload/internal/raw"
)

// MixedSolver solves saddle-point systems by flexible GMRES with a block
// preconditioner: the velocity block is smoothed, and between the two smoothings
// velocity and pressure are solved for together on the linear level.
//
// Solving for both there, where approximations of the Schur complement would
// solve for the pressure alone, keeps the iterations few in long narrow passages.
// Where inertia far outweighs viscosity within a cell, it can still stall; Factor then takes over if memory allows.
type MixedSolver struct {
	// Weights scales each equation so that all residuals are comparable.
	Weights []float64

	c        *Constraints
	memory   int64
	transfer transfer
	groups   []int32
	gmres    linalg.GMRES

	linear   structure
	whole    *whole
	a        linalg.Operator
	smoother *multigrid.Smoother
	factor   linalg.Operator // of the linear level
	inverse  linalg.Operator // by that factor or the whole one, on all unknowns
	base     *MixedSolver    // under a raised solver
	schur    []float64       // and the diagonal for its pressures
	// scratch, on the two levels
	residual, update, still, smoothed, corners, rhs, correction []float64
}

type structure struct {
	pattern  graph.Graph
	analysis *cholesky.Analysis
}

// NewMixedSolver orders the linear level. It refuses one whose factors need more
// than the options' memory.
func NewMixedSolver(c *Constraints, options Options) (*MixedSolver, error) {
	s := &MixedSolver{c: c, memory: options.Memory, transfer: newTransfer(c.Space, 3), linear: structure{pattern: c.pattern(true)}}
	s.groups = cholesky.Dissect(s.linear.pattern, c.Nodes[:c.Vertices], cholesky.Leaf(6))
	s.linear.analysis = cholesky.Analyse(s.linear.pattern, s.groups, 4)
	if need := 2 * s.linear.analysis.Bytes; s.memory > 0 && need > s.memory {
		return nil, fault.New(fault.TooLarge, "The flow solver needs %.1f GiB more than this machine has. Make the mesh sizes at least %.2f times as large.",
			float64(need-s.memory)/(1<<30), 1.05*math.Pow(float64(need)/float64(s.memory), 0.25))
	}
	s.allocate()
	s.corners, s.rhs, s.correction = make([]float64, 3*c.Vertices), make([]float64, 4*c.Vertices), make([]float64, 4*c.Vertices)
	return s, nil
}

func (s *MixedSolver) allocate() {
	n := 3*len(s.c.Nodes) + s.c.Pressures()
	s.residual, s.update, s.still, s.smoothed = raw.Make[float64](n), raw.Make[float64](n), raw.Make[float64](n), raw.Make[float64](3*len(s.c.Nodes))
}

// Project removes the held components of the velocity.
func (s *MixedSolver) Project(x []float64) { s.c.Project(x[:3*len(s.c.Nodes)]) }

// Prepare builds the block preconditioner from three relatives of the system: one
// with enough diffusion along streamlines for the smoother, the symmetric part of
// its velocity block, and one that is stable with linear velocities.
func (s *MixedSolver) Prepare(ctx context.Context, fine, symmetric, coarse *Operator) (err error) {
	s.factor, s.inverse = nil, linalg.Func(s.coarse)
	runtime.GC() // the last factor is most of what this process holds
	blocks, matrix := symmetric.diagonal(), coarse.assemble(s.linear.pattern)
	s.c.eliminate(matrix)
	if s.Weights == nil {
		s.weigh(blocks, func(v int) float64 { return matrix.Block(matrix.Find(int32(v), int32(v)))[15] })
	}
	for v := range int32(s.c.Vertices) {
		matrix.Block(matrix.Find(v, v))[15] += s.give(int(v))
	}
	s.smooth(fine, symmetric, blocks)
	s.factor, err = s.linear.analysis.FactorLU(ctx, matrix)
	return err
}

// weigh sets the Weights from the diagonals of the velocity block and of the Schur complement.
func (s *MixedSolver) weigh(blocks []float64, schur func(pressure int) float64) {
	n := 3 * len(s.c.Nodes)
	s.Weights = raw.Make[float64](len(s.residual))
	for i := range n {
		s.Weights[i] = 1 / math.Sqrt(blocks[i/3*9])
	}
	for i := range s.Weights[n:] {
		s.Weights[n+i] = 1 / math.Sqrt(schur(i))
	}
}

// smooth sets up the smoother, given the symmetric operator's diagonal blocks.
func (s *MixedSolver) smooth(fine, symmetric *Operator, blocks []float64) {
	s.smoother = s.c.smoother(symmetric, blocks)
	s.smoother.A = linalg.Func(func(dst, x []float64) {
		copy(s.still, x) // its pressure stays zero
		fine.Apply(s.update, s.still)
		copy(dst, s.update)
	})
}

// give is a trace of compressibility at a corner. It keeps the pivots from zero, also
// in a closed body, whose pressure is free by a constant.
func (s *MixedSolver) give(corner int) float64 {
	weight := s.Weights[3*len(s.c.Nodes)+corner]
	return 1e-9 / (weight * weight)
}

// Worth returns the iterations that take as long as Factor, which is infinite if
// the factors do not fit in memory.
func (s *MixedSolver) Worth() float64 {
	// The whole system has at least five times the entries of its linear level.
	if s.memory > 0 && 10*s.linear.analysis.Bytes > s.memory {
		return math.Inf(1)
	}
	if s.whole == nil {
		s.whole = s.newWhole()
	}
	if a := s.whole.analysis; s.memory == 0 || 2*a.Bytes < s.memory {
		return 2 * (a.Flops + entryCost*float64(a.Entries)) / (4 * stepCost * float64(len(s.residual)))
	}
	return math.Inf(1)
}

// Factor makes the preconditioner a factor of the system itself. Worth must be finite.
func (s *MixedSolver) Factor(ctx context.Context, a *Operator) error {
	s.factor, s.smoother, s.whole.factor = nil, nil, nil
	runtime.GC()
	s.inverse = linalg.Func(func(x, b []float64) {
		s.whole.Apply(x, b)
		s.Project(x)
	})
	return s.whole.prepare(ctx, s, a)
}

// Release takes f fᵀ out of the system that was last prepared or factored, by Sherman and
// Morrison's formula. f is a force on the nodes, which the solver keeps.
func (s *MixedSolver) Release(f []float64) {
	inverse, response := s.inverse, raw.Make[float64](len(s.residual))
	copy(s.residual, f)
	clear(s.residual[len(f):])
	inverse.Apply(response, s.residual)
	gain := 1 / (1 - linalg.Dot(f, response[:len(f)]))
	s.inverse = linalg.Func(func(x, b []float64) {
		inverse.Apply(x, b)
		linalg.Combine(x, gain*linalg.Dot(f, x[:len(f)]), response, 1)
	})
}

// coarse sets x to the linear level's answer to b.
func (s *MixedSolver) coarse(x, b []float64) {
	n := 3 * len(s.c.Nodes)
	s.transfer.restrict(s.corners, b[:n])
	s.c.Project(s.corners)
	for v, u := range triples(s.corners) {
		copy(s.rhs[4*v:], u[:])
		s.rhs[4*v+3] = b[n+v]
	}
	s.factor.Apply(s.correction, s.rhs)
	for v := range s.c.Vertices {
		copy(s.corners[3*v:][:3], s.correction[4*v:])
		x[n+v] = s.correction[4*v+3]
	}
	s.transfer.prolong(x[:n], s.corners)
	s.Project(x)
}

// cycle sets x to about A⁻¹ b.
func (s *MixedSolver) cycle(x, b []float64) {
	if s.smoother == nil {
		s.inverse.Apply(x, b)
		return
	}
	n := 3 * len(s.c.Nodes)
	remainder := func() {
		s.a.Apply(s.residual, x)
		linalg.Combine(s.residual, 1, b, -1)
	}
	s.smoother.Smooth(x[:n], b[:n], true)
	clear(x[n:])
	remainder()
	s.inverse.Apply(s.update, s.residual)
	linalg.Combine(x, 1, s.update, 1)
	remainder()
	s.smoother.Smooth(s.smoothed, s.residual[:n], true)
	linalg.Combine(x[:n], 1, s.smoothed, 1)
	s.Project(x)
}

// Solve sets x to the solution of A x = b on the free unknowns, until the weighted
// residual has shrunk by the given factor or the iterations have run out. It
// returns their number and the factor reached.
func (s *MixedSolver) Solve(ctx context.Context, a linalg.Operator, x, b []float64, factor float64, most int) (int, float64, error) {
	s.a = linalg.Func(func(dst, x []float64) {
		a.Apply(dst, x)
		s.Project(dst)
	})
	s.gmres.A, s.gmres.M, s.gmres.Weights = s.a, linalg.Func(s.cycle), s.Weights
	return s.gmres.Solve(ctx, x, b, factor, most)
}
