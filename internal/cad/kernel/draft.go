package kernel

import (
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// origins relates the entities of the open model to those of the plain import.
type origins struct{ *cad.Model }

func (o origins) of(e gmsh.Entity) []cad.Origin {
	if o.Bonded != nil {
		return o.Bonded.Origins[e.Dim][int(e.Tag)]
	}
	return []cad.Origin{{Tag: int(e.Tag)}}
}

// openFor makes the shapes that a model is meshed from the open ones.
func (k *kernel) openFor(path string, m *cad.Model) (origins, error) {
	if m.Bonded != nil {
		return origins{m}, gmsh.Try(func() { k.openBonded(m.Bonded.BREP) })
	}
	return origins{m}, k.open(path, m.Excluded)
}

// draft reads the mesh out of Gmsh. Raising the order there is slow, so it is
// done on curved edges and analytic faces alone; mesh.Build halves the straight edges.
func (k *kernel) draft(o origins) mesh.Draft {
	d := mesh.Draft{Points: k.points()}
	add := func(patches *[]mesh.Patch, e gmsh.Entity, p mesh.Patch) {
		for i, origin := range o.of(e) {
			// An edge that a file gives to several solids is still one edge.
			if p.Tag, p.Solid = origin.Tag, origin.Solid; e.Dim > 1 || !slices.ContainsFunc(o.of(e)[:i], func(other cad.Origin) bool { return other.Tag == p.Tag }) {
				*patches = append(*patches, p)
			}
		}
	}
	flat := k.Entities(3)
	for _, solid := range flat {
		p := k.patch(solid, nil)
		if add(&d.Solids, solid, p); len(p.Corners) == 0 {
			panic(gmsh.Error("solid " + o.Find(3, o.of(solid)[0].Tag).String() + " got no elements"))
		}
	}
	var curved []gmsh.Entity
	for _, face := range k.Entities(2) {
		// All pieces of a face must be alike in having normals.
		switch {
		case !slices.ContainsFunc(o.of(face), func(origin cad.Origin) bool { return o.Find(2, origin.Tag).Type != "plane" }):
			flat = append(flat, face)
			add(&d.Faces, face, k.patch(face, nil))
		case typeNames[k.Type(face)] == "bspline":
			flat = append(flat, face)
			add(&d.Faces, face, k.drape(k.patch(face, nil), d.Points))
		default:
			curved = append(curved, face)
		}
	}
	k.ClearMesh(flat...)
	k.SetOrder(2)
	points := k.points()
	for _, face := range curved {
		add(&d.Faces, face, k.patch(face, points))
	}
	for i, p := range d.Faces {
		if o.Find(2, p.Tag).Type == "plane" {
			d.Faces[i].Normals = nil
		}
	}
	for _, edge := range k.Entities(1) {
		p := k.patch(edge, points)
		if k.Type(edge) == "Line" {
			p.Middles = nil
		}
		add(&d.Edges, edge, p)
	}
	for _, patches := range [][]mesh.Patch{d.Solids, d.Faces, d.Edges} {
		slices.SortStableFunc(patches, func(a, b mesh.Patch) int { return a.Tag - b.Tag })
	}
	return d
}

// drape gives the linear facets of a face their middles and normals. On a large spline
// Gmsh takes a millisecond for each.
func (k *kernel) drape(p mesh.Patch, points []geom.Vec) mesh.Patch {
	foot, places := cad.Foot{Dimension: 2, Tag: p.Tag}, map[[2]int32]int{}
	var nodes []int
	for corners := range slices.Chunk(p.Corners, 3) {
		for _, ends := range slices.Concat([][2]int{{0, 0}, {1, 1}, {2, 2}}, mesh.CellEdges[:3]) {
			a, b := corners[ends[0]], corners[ends[1]]
			key := [2]int32{min(a, b), max(a, b)}
			if _, known := places[key]; !known {
				places[key], foot.Points = len(foot.Points), append(foot.Points, points[a].Mid(points[b]))
			}
			nodes = append(nodes, places[key])
		}
	}
	k.land(&foot)
	for i, node := range nodes {
		if p.Normals = append(p.Normals, foot.Normals[node]); i%6 >= 3 {
			p.Middles = append(p.Middles, foot.Points[node])
		}
	}
	return p
}

// points returns the nodes in metres, indexed by tag.
func (k *kernel) points() []geom.Vec {
	tags, places, _ := k.Nodes(gmsh.All)
	points := make([]geom.Vec, slices.Max(append(tags, 0))+1)
	for i, tag := range tags {
		points[tag] = toMetres(places[i])
	}
	return points
}

// patch reads an entity's elements. Given the points, they are quadratic.
func (k *kernel) patch(e gmsh.Entity, points []geom.Vec) mesh.Patch {
	order := 1
	if points != nil {
		order = 2
	}
	p, nodes := mesh.Patch{Tag: int(e.Tag)}, k.Elements(e, order)
	corners := int(e.Dim) + 1
	size := (&mesh.Mesh{Order: order}).Size(int(e.Dim))
	p.Corners = make([]int32, 0, len(nodes)/size*corners)
	for i, tag := range nodes {
		if i%size < corners {
			p.Corners = append(p.Corners, int32(tag))
		} else {
			p.Middles = append(p.Middles, points[tag])
		}
	}
	if e.Dim == 2 && points != nil && len(nodes) > 0 {
		normals := k.normals(e, points)
		for _, tag := range nodes {
			p.Normals = append(p.Normals, normals[tag])
		}
	}
	return p
}
