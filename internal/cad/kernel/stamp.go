package kernel

import (
	"cmp"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// stamp is a patch on its way into a model.
type stamp struct {
	*cad.Patch
	normal  geom.Vec
	faces   []gmsh.Entity // loose copies of what it covers
	area    float64       // of those
	parts   []int         // the faces of the model that it has become
	clipped bool
}

// surrounds reports whether a point lies clearly within the outline.
func (s *stamp) surrounds(p geom.Vec) bool {
	r, margin := p.Sub(s.Centre).Across(s.normal), 1e-3*s.Inradius()
	if s.Radius > 0 {
		return r.Norm() < s.Radius-margin
	}
	return math.Abs(r.Dot(s.Direction)) < s.Size[0]/2-margin && r.Across(s.Direction).Norm() < s.Size[1]/2-margin
}

// shape lays a stamp on the open model, and cuts its faces out of copies of their hosts.
func (k *kernel) shape(s *stamp, m *cad.Model) *fault.Error {
	host := m.Find(2, slices.MinFunc(s.On, func(a, b int) int {
		return cmp.Compare(m.Distance(m.Find(2, a), s.Centre), m.Distance(m.Find(2, b), s.Centre))
	}))
	miss := fault.New(fault.InvalidSelection, "Patch %q misses its face: its centre is %.4g mm from %v. Put the centre on the face, or correct on.", s.Name, 1000*m.Distance(host, s.Centre), host)
	foot := k.outward(host, s.Centre)
	s.normal = foot.Normals[0]
	height := s.Centre.Sub(foot.Points[0]).Dot(s.normal)
	if math.Abs(height) > s.Inradius()/2 || s.normal == (geom.Vec{}) {
		return miss
	}
	s.Centre = s.Centre.AddScaled(-height, s.normal)
	if s.Direction == (geom.Vec{}) {
		if s.Direction = geom.Axis(0); math.Abs(s.normal[0]) > 0.75 {
			s.Direction = geom.Axis(1)
		}
	}
	if s.Direction = s.Direction.Unit().Across(s.normal); s.Direction.Norm() < 0.1 {
		return fault.New(fault.InvalidStudy, "The direction of patch %q is normal to its face. Give one that lies along the face.", s.Name)
	}
	s.Direction = s.Direction.Unit()
	for _, face := range k.sheet(s, m, host) {
		cut, _ := k.Shapes("Intersect", k.Copy([]gmsh.Entity{{Dim: 2, Tag: int32(face.Tag)}}), k.prism(s))
		k.Synchronize()
		for _, e := range cut {
			if e.Dim != 2 {
				continue
			}
			var rim []geom.Vec
			_, edges := k.Adjacent(e)
			for _, tag := range edges {
				rim = append(rim, k.along(tag, 8)...)
			}
			least, most := 1.0, -1.0
			for _, n := range k.outward(face, rim...).Normals {
				least, most = min(least, n.Dot(s.normal)), max(most, n.Dot(s.normal))
			}
			switch {
			case most < 0.05: // the far side
				k.Remove([]gmsh.Entity{e})
			case least < -0.05:
				return fault.New(fault.InvalidSelection, "Patch %q is wider than the curve of %v, so it would wrap round to the far side. Make it smaller, or divide the face in CAD.", s.Name, face)
			default:
				s.faces, s.area = append(s.faces, e), s.area+k.measured(e).Measure
			}
		}
	}
	if !(s.area > 1e-6*s.Area()) {
		return miss
	}
	return nil
}

// sheet returns those of a stamp's faces that go on from its host: in one plane with it,
// or joined to it through others. The rest lie above or below.
func (k *kernel) sheet(s *stamp, m *cad.Model, host *cad.Entity) []*cad.Entity {
	faces := []*cad.Entity{host}
	for i := 0; i < len(faces); i++ {
		_, rim := k.Adjacent(gmsh.Entity{Dim: 2, Tag: int32(faces[i].Tag)})
		for _, tag := range s.On {
			other := m.Find(2, tag)
			if slices.Contains(faces, other) || m.Distance(other, s.Centre) > 1.5*s.Reach() {
				continue
			}
			_, edges := k.Adjacent(gmsh.Entity{Dim: 2, Tag: int32(tag)})
			flush := other.Normal.Dot(s.normal) > 1-1e-6 && math.Abs(other.Centroid.Sub(s.Centre).Dot(s.normal)) < 1e-3*s.Inradius()
			if flush || slices.ContainsFunc(edges, func(e int32) bool { return slices.Contains(rim, e) }) {
				faces = append(faces, other)
			}
		}
	}
	return faces
}

// prism adds the solid that a stamp's outline sweeps along its normal, to both sides.
func (k *kernel) prism(s *stamp) (solid []gmsh.Entity) {
	depth := 1.2 * s.Reach() * millimetres
	if s.Radius > 0 {
		solid = k.Cone(s.Radius*millimetres, s.Radius*millimetres, 2*depth)
		k.Translate(solid, geom.Vec{2: -depth})
	} else {
		size := geom.Vec{s.Size[0] * millimetres, s.Size[1] * millimetres, 2 * depth}
		solid = k.Box(size.Scale(-0.5), size)
	}
	// Euler's angles. The line of nodes is where x points after the first two turns.
	z, nodes := geom.Axis(2), geom.Axis(2).Cross(s.normal)
	tilt := math.Atan2(nodes.Norm(), s.normal[2])
	nodes = cmp.Or(nodes.Unit(), geom.Axis(0))
	k.Rotate(solid, geom.Vec{}, z, math.Atan2(nodes[1], nodes[0]))
	k.Rotate(solid, geom.Vec{}, nodes, tilt)
	k.Rotate(solid, geom.Vec{}, s.normal, math.Atan2(nodes.Cross(s.Direction).Dot(s.normal), nodes.Dot(s.Direction)))
	k.Translate(solid, s.Centre.Scale(millimetres))
	return solid
}

// along returns points on an edge of the open model: its ends, and those that divide it
// into so many steps. A pole has none.
func (k *kernel) along(edge int32, steps int) (points []geom.Vec) {
	e := gmsh.Entity{Dim: 1, Tag: edge}
	if k.Measure(e) == 0 {
		return nil
	}
	lo, hi := k.Domain(e)
	parameters := make([]float64, steps+1)
	for i := range parameters {
		parameters[i] = lo[0] + (hi[0]-lo[0])*float64(i)/float64(steps)
	}
	for _, p := range k.Points(e, parameters...) {
		points = append(points, toMetres(p))
	}
	return points
}

// outward lands points on the surface of a face of the open model, with normals that leave its solid.
func (k *kernel) outward(face *cad.Entity, points ...geom.Vec) cad.Foot {
	foot := cad.Foot{Dimension: 2, Tag: face.Tag, Points: slices.Clone(points)}
	if face.Type == "plane" {
		for i, p := range points {
			foot.Points[i], foot.Normals = face.Centroid.Add(p.Sub(face.Centroid).Across(face.Normal)), append(foot.Normals, face.Normal)
		}
		return foot
	}
	k.land(&foot)
	for i, p := range foot.Points {
		foot.Normals[i] = mesh.Outward(foot.Normals[i], roughNormal(face, p))
	}
	return foot
}

// roughNormal returns the outward normal of the triangle of a face that is nearest to a point.
func roughNormal(face *cad.Entity, p geom.Vec) (normal geom.Vec) {
	least := math.Inf(1)
	for _, t := range face.Triangles {
		if d := t.Distance(p); d < least && t.Area() != (geom.Vec{}) {
			least, normal = d, t.Area().Unit()
		}
	}
	return normal
}
