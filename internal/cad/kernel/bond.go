package kernel

import (
	"cmp"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/geom"
)

// piece is an entity of the solids once they are cut against each other.
type piece struct {
	cad.Entity            // Solids holds tags of the plain import
	probes     []geom.Vec // points on it
	origins    []cad.Origin
}

// bond cuts the solids of the open file against each other, and records how they
// meet. It spoils the open model.
func (k *kernel) bond(m *cad.Model, path string) {
	size := m.Bounds().Size().Norm()
	var pairs [][2]int
	for i, a := range m.Of(3) {
		for _, b := range m.Of(3)[i+1:] {
			if a.Bounds.Gap(b.Bounds) <= cad.NearMiss*size {
				pairs = append(pairs, [2]int{a.Tag, b.Tag})
			}
		}
	}
	if pairs == nil {
		return
	}
	solids, _, brep := k.fragment(m, size, nil)
	note("cut the solids against each other")
	pieces := k.pieces(solids, size)
	bonded := k.relate(m, path, pieces, brep, size)
	m.Overlaps = overlaps(pieces[3])
	if m.Interfaces = interfaces(m, pieces[2]); len(m.Interfaces) > 0 {
		m.Bonded = bonded
	}
	k.findMisses(m, pairs, pieces, size)
}

// fragment cuts the solids against each other and against loose faces that lie on them, and
// makes the result the model as a mesher will read it. It returns the pieces of the solids and
// of each loose face, by their tags there.
func (k *kernel) fragment(m *cad.Model, size float64, loose []gmsh.Entity) (solids []piece, marks [][]int, brep []byte) {
	k.Set(gmsh.Options{"Geometry.ToleranceBoolean": cad.TouchTolerance * size * millimetres})
	defer k.Set(gmsh.Options{"Geometry.ToleranceBoolean": 0})
	all := k.Entities(3)
	_, results := k.Boolean("Fragment", all[:1], slices.Concat(all[1:], loose))
	k.Synchronize()
	marked := make([][]cad.Entity, len(loose))
	for i, result := range results[len(all):] {
		for _, face := range result {
			marked[i] = append(marked[i], k.likeness(face))
		}
	}
	holders, volumes := map[gmsh.Entity][]int{}, map[int]float64{}
	for i, result := range results[:len(all)] {
		for _, e := range result {
			holders[e] = append(holders[e], int(all[i].Tag))
		}
	}
	var cut []cad.Entity
	for _, e := range k.Entities(3) {
		solid := k.measured(e)
		solid.Solids = holders[e]
		for _, tag := range solid.Solids {
			volumes[tag] += solid.Measure
		}
		cut = append(cut, solid)
	}
	// OpenCASCADE can lose a solid and report no failure. Its volumes are too inexact to
	// show less than that; the faces' areas will.
	for _, solid := range m.Of(3) {
		if !(math.Abs(volumes[solid.Tag]/solid.Measure-1) < 0.25) {
			panic(gmsh.Error("solid " + solid.String() + " does not survive being cut against its neighbours"))
		}
	}
	path := filepath.Join(k.scratch, "bonded.brep")
	k.Write(path)
	brep, err := os.ReadFile(path)
	if err != nil {
		panic(gmsh.Error(err.Error()))
	}
	k.openBonded(brep)
	for _, e := range k.Entities(3) {
		p := piece{Entity: k.measured(e)}
		p.Solids = slices.MinFunc(cut, func(a, b cad.Entity) int { return cmp.Compare(cad.Unlike(&a, &p.Entity), cad.Unlike(&b, &p.Entity)) }).Solids
		solids = append(solids, p)
	}
	if loose == nil {
		return solids, nil, brep
	}
	var faces []cad.Entity
	for _, e := range k.Entities(2) {
		faces = append(faces, k.likeness(e))
	}
	marks = make([][]int, len(loose))
	for i := range marked {
		for _, mark := range marked[i] {
			misfit := func(e *cad.Entity) float64 { return cad.Unlike(e, &mark) + math.Abs(e.Width/mark.Width-1) }
			marks[i] = append(marks[i], slices.MinFunc(faces, func(a, b cad.Entity) int { return cmp.Compare(misfit(&a), misfit(&b)) }).Tag)
		}
	}
	return solids, marks, brep
}

// likeness measures a face of the open model, with its perimeter as its width: a ring can
// have the area and the centroid of the disc inside it.
func (k *kernel) likeness(face gmsh.Entity) cad.Entity {
	entity := k.measured(face)
	_, rim := k.Adjacent(face)
	for _, tag := range rim {
		entity.Width += k.Measure(gmsh.Entity{Dim: 1, Tag: tag})
	}
	return entity
}

// relate opens the plain import, and finds what each piece is part of.
func (k *kernel) relate(m *cad.Model, path string, pieces [4][]piece, brep []byte, size float64) *cad.Bonded {
	if err := k.openPlain(path); err != nil {
		panic(gmsh.Error(err.Error()))
	}
	bonded := &cad.Bonded{BREP: brep}
	for dim := 1; dim <= 3; dim++ {
		bonded.Origins[dim] = map[int][]cad.Origin{}
		k.trace(m, pieces[dim], size)
		for _, p := range pieces[dim] {
			bonded.Origins[dim][p.Tag] = p.origins
		}
	}
	return bonded
}

// pieces describes the vertices, edges and faces of the cut solids, by dimension.
func (k *kernel) pieces(solids []piece, size float64) (pieces [4][]piece) {
	pieces[3] = solids
	for dim := 2; dim >= 0; dim-- {
		holders := map[int32][]int{}
		for _, p := range pieces[dim+1] {
			_, boundary := k.Adjacent(gmsh.Entity{Dim: int32(dim + 1), Tag: int32(p.Tag)})
			for _, tag := range boundary {
				holders[tag] = append(holders[tag], p.Solids...)
			}
		}
		for _, tag := range slices.Sorted(maps.Keys(holders)) {
			e := gmsh.Entity{Dim: int32(dim), Tag: tag}
			var p piece
			if dim == 0 {
				p.Centroid = toMetres(k.Points(e)[0])
			} else if p.Entity = k.measured(e); dim == 1 && p.Measure > 0 {
				lo, hi := k.Domain(e)
				for _, x := range k.Points(e, 0.8*lo[0]+0.2*hi[0], 0.5*(lo[0]+hi[0]), 0.2*lo[0]+0.8*hi[0]) {
					p.probes = append(p.probes, toMetres(x))
				}
			}
			p.Solids = slices.Compact(slices.Sorted(slices.Values(holders[tag])))
			pieces[dim] = append(pieces[dim], p)
		}
	}
	faces := make([]cad.Entity, len(pieces[2]))
	for i, p := range pieces[2] {
		faces[i] = p.Entity
	}
	k.tessellate(faces, size)
	for i, face := range faces {
		// The largest triangles have their centres well inside the rim.
		slices.SortStableFunc(face.Triangles, func(a, b geom.Triangle) int { return cmp.Compare(b.Area().Norm(), a.Area().Norm()) })
		foot := cad.Foot{Dimension: 2, Tag: face.Tag}
		for _, t := range face.Triangles[:min(5, len(face.Triangles))] {
			foot.Points = append(foot.Points, t.Centre())
		}
		if foot.Points == nil {
			foot.Points = []geom.Vec{face.Centroid}
		}
		k.land(&foot)
		pieces[2][i].Entity, pieces[2][i].probes = face, foot.Points
	}
	return pieces
}

// trace finds the entities of the open plain import that each piece lies on. Gmsh
// would tell only if each face were cut against every other, which is slow and
// fails where faces are tangent.
func (k *kernel) trace(m *cad.Model, pieces []piece, size float64) {
	if len(pieces) == 0 {
		return
	}
	dim, members := pieces[0].Dimension, map[int][]*cad.Entity{}
	for i, e := range m.Of(dim) {
		for _, solid := range e.Solids {
			members[solid] = append(members[solid], &m.Of(dim)[i])
		}
	}
	for i := range pieces {
		p := &pieces[i]
		for _, solid := range p.Solids {
			if dim == 3 {
				p.origins = append(p.origins, cad.Origin{Tag: solid, Solid: solid})
			} else if e := k.holder(m, p, members[solid], size); e != nil {
				p.origins = append(p.origins, cad.Origin{Tag: e.Tag, Solid: solid})
			}
		}
	}
}

// holder returns the candidate that a piece lies on, or nil.
func (k *kernel) holder(m *cad.Model, p *piece, candidates []*cad.Entity, size float64) (holder *cad.Entity) {
	if p.probes == nil {
		return nil
	}
	least := math.Inf(1)
	for _, e := range candidates {
		if e.Measure < 0.99*p.Measure || slices.ContainsFunc(p.probes, func(x geom.Vec) bool { return e.Bounds.Gap(geom.Bound(x)) > cad.NearMiss*size }) {
			continue
		}
		// The exact surface knows no rim, and the tessellation is not exact.
		foot, off, outside := cad.Foot{Dimension: e.Dimension, Tag: e.Tag, Points: slices.Clone(p.probes)}, 0.0, 0.0
		k.land(&foot)
		for i, x := range p.probes {
			off, outside = max(off, x.Sub(foot.Points[i]).Norm()), outside+m.Distance(e, x)
		}
		// Files are this inexact, where an edge stands for one of another solid.
		tolerance := max(10*cad.TouchTolerance*size, 1e-3*math.Pow(p.Measure, 1/float64(p.Dimension)))
		if misfit := outside + 10*off + size*min(cad.Unlike(&p.Entity, e), 1e-6); off < tolerance && misfit < least && (e.Dimension == 1 || outside < 10*cad.NearMiss*size) {
			holder, least = e, misfit
		}
	}
	return holder
}

func bySolids(a, b cad.Meeting) int { return slices.Compare(a.Solids[:], b.Solids[:]) }

// overlaps sums the pieces that belong to several solids.
func overlaps(solids []piece) []cad.Meeting {
	found := map[[2]int]cad.Meeting{}
	for _, p := range solids {
		for i, a := range p.Solids {
			for _, b := range p.Solids[i+1:] {
				pair := [2]int{a, b}
				found[pair] = cad.Meeting{Solids: pair, Size: found[pair].Size + p.Measure, At: p.Centroid}
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), bySolids)
}

// interfaces sums the pieces that lie on faces of two solids, and marks the faces
// that have no others.
func interfaces(m *cad.Model, faces []piece) (all []cad.Interface) {
	found, areas, exposed := map[cad.Interface]float64{}, map[int]float64{}, map[int]bool{}
	for _, p := range faces {
		o := p.origins
		if len(o) != len(p.Solids) && m.Overlaps == nil {
			panic(gmsh.Error("a face near " + p.Centroid.Place() + " changes when its solid is cut against its neighbours"))
		}
		for i, origin := range o {
			if exposed[origin.Tag] = exposed[origin.Tag] || len(o) == 1; i == 0 || origin.Tag != o[0].Tag {
				areas[origin.Tag] += p.Measure
			}
		}
		if len(o) != 2 {
			continue
		}
		if pair := [2]int{o[0].Solid, o[1].Solid}; !slices.ContainsFunc(m.Overlaps, func(v cad.Meeting) bool { return v.Solids == pair }) {
			found[cad.Interface{Solids: pair, Faces: [2]int{o[0].Tag, o[1].Tag}}] += p.Measure
		}
	}
	for i, face := range m.Of(2) {
		// A piece under the wrong face would put loads in the wrong place.
		if m.Overlaps == nil && math.Abs(areas[face.Tag]-face.Measure) > 0.01*face.Measure+1e-8*m.Total(2) {
			panic(gmsh.Error("face " + face.String() + " changes when its solid is cut against its neighbours"))
		}
		m.Of(2)[i].Covered = !exposed[face.Tag] && areas[face.Tag] > 0
	}
	for i, area := range found {
		i.Area = area
		all = append(all, i)
	}
	slices.SortFunc(all, func(a, b cad.Interface) int {
		return cmp.Or(slices.Compare(a.Solids[:], b.Solids[:]), slices.Compare(a.Faces[:], b.Faces[:]))
	})
	return all
}
