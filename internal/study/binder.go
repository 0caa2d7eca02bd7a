package study

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/mesh"
)

// binding is what the blocks of one study share as they are checked against its
// model. It keeps the first fault; later calls do no harm.
type binding struct {
	model    *cad.Model
	regions  regions
	rest     string           // the name of the selection that takes the other faces
	patched  map[string][]int // by block, the faces on which a patch has a condition
	fault    *fault.Error
	warnings []Issue

	groups     []mesh.Group // the selections that carry a material or a condition
	densities  []float64    // of each solid, or 0 if none is given
	stepping   *Stepping
	unresolved float64 // the largest share of an expression that the steps miss
	modes      int
	// wrongValue is the first value out of range that an expression gave.
	wrongValue atomic.Pointer[fault.Error]
}

// binder holds the rules that all physics share, for one block.
type binder struct {
	*binding
	root      string          // the block's path
	materials []*Material     // of each solid
	faces     map[int][]claim // the conditions on each face
	parts     []*binder       // of the blocks inside it
}

// claim is a condition's hold on a face.
type claim struct {
	Condition
	// Only conditions with the same key can share a face with a sole one.
	sole bool
	key  string
}

// sharing is how a condition gets on with others on the same face.
type sharing func(c Condition) claim

// adds is for conditions whose effects add up.
func adds(c Condition) claim { return claim{Condition: c} }

// once is for a condition that adds to others, but not to one of its own kind.
func once(c Condition) claim { return claim{Condition: c, key: c.Kind} }

// sole is for a condition that settles a face, as some value of its kind.
func sole(value any) sharing {
	return func(c Condition) claim { return claim{c, true, fmt.Sprint(c.Kind, value)} }
}

func (c claim) conflicts(d claim) bool {
	if c.sole || d.sole {
		return c.key != d.key
	}
	return c.key != "" && c.key == d.key
}

func (b *binding) fail(err *fault.Error) {
	if b.fault == nil {
		b.fault = err
	}
}

// region returns a selection that the block uses at the given path.
func (b *binder) region(path, name string, dimensions ...int) mesh.Region {
	r, err := b.regions.get(name, dimensions...)
	if err != nil {
		b.fail(err.At("%s/selection", path))
		return mesh.Region{Dimension: dimensions[0]}
	}
	if !slices.ContainsFunc(b.groups, func(g mesh.Group) bool { return g.Name == name }) {
		b.groups = append(b.groups, mesh.Group{Name: name, Region: r})
	}
	return r
}

func (m *Material) base() *Material { return m }

func (m Material) density() float64 {
	if m.Density == nil {
		return 0
	}
	return m.Density.Value
}

// assign returns the material of each solid, in the order of the mesh's solids.
// After a fault, some are zero.
func assign[M any, P interface {
	*M
	base() *Material
}](b *binder, materials []M) []M {
	solids := b.model.Of(3)
	assigned := make([]M, len(solids))
	b.materials = make([]*Material, len(solids))
	for i := range materials {
		m, path := P(&materials[i]).base(), fmt.Sprintf("%s/materials/%d", b.root, i)
		tags := b.region(path, m.Selection, 3).Tags
		for s := range solids {
			if !slices.Contains(tags, solids[s].Tag) {
				continue
			}
			if other := b.materials[s]; other != nil {
				b.fail(invalid("Solid %v has two materials, from %q and %q. Give it one.", &solids[s], other.Selection, m.Selection).At("%s", path))
			}
			assigned[s], b.materials[s], b.densities[s] = materials[i], m, cmp.Or(m.density(), b.densities[s])
		}
	}
	if s := slices.Index(b.materials, nil); s >= 0 {
		b.fail(invalid("Solid %v has no material. Put it in a selection, and add a material for that.", &solids[s]).At("%s/materials", b.root))
	}
	return assigned
}

// site is the place of one boundary entry.
type site struct {
	*binder
	path string
}

// boundary returns the site of entry i.
func (b *binder) boundary(i int) site { return site{b, fmt.Sprintf("%s/boundaries/%d", b.root, i)} }

// place puts a condition on its faces, or on edges where those are allowed too.
func (s site) place(c Condition, how sharing, others ...int) mesh.Region {
	r, mine := s.region(s.path, c.Selection, append([]int{2}, others...)...), how(c)
	if r.Dimension != 2 {
		return r
	}
	r = s.exposed(c, s.spared(c, r))
	for _, tag := range r.Tags {
		if i := slices.IndexFunc(s.faces[tag], mine.conflicts); i >= 0 {
			other := s.faces[tag][i]
			s.fail(invalid("Face %v has two conditions that conflict: %s from %q and %s from %q. Remove one, or take the face out of one selection.",
				s.model.Find(2, tag), other.Kind, other.Selection, c.Kind, c.Selection).At("%s", s.path))
		}
		s.faces[tag] = append(s.faces[tag], mine)
	}
	return r
}

// bare returns the exposed faces that have no condition.
func (b *binder) bare() (faces []*cad.Entity) {
	for _, face := range b.model.Of(2) {
		if len(b.faces[face.Tag]) == 0 && !face.Covered {
			faces = append(faces, &face)
		}
	}
	return faces
}

// cover demands a condition on every face, unless the block has a default.
func (b *binder) cover(given, natural string) {
	if faces := b.bare(); given == "" && len(faces) > 0 {
		b.fail(invalid(`These faces have no condition: %s. Give each one, or add "defaultBoundary": %q.`, listing(faces), natural).At("%s/boundaries", b.root))
	}
}

// anchor demands that each body of bonded solids touches one of the regions. complaint says what
// is wrong with a body that does not.
func (b *binder) anchor(anchors []mesh.Region, complaint string) {
	held, bodies := map[int]bool{}, b.model.Bodies()
	for _, r := range anchors {
		for _, tag := range r.Tags {
			for _, solid := range b.model.Find(r.Dimension, tag).Solids {
				held[bodies[solid]] = true
			}
		}
	}
	for _, solid := range b.model.Of(3) {
		if !held[bodies[solid.Tag]] {
			err := b.loose(solid.Tag, complaint)
			if len(anchors) == 0 {
				err.Code = fault.InvalidStudy
			}
			b.fail(err)
			return
		}
	}
}

// loose complains of the body that holds a solid, and names what it nearly touches.
func (b *binder) loose(solid int, complaint string) *fault.Error {
	bodies, name := b.model.Bodies(), b.model.Find(3, solid).String()
	if slices.ContainsFunc(b.model.Interfaces, func(i cad.Interface) bool { return slices.Contains(i.Solids[:], solid) }) {
		name += ", with the solids bonded to it,"
	}
	misses := slices.DeleteFunc(slices.Clone(b.model.Misses), func(m cad.Meeting) bool {
		return (bodies[m.Solids[0]] == bodies[solid]) == (bodies[m.Solids[1]] == bodies[solid])
	})
	if len(misses) > 0 {
		complaint += " Only solids with an area in common are bonded: " + b.model.Apart(misses) + "."
	}
	return fault.New(fault.InvalidPhysics, "Body %s %s", name, complaint).At("%s", b.root)
}

// conflict words a *fem.ConflictError between the given conditions, and passes
// on any other error.
func conflict(err error, conditions []Condition) error {
	c, ok := errors.AsType[*fem.ConflictError](err)
	if !ok {
		return err
	}
	first, second := conditions[c.First], conditions[c.Second]
	return fault.New(fault.InvalidPhysics, "%q (%s) and %q (%s) meet at %s and prescribe different values there, which would take an infinite flux or force. Keep them apart, or make them agree.",
		first.Selection, first.Kind, second.Selection, second.Kind, c.At.Place()).At("/physics")
}

// needDensity asks for a density of the solids with the given tags.
func (b *binding) needDensity(tags []int, purpose string) *fault.Error {
	for s, solid := range b.model.Of(3) {
		if b.densities[s] == 0 && slices.Contains(tags, solid.Tag) {
			return invalid("The material of solid %v has no density, which %s needs. Add it.", &solid, purpose)
		}
	}
	return nil
}

// demandDensity makes it a fault for any solid to lack one.
func (b *binder) demandDensity(purpose string) {
	if err := b.needDensity(b.body().Tags, purpose); err != nil {
		b.fail(err.At("%s/materials", b.root))
	}
}

// body is the region of all solids.
func (b *binder) body() mesh.Region {
	r := mesh.Region{Dimension: 3}
	for _, solid := range b.model.Of(3) {
		r.Tags = append(r.Tags, solid.Tag)
	}
	return r
}
