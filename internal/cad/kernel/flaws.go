package kernel

import (
	"math"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/geom"
)

// leastDegrees is the angle between facets below which they count as lying on each other.
// Gmsh's own tenth of a degree would refuse a wall that tapers to nothing.
const leastDegrees = 1e-3

// facet is a triangle of the surface mesh.
type facet struct {
	geom.Triangle
	nodes [3]uint64
	face  gmsh.Entity
}

func (k *kernel) facets(face gmsh.Entity, points []geom.Vec) (facets []facet) {
	for n := range slices.Chunk(k.Elements(face, 1), 3) {
		facets = append(facets, facet{geom.Triangle{points[n[0]], points[n[1]], points[n[2]]}, [3]uint64(n), face})
	}
	return facets
}

// normals returns a face's normal at each of its nodes, by tag.
func (k *kernel) normals(face gmsh.Entity, points []geom.Vec) map[uint64]geom.Vec {
	tags, _, parameters := k.Nodes(face)
	normals := make(map[uint64]geom.Vec, len(tags))
	for i, n := range k.Normals(face, parameters...) {
		normals[tags[i]] = n
	}
	// Gmsh leaves out the nodes of edges that lie within the face.
	tags = slices.DeleteFunc(slices.Concat(k.Elements(face, 1), k.Elements(face, 2)), func(tag uint64) bool { _, known := normals[tag]; return known })
	foot := cad.Foot{Dimension: 2, Tag: int(face.Tag)}
	for _, tag := range tags {
		foot.Points = append(foot.Points, points[tag])
	}
	k.land(&foot)
	sense := 1.0
	if len(tags) > 0 { // the face may be the reverse of its surface
		s := k.chart(face).grid[len(k.chart(face).grid)/2]
		sense = math.Copysign(1, s.normal().Dot(k.Normals(face, s.u[:]...)[0]))
	}
	for i, tag := range tags {
		normals[tag] = foot.Normals[i].Scale(sense)
	}
	return normals
}

// askew returns the facets of a face that do not lie along it: they cut through the
// solid, or are folded over.
func (k *kernel) askew(face gmsh.Entity, points []geom.Vec) []facet {
	if k.Type(face) == "Plane" {
		return nil
	}
	normals, facets := k.normals(face, points), k.facets(face, points)
	// One corner may be a tip or a pole, where there is no normal, so the middle value counts.
	agreement := func(f facet) float64 {
		n := f.Area().Unit()
		values := [3]float64{normals[f.nodes[0]].Dot(n), normals[f.nodes[1]].Dot(n), normals[f.nodes[2]].Dot(n)}
		slices.Sort(values[:])
		return values[1]
	}
	sense := 0.0
	for _, f := range facets {
		sense += agreement(f)
	}
	return slices.DeleteFunc(facets, func(f facet) bool {
		return agreement(f)*math.Copysign(1, sense) > 0.6 || f.nodes[0] == f.nodes[1] || f.nodes[1] == f.nodes[2] || f.nodes[0] == f.nodes[2]
	})
}

// mendFaces meshes again the curved faces whose triangles are askew, or far longer
// than the segments around them. On a face too narrow for inner nodes, the frontal
// algorithm joins distant points of the rim.
func (m *mesher) mendFaces() {
	points := m.points()
	var spoilt []gmsh.Entity
	for _, face := range m.Gmsh.Entities(2) {
		if m.Type(face) == "Plane" {
			continue
		}
		_, rim := m.Adjacent(face)
		segment, seam, pole := 0.0, false, false
		for _, tag := range rim {
			edge := gmsh.Entity{Dim: 1, Tag: tag}
			faces, _ := m.Adjacent(edge)
			seam, pole = seam || len(slices.Compact(faces)) == 1, pole || m.Measure(edge) < 1e-7
			for ends := range slices.Chunk(m.Elements(edge, 1), 2) {
				segment = max(segment, points[ends[0]].Sub(points[ends[1]]).Norm())
			}
		}
		// The other algorithm refines without end on a closed face that it cannot get round.
		if origins := m.of(face); seam && (pole || len(origins) == 0 || m.Type(face) != "Cone" && m.Find(2, origins[0].Tag).Radius < segment) {
			continue
		}
		long := func(f facet) bool {
			length := longest(f.Triangle[:]...)
			return length > 2*segment && (m.sizing.PerCircle == 0 || length > 2*m.sizes.at(f.Centre()))
		}
		if !m.mended[face] && (slices.ContainsFunc(m.facets(face, points), long) || len(m.askew(face, points)) > 0) {
			m.SetAlgorithm(face, meshAdapt)
			m.mended[face], spoilt = true, append(spoilt, face)
		}
	}
	if spoilt != nil {
		note("%d faces need another algorithm", len(spoilt))
		m.ClearMesh(spoilt...)
		m.Set(gmsh.Options{"Mesh.MeshOnlyEmpty": 1})
		m.generate(2)
	}
}

// surface is what a look at the surface mesh shows.
type surface struct {
	facets int
	// flaws are the facets that no mesh of their solid can be built on, or that it would
	// be wrong on.
	flaws     []facet
	crossing  bool // some of them cross, which the mesher refuses
	entangled bool // facets of different solids cross
}

func (m *mesher) inspect() (s surface) {
	points, solids := m.points(), map[gmsh.Entity][]int32{}
	var all []facet
	var triangles []geom.Triangle
	for _, face := range m.Gmsh.Entities(2) {
		facets, area := m.facets(face, points), 0.0
		for _, f := range facets {
			area += f.Area().Norm()
		}
		s.flaws, all = append(s.flaws, m.askew(face, points)...), append(all, facets...)
		if m.Type(face) == "Cylinder" && area*millimetres*millimetres < 0.7*m.Measure(face) {
			s.flaws = append(s.flaws, facets...)
		}
		solids[face], _ = m.Adjacent(face)
	}
	for _, f := range all {
		triangles = append(triangles, f.Triangle)
	}
	nest := geom.Nest(triangles, nil)
	for k := range all {
		f := &all[k]
		box := geom.Bound(f.Triangle[:]...)
		if i, _ := nest.Least(math.SmallestNonzeroFloat64, box.Gap, func(i int) float64 {
			if g := &all[i]; f.pierces(g) || g.pierces(f) || f.doubles(g) {
				if slices.ContainsFunc(solids[f.face], func(solid int32) bool { return slices.Contains(solids[g.face], solid) }) {
					return 0
				}
				s.entangled = true
			}
			return 1
		}); i >= 0 {
			s.flaws, s.crossing = append(s.flaws, *f), true
		}
	}
	s.facets = len(all)
	return s
}

// pierces reports whether a side of f passes through g.
func (f *facet) pierces(g *facet) bool {
	for i, p := range f.Triangle {
		if j := (i + 1) % 3; !slices.Contains(g.nodes[:], f.nodes[i]) && !slices.Contains(g.nodes[:], f.nodes[j]) && g.Hit(p, f.Triangle[j].Sub(p)) < 1 {
			return true
		}
	}
	return false
}

// doubles reports whether two facets have a side in common and lie on each other.
func (f *facet) doubles(g *facet) bool {
	var side []geom.Vec
	for i, node := range f.nodes {
		if slices.Contains(g.nodes[:], node) {
			side = append(side, f.Triangle[i])
		}
	}
	if len(side) < 2 || f == g {
		return false
	}
	along := side[1].Sub(side[0]).Unit()
	return f.Centre().Sub(side[0]).Across(along).Unit().Sub(g.Centre().Sub(side[0]).Across(along).Unit()).Norm() < 2*leastDegrees*degree
}

// shrink asks for smaller elements on some facets.
func (m *mesher) shrink(facets []facet) {
	m.Set(gmsh.Options{"Mesh.MeshSizeMin": 0, "Mesh.LcIntegrationPrecision": 1e-3})
	factors, counts, points := slices.Repeat([]float64{0.5}, len(facets)), map[gmsh.Entity]int{}, m.points()
	for _, f := range facets {
		counts[f.face]++
	}
	for _, face := range m.Gmsh.Entities(2) {
		if origins := m.of(face); counts[face] > 0 && len(origins) > 0 {
			// A hole or a pin that has closed up needs a size that halving would take long to reach.
			if e := m.Find(2, origins[0].Tag); e.Type == "cylinder" && e.Closure > 0.25 {
				for _, t := range e.Triangles {
					m.sizes.add(t, e.Radius)
				}
			}
		}
		if counts[face] > 20 { // where many cross, the others are clear only by chance
			if all := m.facets(face, points); 10*counts[face] > len(all) {
				facets, factors = append(facets, all...), append(factors, slices.Repeat([]float64{0.6}, len(all))...)
			}
		}
	}
	wanted := make([]float64, len(facets))
	for i, f := range facets {
		wanted[i] = factors[i] * min(longest(f.Triangle[:]...), m.sizes.at(f.Centre()))
	}
	spoilt := map[*tip]bool{}
	for i, f := range facets {
		if t := m.sizes.tipAt(f.Centre()); t != nil {
			spoilt[t] = true
		}
		m.sizes.add(f.Triangle, wanted[i])
	}
	for t := range spoilt {
		t.reach *= 0.8 // smaller elements do not help there, but another fan may
	}
}
