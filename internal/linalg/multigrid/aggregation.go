package multigrid

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/linalg/cholesky"
	"github.com/proofload/proofload/internal/par"
)

// System is a matrix with what algebraic multigrid needs to know of it.
type System struct {
	A      *linalg.Sparse
	Points []geom.Vec // of the nodes
	// Modes holds, for each unknown in turn, its value in each of the motions
	// that cost no energy: a constant, or the rigid motions.
	Modes []float64
}

// Algebraic returns a V-cycle of smoothed aggregation (Vaněk, Mandel and
// Brezina, 1996). It coarsens until a level is affordable to factor.
func Algebraic(ctx context.Context, s System, affordable func(*cholesky.Analysis) bool) (linalg.Operator, error) {
	smoother := NewSmoother(s.A, NewJacobi(s.A.Diagonal(), s.A.R, nil), 2)
	members := aggregate(s.A)
	if members.Len() == 0 { // every node is held, or dominated by its diagonal
		return linalg.Func(func(x, b []float64) { smoother.Smooth(x, b, true) }), nil
	}
	tentative, coarse := s.tentative(members)
	p := smoothed(tentative, s.A, smoother)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r := p.Transpose()
	coarse.A = r.Mul(s.A.Mul(p))
	// An aggregate too small to carry every mode leaves empty rows.
	for i := range int32(coarse.A.Len()) {
		for k, block := 0, coarse.A.Block(coarse.A.Find(i, i)); k < len(block); k += p.C + 1 {
			if block[k] == 0 {
				block[k] = 1
			}
		}
	}
	var solver linalg.Operator
	var err error
	analysis := cholesky.Analyse(coarse.A.Graph, cholesky.Dissect(coarse.A.Graph, coarse.Points, cholesky.Leaf(p.C)), p.C)
	if affordable(analysis) || 2*members.Len() > s.A.Len() {
		solver, err = analysis.Factor(ctx, coarse.A)
	} else {
		solver, err = Algebraic(ctx, coarse, affordable)
	}
	return NewCycle(smoother, r, p, solver, members.Len()*p.C), err
}

// aggregate groups each node with its strongly coupled neighbours, and returns
// the members of each group.
func aggregate(a *linalg.Sparse) graph.Graph {
	const weak = 0.04
	n := int32(a.Len())
	diagonal := make([]float64, n)
	for i := range n {
		diagonal[i] = floats.Norm(a.Block(a.Find(i, i)), 2)
	}
	strength := func(i int32, k int) float64 {
		return math.Sqrt(floats.Dot(a.Block(k), a.Block(k)) / (diagonal[i] * diagonal[a.To[k]]))
	}
	owner, count := slices.Repeat([]int32{-1}, int(n)), int32(0)
	var near []int32
	for i := range n {
		if owner[i] >= 0 {
			continue
		}
		near = near[:0]
		for k := a.Start[i]; k < a.Start[i+1]; k++ {
			if strength(i, k) > weak {
				near = append(near, a.To[k])
			}
		}
		if len(near) > 1 && !slices.ContainsFunc(near, func(j int32) bool { return owner[j] >= 0 }) {
			for _, j := range near {
				owner[j] = count
			}
			count++
		}
	}
	// The rest join their strongest neighbour. Nodes without one are constrained,
	// or dominated by their diagonal, and are left to the smoother.
	seeded := slices.Clone(owner)
	for i := range n {
		if seeded[i] >= 0 {
			continue
		}
		owner[i] = count
		for k, best := a.Start[i], 0.0; k < a.Start[i+1]; k++ {
			if s := strength(i, k); seeded[a.To[k]] >= 0 && s > best {
				best, owner[i] = s, seeded[a.To[k]]
			}
		}
	}
	members := graph.Incidence(int(count)+1, owner, 1, 1)
	members.Start = members.Start[:count+1]
	return members
}

// tentative returns the prolongator whose columns are the modes, cut to each
// aggregate and made orthonormal, with the coarse points and modes.
func (s System) tentative(members graph.Graph) (*linalg.Sparse, System) {
	b, modes := s.A.R, len(s.Modes)/(s.A.Len()*s.A.R)
	members.To = members.To[:members.Start[members.Len()]]
	t := linalg.NewSparse(members, s.A.Len(), modes, b)
	coarse := System{Points: make([]geom.Vec, members.Len()), Modes: make([]float64, members.Len()*modes*modes)}
	par.Range(members.Len(), 256, func(lo, hi int) {
		for g := lo; g < hi; g++ {
			nodes := members.Row(int32(g))
			coarse.Points[g] = s.Points[nodes[0]]
			q, r := make([][]float64, modes), coarse.Modes[g*modes*modes:]
			for m := range q {
				for i := range len(nodes) * b {
					q[m] = append(q[m], s.Modes[(int(nodes[i/b])*b+i%b)*modes+m])
				}
				before := floats.Norm(q[m], 2)
				for l := range m {
					r[l*modes+m] = floats.Dot(q[l], q[m])
					floats.AddScaled(q[m], -r[l*modes+m], q[l])
				}
				if after := floats.Norm(q[m], 2); after > 1e-7*before {
					r[m*modes+m] = after
					floats.Scale(1/after, q[m])
				} else {
					clear(q[m])
				}
				for i, v := range q[m] {
					t.Block(members.Start[g] + i/b)[m*b+i%b] = v
				}
			}
		}
	})
	return t.Transpose(), coarse
}

// smoothed returns (I − ω D⁻¹A) T, which has far less energy than T.
func smoothed(t, a *linalg.Sparse, s *Smoother) *linalg.Sparse {
	p, omega := a.Mul(t), 1.45/s.Top
	par.Range(p.Len(), 1024, func(lo, hi int) {
		weight, old := make([]float64, p.R*p.R), make([]float64, p.R*p.C)
		for i := lo; i < hi; i++ {
			for e := range weight {
				weight[e] = -omega * float64(s.D.inverse[i*len(weight)+e])
			}
			for k := p.Start[i]; k < p.Start[i+1]; k++ {
				copy(old, p.Block(k))
				if clear(p.Block(k)); slices.Contains(t.Row(int32(i)), p.To[k]) {
					copy(p.Block(k), t.Block(t.Start[i]))
				}
				linalg.MulAdd(p.Block(k), weight, old, p.R, p.R, p.C)
			}
		}
	})
	return p
}
