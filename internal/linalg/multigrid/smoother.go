// Package multigrid builds preconditioners from a smoother, which removes rough
// error, and a smaller system, which removes smooth error.
package multigrid

import (
	"math"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/raw"
)

// Jacobi is the inverse of a matrix's diagonal blocks, in single precision.
type Jacobi struct {
	block   int
	inverse []float32
}

// NewJacobi inverts positive definite diagonal blocks, which it overwrites.
// adjust, if given, may then change each inverse.
func NewJacobi(blocks []float64, block int, adjust func(node int, inverse []float64)) *Jacobi {
	j, size := &Jacobi{block, raw.Make[float32](len(blocks))}, block*block
	par.Range(len(blocks)/size, 4096, func(lo, hi int) {
		for node := lo; node < hi; node++ {
			a := blocks[node*size:][:size]
			if invert(a, block); adjust != nil {
				adjust(node, a)
			}
			for i, v := range a {
				j.inverse[node*size+i] = float32(v)
			}
		}
	})
	return j
}

// invert is Gauss and Jordan's method, which needs no pivoting here.
func invert(a []float64, n int) {
	for k := range n {
		pivot := a[k*n:][:n]
		s := 1 / pivot[k]
		pivot[k] = 1
		for j := range pivot {
			pivot[j] *= s
		}
		for i := range n {
			if row := a[i*n:][:n]; i != k {
				s, row[k] = row[k], 0
				for j, p := range pivot {
					row[j] -= s * p
				}
			}
		}
	}
}

// Apply sets dst to D⁻¹ r.
func (j *Jacobi) Apply(dst, r []float64) {
	j.pieces(func(lo, hi int) { j.multiply(dst[lo:hi], r[lo:hi], lo, 1) })
}

// piece is a multiple of every block size, and fits the first-level cache.
const piece = 1020

// pieces visits the unknowns in short runs, so that several passes over a run
// cost one trip to memory.
func (j *Jacobi) pieces(do func(lo, hi int)) {
	par.Range(len(j.inverse)/j.block, 8*piece, func(lo, hi int) {
		for ; lo < hi; lo += piece {
			do(lo, min(hi, lo+piece))
		}
	})
}

// multiply sets dst to s D⁻¹ r for a run that starts at unknown first. dst may be r.
func (j *Jacobi) multiply(dst, r []float64, first int, s float64) {
	n := j.block
	inverse := j.inverse[first*n:][:len(r)*n]
	dst = dst[:len(r)]
	switch n {
	case 1:
		for i, d := range inverse[:len(r)] {
			dst[i] = s * float64(d) * r[i]
		}
	case 3:
		for i := 0; i+3 <= len(r); i += 3 {
			d, u, y := (*[9]float32)(inverse[3*i:]), (*[3]float64)(r[i:]), (*[3]float64)(dst[i:])
			u0, u1, u2, d01, d02, d12 := s*u[0], s*u[1], s*u[2], float64(d[1]), float64(d[2]), float64(d[5])
			y[0], y[1], y[2] = float64(d[0])*u0+d01*u1+d02*u2, d01*u0+float64(d[4])*u1+d12*u2, d02*u0+d12*u1+float64(d[8])*u2
		}
	default:
		u := make([]float64, n)
		for i := 0; i < len(r); i += n {
			copy(u, r[i:])
			for k := range n {
				sum := 0.0
				for l, d := range inverse[(i+k)*n:][:n] {
					sum += float64(d) * u[l]
				}
				dst[i+k] = s * sum
			}
		}
	}
}

// Smoother applies a Chebyshev polynomial in D⁻¹A that damps the upper part of
// its spectrum.
type Smoother struct {
	A      linalg.Operator
	D      *Jacobi
	Degree int
	Top    float64 // a bound on the eigenvalues of D⁻¹A

	step, product []float64
}

// NewSmoother estimates the top of the spectrum by a few steps of Lanczos's
// method, whose coefficients conjugate gradients give.
func NewSmoother(a linalg.Operator, d *Jacobi, degree int) *Smoother {
	const steps, margin = 8, 1.1
	n := len(d.inverse) / d.block
	s := &Smoother{A: a, D: d, Degree: degree, step: raw.Make[float64](n), product: raw.Make[float64](n)}
	// Noise scaled by √D stirs stiff and soft materials alike.
	d.pieces(func(lo, hi int) {
		for i := lo; i < hi; i++ {
			if inverse := d.inverse[i*d.block+i%d.block]; inverse > 0 {
				s.step[i] = linalg.Noise(i) * math.Sqrt(float64(inverse))
			}
		}
	})
	a.Apply(s.product, s.step)
	cg := linalg.CG{A: a, M: d, X: s.step, R: s.product}
	var diagonal, beside []float64
	for previous := 1.0; len(diagonal) < steps && cg.Step() == nil; previous = cg.Alpha {
		diagonal, beside = append(diagonal, 1/cg.Alpha+cg.Beta/previous), append(beside, math.Sqrt(math.Abs(cg.Beta))/previous)
	}
	if s.Top = 1; len(diagonal) > 0 {
		gonum.Implementation{}.Dsterf(len(diagonal), diagonal, beside[1:])
		s.Top = margin * diagonal[len(diagonal)-1]
	}
	return s
}

// Smooth improves x as a solution of A x = b. With fromZero it ignores what x holds.
func (s *Smoother) Smooth(x, b []float64, fromZero bool) {
	const lowest = 0.1 // of the damped interval, as a share of Top
	centre, radius := s.Top*(1+lowest)/2, s.Top*(1-lowest)/2
	rho, keep, gain := radius/centre, 0.0, 1/centre
	for k := range s.Degree {
		if fromZero && k == 0 {
			s.D.pieces(func(lo, hi int) {
				s.D.multiply(x[lo:hi], b[lo:hi], lo, gain)
				copy(s.step[lo:hi], x[lo:hi])
			})
		} else {
			s.A.Apply(s.product, x)
			s.D.pieces(func(lo, hi int) {
				t, step := s.product[lo:hi], s.step[lo:hi]
				linalg.Combine(t, 1, b[lo:hi], -1)
				s.D.multiply(t, t, lo, gain)
				linalg.Combine(step, 1, t, keep)
				linalg.Combine(x[lo:hi], 1, step, 1)
			})
		}
		next := 1 / (2*centre/radius - rho)
		rho, keep, gain = next, next*rho, 2*next/radius
	}
}

// Cycle is a symmetric V-cycle over one level and whatever solves the next.
type Cycle struct {
	*Smoother
	Restrict linalg.Operator // Pᵀ
	Prolong  linalg.Operator // P
	Coarse   linalg.Operator // about (Pᵀ A P)⁻¹

	rhs, correction []float64
}

// NewCycle joins a smoother to a coarse system of the given size.
func NewCycle(s *Smoother, restrict, prolong, coarse linalg.Operator, size int) *Cycle {
	return &Cycle{s, restrict, prolong, coarse, raw.Make[float64](size), raw.Make[float64](size)}
}

// Apply sets x to about A⁻¹ b.
func (c *Cycle) Apply(x, b []float64) {
	c.Smooth(x, b, true)
	c.A.Apply(c.product, x)
	linalg.Combine(c.product, 1, b, -1)
	c.Restrict.Apply(c.rhs, c.product)
	c.Coarse.Apply(c.correction, c.rhs)
	c.Prolong.Apply(c.product, c.correction)
	linalg.Combine(x, 1, c.product, 1)
	c.Smooth(x, b, false)
}
