// Package near compares numbers in tests.
package near

import (
	"math"
	"testing"
)

// Relative fails the test unless got is within a share of want.
func Relative(t testing.TB, what string, got, want, share float64) {
	t.Helper()
	Absolute(t, what, got, want, share*math.Abs(want))
}

// Absolute fails the test unless got is within a distance of want.
func Absolute(t testing.TB, what string, got, want, distance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= distance) {
		t.Errorf("%s is %.10g, want %.10g ± %.2g", what, got, want, distance)
	}
}
