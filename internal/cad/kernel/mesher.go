package kernel

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/fault"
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

func (k *kernel) mesh(request cad.Request) (*mesh.Mesh, error) {
	s, attempt := *request.Sizing, request.Attempt
	o, err := k.openFor(request.STEP, request.Model)
	if err != nil {
		return nil, err
	}
	var draft mesh.Draft
	err = gmsh.Try(func() {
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
		k.refine(s, o)
		k.Generate(2)
		k.mendFaces()
		k.Generate(3)
		draft = k.draft(s.Order, o)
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
func (k *kernel) refine(s cad.Sizing, o origins) {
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
		for _, e := range k.Entities(r.Dimension) {
			if slices.ContainsFunc(o.of(e), func(o cad.Origin) bool { return slices.Contains(r.Tags, o.Tag) }) {
				collect(e)
			}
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
