package cholesky

import (
	"math"
	"simd"

	"github.com/proofload/proofload/internal/par"
)

var accumulators par.Pool[[][strip]float32]

// Apply sets dst to A⁻¹ rhs, in single precision.
func (f *Factor) Apply(dst, rhs []float64) {
	size := math.Sqrt(par.Sum(len(rhs), 1<<14, func(lo, hi int) (sum float64) {
		for i, s := range f.scale[lo:hi] {
			sum += s * rhs[lo+i] * s * rhs[lo+i]
		}
		return sum
	}))
	if size == 0 {
		clear(dst)
		return
	}
	b, shrink := f.block, 1/size
	f.upward(func(i int32) {
		front, w := &f.fronts[i], f.work[i]
		clear(w)
		for k, v := range f.order[front.first:front.end] {
			for c := range b {
				w[k*b+c] = float32(rhs[int(v)*b+c] * f.scale[int(v)*b+c] * shrink)
			}
		}
		for _, child := range front.children {
			update := f.work[child][f.fronts[child].pivots:]
			for k, row := range f.fronts[child].inParent {
				for c := range b {
					w[int(row)+c] += update[k*b+c]
				}
			}
		}
		forward(front, w, f.halves[0][i])
	})
	f.downward(func(i int32) {
		front, w := &f.fronts[i], f.work[i]
		if front.parent >= 0 {
			known, later := f.work[front.parent], w[front.pivots:]
			for k, row := range front.inParent {
				for c := range b {
					later[k*b+c] = known[int(row)+c]
				}
			}
		}
		sums := accumulators.Get()
		*sums = append((*sums)[:0], make([][strip]float32, front.pivots)...)
		backward(front, w, f.halves[len(f.halves)-1][i], *sums)
		accumulators.Put(sums)
		for k, v := range f.order[front.first:front.end] {
			for c := range b {
				dst[int(v)*b+c] = float64(w[k*b+c]) * f.scale[int(v)*b+c] * size
			}
		}
	})
}

// forward solves with a front's part of L, and updates the later rows.
func forward(f *front, w []float32, l [][strip]float32) {
	for s := range f.strips() {
		columns, own := l[f.stored(s):f.stored(s+1)], (*[strip]float32)(w[s*strip:])
		known := min(s*strip, f.pivots)
		var s0 simd.Float32s
		for i := 0; i <= strip-s0.Len(); i += s0.Len() {
			var s0, s1, s2, s3 simd.Float32s
			for k := 0; k < known; k += tile {
				c, x := (*[tile][strip]float32)(columns[k:]), (*[tile]float32)(w[k:])
				s0 = simd.LoadFloat32s(c[0][i:]).MulAdd(simd.BroadcastFloat32s(x[0]), s0)
				s1 = simd.LoadFloat32s(c[1][i:]).MulAdd(simd.BroadcastFloat32s(x[1]), s1)
				s2 = simd.LoadFloat32s(c[2][i:]).MulAdd(simd.BroadcastFloat32s(x[2]), s2)
				s3 = simd.LoadFloat32s(c[3][i:]).MulAdd(simd.BroadcastFloat32s(x[3]), s3)
			}
			simd.LoadFloat32s(own[i:]).Sub(s0.Add(s1).Add(s2.Add(s3))).Store(own[i:])
		}
		for j := range columns[known:] {
			c := &columns[known+j]
			x := own[j] * c[j]
			own[j] = x
			for i := j + 1; i < strip; i++ {
				own[i] -= c[i] * x
			}
		}
	}
}

// backward solves with the transpose of a front's part of L, given the later
// rows. Each column's products are summed lane by lane in sums, which start at
// zero, and across lanes only once.
func backward(f *front, w []float32, l, sums [][strip]float32) {
	for s := f.strips() - 1; s >= 0; s-- {
		columns, own := l[f.stored(s):f.stored(s+1)], (*[strip]float32)(w[s*strip:])
		earlier := min(s*strip, f.pivots)
		for j := len(columns) - earlier - 1; j >= 0; j-- {
			c, t := &columns[earlier+j], &sums[earlier+j]
			x := own[j] - (t[0] + t[1] + (t[2] + t[3]) + (t[4] + t[5] + (t[6] + t[7])) + (t[8] + t[9] + (t[10] + t[11]) + (t[12] + t[13] + (t[14] + t[15]))))
			for i := strip - 1; i > j; i-- {
				x -= c[i] * own[i]
			}
			own[j] = x * c[j]
		}
		var x simd.Float32s
		columns = columns[:earlier]
		into := sums[:len(columns)]
		for i := 0; i <= strip-x.Len(); i += x.Len() {
			x = simd.LoadFloat32s(own[i:])
			for k := range columns {
				simd.LoadFloat32s(columns[k][i:]).MulAdd(x, simd.LoadFloat32s(into[k][i:])).Store(into[k][i:])
			}
		}
	}
}
