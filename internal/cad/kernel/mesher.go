package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// Gmsh's numbers for its algorithms.
const (
	meshAdapt, planar, frontal = 1, 5, 6
	delaunay, hxt              = 1, 10
)

// attempts runs from the fastest way to mesh to the most forgiving. Each has a scale
// of its own for the sizes, since a mesher that fails often does so by chance.
var attempts = [cad.Attempts]struct{ surface, volume, scale float64 }{
	{frontal, hxt, 1}, {planar, delaunay, 0.97}, {meshAdapt, delaunay, 0.8},
}

// mesher makes one attempt at a mesh of the open model.
type mesher struct {
	*kernel
	origins
	sizing  cad.Sizing
	sizes   *sizes
	suspect *facet               // a flaw that could not be mended
	mended  map[gmsh.Entity]bool // faces that have been given another algorithm
}

func (k *kernel) mesh(request cad.Request) (built *mesh.Mesh, err error) {
	way, s := attempts[request.Attempt], *request.Sizing
	if s.MaxSize *= way.scale; request.Attempt > 0 && s.PerCircle == 0 {
		// An even size has failed, so let it follow the part's features.
		s.PerCircle, s.Stretch, s.MinSize = 12, 10, max(s.MinSize, s.MaxSize/3)
	}
	m := mesher{kernel: k, sizing: s, sizes: newSizes(request.Model, s), mended: map[gmsh.Entity]bool{}}
	if m.origins, err = k.openFor(request.STEP, request.Model); err != nil {
		return nil, err
	}
	note("attempt %d", request.Attempt+1)
	// HXT is the faster on large even meshes, and leaves more slivers in graded ones. Before
	// Gmsh 4.13 it gives another mesh each time, even on one thread.
	if s.PerCircle > 0 || !k.Since(13) {
		way.volume = delaunay
	}
	defer k.watch.stop()
	failure := gmsh.Try(func() {
		k.Set(gmsh.Options{"Mesh.Algorithm": way.surface, "Mesh.Algorithm3D": way.volume})
		m.configure()
		built, err = m.rounds()
	})
	if failure != nil {
		if failed := k.Failed(); len(failed) > 0 {
			k.watch.at(failed[0], toMetres(k.Centroid(failed[0])))
		}
		return nil, m.fault("failed (" + failure.Error() + ")")
	}
	if place, flat := errors.AsType[mesh.FlatError](err); flat {
		k.watch.at(gmsh.Entity{Dim: 3}, geom.Vec(place))
		return nil, m.fault("left a flat or inverted element")
	}
	if err != nil {
		return nil, fault.New(fault.BadMesh, "%s Try another maxSize, or heal the part in CAD.", fault.From(err).Message)
	}
	// A cell with next to no volume costs the solver most of its digits.
	if request.Attempt < cad.Attempts-1 && built.Flatness() < 1e-7 {
		return nil, fault.New(fault.ProcessFailed, "The mesher left a nearly flat element. Try another maxSize, or heal the part in CAD.")
	}
	return built, nil
}

// fault names the place where the mesher last worked. It does not call Gmsh.
func (m *mesher) fault(what string) *fault.Error {
	e, at := m.watch.place()
	if m.suspect != nil {
		e, at = m.suspect.face, m.suspect.Centre()
	}
	where := ""
	if origins := m.of(e); e.Dim == 2 && len(origins) > 0 {
		where = fmt.Sprintf(" near %s, on face %v", at.Place(), m.Find(2, origins[0].Tag))
	} else if e.Dim > 0 {
		faces, _ := m.Select(cad.Filter{Dimension: 2, Near: &at})
		where = fmt.Sprintf(" near %s, by face %v", at.Place(), faces[0])
	}
	return fault.New(fault.BadMesh, "Meshing %s%s. Try another maxSize, or heal or simplify the part there in CAD.", what, where)
}

func (m *mesher) configure() {
	s := m.sizing
	for _, r := range s.Refine {
		s.MinSize = min(s.MinSize, r.Size)
	}
	options := gmsh.Options{
		"Mesh.AlgorithmSwitchOnFailure": 0, "Mesh.AngleToleranceFacetOverlap": leastDegrees, "Mesh.MeshOnlyVisible": 0,
		"Mesh.Renumber": 0, "Mesh.MeshOnlyEmpty": 0, "Mesh.MeshSizeFromCurvature": 0, "Mesh.MeshSizeMax": s.MaxSize * millimetres,
		"Mesh.MeshSizeMin": s.MinSize * millimetres, "Mesh.MeshSizeExtendFromBoundary": 1, "Mesh.LcIntegrationPrecision": 1e-9,
	}
	if s.PerCircle > 0 {
		// Gmsh would carry a small size on a rim far into the face and the solid.
		options["Mesh.MeshSizeExtendFromBoundary"], options["Mesh.MeshSizeMin"], options["Mesh.LcIntegrationPrecision"] = 0, 0, 1e-3
	}
	m.Set(options)
	m.refine(s, m.origins)
	m.LimitSize(func(e gmsh.Entity, p geom.Vec) float64 {
		p = toMetres(p)
		m.watch.at(e, p)
		return millimetres * m.sizes.at(p)
	})
}

// generate meshes up to a dimension, and gives up long after a healthy run would end.
func (m *mesher) generate(dim int) {
	// That takes some 20 µs a cell, and up to 20 ms for a spline face.
	patience := time.Duration((4 + m.Cells(m.sizing)/3000 + float64(len(m.Of(2)))/25) * float64(time.Second))
	m.watch.at(gmsh.Entity{}, geom.Vec{}) // where the last stage ended says nothing of this one
	m.watch.start(patience, func() *fault.Error { return m.fault("stalled") })
	m.Generate(dim)
	m.watch.stop()
	note("meshed dimension %d", dim)
}

// rounds meshes the faces, again and again with smaller elements wherever the last were
// too large to follow the shape, and then fills the solids.
func (m *mesher) rounds() (*mesh.Mesh, error) {
	const askewRounds, mostRounds, mostAdded = 2, 10, 60_000
	var s surface
	for round, first := 0, 0; ; round++ {
		m.Set(gmsh.Options{"Mesh.MeshOnlyEmpty": 0})
		m.ClearMesh()
		m.generate(2)
		m.mendFaces()
		s = m.inspect()
		note("%d of %d facets are askew or cross others", len(s.flaws), s.facets)
		if first = cmp.Or(first, s.facets); len(s.flaws) == 0 || round >= askewRounds && !s.crossing {
			break
		}
		if round == mostRounds || s.facets > first+mostAdded {
			// Gmsh may yet cope. If it does not, this is the place to name.
			m.suspect = &s.flaws[len(s.flaws)-1]
			break
		}
		m.shrink(s.flaws)
	}
	if s.entangled {
		// Facets on the two sides of a fine clearance cross, which does no harm if the
		// mesher sees one solid at a time.
		solids := m.Gmsh.Entities(3)
		m.Set(gmsh.Options{"Mesh.MeshOnlyVisible": 1, "Mesh.MeshOnlyEmpty": 1})
		for i := range solids {
			m.Show(solids, false)
			m.Show(solids[i:i+1], true)
			m.generate(3)
		}
		m.Show(solids, true)
		m.Set(gmsh.Options{"Mesh.MeshOnlyVisible": 0})
	} else {
		m.generate(3)
	}
	d := m.draft(m.origins)
	note("curved the faces")
	defer note("built the mesh")
	return mesh.Build(d, 2)
}
