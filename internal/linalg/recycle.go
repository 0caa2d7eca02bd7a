package linalg

import (
	"math"
)

// Recycler guesses the solution of a positive definite system from the corrections
// that earlier loads needed, after Fischer (1998). The steps of a smooth march lie
// in a space of few dimensions, so most of them then need little or no iteration.
type Recycler struct {
	vectors, images [][]float64 // orthonormal under A, and times A
}

// RecycledVectors is the most that a Recycler keeps, each with its image.
const RecycledVectors = 30

// Improve moves x to the best place that the kept vectors reach, and updates its residual r.
func (c *Recycler) Improve(x, r []float64) {
	if sizes := Remove(r, c.images, c.vectors); sizes != nil {
		addMultiples(x, sizes, 1, c.vectors)
	}
}

// Learn takes over a correction and its product with A.
func (c *Recycler) Learn(correction, image []float64) {
	if len(c.vectors) == RecycledVectors {
		*c = Recycler{}
	}
	before := Dot(correction, image)
	addMultiples(image, Remove(correction, c.vectors, c.images), -1, c.images)
	if energy := Dot(correction, image); energy > 1e-4*before {
		Combine(correction, 0, image, 1/math.Sqrt(energy))
		Combine(image, 0, correction, 1/math.Sqrt(energy))
		c.vectors, c.images = append(c.vectors, correction), append(c.images, image)
	}
}
