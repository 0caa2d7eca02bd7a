package solid

import (
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/mesh"
)

// NodalLoads calls visit with the forces that each Load puts on the nodes, three at
// each. They are valid until the next call.
func (p Problem) NodalLoads(m *mesh.Mesh, visit func(load int, forces []float64)) error {
	tractions, err := p.tractions(m)
	forces := make([]float64, 3*len(m.Nodes))
	for i, traction := range tractions {
		clear(forces)
		fem.AddLoad(forces, m, p.Loads[i].Region, traction)
		visit(i, forces)
	}
	return err
}

// Slant returns the load that equilibrate adds for curved rollers, or nil without any, and
// its sum on each face.
func (s *Solution) Slant() ([]float64, fem.Flows) { return slantOf(s.constraints, s.Mesh, s.Stress) }

func slantOf(c *fem.Constraints, m *mesh.Mesh, stress []float64) ([]float64, fem.Flows) {
	return c.Slant(m, func(at *fem.Point) float64 { return tractionOf(stress, at).Dot(at.Normal) })
}
