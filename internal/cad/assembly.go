package cad

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
)

// Shares of the model's diagonal.
const (
	TouchTolerance = 1e-6 // faces this close are one
	NearMiss       = 2e-3 // solids this close are reported
)

// Assembly says how the solids of a model meet. Each list is sorted by solids.
type Assembly struct {
	Interfaces []Interface
	Overlaps   []Meeting // Size is the common volume
	// Misses holds solids that are close and have no interface. Size is the gap, and
	// zero for those that touch along a line or at a point.
	Misses []Meeting
	Bonded *Bonded // nil without interfaces or patches
	// Failure says why the solids could not be cut against each other. Nothing is then
	// known of how they meet.
	Failure string
}

// Interface is the area that two faces have in common. Where a file gives two
// solids one face, the faces are the same.
type Interface struct {
	Solids, Faces [2]int
	Area          float64
}

// Meeting is a place where two solids come together.
type Meeting struct {
	Solids [2]int
	Size   float64
	At     geom.Vec
}

// Bonded is the solids cut against each other, so that they share their interfaces.
// That changes the tags.
type Bonded struct {
	BREP []byte // OpenCASCADE's own format
	// Origins gives, by dimension and then by the tag that an entity has in BREP, what
	// it is a piece of.
	Origins [4]map[int][]Origin
}

// Origin is an entity of the plain import, as part of one solid.
type Origin struct{ Tag, Solid int }

// ExposedArea returns the area of a face that no other solid covers. It is exactly
// zero for a face that is wholly covered.
func (m *Model) ExposedArea(face int) float64 {
	e := m.Find(2, face)
	if e.Covered {
		return 0
	}
	area := e.Measure
	for _, i := range m.Interfaces {
		if slices.Contains(i.Faces[:], face) {
			area -= i.Area
		}
	}
	return max(area, 1e-9*e.Measure) // areas of splines are inexact
}

// Bodies gives for the tag of each solid the least tag of those bonded to it,
// directly or through others.
func (m *Model) Bodies() map[int]int {
	solids := m.Of(3)
	forest, bodies := graph.NewForest(solids[len(solids)-1].Tag+1), map[int]int{}
	for _, i := range m.Interfaces {
		forest.Join(int32(i.Solids[0]), int32(i.Solids[1]))
	}
	for _, s := range solids {
		bodies[s.Tag] = int(forest.Root(int32(s.Tag)))
	}
	return bodies
}

// Refusal says why the solids cannot be meshed together, or is empty.
func (m *Model) Refusal() string {
	if m.Failure != "" {
		return fmt.Sprintf("The solids lie close together but could not be bonded (%s). Heal or unite them in CAD, or leave some out with model.exclude.", m.Failure)
	}
	if len(m.Overlaps) == 0 {
		return ""
	}
	return "Solids overlap, so it is not known which material is there: " + m.list(m.Overlaps, func(o Meeting) string { return fmt.Sprintf("share %.3g mm³", 1e9*o.Size) }) +
		". Cut one from the other in CAD, or leave one of each pair out with model.exclude."
}

// Apart words the near misses of some solids, or is empty.
func (m *Model) Apart(misses []Meeting) string {
	return m.list(misses, func(miss Meeting) string {
		if miss.Size == 0 {
			return "touch only along a line or at a point"
		}
		return fmt.Sprintf("are %.2g mm apart", 1000*miss.Size)
	})
}

// list names the first few meetings.
func (m *Model) list(meetings []Meeting, how func(Meeting) string) string {
	const most = 3
	var words []string
	for _, meeting := range meetings[:min(most, len(meetings))] {
		words = append(words, fmt.Sprintf("%v and %v %s near %s", m.Find(3, meeting.Solids[0]), m.Find(3, meeting.Solids[1]), how(meeting), meeting.At.Place()))
	}
	if len(meetings) > most {
		words = append(words, fmt.Sprintf("and %d more pairs", len(meetings)-most))
	}
	return strings.Join(words, "; ")
}

// notes tells a user how the solids are taken.
func (m *Model) notes() (notes []string) {
	if why := m.Refusal(); why != "" {
		return []string{why}
	}
	bodies := len(slices.Compact(slices.Sorted(maps.Values(m.Bodies()))))
	if len(m.Interfaces) > 0 {
		notes = append(notes, "Solids with an area in common are bonded: no contact, slip or preload.")
	}
	if bodies > 1 {
		notes = append(notes, fmt.Sprintf("The solids form %d separate bodies. No force, heat, current or flow passes between those.", bodies))
	}
	if len(m.Misses) > 0 {
		notes = append(notes, "Some solids are close but not bonded to each other, and nothing passes there: "+m.Apart(m.Misses)+". Give them an area in common if they should be joined.")
	}
	return notes
}
