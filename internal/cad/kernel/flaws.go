package kernel

import (
	"math"
	"slices"

	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/geom"
)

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
func (k *kernel) normals(face gmsh.Entity) map[uint64]geom.Vec {
	tags, _, parameters := k.Nodes(face)
	normals := make(map[uint64]geom.Vec, len(tags))
	for i, n := range k.Normals(face, parameters...) {
		normals[tags[i]] = n
	}
	return normals
}

// askew returns the facets of a face that do not lie along it: they cut through the
// solid, or are folded over.
func (k *kernel) askew(face gmsh.Entity, points []geom.Vec) []facet {
	if k.Type(face) == "Plane" {
		return nil
	}
	normals := k.normals(face)
	return slices.DeleteFunc(k.facets(face, points), func(f facet) bool {
		// One corner may be a tip or a pole, where there is no normal.
		var agreement [3]float64
		for i, node := range f.nodes {
			agreement[i] = normals[node].Dot(f.Area().Unit())
		}
		slices.Sort(agreement[:])
		return agreement[1] > 0.6 || agreement[1] < -0.6 || f.nodes[0] == f.nodes[1] || f.nodes[1] == f.nodes[2] || f.nodes[0] == f.nodes[2]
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
		segment := 0.0
		for _, tag := range rim {
			for ends := range slices.Chunk(m.Elements(gmsh.Entity{Dim: 1, Tag: tag}, 1), 2) {
				segment = max(segment, points[ends[0]].Sub(points[ends[1]]).Norm())
			}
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

// flaws returns the facets that no mesh of the volume can be built on, or that it
// would be wrong on.
func (m *mesher) flaws() (flaws []facet) {
	points := m.points()
	var all []facet
	var triangles []geom.Triangle
	bodies, bodyOf := m.Bodies(), map[gmsh.Entity]int{}
	for _, face := range m.Gmsh.Entities(2) {
		flaws, all = append(flaws, m.askew(face, points)...), append(all, m.facets(face, points)...)
		if origins := m.of(face); len(origins) > 0 {
			bodyOf[face] = bodies[m.Find(2, origins[0].Tag).Solids[0]]
		}
	}
	for _, f := range all {
		triangles = append(triangles, f.Triangle)
	}
	nest := geom.Nest(triangles, nil)
	for _, f := range all {
		box := geom.Bound(f.Triangle[:]...)
		if i, _ := nest.Least(math.SmallestNonzeroFloat64, box.Gap, func(i int) float64 {
			// Gmsh fills each body apart from the others.
			if g := &all[i]; (f.pierces(g) || g.pierces(&f) || f.doubles(g)) && bodyOf[f.face] == bodyOf[g.face] {
				return 0
			}
			return 1
		}); i >= 0 {
			flaws = append(flaws, f)
		}
	}
	return flaws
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
	if len(side) < 2 || f.nodes == g.nodes && f.face == g.face {
		return false
	}
	along := side[1].Sub(side[0]).Unit()
	// Gmsh refuses an angle of a tenth of a degree.
	return f.Centre().Sub(side[0]).Across(along).Unit().Sub(g.Centre().Sub(side[0]).Across(along).Unit()).Norm() < 2e-3
}

// shrink asks for smaller elements on some facets.
func (m *mesher) shrink(facets []facet) {
	m.Set(gmsh.Options{"Mesh.MeshSizeMin": 0, "Mesh.LcIntegrationPrecision": 1e-3})
	wanted := make([]float64, len(facets))
	for i, f := range facets {
		wanted[i] = 0.5 * min(longest(f.Triangle[:]...), m.sizes.at(f.Centre()))
	}
	for i, f := range facets {
		m.sizes.add(f.Triangle, wanted[i])
	}
}
