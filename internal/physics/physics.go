// Package physics holds what the physics packages share. Each of those states
// its equations, takes SI numbers on a mesh, and returns fields and totals.
package physics

import (
	"slices"
	"time"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// Solution is what every physics returns.
type Solution struct {
	// Mesh is the one that the fields live on. Each solid has its own nodes, so
	// that nothing is averaged across materials.
	Mesh        *mesh.Mesh
	Unknowns    int
	Convergence fem.Convergence
	// Solved is when the primary field was known; what follows is post-processing.
	Solved time.Time
	// Step counts from 1 in a march through time, and is 0 in a steady state.
	Step int

	origins []int32
	// Opening, if set, is the space that the field was solved on.
	Opening *fem.Opening
}

// NewSolution marks the end of the solve proper.
func NewSolution(space *fem.Space, unknowns int, convergence fem.Convergence) Solution {
	s := Solution{Unknowns: unknowns, Convergence: convergence, Solved: time.Now()}
	s.Mesh, s.origins = space.Parted()
	return s
}

// Spread extends a solved field to the nodes of Mesh.
func (s *Solution) Spread(field []float64, components int) []float64 {
	if s.Opening != nil {
		spread := make([]float64, 0, components*len(s.Mesh.Nodes))
		for _, node := range s.Opening.Nodes {
			spread = append(spread, field[int(node)*components:][:components]...)
		}
		return spread
	}
	field = slices.Clip(field)
	for _, node := range s.origins {
		field = append(field, field[int(node)*components:][:components]...)
	}
	return field
}

// Imbalance returns the share of scale that sum makes up, beyond rounding noise.
func Imbalance(sum, scale, noise float64) float64 {
	if sum <= noise {
		return 0
	}
	return sum / max(scale, sum)
}

// LooseError says that nothing fixes the solution on a body.
type LooseError struct {
	Solid   int      // the tag of one of its solids
	Motions []Motion // for a vector field, the ways in which it can move
}

// Motion is a slide along a direction, or a turn about a line through a point.
type Motion struct {
	Turns            bool
	Direction, Point geom.Vec
}

func (e *LooseError) Error() string { return "a body is not held" }

// At returns the solution as that of a step.
func (s Solution) At(step int) Solution {
	s.Step = step
	return s
}
