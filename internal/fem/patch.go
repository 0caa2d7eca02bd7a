package fem

import (
	"context"
	"slices"

	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/linalg/cholesky"
	"github.com/proofload/proofload/internal/raw"
)

// patch solves a mixed system exactly around some corners, with the rest held.
//
// A pressure counts as one more node, with two idle unknowns. It comes after the
// velocities of its group, which give it a pivot.
type patch struct {
	structure
	rows          []int32 // of each node and then each pressure, or −1
	nodes         int     // in the mesh
	members       []int32 // the inverse of rows
	factor        *cholesky.Factor
	rhs, solution []float64
}

func (s *MixedSolver) newPatch(inside []bool) *patch {
	p := &patch{nodes: len(s.c.Nodes)}
	has := slices.Clone(inside)
	for _, ends := range s.transfer.ends {
		has = append(has, inside[ends[0]] || inside[ends[1]])
	}
	has = append(has, inside...)
	// Any grouping is valid, so the whole mesh's serves once its gaps are closed.
	all := append(s.transfer.groups(s.groups), s.groups...)
	var groups []int32
	for i, in := range has {
		if p.rows = append(p.rows, -1); in {
			p.rows[i], p.members, groups = int32(len(p.members)), append(p.members, int32(i)), append(groups, all[i])
		}
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(groups)))
	for i, g := range groups {
		at, _ := slices.BinarySearch(distinct, g)
		groups[i] = int32(at)
	}
	var cliques []int32
	for cell := range slices.Chunk(s.c.Cells, 10) {
		anchor := slices.IndexFunc(cell[:4], func(v int32) bool { return inside[v] })
		for k := 0; k < 14 && anchor >= 0; k++ {
			row := p.rows[cell[k%10]+int32(k/10*p.nodes)]
			if row < 0 {
				row = p.rows[cell[anchor]]
			}
			cliques = append(cliques, row)
		}
	}
	p.pattern = graph.Cliques(len(p.members), cliques, 14, 14)
	p.analysis = cholesky.Analyse(p.pattern, groups, 3)
	p.rhs, p.solution = raw.Make[float64](3*len(p.members)), raw.Make[float64](3*len(p.members))
	return p
}

func (p *patch) prepare(ctx context.Context, s *MixedSolver, a *Operator) (err error) {
	matrix := a.assemble(p.pattern, p.rows)
	s.c.eliminate(matrix, p.rows)
	for corner, row := range p.rows[p.nodes:] {
		if row >= 0 {
			block := matrix.Block(matrix.Find(row, row))
			block[0], block[4], block[8] = s.give(corner), 1, 1
		}
	}
	p.factor, err = p.analysis.FactorLU(ctx, matrix)
	return err
}

// unknowns returns a member's part of a vector.
func (p *patch) unknowns(x []float64, member int32) []float64 {
	if corner := int(member) - p.nodes; corner >= 0 {
		return x[3*p.nodes+corner:][:1]
	}
	return x[3*member:][:3]
}

// correct adds to x the patch's answer to a residual.
func (p *patch) correct(x, residual []float64) {
	for row, member := range p.members {
		copy(p.rhs[3*row:], p.unknowns(residual, member))
	}
	p.factor.Apply(p.solution, p.rhs)
	for row, member := range p.members {
		for i, own := 0, p.unknowns(x, member); i < len(own); i++ {
			own[i] += p.solution[3*row+i]
		}
	}
}
