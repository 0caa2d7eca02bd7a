package study

import (
	"fmt"
	"path"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/units"
)

// Assembly says what the solids of a model are called and how they meet.
type Assembly struct {
	Parts      []Part      `json:"parts,omitempty"`
	Interfaces []Interface `json:"interfaces,omitempty"`
	Overlaps   []Overlap   `json:"overlaps,omitempty"`
	NearMisses []NearMiss  `json:"nearMisses,omitempty"`
}

// Part is the solids whose labels end in one name.
type Part struct {
	Name   string   `json:"name"`
	Solids []string `json:"solids"`
}

// Interface is where two solids are bonded.
type Interface struct {
	Solids [2]string `json:"solids"`
	Faces  []string  `json:"faces"`
	Area   float64   `json:"area"`
}

// Overlap is a volume that lies in two solids.
type Overlap struct {
	Solids [2]string `json:"solids"`
	Volume float64   `json:"volume"`
	At     geom.Vec  `json:"at"`
}

// NearMiss is two solids that are close but not bonded to each other. With a gap
// of zero they touch along a line or at a point.
type NearMiss struct {
	Solids [2]string `json:"solids"`
	Gap    float64   `json:"gap"`
	At     geom.Vec  `json:"at"`
}

func newAssembly(m *cad.Model) (a Assembly) {
	if len(m.Of(3)) < 2 {
		return a
	}
	size, places := m.Bounds().Size().Norm(), map[string]int{}
	ids := func(solids [2]int) [2]string { return [2]string{m.Find(3, solids[0]).ID(), m.Find(3, solids[1]).ID()} }
	for _, solid := range m.Of(3) {
		name := path.Base("/" + solid.Label)
		if solid.Label == "" {
			continue
		}
		if _, known := places[name]; !known {
			places[name], a.Parts = len(a.Parts), append(a.Parts, Part{Name: name})
		}
		a.Parts[places[name]].Solids = append(a.Parts[places[name]].Solids, solid.ID())
	}
	for k, i := range m.Interfaces {
		if k == 0 || i.Solids != m.Interfaces[k-1].Solids {
			a.Interfaces = append(a.Interfaces, Interface{Solids: ids(i.Solids)})
		}
		last := &a.Interfaces[len(a.Interfaces)-1]
		last.Area = units.Round(last.Area+i.Area, 7)
		for _, tag := range i.Faces {
			if id := m.Find(2, tag).ID(); !slices.Contains(last.Faces, id) {
				last.Faces = append(last.Faces, id)
			}
		}
	}
	for _, o := range m.Overlaps {
		a.Overlaps = append(a.Overlaps, Overlap{ids(o.Solids), units.Round(o.Size, 6), rounded(o.At, size)})
	}
	for _, miss := range m.Misses {
		a.NearMisses = append(a.NearMisses, NearMiss{ids(miss.Solids), units.Round(miss.Size, 3), rounded(miss.At, size)})
	}
	return a
}

// within returns as much as fits in some bytes, the faults first, and a note if
// that is not all.
func (a Assembly) within(room int) (part Assembly, notes []string) {
	if sizeOf(a) <= room {
		return a, nil
	}
	part.Overlaps = a.Overlaps[:fitting(a.Overlaps, room/4)]
	part.NearMisses = a.NearMisses[:fitting(a.NearMisses, (room-sizeOf(part))/3)]
	part.Parts = abridged(a.Parts, (room-sizeOf(part))/2, func(p *Part) *[]string { return &p.Solids })
	part.Interfaces = abridged(a.Interfaces, room-sizeOf(part), func(i *Interface) *[]string { return &i.Faces })
	return part, []string{fmt.Sprintf("The lists of parts (%d), interfaces (%d), overlaps (%d) and near misses (%d) are cut short here. Set all to get them whole.",
		len(a.Parts), len(a.Interfaces), len(a.Overlaps), len(a.NearMisses))}
}

// abridged returns the first items that fit in some bytes, each with its first few ids.
func abridged[T any](items []T, room int, ids func(*T) *[]string) []T {
	const most = 20
	items = slices.Clone(items)
	for i := range items {
		list := ids(&items[i])
		*list = (*list)[:min(most, len(*list))]
	}
	return items[:fitting(items, room)]
}

// checkAssembly refuses solids that cannot be meshed together.
func (p *plan) checkAssembly() *fault.Error {
	if why := p.model.Refusal(); why != "" {
		return fault.New(fault.UnsupportedCondition, "%s", why).At("/model")
	}
	return nil
}

// checkFluids refuses fluids that touch and differ: nothing would keep them apart.
func (p *plan) checkFluids() *fault.Error {
	f, ok := p.problem.(*flowProblem)
	if !ok {
		return nil
	}
	solids := p.body().Tags
	for _, i := range p.model.Interfaces {
		if f.Fluids[slices.Index(solids, i.Solids[0])] != f.Fluids[slices.Index(solids, i.Solids[1])] {
			return fault.New(fault.UnsupportedCondition, "Solids %v and %v touch, so they are one body of fluid, but their materials differ. Give them the same, or leave any that is a wall out with model.exclude.",
				p.model.Find(3, i.Solids[0]), p.model.Find(3, i.Solids[1])).At("%s/materials", p.root)
		}
	}
	return nil
}

// exposed returns the part of some faces that a condition acts on, and says so if
// that is not all. Heat alone may sit on faces that other solids cover wholly.
func (s site) exposed(c Condition, r mesh.Region) mesh.Region {
	open, area, whole := mesh.Region{Dimension: 2}, 0.0, 0.0
	var faces []*cad.Entity
	for _, tag := range r.Tags {
		face := s.model.Find(2, tag)
		if faces, area, whole = append(faces, face), area+s.model.ExposedArea(tag), whole+face.Measure; !face.Covered {
			open.Tags = append(open.Tags, tag)
		}
	}
	switch {
	case area == whole:
	case area > 0:
		if c.Selection != s.rest {
			s.warn("partly_covered", s.path, "The %s condition on %q acts on the %.5g mm² that are exposed. Other solids cover the other %.5g mm².", c.Kind, c.Selection, 1e6*area, 1e6*(whole-area))
		}
	case c.Kind == "heat":
		return s.oneSide(c, r)
	default:
		s.fail(fault.New(fault.UnsupportedCondition, "The %s condition on %q has no exposed area to act on: other solids are bonded to all of %s. Select exposed faces, or leave those solids out with model.exclude.",
			c.Kind, c.Selection, listing(faces)).At("%s", s.path))
		return r
	}
	return open
}

// oneSide returns covered faces that hold each part of their interfaces once.
func (s site) oneSide(c Condition, r mesh.Region) mesh.Region {
	side := mesh.Region{Dimension: 2, Tags: slices.Clone(r.Tags), Whole: true}
	twice := func(i cad.Interface) bool {
		return i.Faces[0] != i.Faces[1] && slices.Contains(side.Tags, i.Faces[0]) && slices.Contains(side.Tags, i.Faces[1])
	}
	for _, tag := range slices.Backward(r.Tags) {
		if !slices.ContainsFunc(s.model.Interfaces, func(i cad.Interface) bool { return slices.Contains(i.Faces[:], tag) && !twice(i) }) {
			side.Tags = slices.DeleteFunc(side.Tags, func(t int) bool { return t == tag })
		}
	}
	if k := slices.IndexFunc(s.model.Interfaces, twice); k >= 0 {
		faces := s.model.Interfaces[k].Faces
		s.fail(fault.New(fault.InvalidSelection, "Selection %q holds %v and %v, which lie partly on each other, so the heat there would count twice. Select the faces of one side, with where.of.",
			c.Selection, s.model.Find(2, faces[0]), s.model.Find(2, faces[1])).At("%s/selection", s.path))
	}
	return side
}
