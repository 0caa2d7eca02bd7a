package kernel

import (
	"math"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/geom"
)

// lid adds a face that closes a mouth, flat if it can be, since inflows need that. Where the
// mouth is not flat, the lid lies a little inside it, square to the bore, and reaches into the walls.
func (k *kernel) lid(s *shell, o *mouth) []gmsh.Entity {
	var edges []gmsh.Entity
	warp, radius := 0.0, math.Inf(1)
	for _, p := range o.points {
		warp, radius = max(warp, math.Abs(p.Sub(o.centre).Dot(o.normal))), min(radius, p.Sub(o.centre).Norm())
	}
	if warp < cad.TouchTolerance*s.Bounds().Size().Norm()/10 {
		for _, tag := range o.edges {
			edges = append(edges, k.Copy([]gmsh.Entity{{Dim: 1, Tag: tag}})...)
		}
		return k.Plane(k.Wire(edges, true))
	}
	axis, outward := o.normal, 0.0
	for _, tag := range o.edges {
		c := s.creases[tag]
		for _, face := range c.faces {
			if bore := s.Find(2, face); math.Abs(bore.Axis.Dot(o.normal)) > 0.7 {
				axis = bore.Axis.Scale(math.Copysign(1, bore.Axis.Dot(o.normal)))
			}
		}
		outward += c.normals[0].Add(c.normals[1]).Dot(axis)
	}
	axis = axis.Scale(math.Copysign(1, outward))
	depth := 0.0
	for _, p := range o.points {
		depth = min(depth, p.Sub(o.centre).Dot(axis))
	}
	depth -= 0.02 * radius
	var corners []geom.Vec
	for _, p := range o.points {
		corners = append(corners, o.centre.AddScaled(depth, axis).AddScaled(1.03, p.Sub(o.centre).Across(axis)).Scale(millimetres))
	}
	for i, p := range corners {
		edges = append(edges, k.Curve(p, corners[(i+1)%len(corners)]))
	}
	flat := k.Plane(k.Wire(edges, true))
	pipe := s.thinPipe(o, axis, depth)
	if pipe == nil {
		return flat
	}
	// The lid continues the pipe's surface, whose seam is put on the far side.
	centre := pipe.Origin.AddScaled(o.centre.Sub(pipe.Origin).Dot(pipe.Axis), pipe.Axis)
	tube := k.prism(&stamp{Patch: &cad.Patch{Centre: centre, Radius: pipe.Radius, Direction: centre.Sub(o.centre).Unit()}, normal: pipe.Axis})
	k.Synchronize()
	_, faces := k.Adjacent(tube[0])
	side := slices.IndexFunc(faces, func(tag int32) bool { return k.Type(gmsh.Entity{Dim: 2, Tag: tag}) == "Cylinder" })
	curved, _ := k.Shapes("Intersect", k.Copy([]gmsh.Entity{{Dim: 2, Tag: faces[side]}}), k.Extrude(flat, axis.Scale(2*pipe.Radius*millimetres)))
	return curved
}

// thinPipe returns the cylinder that a mouth is cut into, if the bore ends before it gets to a
// depth below the mouth's centre along an outward axis. Otherwise it returns nil.
func (s *shell) thinPipe(o *mouth, axis geom.Vec, depth float64) *cad.Entity {
	c := s.creases[o.edges[0]]
	pipe, bore := s.Find(2, c.faces[0]), c.faces[1]
	if c.normals[1].Dot(axis) > c.normals[0].Dot(axis) {
		pipe, bore = s.Find(2, c.faces[1]), c.faces[0]
	}
	onMouth := func(vertex int32) bool {
		return slices.ContainsFunc(o.edges, func(tag int32) bool { return slices.Contains(s.creases[tag].ends[:], vertex) })
	}
	for _, tag := range s.rims[bore] {
		if end := s.creases[tag]; pipe.Type == "cylinder" && !slices.ContainsFunc(end.ends[:], onMouth) &&
			slices.ContainsFunc(end.points, func(p geom.Vec) bool { return p.Sub(o.centre).Dot(axis) > depth }) {
			return pipe
		}
	}
	return nil
}
