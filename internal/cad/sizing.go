package cad

import (
	"math"

	"github.com/proofload/proofload/internal/mesh"
)

// Sizing says how to mesh. Sizes are edge lengths in metres.
type Sizing struct {
	Order            int
	MinSize, MaxSize float64
	PerCircle        int // elements around a full turn of a curved face; 0 ignores curvature
	Refine           []Refinement
}

// Refinement asks for a smaller size on some entities.
type Refinement struct {
	mesh.Region
	Size float64
}

// Growth is how fast the size rises with distance from a refinement.
const Growth = 0.3

// Scaled returns the sizing with every size multiplied by factor.
func (s Sizing) Scaled(factor float64) Sizing {
	scaled := s
	scaled.MinSize, scaled.MaxSize, scaled.Refine = factor*s.MinSize, factor*s.MaxSize, nil
	for _, r := range s.Refine {
		scaled.Refine = append(scaled.Refine, Refinement{r.Region, factor * r.Size})
	}
	return scaled
}

// Coarser returns an automatic sizing with sizes so many times as large, but for
// those of the refinements.
func (s Sizing) Coarser(factor float64) Sizing {
	s.MinSize, s.MaxSize, s.PerCircle = factor*s.MinSize, factor*s.MaxSize, max(6, int(float64(s.PerCircle)/factor))
	return s
}

// Cells estimates the number of tetrahedra without meshing. The constants are
// fitted to Gmsh's meshes of bulky and thin parts.
func (m *Model) Cells(s Sizing) float64 {
	const perVolume, perArea = 4.0, 2.6
	h := s.MaxSize
	cells := perVolume*m.Total(3)/(h*h*h) + perArea*m.Total(2)/(h*h)
	for _, r := range s.Refine {
		for _, tag := range r.Tags {
			// The count is ∫ dV/size³ over the entity and the graded zone around it.
			measure := m.Find(r.Dimension, tag).Measure / math.Pow(r.Size, float64(r.Dimension))
			cells += measure * [4]float64{1: 2 * perVolume / (Growth * Growth), 2: perArea + perVolume/(2*Growth), 3: perVolume}[r.Dimension]
		}
	}
	if s.PerCircle > 0 {
		for _, face := range m.Of(2) {
			if local := max(s.MinSize, 2*math.Pi*face.Radius/float64(s.PerCircle)); face.Radius > 0 && local < h {
				// Gmsh lets a small size on a face reach far into the solid.
				cells += 3 * perArea * face.Measure / (local * local) * (1 + math.Log(h/local))
			}
		}
	}
	return cells
}

// SizingFor chooses sizes that give about the given number of cells, and up to
// three times as many again to follow curvature, the gentlest first.
func (m *Model) SizingFor(order int, cells float64) Sizing {
	s := Sizing{Order: order, MaxSize: m.Bounds().Size().Norm() / 10}
	for m.Cells(s) < cells {
		s.MaxSize *= 0.95
	}
	s.PerCircle, s.MinSize = 24, s.MaxSize/200
	for m.Cells(s) > 4*cells && s.MinSize < s.MaxSize/2 {
		s.MinSize *= 1.1
	}
	return s
}
