package kernel

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
)

var typeNames = map[string]string{
	"Plane": "plane", "Cylinder": "cylinder", "Cone": "cone", "Sphere": "sphere", "Torus": "torus",
	"Surface of Revolution": "revolution", "BSpline surface": "bspline", "Bezier surface": "bspline",
	"Line": "line", "Circle": "circle", "Ellipse": "ellipse", "BSpline": "bspline", "Bezier": "bspline",
}

// describe imports a STEP file and lists its entities.
func (k *kernel) describe(path string, exclude []int) (*cad.Model, error) {
	if err := k.open(path, exclude); err != nil {
		return nil, err
	}
	m := &cad.Model{GmshVersion: k.Version, Excluded: exclude}
	if len(k.Entities(3)) == 0 {
		return m, nil
	}
	err := gmsh.Try(func() {
		k.list(m)
		k.survey(m)
		k.checkVolumes(m)
	})
	if err != nil {
		return nil, fault.New(fault.ProcessFailed, "The shapes in the STEP file are faulty (%v). Heal the part in CAD and export it again.", err)
	}
	for _, solid := range m.Of(3) {
		if !(solid.Measure > 0) {
			return nil, fault.New(fault.ProcessFailed, "Solid %v has no volume or is inside out. Heal the part in CAD and export it again.", &solid)
		}
	}
	note("described %d faces", len(m.Of(2)))
	defer k.limit("Bonding the solids", m)()
	if err := gmsh.Try(func() { k.bond(m, path) }); err != nil {
		m.Assembly = cad.Assembly{Failure: err.Error()}
	}
	return m, nil
}

// list gives a model the entities of the open one.
func (k *kernel) list(m *cad.Model) {
	for dim := 1; dim <= 3; dim++ {
		for _, e := range k.Entities(dim) {
			if entity := k.entity(e); entity.Measure != 0 || dim > 1 { // a pole is an edge of no length
				m.Entities = append(m.Entities, entity)
			}
		}
	}
	edges := geom.Bound()
	for _, e := range m.Of(1) {
		edges = edges.Union(e.Bounds)
	}
	k.tessellate(m.Of(2), edges.Size().Norm())
	k.connect(m)
}

// limit ends a task on a model's shapes if it stalls, until stop is called.
func (k *kernel) limit(task string, m *cad.Model) (stop func()) {
	patience := time.Duration(120+len(m.Of(2))) * time.Second
	k.watch.start(patience, func() *fault.Error {
		return fault.New(fault.ProcessFailed, "%s stalled for %v. Unite or simplify the solids in CAD, or leave some out with model.exclude.", task, patience)
	})
	return k.watch.stop
}

// noise matches the parts of a label that the importer adds.
var noise = regexp.MustCompile(`^Shapes/?|=>\[[\d:]+\]/?|Open CASCADE STEP translator [\d. ]*| & & \d+$`)

// measured gives an entity's measure and centroid.
func (k *kernel) measured(e gmsh.Entity) cad.Entity {
	entity := cad.Entity{Dimension: int(e.Dim), Tag: int(e.Tag), Bounds: geom.Bound(), Measure: k.Measure(e) / math.Pow(millimetres, float64(e.Dim))}
	if entity.Measure != 0 {
		entity.Centroid = toMetres(k.Centroid(e))
	}
	return entity
}

func (k *kernel) entity(e gmsh.Entity) cad.Entity {
	entity := k.measured(e)
	if entity.Label = strings.Trim(noise.ReplaceAllString(k.Name(e), ""), "/ "); entity.Measure == 0 || e.Dim == 3 {
		return entity
	}
	if entity.Type = typeNames[k.Type(e)]; entity.Type == "" {
		entity.Type = "other"
	}
	lo, hi := k.Domain(e)
	// at evaluates the entity at shares of its parameters' ranges.
	at := func(shares ...float64) []geom.Vec {
		for i, share := range shares {
			shares[i] = lo[i%len(lo)] + share*(hi[i%len(lo)]-lo[i%len(lo)])
		}
		points := k.Points(e, shares...)
		for i, p := range points {
			points[i] = toMetres(p)
		}
		return points
	}
	if e.Dim == 1 {
		traceEdge(&entity, at)
	} else {
		fitFace(&entity, at)
	}
	if entity.Type == "plane" {
		entity.Normal = k.Normals(e, lo...)[0]
	}
	if major := slices.MaxFunc(entity.Axis[:], func(a, b float64) int { return int(1e6 * (math.Abs(a) - math.Abs(b))) }); major < 0 {
		entity.Axis = entity.Axis.Scale(-1) // an axis has no sense, so give it one that repeats
	}
	return entity
}

func circleThrough(p []geom.Vec) (centre, axis geom.Vec, radius float64) {
	centre, axis = geom.Circle(p[0], p[1], p[2])
	return centre, axis, p[0].Sub(centre).Norm()
}

func traceEdge(e *cad.Entity, at func(...float64) []geom.Vec) {
	// The tessellation misses a curve's extreme by at most 0.002% of its radius.
	const fine, stride = 512, 16
	if e.Type == "line" {
		ends := at(0, 1)
		e.Axis, e.Origin, e.Bounds = ends[1].Sub(ends[0]).Unit(), e.Centroid, geom.Bound(ends...)
		e.Triangles = []geom.Triangle{{ends[0], ends[1], ends[1]}}
		return
	}
	shares := make([]float64, fine+1)
	for i := range shares {
		shares[i] = float64(i) / fine
	}
	points := at(shares...)
	e.Bounds = geom.Bound(points...)
	for i := 0; i < fine; i += stride {
		e.Triangles = append(e.Triangles, geom.Triangle{points[i], points[i+stride], points[i+stride]})
	}
	if e.Type == "circle" {
		e.Origin, e.Axis, e.Radius = circleThrough(at(0, 0.33, 0.67))
	}
}

// fitFace finds the axis and radius of a round face. OpenCASCADE's first
// parameter runs about the axis, and its second along the meridian.
func fitFace(e *cad.Entity, at func(...float64) []geom.Vec) {
	parallel, meridian := []float64{0, 0.5, 0.33, 0.5, 0.67, 0.5}, []float64{0.5, 0.1, 0.5, 0.4, 0.5, 0.8}
	switch e.Type {
	case "cylinder":
		e.Origin, e.Axis, e.Radius = circleThrough(at(parallel...))
	case "cone":
		e.Origin, e.Axis, _ = circleThrough(at(parallel...))
	case "sphere":
		e.Origin, _, e.Radius = circleThrough(at(meridian...))
	case "torus":
		e.Origin, e.Axis, _ = circleThrough(at(parallel...))
		_, _, e.Radius = circleThrough(at(meridian...))
	}
}

// connect tells faces and edges their solids, and grows bounds upward.
func (k *kernel) connect(m *cad.Model) {
	for _, solid := range k.Entities(3) {
		s := m.Find(3, int(solid.Tag))
		_, faces := k.Adjacent(solid)
		for _, tag := range faces {
			f := m.Find(2, int(tag))
			_, edges := k.Adjacent(gmsh.Entity{Dim: 2, Tag: tag})
			for _, tag := range edges {
				if e := m.Find(1, int(tag)); e != nil {
					e.Solids, f.Bounds = slices.Compact(append(e.Solids, s.Tag)), f.Bounds.Union(e.Bounds)
				}
			}
			f.Solids, s.Bounds = slices.Compact(append(f.Solids, s.Tag)), s.Bounds.Union(f.Bounds)
		}
	}
}
