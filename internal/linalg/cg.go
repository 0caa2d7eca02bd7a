package linalg

import (
	"errors"
	"math"

	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/raw"
)

// ErrIndefinite says that a matrix or its preconditioner is not positive definite.
var ErrIndefinite = errors.New("not positive definite")

// CG is the method of conjugate gradients, one step at a time, so that the
// caller decides when to stop or to change the preconditioner.
type CG struct {
	A, M Operator
	// X and R are an approximate solution and its residual, both updated in place.
	X, R []float64

	// Residual is |R| after the last step, and Change the step's length over |X|.
	Residual, Change float64
	// Alpha and Beta are the last step's coefficients.
	Alpha, Beta float64
	// Gain is by how much it lowered the square of the error in the norm of A.
	Gain float64

	z, p, q []float64
	rz      float64
}

// Restart forgets the search direction. Call it after changing M, X or R.
func (c *CG) Restart() { c.rz = 0 }

// Step improves X. It needs a residual that is not zero.
func (c *CG) Step() error {
	n := len(c.X)
	if c.z == nil {
		c.z, c.p, c.q = raw.Make[float64](n), raw.Make[float64](n), raw.Make[float64](n)
	}
	c.M.Apply(c.z, c.R)
	products := sums(n, func(lo, hi int) [3]float64 {
		return [3]float64{dot(c.z[lo:hi], c.R[lo:hi]), dot(c.z[lo:hi], c.q[lo:hi])}
	})
	// Polak and Ribière's β tolerates a preconditioner in single precision.
	if c.Beta = 0; c.rz != 0 {
		c.Beta = -c.Alpha * products[1] / c.rz
	}
	c.rz = products[0]
	Combine(c.p, 1, c.z, c.Beta)
	c.A.Apply(c.q, c.p)
	curvature := Dot(c.p, c.q)
	if !(c.rz > 0 && curvature > 0) {
		clear(c.p)
		clear(c.q)
		c.Restart()
		return ErrIndefinite
	}
	c.Alpha = c.rz / curvature
	c.Gain = c.Alpha * c.rz
	squares := sums(n, func(lo, hi int) [3]float64 {
		x, r, p := c.X[lo:hi], c.R[lo:hi], c.p[lo:hi]
		combine(x, c.Alpha, p, 1)
		combine(r, -c.Alpha, c.q[lo:hi], 1)
		return [3]float64{dot(r, r), dot(p, p), dot(x, x)}
	})
	c.Residual, c.Change = math.Sqrt(squares[0]), c.Alpha*math.Sqrt(squares[1]/squares[2])
	return nil
}

// sums adds up several results of one pass over memory.
func sums(n int, do func(lo, hi int) [3]float64) (total [3]float64) {
	for _, part := range par.Map(n, piece/4, do) {
		for i := range total {
			total[i] += part[i]
		}
	}
	return total
}
