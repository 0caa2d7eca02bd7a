package kernel

import (
	"cmp"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
)

// fill returns the STEP file of the fluid in a passage of a file's model, and its caps.
func (k *kernel) fill(path string, m *cad.Model, p *cad.Passage) (step []byte, caps []cad.Entity, err error) {
	if err := k.open(path, m.Excluded); err != nil {
		return nil, nil, err
	}
	defer k.limit("Capping the passage", m)()
	var refusal *fault.Error
	err = gmsh.Try(func() {
		var fluid gmsh.Entity
		if fluid, caps, refusal = k.enclose(m, p); refusal == nil {
			step = k.export([]gmsh.Entity{fluid}, "fluid")
		}
	})
	switch {
	case err != nil:
		return nil, nil, fault.New(fault.ProcessFailed, "The passage could not be capped (%v). Heal the part in CAD, or model the fluid there.", err).At("/model/fluid")
	case refusal != nil:
		return nil, nil, refusal.At("/model/fluid")
	}
	return step, caps, nil
}

// enclose cuts a box around the open model with its solids and with caps, and returns the
// space that holds the seed.
func (k *kernel) enclose(m *cad.Model, p *cad.Passage) (fluid gmsh.Entity, caps []cad.Entity, refusal *fault.Error) {
	bounds := m.Bounds()
	size := bounds.Size().Norm()
	if gap := bounds.Distance(p.Seed); gap > 0 {
		return fluid, nil, fault.New(fault.InvalidStudy, "The seed %s is outside the part, which reaches from %s to %s. Put it inside the passage.", p.Seed.Place(), bounds.Min.Place(), bounds.Max.Place()).At("/seed")
	}
	holds := func(solid gmsh.Entity) bool {
		side := 100 * cad.TouchTolerance * size * millimetres
		common, _ := k.Boolean("Intersect", k.Copy([]gmsh.Entity{solid}), k.Box(p.Seed.Scale(millimetres), geom.Vec{side, side, side}))
		k.Remove(common)
		return len(common) > 0
	}
	metal := k.Entities(3)
	for _, e := range metal {
		if solid := m.Find(3, int(e.Tag)); m.Distance(solid, p.Seed) < cad.NearMiss*size && holds(e) {
			return fluid, nil, fault.New(fault.InvalidStudy, "The seed %s is in the material of solid %v. Put it inside the passage, clear of the walls.", p.Seed.Place(), solid).At("/seed")
		}
	}
	k.Set(gmsh.Options{"Geometry.ToleranceBoolean": cad.TouchTolerance * size * millimetres})
	defer k.Set(gmsh.Options{"Geometry.ToleranceBoolean": 0})
	united := m
	if len(metal) > 1 {
		metal, _ = k.Boolean("Fuse", metal[:1], metal[1:])
		k.keep(metal)
		united = new(cad.Model)
		k.list(united)
	}
	k.Synchronize()
	s := k.shell(united)
	walls, sky := s.seen(p.Seed)
	found := s.outermost(walls)
	mouths := found
	if p.Openings != nil {
		if mouths, refusal = s.on(m, p.Openings); refusal != nil {
			return fluid, nil, refusal
		}
	}
	var lids []gmsh.Entity
	for _, o := range mouths {
		lids = append(lids, k.lid(s, o)...)
	}
	room := k.Box(bounds.Min.Sub(geom.Vec{size, size, size}).Scale(millimetres), geom.Vec{3, 3, 3}.Scale(size*millimetres))
	spaces, pieces := k.Boolean("Fragment", room, slices.Concat(metal, lids))
	k.Synchronize()
	solid, capped := slices.Concat(pieces[1:1+len(metal)]...), slices.Concat(pieces[1+len(metal):]...)
	spaces = slices.DeleteFunc(spaces, func(e gmsh.Entity) bool { return slices.Contains(solid, e) })
	// The largest is the outside.
	slices.SortStableFunc(spaces, func(a, b gmsh.Entity) int { return cmp.Compare(k.Measure(b), k.Measure(a)) })
	k.Set(gmsh.Options{"Geometry.ToleranceBoolean": 0})
	faces := map[gmsh.Entity][]int32{}
	for _, space := range spaces {
		_, faces[space] = k.Adjacent(space)
	}
	for _, space := range spaces[min(1, len(spaces)):] {
		if !holds(space) {
			continue
		}
		for _, tag := range faces[space] {
			if face := (gmsh.Entity{Dim: 2, Tag: tag}); slices.Contains(capped, face) {
				caps = append(caps, k.measured(face))
			}
		}
		return space, caps, nil
	}
	return fluid, nil, s.leak(p.Seed, walls[0], sky, found, mouths)
}

// on returns the mouths that lie on some faces of the model that the shell was united from.
func (s *shell) on(m *cad.Model, faces []int) (mouths []*mouth, refusal *fault.Error) {
	tolerance := cad.NearMiss / 2 * m.Bounds().Size().Norm()
	off := func(p geom.Vec) bool {
		return !slices.ContainsFunc(faces, func(tag int) bool {
			face := m.Find(2, tag)
			return face.Bounds.Distance(p) < tolerance && within(face, p, tolerance)
		})
	}
	for _, o := range s.mouths {
		if !slices.ContainsFunc(o.points, off) {
			mouths = append(mouths, o)
		}
	}
	if len(mouths) == 0 {
		return nil, fault.New(fault.InvalidSelection, "Face %v has no hole that a cap could close. Choose the face around the opening or, if the mouth is rounded, the rounding.", m.Find(2, faces[0])).At("/openings")
	}
	return mouths, nil
}

// leak says where the space around a seed is open. wall is the face nearest to it, found the
// mouths that it has, and capped those that were closed.
func (s *shell) leak(seed geom.Vec, wall int, sky float64, found, capped []*mouth) *fault.Error {
	_, wet := s.flood([]int{wall}, edgesOf(slices.Concat(found, capped)))
	for _, o := range found {
		if !slices.Contains(capped, o) && slices.ContainsFunc(s.creases[o.edges[0]].faces[:], func(face int) bool { _, is := wet[face]; return is }) {
			return fault.New(fault.InvalidStudy, "The passage leaks to the outside through the opening at %s. Add the face around it to openings, or leave openings out.", o.centre.Place())
		}
	}
	faces, through := s.flood([]int{wall}, edgesOf(capped))
	hull := s.hull()
	i := slices.IndexFunc(faces, func(face int) bool { return slices.Contains(hull, face) })
	switch {
	case i == 0 && sky > 0 || sky > 0.5:
		return fault.New(fault.InvalidStudy, "The seed %s is outside the part: no walls surround it. Put it inside the passage.", seed.Place()).At("/seed")
	case i > 0:
		points := s.creases[through[faces[i]]].points
		return fault.New(fault.InvalidStudy, "The space around the seed leaks to the outside near %s, where no closed rim can take a cap. Close the gap in CAD, choose the faces with openings, or move the seed into the passage.", points[len(points)/2].Place())
	case len(capped) > 0:
		// A flat mouth is closed along its own edges, so suspect the least flat.
		warp := func(o *mouth) float64 { return math.Abs(o.points[0].Sub(o.centre).Dot(o.normal)) }
		seed = slices.MaxFunc(capped, func(a, b *mouth) int { return cmp.Compare(warp(a), warp(b)) }).centre
	}
	return fault.New(fault.InvalidStudy, "The passage leaks to the outside near %s, where no cap seals it. Give that opening a short spout or a flat seat in CAD.", seed.Place())
}
