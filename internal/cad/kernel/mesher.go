package kernel

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// Gmsh's numbers for its algorithms.
const (
	meshAdapt, frontal = 1, 6
	delaunay, hxt      = 1, 10
)

// attempts runs from the fastest way to mesh to the most forgiving. Following
// curvature keeps the facets of thin curved walls from crossing.
var attempts = [cad.Attempts]struct{ surface, volume, perCircle float64 }{
	{frontal, hxt, 0}, {frontal, delaunay, 12}, {meshAdapt, delaunay, 20},
}

func (k *kernel) mesh(path string, s cad.Sizing, attempt int) (*mesh.Mesh, error) {
	if err := k.open(path); err != nil {
		return nil, err
	}
	var draft mesh.Draft
	err := gmsh.Try(func() {
		way := attempts[attempt]
		if !k.Since(13) {
			way.volume = delaunay // the earlier HXT gives another mesh each time, even on one thread
		}
		if way.perCircle > 0 && s.MinSize == 0 {
			s.MinSize = s.MaxSize / 20
		}
		for _, r := range s.Refine {
			s.MinSize = min(s.MinSize, r.Size)
		}
		k.Set(gmsh.Options{
			"Mesh.Algorithm": way.surface, "Mesh.Algorithm3D": way.volume, "Mesh.Renumber": 0, "Mesh.MeshOnlyEmpty": 0,
			"Mesh.MeshSizeMax": s.MaxSize * millimetres, "Mesh.MeshSizeMin": s.MinSize * millimetres,
			"Mesh.MeshSizeFromCurvature": max(float64(s.PerCircle), way.perCircle),
		})
		k.refine(s)
		k.Generate(2)
		k.mendFaces()
		k.Generate(3)
		draft = k.draft(s.Order)
	})
	if err != nil {
		place := ""
		if failed := k.Failed(); len(failed) > 0 {
			place = fmt.Sprintf(" on %d:%d near %s", failed[0].Dim, failed[0].Tag, toMetres(k.Centroid(failed[0])).Place())
		}
		return nil, fault.New(fault.BadMesh, "Meshing failed%s: %v. Try a smaller maxSize, or heal the part in CAD.", place, err)
	}
	m, err := mesh.Build(draft, s.Order)
	// A cell with next to no volume costs the solver most of its digits.
	if err == nil && attempt < cad.Attempts-1 && m.Flatness() < 1e-7 {
		err = fault.New(fault.BadMesh, "The mesher left a nearly flat element.")
	}
	if err != nil {
		return nil, fault.New(fault.BadMesh, "%s Try another maxSize, or heal the part in CAD.", fault.From(err).Message)
	}
	return m, nil
}

// mendFaces meshes again the curved faces whose triangles are far longer than the
// segments around them. On a face too narrow for inner nodes, the frontal
// algorithm joins distant points of the rim, cutting through the solid.
func (k *kernel) mendFaces() {
	points := k.points()
	longest := func(e gmsh.Entity) (length float64) {
		for nodes := range slices.Chunk(k.Elements(e, 1), int(e.Dim)+1) {
			for i, tag := range nodes {
				length = max(length, points[tag].Sub(points[nodes[(i+1)%len(nodes)]]).Norm())
			}
		}
		return length
	}
	var spoilt []gmsh.Entity
	for _, face := range k.Entities(2) {
		if k.Type(face) == "Plane" {
			continue
		}
		_, rim := k.Adjacent(face)
		segment := 0.0
		for _, tag := range rim {
			segment = max(segment, longest(gmsh.Entity{Dim: 1, Tag: tag}))
		}
		if longest(face) > 2*segment {
			k.SetAlgorithm(face, meshAdapt)
			spoilt = append(spoilt, face)
		}
	}
	if spoilt != nil {
		k.ClearMesh(spoilt...)
		k.Set(gmsh.Options{"Mesh.MeshOnlyEmpty": 1})
		k.Generate(2)
	}
}

// refine holds each refinement's size on its entities and lets it grow with the
// distance from their edges. Away from edges Gmsh grades the inside by itself.
func (k *kernel) refine(s cad.Sizing) {
	var fields []float64
	for _, r := range s.Refine {
		size := r.Size * millimetres
		var tags [4][]float64
		longest := 0.0
		var collect func(e gmsh.Entity)
		collect = func(e gmsh.Entity) {
			if slices.Contains(tags[e.Dim], float64(e.Tag)) {
				return
			}
			tags[e.Dim] = append(tags[e.Dim], float64(e.Tag))
			if e.Dim == 1 {
				longest = max(longest, k.Measure(e))
				return
			}
			_, boundary := k.Adjacent(e)
			for _, tag := range boundary {
				collect(gmsh.Entity{Dim: e.Dim - 1, Tag: tag})
			}
		}
		for _, tag := range r.Tags {
			collect(gmsh.Entity{Dim: int32(r.Dimension), Tag: int32(tag)})
		}
		samples := "NumPointsPerCurve"
		if k.Since(9) {
			samples = "Sampling"
		}
		distance := k.AddField(gmsh.Field{Type: "Distance", Numbers: gmsh.Options{samples: math.Ceil(2*longest/size) + 3}, Lists: map[string][]float64{"CurvesList": tags[1]}})
		constant := k.AddField(gmsh.Field{Type: "MathEval", Formula: strconv.FormatFloat(size, 'f', -1, 64)})
		largest := max(size, s.MaxSize*millimetres)
		fields = append(fields,
			k.AddField(gmsh.Field{Type: "Threshold", Numbers: gmsh.Options{
				"InField": distance, "SizeMin": size, "SizeMax": largest, "DistMin": size, "DistMax": 2*size + (largest-size)/cad.Growth,
			}}),
			k.AddField(gmsh.Field{Type: "Restrict", Numbers: gmsh.Options{"InField": constant}, Lists: map[string][]float64{
				"CurvesList": tags[1], "SurfacesList": tags[2], "VolumesList": tags[3],
			}}))
	}
	if fields != nil {
		k.UseField(k.AddField(gmsh.Field{Type: "Min", Lists: map[string][]float64{"FieldsList": fields}}))
	}
}

// draft reads the mesh out of Gmsh. Raising the order there is slow, so it is
// done on curved faces and edges alone; mesh.Build halves the straight edges.
func (k *kernel) draft(order int) mesh.Draft {
	d := mesh.Draft{Points: k.points()}
	flat := k.Entities(3)
	for _, solid := range flat {
		if d.Solids = append(d.Solids, k.patch(solid, 1, nil)); len(d.Solids[len(d.Solids)-1].Corners) == 0 {
			panic(gmsh.Error(fmt.Sprintf("solid 3:%d got no elements", solid.Tag)))
		}
	}
	var curved []gmsh.Entity
	for _, face := range k.Entities(2) {
		if k.Type(face) == "Plane" {
			flat, d.Faces = append(flat, face), append(d.Faces, k.patch(face, 1, nil))
		} else {
			curved = append(curved, face)
		}
	}
	points := d.Points
	if order == 2 {
		k.ClearMesh(flat...)
		k.SetOrder(2)
		points = k.points()
	}
	for _, face := range curved {
		d.Faces = append(d.Faces, k.patch(face, order, points))
	}
	slices.SortFunc(d.Faces, func(a, b mesh.Patch) int { return a.Tag - b.Tag })
	for _, edge := range k.Entities(1) {
		p := k.patch(edge, order, points)
		if k.Type(edge) == "Line" {
			p.Middles = nil
		}
		d.Edges = append(d.Edges, p)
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

// patch reads an entity's elements. Given the points, it reads its curvature too.
func (k *kernel) patch(e gmsh.Entity, order int, points []geom.Vec) mesh.Patch {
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
		tags, _, parameters := k.Nodes(e)
		normals := make(map[uint64]geom.Vec, len(tags))
		for i, n := range k.Normals(e, parameters...) {
			normals[tags[i]] = n
		}
		for _, tag := range nodes {
			p.Normals = append(p.Normals, normals[tag])
		}
	}
	return p
}
