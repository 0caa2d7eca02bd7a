package gmsh

import (
	"slices"

	"github.com/ebitengine/purego"

	"github.com/proofload/proofload/internal/geom"
)

type vec = geom.Vec

// Entity is a point, curve, surface or volume.
type Entity struct{ Dim, Tag int32 }

// Options maps the names of numeric options to values.
type Options map[string]float64

// Set changes options.
func (g *Gmsh) Set(options Options) {
	for name, value := range options {
		g.call("OptionSetNumber", name, value)
	}
}

// Clear empties the model.
func (g *Gmsh) Clear() { g.call("Clear") }

// Write saves the model in the format that the path's ending names.
func (g *Gmsh) Write(path string) { g.call("Write", path) }

// Import reads the shapes of highest dimension from a "step" or a "brep" file, in
// millimetres.
func (g *Gmsh) Import(path, format string) {
	var out array[int32]
	g.call("ModelOccImportShapes", path, &out, true, format)
	out.take(g)
	g.Synchronize()
}

// Synchronize shows OpenCASCADE's shapes to the queries and the mesher.
func (g *Gmsh) Synchronize() { g.call("ModelOccSynchronize") }

func (g *Gmsh) entities(a *array[int32]) (list []Entity) {
	for pair := range slices.Chunk(a.take(g), 2) {
		list = append(list, Entity{pair[0], pair[1]})
	}
	return list
}

func (g *Gmsh) vectors(a *array[float64]) []vec {
	list := make([]vec, 0, a.n/3)
	for xyz := range slices.Chunk(a.take(g), 3) {
		list = append(list, vec(xyz))
	}
	return list
}

// Entities lists those of one dimension, by rising tag.
func (g *Gmsh) Entities(dim int) []Entity {
	var out array[int32]
	g.call("ModelGetEntities", &out, dim)
	return g.entities(&out)
}

// Name returns the label that the CAD file gives an entity.
func (g *Gmsh) Name(e Entity) string { return g.text("ModelGetEntityName", e.Dim, e.Tag) }

// Type returns a word such as "Plane", "Cylinder" or "Line".
func (g *Gmsh) Type(e Entity) string {
	if g.minor >= 14 {
		return g.text("ModelGetEntityType", e.Dim, e.Tag)
	}
	return g.text("ModelGetType", e.Dim, e.Tag)
}

// Adjacent returns the tags of the entities that e bounds, and of those that
// bound it.
func (g *Gmsh) Adjacent(e Entity) (upward, downward []int32) {
	var up, down array[int32]
	g.call("ModelGetAdjacencies", e.Dim, e.Tag, &up, &down)
	return up.take(g), down.take(g)
}

// Measure returns the length, area or volume.
func (g *Gmsh) Measure(e Entity) (measure float64) {
	g.call("ModelOccGetMass", e.Dim, e.Tag, &measure)
	return measure
}

// Centroid returns the centre of an entity's measure.
func (g *Gmsh) Centroid(e Entity) (c vec) {
	g.call("ModelOccGetCenterOfMass", e.Dim, e.Tag, &c[0], &c[1], &c[2])
	return c
}

// Domain returns the least and greatest parameters of a curve or surface.
func (g *Gmsh) Domain(e Entity) (lo, hi []float64) {
	var least, most array[float64]
	g.call("ModelGetParametrizationBounds", e.Dim, e.Tag, &least, &most)
	return least.take(g), most.take(g)
}

// Points evaluates a curve at values of t, or a surface at pairs (u, v).
func (g *Gmsh) Points(e Entity, parameters ...float64) []vec {
	var out array[float64]
	g.call("ModelGetValue", e.Dim, e.Tag, parameters, &out)
	return g.vectors(&out)
}

// Normals evaluates a face's unit normal at pairs (u, v).
func (g *Gmsh) Normals(face Entity, parameters ...float64) []vec {
	var out array[float64]
	g.call("ModelGetNormal", face.Tag, parameters, &out)
	return g.vectors(&out)
}

// Tangents evaluates the derivative by each parameter, as Points does the value.
func (g *Gmsh) Tangents(e Entity, parameters ...float64) []vec {
	var out array[float64]
	g.call("ModelGetDerivative", e.Dim, e.Tag, parameters, &out)
	return g.vectors(&out)
}

// Curvatures evaluates a curve's curvature, or the greatest of a surface.
func (g *Gmsh) Curvatures(e Entity, parameters ...float64) []float64 {
	var out array[float64]
	g.call("ModelGetCurvature", e.Dim, e.Tag, parameters, &out)
	return out.take(g)
}

// LimitSize makes the mesher ask a function for the largest size at each place.
func (g *Gmsh) LimitSize(size func(Entity, vec) float64) {
	// A callback cannot return a float, but a struct of one comes back in the same register.
	type double struct{ Value float64 }
	if g.size = size; g.callback == 0 {
		g.callback = purego.NewCallback(func(dim, tag int32, x, y, z, proposed float64) double {
			limit := g.size(Entity{dim, tag}, vec{x, y, z})
			if g.minor >= 9 { // before, there is no such argument and Gmsh takes the lesser itself
				limit = min(limit, proposed)
			}
			return double{limit}
		})
	}
	g.call("ModelMeshSetSizeCallback", g.callback, uintptr(0))
}

// Generate meshes up to a dimension.
func (g *Gmsh) Generate(dim int) { g.call("ModelMeshGenerate", dim) }

// Show shows or hides entities and their boundaries, for Mesh.MeshOnlyVisible.
func (g *Gmsh) Show(entities []Entity, visible bool) {
	g.call("ModelSetVisibility", entities, visible, true)
}

// SetAlgorithm chooses how one face is meshed.
func (g *Gmsh) SetAlgorithm(face Entity, algorithm int) {
	g.call("ModelMeshSetAlgorithm", face.Dim, face.Tag, algorithm)
}

// SetOrder raises the order of the elements that the model holds.
func (g *Gmsh) SetOrder(order int) { g.call("ModelMeshSetOrder", order) }

// ClearMesh removes the elements of the entities, or with none given, of all.
func (g *Gmsh) ClearMesh(entities ...Entity) { g.call("ModelMeshClear", entities) }

// Failed lists the entities on which the last meshing failed.
func (g *Gmsh) Failed() []Entity {
	var out array[int32]
	g.call("ModelMeshGetLastEntityError", &out)
	return g.entities(&out)
}

// All stands for every entity in Nodes.
var All = Entity{-1, -1}

// Nodes returns the nodes on an entity and its boundary. For a curve or a
// surface it also gives their parameters.
func (g *Gmsh) Nodes(e Entity) (tags []uint64, points []vec, parameters []float64) {
	var t array[uint64]
	var xyz, uv array[float64]
	g.call("ModelMeshGetNodes", &t, &xyz, &uv, e.Dim, e.Tag, e != All, e != All)
	return t.take(g), g.vectors(&xyz), uv.take(g)
}

// Elements returns the node tags of an entity's simplices of the given order.
func (g *Gmsh) Elements(e Entity, order int) []uint64 {
	var elements, nodes array[uint64]
	kind := [2][3]int{{1, 2, 4}, {8, 9, 11}}[order-1][e.Dim-1]
	g.call("ModelMeshGetElementsByType", kind, &elements, &nodes, e.Tag, uint(0), uint(1))
	elements.take(g)
	return nodes.take(g)
}

// Field is one of Gmsh's mesh size fields.
type Field struct {
	Type    string
	Numbers Options
	Lists   map[string][]float64
	Formula string
}

// AddField returns the new field's number.
func (g *Gmsh) AddField(f Field) float64 {
	tag := g.call("ModelMeshFieldAdd", f.Type, -1)
	for name, value := range f.Numbers {
		g.call("ModelMeshFieldSetNumber", tag, name, value)
	}
	for name, values := range f.Lists {
		g.call("ModelMeshFieldSetNumbers", tag, name, values)
	}
	if f.Formula != "" {
		g.call("ModelMeshFieldSetString", tag, "F", f.Formula)
	}
	return float64(tag)
}

// UseField makes a field govern the element size.
func (g *Gmsh) UseField(field float64) { g.call("ModelMeshFieldSetAsBackgroundMesh", int32(field)) }

// Since reports whether this is at least version 4.minor.
func (g *Gmsh) Since(minor int) bool { return g.minor >= minor }
