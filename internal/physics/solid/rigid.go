package solid

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/physics"
)

// loose returns a *physics.LooseError for the first body that can move rigidly
// without straining any support.
func loose(c *fem.Constraints) error {
	bodyOf, solids := c.Bodies()
	for body, solid := range solids {
		if motions := motionsOf(c, bodyOf, body); len(motions) > 0 {
			return &physics.LooseError{Solid: c.Solids[solid].Tag, Motions: motions}
		}
	}
	return nil
}

func motionsOf(c *fem.Constraints, bodyOf []int32, body int) []physics.Motion {
	var points []geom.Vec
	var spans []geom.Mat
	c.Each(func(node int32, span geom.Mat) {
		if int(bodyOf[node]) == body {
			points, spans = append(points, c.Nodes[node]), append(spans, span)
		}
	})
	return freeMotions(points, spans)
}

// freeMotions returns a basis of the rigid motions that move no point along its
// held directions.
func freeMotions(points []geom.Vec, spans []geom.Mat) (motions []physics.Motion) {
	// Lengths are taken from the supports, which may be tiny beside the body.
	centre, size := geom.Vec{}, 1.0
	if len(points) > 0 {
		box := geom.Bound(points...)
		centre, size = box.Min.Mid(box.Max), box.Size().Norm()
	}
	// resistance is the mean square of the motion that the supports see.
	resistance := mat.NewSymDense(6, nil)
	for i, p := range points {
		for _, direction := range spans[i] {
			row := fem.RigidMotions(direction, p.Sub(centre).Scale(1/size))
			resistance.SymRankOne(resistance, 1/float64(len(points)), mat.NewVecDense(6, row[:]))
		}
	}
	// A motion resisted a hundred thousand times less than it moves is free: CAD
	// surfaces are no more exact than that.
	const free = 1e-10
	// Eliminating the motions in order finds the slides first, and then turns with
	// whatever slide must go with them.
	var held [][6]float64 // orthonormal under resistance
	for k := range 6 {
		var motion [6]float64
		motion[k] = 1
		v := mat.NewVecDense(6, motion[:])
		for range 2 {
			for _, h := range held {
				v.AddScaledVec(v, -mat.Inner(mat.NewVecDense(6, h[:]), resistance, v), mat.NewVecDense(6, h[:]))
			}
		}
		if energy := mat.Inner(v, resistance, v); energy > free*mat.Dot(v, v) {
			v.ScaleVec(1/math.Sqrt(energy), v)
			held = append(held, motion)
			continue
		}
		slide, turn := geom.Vec(motion[:3]), geom.Vec(motion[3:])
		if k < 3 {
			motions = append(motions, physics.Motion{Direction: slide.Unit()})
		} else {
			motions = append(motions, physics.Motion{Turns: true, Direction: turn.Unit(), Point: centre.AddScaled(size/turn.Dot(turn), turn.Cross(slide))})
		}
	}
	return motions
}
