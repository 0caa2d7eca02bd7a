package study

import (
	"context"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/units"
)

// Fluid names a passage through a solid part.
type Fluid struct {
	Seed     units.Vector `json:"seed" unit:"m" doc:"A point in the passage. Its caps get the labels cap1, cap2 and so on, and its other faces wall."`
	Openings []Faces      `json:"openings,omitempty" len:"[0,999]" doc:"Faces of the part whose holes are capped. Without it, the outermost mouths are."`
}

// fluid returns the passage that the arguments name, or nil.
func (a InspectArgs) fluid() (*Fluid, error) {
	if a.Seed == nil {
		if a.Openings != nil {
			return nil, fault.New(fault.InvalidInput, "There are openings but no seed. Give a point in the passage too.").At("/openings")
		}
		return nil, nil
	}
	f := &Fluid{Openings: make([]Faces, len(a.Openings))}
	var err error
	for i, text := range a.Seed {
		if f.Seed[i], err = schema.ReadQuantity(text, "m"); err != nil {
			return nil, fault.New(fault.InvalidInput, "%v", err).At("/seed/%d", i)
		}
	}
	for i, id := range a.Openings {
		if err := f.Openings[i].Read(id, schema.Limits{}); err != nil {
			return nil, fault.New(fault.InvalidInput, "%v", err).At("/openings/%d", i)
		}
	}
	return f, nil
}

// fill returns the fluid in a passage of a part, as a STEP file of its own.
func (w *workshop) fill(ctx context.Context, part geometry, f *Fluid) (geometry, error) {
	passage := cad.Passage{Seed: f.Seed.Vec()}
	for i, faces := range f.Openings {
		tags, err := faces.tags("openings", part.model, nil)
		if err != nil {
			return part, err.At("/model/fluid/openings/%d", i)
		}
		passage.Openings = append(passage.Openings, tags...)
	}
	return w.cached(w.entry("fluid", part.Source.Revision, part.model.Excluded, passage), func() (g geometry, err error) {
		path, err := w.store.Path(part.Source)
		if err != nil {
			return g, err
		}
		step, caps, err := w.Fill(ctx, path, part.model, passage)
		if err == nil {
			g, err = w.admit(ctx, step)
		}
		if err != nil {
			return g, err
		}
		if misses := part.model.Misses; len(misses) > 0 {
			g.model.Diagnostics = append(g.model.Diagnostics, "Some solids of the part do not quite touch, so the passage may end where they meet: "+part.model.Apart(misses)+".")
		}
		return g, g.model.NameCaps(caps)
	})
}

// checkCaps warns of openings that a study closes without naming them.
func (p *plan) checkCaps() *fault.Error {
	var closed []*cad.Entity
	for _, tag := range p.model.Caps {
		if p.entry == laminarFlow && !slices.ContainsFunc(p.faces[tag], func(c claim) bool { return c.Selection != p.rest || c.Kind != "no-slip" }) {
			closed = append(closed, p.model.Find(2, tag))
		}
	}
	if closed != nil {
		p.warn("closed_opening", "/physics/boundaries", "These openings of the part have no condition of their own, so they are taken as plugged: %s. Give a pressure to any that is open.", listing(closed))
	}
	return nil
}
