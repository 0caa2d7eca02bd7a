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
	Edge    int
	Faces   []int       // the exposed ones: two, or none inside the body
	Solids  []int       // by index
	Angle   float64     // that the body fills, in degrees
	Normals [2]geom.Vec // of the faces
	// Square says that the joints between the solids are smooth, and meet the faces at
	// right angles.
	Square bool
}

// AngleTolerance is in degrees. The singularity of a smaller kink is too weak to matter.
const AngleTolerance = 3

// Beyond reports whether the body fills clearly more than an angle.
func (w Wedge) Beyond(degrees float64) bool { return w.Angle > degrees+AngleTolerance }

// Conducting returns the wedge as a field sees it that has these conductivities along the
// axes: with each length over the root of its own.
func (w Wedge) Conducting(k geom.Vec) Wedge {
	if len(w.Faces) == 2 {
		for i, n := range w.Normals {
			w.Normals[i] = geom.Vec{n[0] * math.Sqrt(k[0]), n[1] * math.Sqrt(k[1]), n[2] * math.Sqrt(k[2])}.Unit()
		}
		w.Angle = 180 + math.Copysign(math.Acos(max(-1, min(1, w.Normals[0].Dot(w.Normals[1]))))*180/math.Pi, w.Angle-180)
	}
	return w
}

// Pit returns the node at the tip of a cone that points into the body, as a drill's does,
// or −1. The cone is a face of a quadratic mesh, and its axis runs through a point.
func Pit(m *mesh.Mesh, face mesh.Face, axis, point geom.Vec) int32 {
	for i := range face.Owners {
		facet := face.Facets[6*i:][:6]
		for k, node := range facet[:3] {
			slope := m.Nodes[facet[(k+1)%3]].Sub(m.Nodes[node])
			if m.Nodes[node].Sub(point).Across(axis).Norm() < 1e-4*slope.Norm() && m.Normal(facet).Dot(axis)*slope.Dot(axis) > 0 {
				return node
			}
		}
	}
	return -1
}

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
		w.Normals, w.Angle = [2]geom.Vec{open[0].normal, open[1].normal}, 180+math.Copysign(1, open[1].inward.Dot(open[0].normal))
		w = w.Conducting(geom.Vec{1, 1, 1})
	}
	slight := math.Sin(AngleTolerance * math.Pi / 180)
	for _, j := range joints {
		w.Square = w.Square && j.normal.Cross(joints[0].normal).Norm() < slight &&
			!slices.ContainsFunc(open, func(s side) bool { return math.Abs(s.normal.Dot(j.normal)) > slight })
	}
	return w
}
