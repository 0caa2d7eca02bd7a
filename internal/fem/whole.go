package fem

import (
	"context"
	"slices"

	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/linalg/cholesky"
	"github.com/proofload/proofload/internal/raw"
)

// whole is a factor of a whole mixed system.
//
// A pressure counts as one more node, with two idle unknowns. It comes after the
// velocities of its group, which give it a pivot.
type whole struct {
	structure
	nodes         int // in the mesh
	factor        *cholesky.Factor
	rhs, solution []float64
}

func (s *MixedSolver) newWhole() *whole {
	w, rows := &whole{nodes: len(s.c.Nodes)}, len(s.c.Nodes)+s.c.Vertices
	cliques := make([]int32, 0, 14*s.c.CellCount())
	for cell := range slices.Chunk(s.c.Cells, 10) {
		cliques = append(cliques, cell...)
		for _, corner := range cell[:4] {
			cliques = append(cliques, int32(w.nodes)+corner)
		}
	}
	w.pattern = graph.Cliques(rows, cliques, 14, 14)
	w.analysis = cholesky.Analyse(w.pattern, append(s.transfer.groups(s.groups), s.groups...), 3)
	w.rhs, w.solution = raw.Make[float64](3*rows), raw.Make[float64](3*rows)
	return w
}

func (w *whole) prepare(ctx context.Context, s *MixedSolver, a *Operator) (err error) {
	matrix := a.assemble(w.pattern)
	s.c.eliminate(matrix)
	for corner := range s.c.Vertices {
		row := int32(w.nodes + corner)
		block := matrix.Block(matrix.Find(row, row))
		block[0], block[4], block[8] = s.give(corner), 1, 1
	}
	w.factor, err = w.analysis.FactorLU(ctx, matrix)
	return err
}

// Apply sets x to A⁻¹ b.
func (w *whole) Apply(x, b []float64) {
	n := 3 * w.nodes
	copy(w.rhs, b[:n])
	for corner, value := range b[n:] {
		w.rhs[n+3*corner] = value
	}
	w.factor.Apply(w.solution, w.rhs)
	copy(x, w.solution[:n])
	for corner := range x[n:] {
		x[n+corner] = w.solution[n+3*corner]
	}
}
