// Package raw makes, reads and writes large arrays at the speed of memory. Every
// supported machine is little-endian.
package raw

import "unsafe"

// Number is a type without pointers or padding.
type Number interface {
	~uint8 | ~int32 | ~uint64 | ~float64 | ~[3]float64
}

// Make is make for a slice that may be large.
func Make[T any](n int) []T {
	values := make([]T, n)
	prefer(unsafe.Pointer(unsafe.SliceData(values)), uintptr(n)*unsafe.Sizeof(values[0]))
	return values
}

// Bytes returns the memory of values, without copying it.
func Bytes[T Number](values []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}
