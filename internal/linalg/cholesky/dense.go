package cholesky

import (
	"context"
	"math"
	"simd"
	"unsafe"

	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/par"
)

const (
	strip = 16  // rows that are stored side by side
	tile  = 4   // columns that are updated at once
	panel = 128 // columns of two strips that fit the first-level cache
)

// column is part of one column of a strip.
type column = [strip]float64

// dense is the lower triangle of a symmetric matrix, as strips of rows, each
// stored column by column up to its diagonal. Both operands of the product
// L Lᵀ then lie in the order in which they are read, and nothing is repacked.
type dense []column

func stripStart(s int) int { return strip * s * (s + 1) / 2 }

func (d dense) strip(s int) []column { return d[stripStart(s):stripStart(s+1)] }

func (d dense) at(row, col int) *float64 { return &d[stripStart(row/strip)+col][row%strip] }

// halves is a front: its lower triangle and, unless it is symmetric, the
// transpose of its upper one.
type halves []dense

// other returns the half that multiplies half i.
func (h halves) other(i int) dense { return h[len(h)-1-i] }

// eliminate replaces the first pivots columns by those of L and Uᵀ, with their
// diagonals inverted, and the rest by their Schur complement.
func (h halves) eliminate(ctx context.Context, pivots, rows int) error {
	strips := (rows + strip - 1) / strip
	// each visits strips from the longest down, so that threads finish together.
	each := func(from int, do func(s int)) {
		if rows > 16*strip {
			par.For(strips-from, func(i int) { do(strips - 1 - i) })
			return
		}
		for s := from; s < strips; s++ {
			do(s)
		}
	}
	for lo := 0; lo < pivots; lo += panel {
		if err := ctx.Err(); err != nil {
			return err
		}
		hi := min(lo+panel, pivots)
		under := (hi + strip - 1) / strip
		for s := lo / strip; s < under; s++ {
			if !h.solveStrip(s, lo, hi) {
				return linalg.ErrIndefinite
			}
		}
		each(under, func(s int) { h.solveStrip(s, lo, hi) })
		each(hi/strip, func(s int) {
			for i, d := range h {
				own := d.strip(s)
				for j := hi; j < min(len(own), rows); j += tile {
					subtractProduct((*[tile]column)(own[j:]), own[lo:hi], h.other(i).strip(j / strip)[lo:hi], j%strip)
				}
			}
		})
	}
	return nil
}

// solveStrip finishes columns [lo, hi) in strip s, given the strips above.
func (h halves) solveStrip(s, lo, hi int) bool {
	for j := lo; j < min(hi, (s+1)*strip); j += tile {
		row := j % strip
		for i, d := range h {
			subtractProduct((*[tile]column)(d.strip(s)[j:]), d.strip(s)[lo:j], h.other(i).strip(j / strip)[lo:j], row)
		}
		var diagonal [2][tile][tile]float64
		for k := range tile {
			diagonal[0][k], diagonal[1][k] = [tile]float64(h[0].strip(j / strip)[j+k][row:]), [tile]float64(h.other(0).strip(j / strip)[j+k][row:])
		}
		if j/strip == s && !factorTile(&diagonal[0], &diagonal[1], len(h) == 2) {
			return false
		}
		for i, d := range h {
			c := (*[tile]column)(d.strip(s)[j:])
			divide(c, &diagonal[1-i])
			for k := 0; k < tile && j/strip == s; k++ {
				clear(c[k][:row+k])
				c[k][row+k] = diagonal[i][k][k]
			}
		}
	}
	return true
}

// factorTile factors the two halves of a matrix, stored by columns, and inverts
// the diagonals. With signed, a pivot may be negative; U takes its sign.
func factorTile(l, u *[tile][tile]float64, signed bool) bool {
	for k := range tile {
		// The matrix was scaled to a unit diagonal, so a smaller pivot is rounding.
		pivot := l[k][k]
		if !(math.Abs(pivot) > 1e-15) || pivot < 0 && !signed {
			return false
		}
		s := 1 / math.Sqrt(math.Abs(pivot))
		l[k][k], u[k][k] = s, math.Copysign(s, pivot)
		for i := k + 1; i < tile; i++ {
			l[k][i], u[k][i] = u[k][k]*l[k][i], s*u[k][i]
			for j := k + 1; j <= i; j++ {
				l[j][i], u[j][i] = l[j][i]-l[k][i]*u[k][j], u[j][i]-u[k][i]*l[k][j]
			}
		}
	}
	return true
}

// divide sets c to c L⁻ᵀ, with L as factorTile leaves it.
func divide(c *[tile]column, l *[tile][tile]float64) {
	of := simd.BroadcastFloat64s
	var x0 simd.Float64s
	for i := 0; i <= strip-x0.Len(); i += x0.Len() {
		x0 = simd.LoadFloat64s(c[0][i:]).Mul(of(l[0][0]))
		x1 := simd.LoadFloat64s(c[1][i:]).Sub(x0.Mul(of(l[0][1]))).Mul(of(l[1][1]))
		x2 := simd.LoadFloat64s(c[2][i:]).Sub(x0.MulAdd(of(l[0][2]), x1.Mul(of(l[1][2])))).Mul(of(l[2][2]))
		x3 := simd.LoadFloat64s(c[3][i:]).Sub(x0.MulAdd(of(l[0][3]), x1.MulAdd(of(l[1][3]), x2.Mul(of(l[2][3]))))).Mul(of(l[3][3]))
		x0.Store(c[0][i:])
		x1.Store(c[1][i:])
		x2.Store(c[2][i:])
		x3.Store(c[3][i:])
	}
}

// subtractProduct takes from c the product of a with the transpose of four rows
// of b. Nearly all of a factorisation's arithmetic is in this loop.
func subtractProduct(c *[tile]column, a, b []column, row int) {
	var a0 simd.Float64s
	w := a0.Len()
	row, b = row&(strip-tile), b[:len(a)]
	for i := 0; i <= strip-2*w; i += 2 * w {
		var c00, c01, c10, c11, c20, c21, c30, c31 simd.Float64s
		for k := range a {
			a0 = simd.LoadFloat64s(a[k][i : i+w])
			a1, bk := simd.LoadFloat64s(a[k][i+w:i+2*w]), (*[tile]float64)(b[k][row:row+tile])
			s := simd.BroadcastFloat64s(bk[0])
			c00, c01 = a0.MulAdd(s, c00), s.MulAdd(a1, c01)
			s = simd.BroadcastFloat64s(bk[1])
			c10, c11 = a0.MulAdd(s, c10), s.MulAdd(a1, c11)
			s = simd.BroadcastFloat64s(bk[2])
			c20, c21 = a0.MulAdd(s, c20), s.MulAdd(a1, c21)
			s = simd.BroadcastFloat64s(bk[3])
			c30, c31 = a0.MulAdd(s, c30), s.MulAdd(a1, c31)
		}
		subtract(c[0][i:i+2*w], c00, c01)
		subtract(c[1][i:i+2*w], c10, c11)
		subtract(c[2][i:i+2*w], c20, c21)
		subtract(c[3][i:i+2*w], c30, c31)
	}
}

func subtract(from []float64, first, second simd.Float64s) {
	simd.LoadFloat64s(from).Sub(first).Store(from)
	simd.LoadFloat64s(from[first.Len():]).Sub(second).Store(from[first.Len():])
}

// flat views a matrix as one run of numbers.
func flat(d dense) []float64 { return unsafe.Slice(&d[0][0], strip*len(d)) }
