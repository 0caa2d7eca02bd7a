package fem

import (
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/raw"
)

// Raised returns a solver for the raised space of c. It smooths the cubic velocities, and
// between the two smoothings it relaxes the quadratic pressures and solves on the linear level
// of the base. Only PrepareRaised prepares it.
func (s *MixedSolver) Raised(c *Constraints) *MixedSolver {
	t := &MixedSolver{c: c, base: s, transfer: newTransfer(s.c.Space, 1)}
	t.allocate()
	t.rhs, t.correction = raw.Make[float64](len(s.residual)), raw.Make[float64](len(s.residual))
	t.inverse = linalg.Func(t.lower)
	return t
}

// Twin returns a solver that can be prepared without harm to this one. The two must not
// work at once.
func (s *MixedSolver) Twin() *MixedSolver { return new(*s) }

// PrepareRaised is Prepare for a raised solver. base must not be factored, since the wiggles of
// a quadratic flow mislead a cubic one. schur is a scalar operator on its space that is like the
// Schur complement for pressures that vary within a cell.
func (s *MixedSolver) PrepareRaised(base *MixedSolver, fine, symmetric, schur *Operator) {
	blocks := symmetric.diagonal()
	s.base, s.schur = base, schur.diagonal()
	s.weigh(blocks, func(i int) float64 { return s.schur[i] })
	s.smooth(fine, symmetric, blocks)
}

// Prolong interpolates all unknowns of the base.
func (s *MixedSolver) Prolong(fine, coarse []float64) {
	n, m := 3*len(s.c.Nodes), 3*len(s.base.c.Nodes)
	s.c.Prolong(fine[:n], coarse[:m])
	s.transfer.prolong(fine[n:], coarse[m:])
}

// restrict is the transpose of Prolong, for the free unknowns.
func (s *MixedSolver) restrict(coarse, fine []float64) {
	n, m := 3*len(s.c.Nodes), 3*len(s.base.c.Nodes)
	s.c.Restrict(coarse[:m], fine[:n])
	s.transfer.restrict(coarse[m:], fine[n:])
	s.base.Project(coarse)
}

// lower sets x to the base's answer to b, and relaxes the pressures. Smoothing on the base as
// well would only add iterations.
func (s *MixedSolver) lower(x, b []float64) {
	s.restrict(s.rhs, b)
	s.base.inverse.Apply(s.correction, s.rhs)
	s.Prolong(x, s.correction)
	s.Project(x)
	n := 3 * len(s.c.Nodes)
	for i, diagonal := range s.schur {
		x[n+i] += b[n+i] / diagonal
	}
}
