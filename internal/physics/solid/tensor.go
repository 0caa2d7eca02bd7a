package solid

import (
	"math"

	"github.com/proofload/proofload/internal/geom"
)

// Tensor is symmetric: xx, yy, zz, xy, yz, xz.
type Tensor [6]float64

// Mat returns all nine components.
func (t Tensor) Mat() geom.Mat {
	return geom.Mat{{t[0], t[3], t[5]}, {t[3], t[1], t[4]}, {t[5], t[4], t[2]}}
}

// Mean returns a third of the trace.
func (t Tensor) Mean() float64 { return (t[0] + t[1] + t[2]) / 3 }

// VonMises returns √(3 J₂).
func (t Tensor) VonMises() float64 {
	a, b, c := t[0]-t[1], t[1]-t[2], t[2]-t[0]
	return math.Sqrt((a*a+b*b+c*c)/2 + 3*(t[3]*t[3]+t[4]*t[4]+t[5]*t[5]))
}

// Principal returns the greatest and the least eigenvalue, by the Lode angle.
func (t Tensor) Principal() (most, least float64) {
	mean, radius := t.Mean(), t.VonMises()/3
	if radius == 0 {
		return mean, mean
	}
	a, b, c := t[0]-mean, t[1]-mean, t[2]-mean
	j3 := a*b*c + 2*t[3]*t[4]*t[5] - a*t[4]*t[4] - b*t[5]*t[5] - c*t[3]*t[3]
	sin, cos := math.Sincos(math.Acos(max(-1, min(1, j3/radius/radius/radius/2))) / 3)
	return mean + 2*radius*cos, mean - radius*(cos+math.Sqrt(3)*sin)
}
