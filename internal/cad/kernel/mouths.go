package kernel

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
)

// crease is an edge between two faces of the open model.
type crease struct {
	faces   [2]int
	ends    [2]int32
	points  []geom.Vec  // from the first end to the second
	normals [2]geom.Vec // of the faces, at the middle point
}

// mouth is a closed loop of creases that a cap could span in the open.
type mouth struct {
	edges  []int32
	points []geom.Vec // in order round it
	centre geom.Vec
	normal geom.Vec
}

// shell is how the faces of the open model join.
type shell struct {
	*cad.Model
	creases map[int32]*crease
	rims    map[int][]int32 // the creases of each face
	mouths  []*mouth
}

// shell finds the mouths of the open model. Each is a loop around one face, or around
// several that run smoothly into each other, as the halves of a bore do.
func (k *kernel) shell(m *cad.Model) *shell {
	const steps = 32
	s := &shell{Model: m, creases: map[int32]*crease{}, rims: map[int][]int32{}}
	for _, e := range m.Of(1) {
		tag := int32(e.Tag)
		faces, ends := k.Adjacent(gmsh.Entity{Dim: 1, Tag: tag})
		if faces = slices.Compact(faces); len(faces) != 2 || len(ends) == 0 {
			continue
		}
		c := &crease{ends: [2]int32{ends[0], ends[len(ends)-1]}, points: k.along(tag, steps)}
		if first := toMetres(k.Points(gmsh.Entity{Tag: ends[0]})[0]); first.Sub(c.points[0]).Norm() > first.Sub(c.points[steps]).Norm() {
			slices.Reverse(c.points)
		}
		for i, face := range faces {
			c.faces[i], c.normals[i] = int(face), k.outward(m.Find(2, int(face)), c.points[steps/2]).Normals[0]
			s.rims[int(face)] = append(s.rims[int(face)], tag)
		}
		s.creases[tag] = c
	}
	smooth := func(c *crease) bool { return c.normals[0].Dot(c.normals[1]) > 0.999 }
	seen, tags := map[string]bool{}, slices.Sorted(maps.Keys(s.creases))
	for _, joined := range []func(*crease) bool{
		func(*crease) bool { return false },
		func(c *crease) bool { return smooth(c) && m.Find(2, c.faces[0]).Type == m.Find(2, c.faces[1]).Type },
		smooth,
	} {
		regions, borders := graph.NewForest(m.Of(2)[len(m.Of(2))-1].Tag+1), map[int32][]int32{}
		for _, tag := range tags {
			if c := s.creases[tag]; joined(c) {
				regions.Join(int32(c.faces[0]), int32(c.faces[1]))
			}
		}
		for _, tag := range tags {
			if a, b := regions.Root(int32(s.creases[tag].faces[0])), regions.Root(int32(s.creases[tag].faces[1])); a != b {
				borders[a], borders[b] = append(borders[a], tag), append(borders[b], tag)
			}
		}
		for _, region := range slices.Sorted(maps.Keys(borders)) {
			for edges := borders[region]; len(edges) > 0; {
				var o *mouth
				if o, edges = s.loop(edges); o == nil {
					continue
				}
				if key := fmt.Sprint(slices.Sorted(slices.Values(o.edges))); !seen[key] {
					seen[key], s.mouths = true, append(s.mouths, o)
				}
			}
		}
	}
	return s
}

// loop follows edges from the first, and returns them if they make a mouth, and the others.
func (s *shell) loop(edges []int32) (o *mouth, others []int32) {
	o = new(mouth)
	start := s.creases[edges[0]].ends[0]
	var tangents []geom.Vec
	for at := start; at != start || o.edges == nil; {
		i := slices.IndexFunc(edges, func(tag int32) bool { return slices.Contains(s.creases[tag].ends[:], at) })
		if i < 0 {
			return nil, edges
		}
		c := s.creases[edges[i]]
		points := slices.Clone(c.points)
		if c.ends[0] == at {
			at = c.ends[1]
		} else {
			at = c.ends[0]
			slices.Reverse(points)
		}
		o.edges, o.points, tangents = append(o.edges, edges[i]), append(o.points, points[1:]...), append(tangents, points[len(points)/2+1].Sub(points[len(points)/2-1]))
		edges = slices.Delete(edges, i, i+1)
	}
	length := 0.0
	for i, p := range o.points {
		q := o.points[(i+1)%len(o.points)]
		step := q.Sub(p).Norm()
		o.normal, o.centre, length = o.normal.Add(geom.Triangle{o.points[0], p, q}.Area()), o.centre.AddScaled(step, p.Mid(q)), length+step
	}
	o.normal, o.centre = o.normal.Unit(), o.centre.Scale(1/length)
	for i, tag := range o.edges {
		// A cap must leave each edge on the side that its faces look to. Round a boss it would run into the metal.
		if n := s.creases[tag].normals; !(o.normal.Cross(tangents[i]).Unit().Dot(n[0].Add(n[1])) > 0.01) {
			return nil, edges
		}
	}
	return o, edges
}

func edgesOf(mouths []*mouth) map[int32]bool {
	edges := map[int32]bool{}
	for _, o := range mouths {
		for _, tag := range o.edges {
			edges[tag] = true
		}
	}
	return edges
}

// flood returns the faces that can be reached from some without crossing a barred edge, the
// nearest first, and for each the edge that leads to it.
func (s *shell) flood(from []int, barred map[int32]bool) (faces []int, through map[int]int32) {
	faces, through = slices.Clone(from), map[int]int32{}
	for _, face := range from {
		through[face] = 0
	}
	for i := 0; i < len(faces); i++ {
		for _, tag := range s.rims[faces[i]] {
			for _, face := range s.creases[tag].faces {
				if _, known := through[face]; !known && !barred[tag] {
					faces, through[face] = append(faces, face), tag
				}
			}
		}
	}
	return faces, through
}

// hull returns the faces that somewhere have the whole model behind them.
func (s *shell) hull() (faces []int) {
	const samples = 16
	all, tolerance := s.Of(2), cad.NearMiss/2*s.Bounds().Size().Norm()
	for _, face := range all {
		for i := 0; i < len(face.Triangles); i += 1 + len(face.Triangles)/samples {
			normal, origin := face.Triangles[i].Area().Unit(), face.Triangles[i][0]
			ahead := func(t geom.Triangle) bool {
				return max(t[0].Dot(normal), t[1].Dot(normal), t[2].Dot(normal)) > origin.Dot(normal)+tolerance
			}
			if normal != (geom.Vec{}) && !slices.ContainsFunc(all, func(other cad.Entity) bool { return slices.ContainsFunc(other.Triangles, ahead) }) {
				faces = append(faces, face.Tag)
				break
			}
		}
	}
	return faces
}

// seen returns the faces that rays from a point meet first, the nearest face before the
// others, and the share of the rays that meet none.
func (s *shell) seen(p geom.Vec) (faces []int, sky float64) {
	const rays = 500
	nearest, _ := s.Select(cad.Filter{Dimension: 2, Near: &p})
	all, _ := s.Select(cad.Filter{Dimension: 2})
	faces = []int{nearest[0].Tag}
	skin := newSkin(all)
	for i := range rays {
		z := 1 - (2*float64(i)+1)/rays // on Fibonacci's spiral
		sin, cos := math.Sincos(float64(i) * math.Pi * (3 - math.Sqrt(5)))
		ray := geom.Vec{cos * math.Sqrt(1-z*z), sin * math.Sqrt(1-z*z), z}
		j, _ := skin.Least(math.MaxFloat32, func(b geom.Box) float64 { return b.Entry(p, ray) }, func(j int) float64 { return skin.triangles[j].Hit(p, ray) })
		if j < 0 {
			sky += 1.0 / rays
		} else if !slices.Contains(faces, skin.faces[j].Tag) {
			faces = append(faces, skin.faces[j].Tag)
		}
	}
	return faces, sky
}

// outermost returns the mouths between the outside and the passages that have some of the
// given faces. The outside is all that joins the hull without crossing a mouth.
func (s *shell) outermost(faces []int) (mouths []*mouth) {
	outer, outside := s.flood(s.hull(), edgesOf(s.mouths))
	isOutside := func(face int) bool { _, is := outside[face]; return is }
	shore := map[int32]bool{}
	for _, face := range outer {
		for _, tag := range s.rims[face] {
			shore[tag] = true
		}
	}
	_, wet := s.flood(slices.DeleteFunc(slices.Clone(faces), isOutside), shore)
	isWet := func(face int) bool { _, is := wet[face]; return is }
	for _, o := range s.mouths {
		if !slices.ContainsFunc(o.edges, func(tag int32) bool { return !shore[tag] || !slices.ContainsFunc(s.creases[tag].faces[:], isWet) }) {
			mouths = append(mouths, o)
		}
	}
	return mouths
}
