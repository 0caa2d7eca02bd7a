// Package linalg holds vectors, block-sparse matrices and Krylov methods.
//
// Unknowns are stored by node, with a node's components side by side. A
// destination comes first among arguments, belongs to the caller, and never
// overlaps an input. Results do not depend on the number of threads.
package linalg

import (
	"math"
	"simd"

	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/par"
)

// Operator is a linear map. Apply is not safe for concurrent use.
type Operator interface {
	Apply(dst, x []float64)
}

// Func makes an Operator of a function.
type Func func(dst, x []float64)

// Apply calls f.
func (f Func) Apply(dst, x []float64) { f(dst, x) }

// piece is the length that one thread takes at a time.
const piece = 1 << 14

// Dot returns x · y.
func Dot(x, y []float64) float64 {
	return par.Sum(len(x), piece, func(lo, hi int) float64 { return dot(x[lo:hi], y[lo:hi]) })
}

// Norm returns the Euclidean length of x.
func Norm(x []float64) float64 { return math.Sqrt(Dot(x, x)) }

// Combine sets y to a x + b y.
func Combine(y []float64, a float64, x []float64, b float64) {
	if len(y) <= piece {
		combine(y, a, x, b)
		return
	}
	par.Range(len(y), piece, func(lo, hi int) { combine(y[lo:hi], a, x[lo:hi], b) })
}

func dot(x, y []float64) (sum float64) {
	var even, odd simd.Float64s
	w, i := even.Len(), 0
	for ; i+2*w <= len(x); i += 2 * w {
		u, v := x[i:i+2*w], y[i:i+2*w]
		even = simd.LoadFloat64s(u).MulAdd(simd.LoadFloat64s(v), even)
		odd = simd.LoadFloat64s(u[w:]).MulAdd(simd.LoadFloat64s(v[w:]), odd)
	}
	for ; i < len(x); i++ {
		sum += x[i] * y[i]
	}
	var lanes lane.Pack
	even.Add(odd).Store(lanes[:])
	for _, part := range lanes {
		sum += part
	}
	return sum
}

func combine(y []float64, a float64, x []float64, b float64) {
	va, vb := simd.BroadcastFloat64s(a), simd.BroadcastFloat64s(b)
	w, i := va.Len(), 0
	for ; i+w <= len(y); i += w {
		v := y[i : i+w]
		simd.LoadFloat64s(x[i:i+w]).MulAdd(va, simd.LoadFloat64s(v).Mul(vb)).Store(v)
	}
	for ; i < len(y); i++ {
		y[i] = a*x[i] + b*y[i]
	}
}

// Noise is a fixed pseudo-random number between −1 and 1.
func Noise(i int) float64 {
	h := uint64(i+1) * 0x9e3779b97f4a7c15
	h = (h ^ h>>31) * 0xbf58476d1ce4e5b9
	return float64(int64(h^h>>29)) / (1 << 63)
}
