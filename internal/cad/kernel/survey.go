package kernel

import (
	"math"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/geom"
)

// survey measures the curvature, the width and the wall behind each face and edge
// of the open model.
func (k *kernel) survey(m *cad.Model) {
	size := m.Bounds().Size().Norm()
	for i := range m.Of(1) {
		e := &m.Of(1)[i]
		if e.Width = e.Measure; e.Width < 1e-9*size { // a pole
			continue
		}
		for j, t := range e.Triangles {
			tile := cad.Tile{Triangle: t, Radius: math.Inf(1), Wall: math.Inf(1)}
			if other := e.Triangles[max(j, 1)%len(e.Triangles)]; len(e.Triangles) > 1 {
				a, b := other[0].Sub(e.Triangles[max(j, 1)-1][0]), other[1].Sub(other[0])
				if turn := a.Unit().Sub(b.Unit()).Norm(); turn > 0 {
					tile.Radius = (a.Norm() + b.Norm()) / 2 / turn
				}
			}
			e.Tiles = append(e.Tiles, tile)
		}
	}
	for _, solid := range m.Of(3) {
		faces := m.Skin(solid.Tag)
		skin := newSkin(faces)
		for _, face := range faces {
			if face.Tiles != nil {
				continue
			}
			perimeter, sum, area := 0.0, geom.Vec{}, 0.0
			_, rim := k.Adjacent(gmsh.Entity{Dim: 2, Tag: int32(face.Tag)})
			for _, tag := range rim {
				if e := m.Find(1, int(tag)); e != nil {
					perimeter += e.Measure
				}
			}
			for _, t := range face.Triangles {
				sum, area, face.Tiles = sum.Add(t.Area()), area+t.Area().Norm(), skin.tile(face.Tiles, t, size)
			}
			face.Width, face.Closure = math.Abs(2*face.Measure/perimeter), 1-sum.Norm()/area
			k.curve(face)
		}
	}
}

// tile appends the pieces of a triangle, which are smaller where the wall is thin.
func (s skin) tile(tiles []cad.Tile, t geom.Triangle, size float64) []cad.Tile {
	if length := longest(t[:]...); length < size/12 {
		if wall := s.wall(t, size); length < max(size/50, 20*wall) {
			return append(tiles, cad.Tile{Triangle: t, Radius: math.Inf(1), Wall: wall})
		}
	}
	a, b := halves(t)
	return s.tile(s.tile(tiles, a, size), b, size)
}

// halves cuts a triangle at the middle of its longest side.
func halves(t geom.Triangle) (a, b geom.Triangle) {
	for range 2 {
		if longest(t[:]...) > t[0].Sub(t[1]).Norm() {
			t = geom.Triangle{t[1], t[2], t[0]}
		}
	}
	middle := t[0].Mid(t[1])
	return geom.Triangle{t[0], middle, t[2]}, geom.Triangle{middle, t[1], t[2]}
}

// longest returns the longest side of a polygon.
func longest(corners ...geom.Vec) (length float64) {
	for i, p := range corners {
		length = max(length, p.Sub(corners[(i+1)%len(corners)]).Norm())
	}
	return length
}

// wall returns the distance through the solid from the middle of a triangle. A face
// that is met aslant makes a corner, not a wall.
func (s skin) wall(t geom.Triangle, size float64) float64 {
	inward := t.Area().Unit().Scale(-1)
	from := t.Centre().AddScaled(1e-7*size, inward)
	i, distance := s.Least(size/4, func(b geom.Box) float64 { return b.Entry(from, inward) }, func(i int) float64 { return s.triangles[i].Hit(from, inward) })
	if i < 0 || s.triangles[i].Area().Unit().Dot(inward) < 0.9 {
		return math.Inf(1)
	}
	return distance
}

// curve gives a face's tiles their radii.
func (k *kernel) curve(face *cad.Entity) {
	switch face.Type {
	case "plane":
	case "cone":
		// The radius falls to nothing at a tip, so the tiles must shrink with it.
		across := func(p geom.Vec) float64 { return p.Sub(face.Origin).Across(face.Axis).Norm() }
		for i := 0; i < len(face.Tiles); i++ {
			t := &face.Tiles[i]
			radii := []float64{across(t.Triangle[0]), across(t.Triangle[1]), across(t.Triangle[2])}
			t.Radius = (slices.Min(radii) + slices.Max(radii)) / 2 / max(0.05, t.Area().Unit().Across(face.Axis).Norm())
			if slices.Max(radii) > 1.5*slices.Min(radii) && longest(t.Triangle[:]...) > face.Bounds.Size().Norm()/300 {
				other := *t
				t.Triangle, other.Triangle = halves(t.Triangle)
				face.Tiles, i = append(face.Tiles, other), i-1
			}
		}
	case "cylinder", "sphere":
		for i := range face.Tiles {
			face.Tiles[i].Radius = face.Radius
		}
	default:
		var centres []geom.Vec
		for _, t := range face.Tiles {
			centres = append(centres, t.Centre())
		}
		_ = gmsh.Try(func() { // without radii the mesher still mends what it gets wrong
			c := k.chart(gmsh.Entity{Dim: 2, Tag: int32(face.Tag)})
			for i, curvature := range k.Curvatures(c.Entity, c.parameters(c.nearest(centres))...) {
				if curvature = math.Abs(curvature); curvature > 0 {
					face.Tiles[i].Radius = 1 / (millimetres * curvature)
				}
			}
		})
	}
}

// checkVolumes corrects the volumes that OpenCASCADE gets wrong. It integrates over a
// face with a fixed number of points, and so misses a screw's volume by over 1%.
func (k *kernel) checkVolumes(m *cad.Model) {
	for i := range m.Of(3) {
		solid := &m.Of(3)[i]
		faces := m.Skin(solid.Tag)
		if !slices.ContainsFunc(faces, func(f *cad.Entity) bool { return slices.Contains([]string{"bspline", "revolution", "other"}, f.Type) }) {
			continue
		}
		volume, closed := 0.0, true
		for _, face := range faces {
			foot, area := cad.Foot{Dimension: 2, Tag: face.Tag}, 0.0
			for _, t := range face.Triangles {
				volume, area = volume+t.Area().Dot(t.Centre().Sub(solid.Centroid))/3, area+t.Area().Norm()
				foot.Points = append(foot.Points, t.Centre())
			}
			closed = closed && len(face.Solids) == 1 && math.Abs(area/face.Measure-1) < 0.05
			if face.Type == "plane" || gmsh.Try(func() { k.land(&foot) }) != nil {
				continue
			}
			for j, t := range face.Triangles {
				// The mean height of a quadratic cap is three quarters of that at its centre.
				volume += 0.75 * t.Area().Dot(foot.Points[j].Sub(t.Centre()))
			}
		}
		// This sum is good to a few parts in ten thousand.
		if off := math.Abs(volume/solid.Measure - 1); closed && off > 1e-3 {
			solid.Measure = volume
		}
	}
}
