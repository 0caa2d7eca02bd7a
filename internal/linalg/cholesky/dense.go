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

// eliminate replaces the first pivots columns by those of L, with the diagonal
// inverted, and the rest by their Schur complement.
func (d dense) eliminate(ctx context.Context, pivots, rows int) error {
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
			if !d.solveStrip(s, lo, hi) {
				return linalg.ErrIndefinite
			}
		}
		each(under, func(s int) { d.solveStrip(s, lo, hi) })
		each(hi/strip, func(s int) {
			own := d.strip(s)
			for j := hi; j < min(len(own), rows); j += tile {
				subtractProduct((*[tile]column)(own[j:]), own[lo:hi], d.strip(j / strip)[lo:hi], j%strip)
			}
		})
	}
	return nil
}

// solveStrip finishes columns [lo, hi) of L in strip s, given the strips above.
func (d dense) solveStrip(s, lo, hi int) bool {
	own := d.strip(s)
	for j := lo; j < min(hi, len(own)); j += tile {
		c, above, row := (*[tile]column)(own[j:]), d.strip(j/strip), j%strip
		subtractProduct(c, own[lo:j], above[lo:j], row)
		var diagonal [tile][tile]float64
		for k := range diagonal {
			diagonal[k] = [tile]float64(above[j+k][row:])
		}
		if j/strip != s {
			divide(c, &diagonal)
			continue
		}
		if !factorTile(&diagonal) {
			return false
		}
		divide(c, &diagonal)
		for k := range diagonal {
			clear(c[k][:row+k])
			c[k][row+k] = diagonal[k][k]
		}
	}
	return true
}

// factorTile factors a matrix stored by columns, and inverts the diagonal.
func factorTile(a *[tile][tile]float64) bool {
	for k := range tile {
		// The matrix was scaled to a unit diagonal, so a smaller pivot is rounding.
		if !(a[k][k] > 1e-15) {
			return false
		}
		a[k][k] = 1 / math.Sqrt(a[k][k])
		for i := k + 1; i < tile; i++ {
			a[k][i] *= a[k][k]
			for j := k + 1; j <= i; j++ {
				a[j][i] -= a[k][i] * a[k][j]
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
