package linalg

import (
	"simd"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/par"
)

// run is a stretch of a vector. Those of a hundred vectors fit the second-level cache.
type run = [runLength]float64

const runLength = 512

var buffers par.Pool[[]run]

// runs returns the stretch of each vector from lo on. A short last one is copied
// into spare, and padded with zeros.
func runs(list []*run, vectors [][]float64, lo int, spare []run) []*run {
	list = list[:0]
	for i, v := range vectors {
		if len(v)-lo >= runLength {
			list = append(list, (*run)(v[lo:]))
			continue
		}
		clear(spare[i][copy(spare[i][:], v[lo:]):])
		list = append(list, &spare[i])
	}
	return list
}

// withBuffer lends n runs.
func withBuffer(n int, use func([]run)) {
	buffer := buffers.Get()
	if len(*buffer) < n {
		*buffer = make([]run, n)
	}
	use(*buffer)
	buffers.Put(buffer)
}

// Gram returns the dot product of each of a with each of b.
func Gram(a, b [][]float64) *mat.Dense {
	g := make([]float64, len(a)*len(b))
	for _, part := range par.Map(len(a[0]), piece, func(lo, hi int) []float64 {
		part := make([]float64, len(g))
		withBuffer(len(a)+len(b), func(spare []run) {
			var x, y []*run
			for ; lo < hi; lo += runLength {
				x, y = runs(x, a, lo, spare), runs(y, b, lo, spare[len(a):])
				for i := 0; i < len(a); i += 4 {
					for j := 0; j < len(b); j += 2 {
						var sums [8]lane.Pack
						at := func(list []*run, k int) *run { return list[min(k, len(list)-1)] }
						dots(&sums, at(x, i), at(x, i+1), at(x, i+2), at(x, i+3), y[j], at(y, j+1))
						for k := range sums {
							if s := &sums[k]; i+k/2 < len(a) && j+k%2 < len(b) {
								part[(i+k/2)*len(b)+j+k%2] += s[0] + s[1] + (s[2] + s[3]) + (s[4] + s[5] + (s[6] + s[7]))
							}
						}
					}
				}
			}
		})
		return part
	}) {
		floats.Add(g, part)
	}
	return mat.NewDense(len(a), len(b), g)
}

func dots(sums *[8]lane.Pack, a0, a1, a2, a3, b0, b1 *run) {
	var s0, s1, s2, s3, s4, s5, s6, s7 simd.Float64s
	for k := 0; k <= runLength-s0.Len(); k += s0.Len() {
		u, v, x := simd.LoadFloat64s(b0[k:]), simd.LoadFloat64s(b1[k:]), simd.LoadFloat64s(a0[k:])
		s0, s1, x = x.MulAdd(u, s0), x.MulAdd(v, s1), simd.LoadFloat64s(a1[k:])
		s2, s3, x = x.MulAdd(u, s2), x.MulAdd(v, s3), simd.LoadFloat64s(a2[k:])
		s4, s5, x = x.MulAdd(u, s4), x.MulAdd(v, s5), simd.LoadFloat64s(a3[k:])
		s6, s7 = x.MulAdd(u, s6), x.MulAdd(v, s7)
	}
	s0.Store(sums[0][:])
	s1.Store(sums[1][:])
	s2.Store(sums[2][:])
	s3.Store(sums[3][:])
	s4.Store(sums[4][:])
	s5.Store(sums[5][:])
	s6.Store(sums[6][:])
	s7.Store(sums[7][:])
}

// Mix sets dst[j] to Σ c[i, j] src[i]. A vector may be in both.
func Mix(dst, src [][]float64, c mat.Matrix) {
	columns := make([][][4]float64, (len(dst)+3)/4)
	for j := range dst {
		if j%4 == 0 {
			columns[j/4] = make([][4]float64, len(src))
		}
		for i := range src {
			columns[j/4][i][j%4] = c.At(i, j)
		}
	}
	par.Range(len(src[0]), piece, func(lo, hi int) {
		withBuffer(len(src)+4*len(columns), func(spare []run) {
			var x []*run
			for out := spare[len(src):]; lo < hi; lo += runLength {
				x = runs(x, src, lo, spare)
				for j, coefficients := range columns {
					mix((*[4]run)(out[4*j:]), x, coefficients)
				}
				for j := range dst {
					copy(dst[j][lo:], out[j][:])
				}
			}
		})
	})
}

func mix(out *[4]run, src []*run, c [][4]float64) {
	var zero simd.Float64s
	w := zero.Len()
	c = c[:len(src)]
	for k := 0; k <= runLength-2*w; k += 2 * w {
		var s0, s1, s2, s3, s4, s5, s6, s7 simd.Float64s
		for i, x := range src {
			u, v, s := simd.LoadFloat64s(x[k:k+w]), simd.LoadFloat64s(x[k+w:k+2*w]), simd.BroadcastFloat64s(c[i][0])
			s0, s1, s = u.MulAdd(s, s0), s.MulAdd(v, s1), simd.BroadcastFloat64s(c[i][1])
			s2, s3, s = u.MulAdd(s, s2), s.MulAdd(v, s3), simd.BroadcastFloat64s(c[i][2])
			s4, s5, s = u.MulAdd(s, s4), s.MulAdd(v, s5), simd.BroadcastFloat64s(c[i][3])
			s6, s7 = u.MulAdd(s, s6), s.MulAdd(v, s7)
		}
		s0.Store(out[0][k:])
		s1.Store(out[0][k+w:])
		s2.Store(out[1][k:])
		s3.Store(out[1][k+w:])
		s4.Store(out[2][k:])
		s5.Store(out[2][k+w:])
		s6.Store(out[3][k:])
		s7.Store(out[3][k+w:])
	}
}

// Remove takes from x its part along each of some vectors, where duals[i]·x is
// the size of part i. It returns those sizes.
func Remove(x []float64, vectors, duals [][]float64) []float64 {
	if len(vectors) == 0 {
		return nil
	}
	sizes := Gram(duals, [][]float64{x}).RawMatrix().Data
	addMultiples(x, sizes, -1, vectors)
	return sizes
}

func addMultiples(x, sizes []float64, sign float64, vectors [][]float64) {
	par.Range(len(x), piece/8, func(lo, hi int) {
		for i, v := range vectors {
			combine(x[lo:hi], sign*sizes[i], v[lo:hi], 1)
		}
	})
}
