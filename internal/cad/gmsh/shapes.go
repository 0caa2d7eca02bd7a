package gmsh

import (
	"math"
	"slices"
	"unsafe"
)

const newTag = -1

var none []float64

func solid(tag int32) []Entity { return []Entity{{3, tag}} }

// solids returns the volumes among a call's results.
func (g *Gmsh) solids(out *array[int32]) []Entity {
	return slices.DeleteFunc(g.entities(out), func(e Entity) bool { return e.Dim != 3 })
}

// Box adds a box.
func (g *Gmsh) Box(corner, size vec) []Entity {
	return solid(g.call("ModelOccAddBox", corner, size, newTag))
}

// Cone adds a cone, or a cylinder, from the origin along z.
func (g *Gmsh) Cone(bottom, top, height float64) []Entity {
	if bottom == top {
		return solid(g.call("ModelOccAddCylinder", vec{}, vec{2: height}, bottom, newTag, 2*math.Pi))
	}
	return solid(g.call("ModelOccAddCone", vec{}, vec{2: height}, bottom, top, newTag, 2*math.Pi))
}

// Sphere adds a sphere about the origin.
func (g *Gmsh) Sphere(radius float64) []Entity {
	return solid(g.call("ModelOccAddSphere", vec{}, radius, newTag, -math.Pi/2, math.Pi/2, 2*math.Pi))
}

// Curve adds a line through two points, or a spline through more.
func (g *Gmsh) Curve(points ...vec) Entity {
	tags := make([]int32, len(points))
	for i, p := range points {
		tags[i] = g.call("ModelOccAddPoint", p, 0.0, newTag)
	}
	if len(tags) == 2 {
		return Entity{1, g.call("ModelOccAddLine", tags[0], tags[1], newTag)}
	}
	return Entity{1, g.call("ModelOccAddSpline", tags, newTag, since{11, []any{none}})}
}

// Arc adds part of an ellipse about the origin of the xy plane, anticlockwise
// between two angles. The radius along x must not be the smaller.
func (g *Gmsh) Arc(alongX, alongY, from, to float64) Entity {
	axes := since{10, []any{none, none}}
	if alongX == alongY {
		return Entity{1, g.call("ModelOccAddCircle", vec{}, alongX, newTag, from, to, axes)}
	}
	return Entity{1, g.call("ModelOccAddEllipse", vec{}, alongX, alongY, newTag, from, to, axes)}
}

// Tags returns the entities' tags.
func Tags(entities []Entity) []int32 {
	tags := make([]int32, len(entities))
	for i, e := range entities {
		tags[i] = e.Tag
	}
	return tags
}

// Wire joins curves end to end.
func (g *Gmsh) Wire(curves []Entity, closed bool) int32 {
	return g.call("ModelOccAddWire", Tags(curves), newTag, closed)
}

// Plane fills a closed flat wire.
func (g *Gmsh) Plane(wire int32) []Entity {
	return []Entity{{2, g.call("ModelOccAddPlaneSurface", []int32{wire}, newTag)}}
}

// Extrude sweeps faces along a vector.
func (g *Gmsh) Extrude(faces []Entity, along vec) []Entity {
	var out array[int32]
	g.call("ModelOccExtrude", faces, along, &out, []int32(nil), none, false)
	return g.solids(&out)
}

// Revolve sweeps faces about an axis.
func (g *Gmsh) Revolve(faces []Entity, point, axis vec, angle float64) []Entity {
	var out array[int32]
	g.call("ModelOccRevolve", faces, point, axis, angle, &out, []int32(nil), none, false)
	return g.solids(&out)
}

// Loft makes the solid through closed wires.
func (g *Gmsh) Loft(wires []int32, ruled bool) []Entity {
	var out array[int32]
	g.call("ModelOccAddThruSections", wires, &out, newTag, true, ruled, -1, since{11, []any{"", "", false}})
	return g.solids(&out)
}

// Pipe sweeps faces along a wire.
func (g *Gmsh) Pipe(faces []Entity, wire int32) []Entity {
	var out array[int32]
	g.call("ModelOccAddPipe", faces, wire, &out, "CorrectedFrenet")
	return g.solids(&out)
}

// nested receives an array of arrays.
type nested struct {
	rows    *(*int32)
	lengths *uint
	n       uint
}

func (a *nested) places() []any { return []any{&a.rows, &a.lengths, &a.n} }

// Boolean is Shapes, with only the solids in its result.
func (g *Gmsh) Boolean(operation string, objects, tools []Entity) (result []Entity, pieces [][]Entity) {
	result, pieces = g.Shapes(operation, objects, tools)
	return slices.DeleteFunc(result, func(e Entity) bool { return e.Dim != 3 }), pieces
}

// Shapes runs "Fuse", "Cut", "Intersect" or "Fragment", using up its inputs.
// It returns the result, and the pieces that came of each input.
func (g *Gmsh) Shapes(operation string, objects, tools []Entity) (result []Entity, pieces [][]Entity) {
	var out array[int32]
	var from nested
	g.call("ModelOcc"+operation, objects, tools, &out, &from, newTag, true, true)
	rows, lengths := array[*int32]{from.rows, from.n}, unsafe.Slice(from.lengths, from.n)
	defer g.free(unsafe.Pointer(from.lengths))
	for i, row := range rows.take(g) {
		pieces = append(pieces, g.entities(&array[int32]{row, lengths[i]}))
	}
	return g.entities(&out), pieces
}

// Copy duplicates entities.
func (g *Gmsh) Copy(entities []Entity) []Entity {
	var out array[int32]
	g.call("ModelOccCopy", entities, &out)
	return g.entities(&out)
}

// Remove deletes entities, and whatever bounds nothing else.
func (g *Gmsh) Remove(entities []Entity) { g.call("ModelOccRemove", entities, true) }

// Translate moves entities.
func (g *Gmsh) Translate(entities []Entity, by vec) { g.call("ModelOccTranslate", entities, by) }

// Rotate turns entities about an axis.
func (g *Gmsh) Rotate(entities []Entity, point, axis vec, angle float64) {
	g.call("ModelOccRotate", entities, point, axis, angle)
}

// Fillet rounds edges of a solid, which it uses up.
func (g *Gmsh) Fillet(body Entity, edges []int32, radius float64) []Entity {
	var out array[int32]
	g.call("ModelOccFillet", []int32{body.Tag}, edges, []float64{radius}, &out, true)
	return g.solids(&out)
}

// Chamfer bevels edges of a solid, which it uses up. Each edge comes with one
// of its faces.
func (g *Gmsh) Chamfer(body Entity, edges, faces []int32, distance float64) []Entity {
	var out array[int32]
	g.call("ModelOccChamfer", []int32{body.Tag}, edges, faces, []float64{distance}, &out, true)
	return g.solids(&out)
}
