package adapt

import (
	"math"
	"slices"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// Wedge is the body around a stretch of a CAD edge. With the conditions on its faces,
// it decides whether gradients are bounded there.
type Wedge struct {
	Edge   int
	Faces  []int   // the exposed ones: two, or none inside the body
	Solids []int   // by index
	Angle  float64 // that the body fills, in degrees
	// Square says that the joints between the solids are smooth, and meet the faces at
	// right angles.
	Square bool
}

// AngleTolerance is in degrees. The singularity of a smaller kink is too weak to matter.
const AngleTolerance = 3

// Beyond reports whether the body fills clearly more than an angle.
func (w Wedge) Beyond(degrees float64) bool { return w.Angle > degrees+AngleTolerance }

// side is a facet where it meets an edge.
type side struct {
	tag, solid     int
	covered        bool
	normal, inward geom.Vec // the second runs along the facet, away from the edge
}

// Wedges describes the edges of a quadratic mesh, each by one or more Wedges.
func Wedges(m *mesh.Mesh) (wedges []Wedge) {
	sides := map[int32][]side{} // by middle node
	for _, e := range m.Edges {
		for nodes := range slices.Chunk(e.Segments, 3) {
			sides[nodes[2]] = nil
		}
	}
	for i, f := range slices.Concat(m.Faces, m.Covered) {
		for k, owner := range f.Owners {
			nodes := f.Facets[6*k:][:6]
			for e, middle := range nodes[3:] {
				list, onEdge := sides[middle]
				if !onEdge {
					continue
				}
				normal := m.Normal(nodes)
				if f.Normals != nil {
					normal = f.Normals[6*k+3+e]
				}
				along := m.Nodes[nodes[(e+1)%3]].Sub(m.Nodes[nodes[e]])
				sides[middle] = append(list, side{f.Tag, m.SolidOf(int(owner)), i >= len(m.Faces), normal, normal.Cross(along)})
			}
		}
	}
	for _, e := range m.Edges {
		for nodes := range slices.Chunk(e.Segments, 3) {
			if around := sides[nodes[2]]; len(around) > 0 {
				wedges = append(wedges, newWedge(e.Tag, around))
			}
		}
	}
	return wedges
}

func newWedge(tag int, sides []side) Wedge {
	w := Wedge{Edge: tag, Angle: 360, Square: true}
	var open, joints []side
	for _, s := range sides {
		if !slices.Contains(w.Solids, s.solid) {
			w.Solids = append(w.Solids, s.solid)
		}
		if s.covered {
			joints = append(joints, s)
		} else {
			open, w.Faces = append(open, s), append(w.Faces, s.tag)
		}
	}
	if len(open) == 2 {
		turn := math.Acos(max(-1, min(1, open[0].normal.Dot(open[1].normal)))) * 180 / math.Pi
		w.Angle = 180 + math.Copysign(turn, open[1].inward.Dot(open[0].normal))
	}
	slight := math.Sin(AngleTolerance * math.Pi / 180)
	for _, j := range joints {
		w.Square = w.Square && j.normal.Cross(joints[0].normal).Norm() < slight &&
			!slices.ContainsFunc(open, func(s side) bool { return math.Abs(s.normal.Dot(j.normal)) > slight })
	}
	return w
}
