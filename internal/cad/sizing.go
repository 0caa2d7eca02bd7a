package cad

import (
	"math"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// Sizing says how to mesh. Sizes are edge lengths in metres.
type Sizing struct {
	MinSize, MaxSize float64
	// PerCircle is the number of elements around a full turn of a curved face, as far as
	// MinSize allows. With 0 the size does not follow the part's features.
	PerCircle int
	Stretch   float64 // the most that a size may be of a wall's thickness or a face's width
	Refine    []Refinement
}

// Refinement asks for a smaller size on some entities.
type Refinement struct {
	mesh.Region
	Size float64
}

// How fast the size rises with distance from a refinement, and from a feature.
const (
	Growth        = 0.3
	FeatureGrowth = 0.6
)

// Feature is what decides the size of the elements on one face or edge.
type Feature struct {
	// Width is twice a face's area over its perimeter, or an edge's length.
	Width float64
	// Closure is 0 for a flat face, 0.36 for half a tube and 1 for a whole one.
	Closure float64
	// Resolution is the size that a patch needs, or 0.
	Resolution float64
	Tiles      []Tile
}

// Tile is a small part of a face or an edge. A length that it lacks is +Inf.
type Tile struct {
	geom.Triangle
	Radius float64 // the least radius of curvature
	Wall   float64 // the thickness of the solid behind it
}

// Scaled returns the sizing with every size multiplied by factor.
func (s Sizing) Scaled(factor float64) Sizing {
	scaled := s.Coarser(factor)
	scaled.Refine = nil
	for _, r := range s.Refine {
		scaled.Refine = append(scaled.Refine, Refinement{r.Region, factor * r.Size})
	}
	return scaled
}

// Coarser returns a sizing with sizes so many times as large, but for those of the
// refinements.
func (s Sizing) Coarser(factor float64) Sizing {
	s.MinSize, s.MaxSize, s.Stretch = factor*s.MinSize, factor*s.MaxSize, factor*s.Stretch
	if s.PerCircle > 0 {
		s.PerCircle = max(6, int(float64(s.PerCircle)/factor))
	}
	return s
}

// On returns the size that a tile of an entity asks for.
func (s Sizing) On(e *Entity, t *Tile) float64 {
	if s.PerCircle == 0 {
		return s.MaxSize
	}
	size := min(s.MaxSize, max(s.MinSize, 2*math.Pi*t.Radius/float64(s.PerCircle)))
	if e.Resolution > 0 {
		return min(size, e.Resolution)
	}
	if e.Dimension == 1 {
		// Elements shrink towards a short edge or a tight bend, which costs few of them.
		return min(size, max(s.MaxSize/40, min(s.Stretch*e.Width, s.Stretch/5*t.Radius)))
	}
	// A narrow face or a small fillet gets one long element across. Below some width
	// slivers cost less than the elements that would avoid them.
	size = min(size, max(s.MaxSize/10, s.Stretch*min(e.Width, t.Radius/2)))
	wall := s.Stretch * t.Wall
	if t.Wall < t.Radius { // the facets of a curved wall must stay clear of its other side
		wall = min(wall, math.Sqrt(2.5*t.Wall*t.Radius))
	}
	size = min(size, max(s.MaxSize/20, wall))
	// A hole or a pin closes up with fewer than six elements round it.
	switch {
	case e.Closure > 0.25 && e.Type == "cone", e.Closure > 0.7 && e.Radius > 0:
		size = min(size, max(t.Radius, s.MaxSize/300))
	case e.Closure > 0.7: // a spline's tight bend need not be all of its way round
		size = min(size, max(t.Radius, math.Sqrt(e.Measure/1500)))
	case e.Closure > 0.25:
		size = min(size, max(t.Radius, math.Sqrt(e.Measure/120)))
	}
	return size
}

// Cells estimates the number of tetrahedra without meshing. The constants are
// fitted to Gmsh's meshes of bulky and thin parts.
func (m *Model) Cells(s Sizing) float64 {
	const perVolume, perArea, perLength = 4.0, 2.6, 8.0
	h := s.MaxSize
	cells := perVolume*m.Total(3)/(h*h*h) + perArea*m.Total(2)/(h*h)
	for _, r := range s.Refine {
		for _, tag := range r.Tags {
			// The count is ∫ dV/size³ over the entity and the graded zone around it.
			measure := m.Find(r.Dimension, tag).Measure / math.Pow(r.Size, float64(r.Dimension))
			cells += measure * [4]float64{1: 2 * perVolume / (Growth * Growth), 2: perArea + perVolume/(2*Growth), 3: perVolume}[r.Dimension]
		}
	}
	faces := m.Of(2)
	for i := range faces {
		face := &faces[i]
		for k := range face.Tiles {
			t := &face.Tiles[k]
			if local := s.On(face, t); local < h {
				// The elements on the tile, those graded behind it, and those beside its face.
				behind := 1 - math.Pow(local/min(h, local+FeatureGrowth*t.Wall/2), 2)
				cells += t.Area().Norm() * ((perArea+1+behind*perVolume/(2*FeatureGrowth))*(1/(local*local)-1/(h*h)) + perLength*(1/local-1/h)/face.Width)
			}
		}
	}
	return cells
}

// SizingFor chooses sizes that give about the given number of cells, and up to
// twice as many again to follow curvature, the gentlest first. Thin walls and small
// holes may take more.
func (m *Model) SizingFor(cells float64) Sizing {
	s := Sizing{MaxSize: m.Bounds().Size().Norm() / 10}
	for m.Cells(s) < cells {
		s.MaxSize *= 0.95
	}
	s.PerCircle, s.Stretch, s.MinSize = int(max(12, 14*math.Pow(cells/5000, 0.4))), 10, s.MaxSize
	needed := m.Cells(s)
	for needed > 12*cells && s.Stretch < 30 {
		s.Stretch *= 1.1
		needed = m.Cells(s)
	}
	for finer := s; finer.MinSize > s.MaxSize/200 && m.Cells(finer) < max(3*cells, needed+cells); finer.MinSize /= 1.2 {
		s = finer
	}
	return s
}
