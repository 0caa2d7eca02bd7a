package kernel

import (
	"math"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/geom"
)

// frame is a sketch plane: its axes, and the turn that takes the xy plane to it.
type frame struct {
	u, v, turnAxis geom.Vec
	turn           float64
}

var frames = map[string]frame{
	"XY": {geom.Vec{1, 0, 0}, geom.Vec{0, 1, 0}, geom.Vec{0, 0, 1}, 0},
	"XZ": {geom.Vec{1, 0, 0}, geom.Vec{0, 0, 1}, geom.Vec{1, 0, 0}, math.Pi / 2},
	"YZ": {geom.Vec{0, 1, 0}, geom.Vec{0, 0, 1}, geom.Vec{1, 1, 1}, 2 * math.Pi / 3},
}

// sketch draws one profile.
type sketch struct {
	*gmsh.Gmsh
	frame
	profile cad.Profile
	scale   float64
}

func (m *maker) sketch(p cad.Profile, scale float64) sketch {
	return sketch{m.Gmsh, frames[p.Plane], p, scale}
}

func (s sketch) normal() geom.Vec { return s.u.Cross(s.v) }

func (s sketch) place(p cad.Point) geom.Vec {
	return s.profile.Origin.AddScaled(p[0], s.u).AddScaled(p[1], s.v).Scale(s.scale)
}

// wire draws the outline.
func (s sketch) wire() int32 {
	p := s.profile
	if p.Circle > 0 {
		p.Ellipse = cad.Point{p.Circle, p.Circle}
	}
	if p.Segments == nil {
		return s.Wire([]gmsh.Entity{s.arc(cad.Point{}, p.Ellipse, 0, 2*math.Pi)}, true)
	}
	start := *p.Segments[0].Move
	var curves []gmsh.Entity
	at := start
	for _, segment := range append(p.Segments[1:len(p.Segments):len(p.Segments)], cad.Segment{Line: &start}) {
		points := segment.Spline
		if segment.Arc != nil {
			curves, at = append(curves, s.arcThrough(at, *segment.Through, *segment.Arc)), *segment.Arc
			continue
		}
		if segment.Line != nil {
			points = []cad.Point{*segment.Line}
		}
		places := []geom.Vec{s.place(at)}
		for _, point := range points {
			if point != at {
				places, at = append(places, s.place(point)), point
			}
		}
		if len(places) > 1 {
			curves = append(curves, s.Curve(places...))
		}
	}
	if s.crosses(curves) {
		panic(gmsh.Error("its outline crosses itself"))
	}
	return s.Wire(curves, true)
}

// crosses reports whether an outline passes through itself. OpenCASCADE would
// make a solid of it all the same, with a wrong volume.
func (s sketch) crosses(curves []gmsh.Entity) bool {
	const pieces = 32
	s.Synchronize()
	var chords [][2]geom.Vec
	for _, curve := range curves {
		lo, hi := s.Domain(curve)
		parameters := []float64{lo[0]}
		for i := 1; i < pieces && s.Type(curve) != "Line"; i++ {
			parameters = append(parameters, lo[0]+(hi[0]-lo[0])*float64(i)/pieces)
		}
		points := s.Points(curve, append(parameters, hi[0])...)
		for i, p := range points[1:] {
			chords = append(chords, [2]geom.Vec{points[i], p})
		}
	}
	normal := s.normal()
	straddles := func(a, b [2]geom.Vec) bool {
		side := normal.Cross(a[1].Sub(a[0]))
		p, q, noise := b[0].Sub(a[0]).Dot(side), b[1].Sub(a[0]).Dot(side), 1e-7*side.Dot(side)
		return min(p, q) < -noise && max(p, q) > noise
	}
	for i, a := range chords {
		for _, b := range chords[:i] {
			if straddles(a, b) && straddles(b, a) {
				return true
			}
		}
	}
	return false
}

// arc draws part of an ellipse, anticlockwise.
func (s sketch) arc(centre, radii cad.Point, from, to float64) gmsh.Entity {
	curve := []gmsh.Entity{s.Arc(s.scale*max(radii[0], radii[1]), s.scale*min(radii[0], radii[1]), from, to)}
	if radii[0] < radii[1] {
		s.Rotate(curve, geom.Vec{}, geom.Axis(2), math.Pi/2)
	}
	s.Rotate(curve, geom.Vec{}, s.turnAxis, s.turn)
	s.Translate(curve, s.place(centre))
	return curve[0]
}

func (s sketch) arcThrough(a, b, c cad.Point) gmsh.Entity {
	centre, normal := geom.Circle(geom.Vec{a[0], a[1]}, geom.Vec{b[0], b[1]}, geom.Vec{c[0], c[1]})
	radius := math.Hypot(a[0]-centre[0], a[1]-centre[1])
	if !(radius < 1e6*math.Hypot(a[0]-c[0], a[1]-c[1])) {
		panic(gmsh.Error("the three points of an arc lie on one line"))
	}
	if normal[2] < 0 {
		a, c = c, a
	}
	from, to := math.Atan2(a[1]-centre[1], a[0]-centre[0]), math.Atan2(c[1]-centre[1], c[0]-centre[0])
	if to < from {
		to += 2 * math.Pi
	}
	return s.arc(cad.Point{centre[0], centre[1]}, cad.Point{radius, radius}, from, to)
}
