package physics

import "github.com/proofload/proofload/internal/geom"

// Value is a number that may depend on place and time. At may be called from
// several threads.
type Value struct {
	At    func(x geom.Vec, t float64) float64
	Timed bool   // it depends on t
	Probe *Probe // if it depends on x
}

// Probe looks at a Value where no solver need, and so where it may have none.
type Probe struct {
	At   func(x geom.Vec, t float64) float64
	Over func(box geom.Box, t float64) (lo, hi float64)
}

// Constant returns a Value that is the same everywhere and always.
func Constant(v float64) Value { return Value{At: func(geom.Vec, float64) float64 { return v }} }

// Vector is three values.
type Vector [3]Value

// Uniform returns a Vector that is the same everywhere and always.
func Uniform(v geom.Vec) Vector { return Vector{Constant(v[0]), Constant(v[1]), Constant(v[2])} }

// At evaluates the three.
func (v Vector) At(x geom.Vec, t float64) geom.Vec {
	return geom.Vec{v[0].At(x, t), v[1].At(x, t), v[2].At(x, t)}
}

// Stepping is a march through time by backward differences, which damp what the
// step cannot resolve.
type Stepping struct {
	Step         float64
	Steps, Order int
}

// Rate returns the weights with which u at step k, counted from 1, and at the two
// steps before it sum to ∂u/∂t. The first step is of first order: its error is
// made only once, so the whole stays of second order.
func (s Stepping) Rate(k int) (now, last, earlier float64) {
	if s.Order == 1 || k == 1 {
		return 1 / s.Step, -1 / s.Step, 0
	}
	return 1.5 / s.Step, -2 / s.Step, 0.5 / s.Step
}
