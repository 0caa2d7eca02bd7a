// Package lane lays numbers out for vector code. A Pack holds one number for
// each of Count elements, whatever the machine's vector width, and a kernel
// walks it a vector at a time:
//
//	var v simd.Float64s
//	for l := 0; l <= lane.Count-v.Len(); l += v.Len() {
//		lane.Store(&c, l, lane.Load(&a, l).Mul(lane.Load(&b, l)))
//	}
//
// With the bound in that form the compiler drops the bounds checks.
package lane

import "simd"

// Count is the number of lanes in a Pack: the widest vector of float64.
const Count = 8

// Pack is one number for each lane.
type Pack [Count]float64

// Load reads the vector that starts at lane l.
func Load(p *Pack, l int) simd.Float64s { return simd.LoadFloat64s(p[l:]) }

// Store writes the vector that starts at lane l.
func Store(p *Pack, l int, v simd.Float64s) { v.Store(p[l:]) }

// Dot returns the dot product of the vectors in v with (x, y, z), from lane l.
func Dot(v *[3]Pack, l int, x, y, z simd.Float64s) simd.Float64s {
	return Load(&v[0], l).MulAdd(x, Load(&v[1], l).MulAdd(y, Load(&v[2], l).Mul(z)))
}

// Bits is the machine's vector width, or 0 where vectors are emulated.
func Bits() int {
	if simd.Emulated() {
		return 0
	}
	return simd.VectorBitSize()
}
