// Package cad turns STEP files and recipes into models and meshes. The work is
// done by Gmsh in a child process; see Session.
package cad

import (
	"fmt"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/geom"
)

// Model describes the solids of a STEP file, in metres.
type Model struct {
	GmshVersion string
	Unit        LengthUnit
	Entities    []Entity // edges, then faces, then solids, each by rising tag
	Excluded    []int    // the solids of the file that are left out
	Assembly
	Footprints  []Footprint
	Undivided   []Entity // the entities before patches divided them, or nil
	Caps        []int    // the faces that close a fluid's openings
	Diagnostics []string
}

// Entity is an edge, a face or a solid, numbered as Gmsh imports it.
type Entity struct {
	Dimension, Tag int
	Label          string
	Type           string // one of Types, or empty for a solid
	Bounds         geom.Box
	Centroid       geom.Vec
	Measure        float64  // length, area or volume
	Solids         []int    // the solids that an edge or a face bounds
	Normal         geom.Vec // of a plane, outward
	Axis           geom.Vec // of a cylinder, cone, torus, circle or line
	Origin         geom.Vec // a point on the axis, or the centre of a sphere
	Radius         float64  // of a cylinder, sphere or circle, or of a torus's tube
	Covered        bool     // other solids cover all of this face
	Host           int      // the face that a patch has cut this one out of, or 0
	Triangles      []geom.Triangle
	Feature
}

// Types lists the types of faces and edges.
var Types = []string{"plane", "cylinder", "cone", "sphere", "torus", "revolution", "line", "circle", "ellipse", "bspline", "other"}

// ID returns the name that selections use, such as "2:7".
func (e *Entity) ID() string { return fmt.Sprintf("%d:%d", e.Dimension, e.Tag) }

// String names the entity for a message.
func (e *Entity) String() string {
	switch {
	case e.Dimension == 3 && e.Label != "":
		return fmt.Sprintf("%s (%s)", e.ID(), e.Label)
	case e.Dimension == 3:
		return e.ID()
	case e.Type == "plane":
		n := e.Normal.Tidy(1e5)
		return fmt.Sprintf("%s (plane, normal (%.3g, %.3g, %.3g), centre %s)", e.ID(), n[0], n[1], n[2], e.Centroid.Place())
	case e.Radius > 0:
		return fmt.Sprintf("%s (%s, radius %.5g mm, centre %s)", e.ID(), e.Type, 1000*e.Radius, e.Centroid.Place())
	}
	return fmt.Sprintf("%s (%s, centre %s)", e.ID(), e.Type, e.Centroid.Place())
}

// Of returns the entities of one dimension.
func (m *Model) Of(dimension int) []Entity {
	from := func(d int) int {
		i, _ := slices.BinarySearchFunc(m.Entities, d, func(e Entity, d int) int { return e.Dimension - d })
		return i
	}
	return m.Entities[from(dimension):from(dimension+1)]
}

// Find returns an entity, or nil.
func (m *Model) Find(dimension, tag int) *Entity {
	entities := m.Of(dimension)
	if i, ok := slices.BinarySearchFunc(entities, tag, func(e Entity, tag int) int { return e.Tag - tag }); ok {
		return &entities[i]
	}
	return nil
}

// Bounds returns the box around all solids.
func (m *Model) Bounds() geom.Box {
	box := geom.Bound()
	for _, solid := range m.Of(3) {
		box = box.Union(solid.Bounds)
	}
	return box
}

// Total returns the summed measure of all entities of a dimension.
func (m *Model) Total(dimension int) (sum float64) {
	for _, e := range m.Of(dimension) {
		sum += e.Measure
	}
	return sum
}

// Skin returns the faces of a solid.
func (m *Model) Skin(solid int) (faces []*Entity) {
	all := m.Of(2)
	for i := range all {
		if slices.Contains(all[i].Solids, solid) {
			faces = append(faces, &all[i])
		}
	}
	return faces
}

// Distance returns the distance from p to an entity's tessellation, which is
// zero inside a solid.
func (m *Model) Distance(e *Entity, p geom.Vec) float64 {
	parts := []*Entity{e}
	if e.Dimension == 3 {
		parts = m.Skin(e.Tag)
	}
	distance, angle := math.Inf(1), 0.0
	for _, part := range parts {
		for _, t := range part.Triangles {
			distance = min(distance, t.Distance(p))
			// The solid angle of a triangle, after Van Oosterom and Strackee.
			u := geom.Mat{t[0].Sub(p).Unit(), t[1].Sub(p).Unit(), t[2].Sub(p).Unit()}
			angle += 2 * math.Atan2(u.Det(), 1+u[0].Dot(u[1])+u[1].Dot(u[2])+u[2].Dot(u[0]))
		}
	}
	if e.Dimension == 3 && math.Abs(angle) > 2*math.Pi {
		return 0
	}
	return distance
}
