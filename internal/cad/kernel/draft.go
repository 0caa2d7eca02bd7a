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
// done on curved faces and edges alone; mesh.Build halves the straight edges.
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
		if slices.ContainsFunc(o.of(face), func(origin cad.Origin) bool { return o.Find(2, origin.Tag).Type != "plane" }) {
			curved = append(curved, face)
		} else {
			flat = append(flat, face)
			add(&d.Faces, face, k.patch(face, nil))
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
		normals := k.normals(e)
		for _, tag := range nodes {
			p.Normals = append(p.Normals, normals[tag])
		}
	}
	return p
}
