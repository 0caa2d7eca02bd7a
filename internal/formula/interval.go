package formula

import (
	"math"
	"slices"
)

// Interval is the least and the greatest that a number may be.
type Interval [2]float64

// Ranges holds those of x, y, z and t.
type Ranges [len(Values{})]Interval

var anything = Interval{math.Inf(-1), math.Inf(1)}

func hull(values ...float64) Interval {
	if slices.ContainsFunc(values, math.IsNaN) {
		return anything
	}
	return Interval{slices.Min(values), slices.Max(values)}
}

// holds reports whether the interval holds at + k × period, for any whole k.
func (a Interval) holds(at, period float64) bool {
	return !(math.Ceil((a[0]-at)/period) > (a[1]-at)/period)
}

func (a Interval) straddles() bool { return a[0] <= 0 && a[1] >= 0 }

func (a Interval) abs() Interval {
	if a.straddles() {
		return Interval{0, max(-a[0], a[1])}
	}
	return hull(math.Abs(a[0]), math.Abs(a[1]))
}

// enclose1 bounds a function of one number. Those that it does not name are monotonic.
func enclose1(name string, f func(float64) float64, a Interval) Interval {
	switch name {
	case "abs", "cosh":
		a = a.abs()
	case "sqrt", "log", "log10":
		a[0] = max(0, a[0])
	case "asin", "acos":
		a = Interval{max(-1, a[0]), min(1, a[1])}
	case "tan":
		if a.holds(math.Pi/2, math.Pi) {
			return anything
		}
	case "sin", "cos":
		crest, ends := 0.0, hull(f(a[0]), f(a[1]))
		if name == "sin" {
			crest = math.Pi / 2
		}
		if a.holds(crest+math.Pi, 2*math.Pi) {
			ends[0] = -1
		}
		if a.holds(crest, 2*math.Pi) {
			ends[1] = 1
		}
		return ends
	}
	return hull(f(a[0]), f(a[1]))
}

// enclose2 bounds a function of two. Those that it does not name have their extremes at the corners.
func enclose2(name string, f func(a, b float64) float64, a, b Interval) Interval {
	switch name {
	case "/":
		if b.straddles() {
			return anything
		}
	case "hypot":
		a, b = a.abs(), b.abs()
	case "atan2":
		if a.straddles() && b[0] <= 0 {
			return Interval{-math.Pi, math.Pi}
		}
	case "%", "mod":
		if b[0] != b[1] || math.Floor(a[0]/b[0]) != math.Floor(a[1]/b[0]) {
			return hull(0, b[0], b[1])
		}
	case "^", "**", "pow":
		switch whole := b[0] == b[1] && b[0] == math.Round(b[0]); {
		case !whole:
			a[0] = max(0, a[0])
		case math.Mod(b[0], 2) == 0:
			a = a.abs()
		case b[0] < 0 && a.straddles():
			return anything
		}
	}
	return hull(f(a[0], b[0]), f(a[0], b[1]), f(a[1], b[0]), f(a[1], b[1]))
}
