package main

import "math"

const π = math.Pi

// accuracy bounds the error of every true value, over its scale. The slowest series
// fall as 1/n³, and the L's formula is for arms without end.
const accuracy = 1e-7

// series sums from n = 0, the small terms first.
func series(term func(n float64) float64) (sum float64) {
	for n := 40_000.0; n >= 0; n-- {
		sum += term(n)
	}
	return sum
}

// root finds, by bisection, where f changes sign between lo and hi. It does not
// evaluate f at hi, which may be a pole.
func root(f func(float64) float64, lo, hi float64) float64 {
	negative := f(lo) < 0
	for range 64 {
		if middle := (lo + hi) / 2; f(middle) < 0 == negative {
			lo = middle
		} else {
			hi = middle
		}
	}
	return lo
}

// alternate is (−1)ⁿ.
func alternate(n float64) float64 { return 1 - 2*math.Mod(n, 2) }

// coshRatio is cosh(a)/cosh(b) for 0 ≤ a ≤ b, however large.
func coshRatio(a, b float64) float64 {
	return math.Exp(a-b) * (1 + math.Exp(-2*a)) / (1 + math.Exp(-2*b))
}
