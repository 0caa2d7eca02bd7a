// Package flow solves the laminar flow of an incompressible Newtonian fluid:
//
//	ρ (∂u/∂t + u·∇u) − μ ∇²u + ∇p = 0,  ∇·u = 0   in the fluid
//	u given                                       on walls and inlets
//	u·n = 0 with no shear stress                  on slip faces
//	μ ∂u/∂n − p n = −p₀ n                         on faces at a pressure p₀
//
// In weak form, ∫ ρ (u̇ + u·∇u)·v + μ ∇u : ∇v − p ∇·v + q ∇·u = −∮ p₀ n·v, with
// quadratic velocities and linear pressures. This is plain Galerkin: stabilisation
// lives in the preconditioner, but for one term where fast flow enters at a given
// pressure (see mouth). Velocities are in m/s and pressures in Pa; n points out of the
// fluid. See Elman, Silvester and Wathen, Finite Elements and Fast Iterative Solvers.
package flow

import (
	"fmt"

	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
)

// Fluid is Newtonian.
type Fluid struct{ Density, Viscosity float64 }

// Problem is flow on a quadratic mesh. Every face needs a condition.
type Problem struct {
	Fluids      []Fluid // of each solid
	Walls, Slip mesh.Region
	Inlets      []Inlet
	Openings    []Opening
	// Transient, if set, makes the flow start from rest.
	Transient *physics.Stepping
}

// Inlet is faces with a given velocity, which may also be a moving wall or an
// outlet. Where it meets a wall, the wall holds.
type Inlet struct {
	mesh.Region
	Velocity physics.Vector
	// Uniform says that Velocity is the same all over, and is to be scaled up so that
	// its flux survives the walls.
	Uniform bool
	// Rate, if set, replaces Velocity by the fully developed profile with this inflow.
	Rate *physics.Value
}

// Opening is faces at a given pressure.
type Opening struct {
	mesh.Region
	Pressure physics.Value
}

// ClosedError says that fluid is driven into or out of a body with no opening.
type ClosedError struct {
	Solid int
	Net   float64 // the inflow
}

func (e *ClosedError) Error() string {
	return fmt.Sprintf("a closed body has a net inflow of %g", e.Net)
}

// BlockedError says that the mesh leaves an Inlet, given by index, no node off the walls.
type BlockedError struct{ Inlet int }

func (e *BlockedError) Error() string { return fmt.Sprintf("inlet %d has no free node", e.Inlet) }

// DivergedError says that no solution was found.
type DivergedError struct {
	// Reynolds is that of the last flow that was found, and Share the part of the
	// true density with which it was.
	Reynolds, Share float64
	Step            int
}

func (e *DivergedError) Error() string { return "the flow did not converge" }
