package linalg

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/raw"
)

// GMRES is Saad's flexible GMRES, with restarts. It minimises the residual with
// each entry multiplied by its weight. It keeps its vectors between solves.
type GMRES struct {
	A, M    Operator
	Weights []float64

	basis, directions [][]float64
	plain             []float64
}

// Restart is the number of steps between restarts. Each keeps two vectors.
const Restart = 100

func vector(list *[][]float64, k, n int) []float64 {
	if k == len(*list) {
		*list = append(*list, raw.Make[float64](n))
	}
	return (*list)[k]
}

// Weigh sets dst, which may be x, to x times the weights, and returns its length.
func Weigh(dst, x, weights []float64) float64 {
	return math.Sqrt(par.Sum(len(x), piece, func(lo, hi int) float64 {
		for i := lo; i < hi; i++ {
			dst[i] = x[i] * weights[i]
		}
		return dot(dst[lo:hi], dst[lo:hi])
	}))
}

// Solve sets x to the solution of A x = b, until the residual has shrunk by a
// factor or the steps have run out. It returns their number and the factor reached.
func (g *GMRES) Solve(ctx context.Context, x, b []float64, factor float64, most int) (steps int, reached float64, err error) {
	n := len(x)
	if clear(x); g.plain == nil {
		g.plain = raw.Make[float64](n)
	}
	first := Weigh(vector(&g.basis, 0, n), b, g.Weights)
	if first == 0 {
		return 0, 0, nil
	}
	for residual := first; ; {
		Combine(g.basis[0], 0, b, 1/residual)
		// Givens rotations keep the Hessenberg matrix triangular as it grows.
		var columns [][]float64
		var rotations [][2]float64
		rhs := []float64{residual}
		for k := 0; k < Restart && steps < most && math.Abs(rhs[k]) > factor*first; k, steps = k+1, steps+1 {
			if err := ctx.Err(); err != nil {
				return steps, 1, err
			}
			z, v := vector(&g.directions, k, n), vector(&g.basis, k+1, n)
			par.Range(n, piece, func(lo, hi int) {
				for i := lo; i < hi; i++ {
					g.plain[i] = g.basis[k][i] / g.Weights[i]
				}
			})
			g.M.Apply(z, g.plain)
			g.A.Apply(v, z)
			Weigh(v, v, g.Weights)
			h := Remove(v, g.basis[:k+1], g.basis[:k+1])
			length := Norm(v)
			Combine(v, 0, b, 1/max(length, 1e-300))
			for i, r := range rotations {
				h[i], h[i+1] = r[0]*h[i]+r[1]*h[i+1], r[0]*h[i+1]-r[1]*h[i]
			}
			size := math.Hypot(h[k], length)
			r := [2]float64{h[k] / size, length / size}
			h[k], rotations, columns, rhs = size, append(rotations, r), append(columns, h), append(rhs, -r[1]*rhs[k])
			rhs[k] *= r[0]
		}
		k := len(columns)
		reached, rhs[k] = math.Abs(rhs[k])/first, 1
		for j := k - 1; j >= 0; j-- {
			rhs[j] /= columns[j][j]
			for i := range j {
				rhs[i] -= columns[j][i] * rhs[j]
			}
		}
		Mix([][]float64{x}, append(g.directions[:k:k], x), mat.NewVecDense(k+1, rhs))
		if !(reached > factor) || steps >= most {
			return steps, reached, nil
		}
		g.A.Apply(g.plain, x)
		Combine(g.plain, 1, b, -1)
		residual = Weigh(g.basis[0], g.plain, g.Weights)
	}
}
