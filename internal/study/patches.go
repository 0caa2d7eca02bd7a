package study

import (
	"context"
	"encoding/json/v2"
	"errors"
	"regexp"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/units"
)

// Patch makes part of a face a selection.
type Patch struct {
	Name   string `json:"name" pattern:"^[A-Za-z][A-Za-z0-9_]{0,47}$" doc:"The name of its selection. Add one of circle and rectangle."`
	On     Faces  `json:"on" doc:"The face, or several that it may span."`
	Circle *struct {
		Centre units.Vector   `json:"center" unit:"m" doc:"On the face, or over a hole in it."`
		Radius units.Quantity `json:"radius" unit:"m" range:"(0,)" doc:"Before it is projected."`
	} `json:"circle,omitzero" doc:"Projected along the face's normal at its centre."`
	Rectangle *struct {
		Centre    units.Vector      `json:"center" unit:"m" doc:"On the face, or over a hole in it."`
		Size      [2]units.Quantity `json:"size" unit:"m" range:"(0,)" doc:"Along direction, and across it."`
		Direction *Direction        `json:"direction,omitzero" doc:"Without it +x, or +y on a face that looks along x."`
	} `json:"rectangle,omitzero" doc:"Projected likewise."`
}

// Faces is the id of a face, or a description.
type Faces struct {
	id    string
	where *Where
}

var faceID = regexp.MustCompile(`^2:[1-9][0-9]{0,8}$`)

// Read implements schema.Custom.
func (f *Faces) Read(value any, _ schema.Limits) error {
	if f.id, _ = value.(string); faceID.MatchString(f.id) {
		return nil
	}
	text, err := json.Marshal(value)
	if err != nil || text[0] != '{' {
		return errors.New(`This names no face. Give an id such as "2:7", or a description such as {"extreme": "+z"}.`)
	}
	f.where = new(Where)
	if err := (schema.Grammar{}).Decode(text, f.where, fault.InvalidStudy); err != nil {
		return errors.New(fault.From(err).Message)
	}
	if f.where.Dimension != 2 {
		return errors.New("This must describe faces. Leave dimension out.")
	}
	return nil
}

// Forms implements schema.Custom.
func (*Faces) Forms() *jsonschema.Schema {
	return &jsonschema.Schema{Title: "a face's id, or an object as for where", AnyOf: []*jsonschema.Schema{{Type: "string", Pattern: faceID.String()}, {Type: "object"}}}
}

// MarshalJSON writes the form that was given.
func (f Faces) MarshalJSON() ([]byte, error) {
	if f.where == nil {
		return json.Marshal(f.id)
	}
	return json.Marshal(f.where)
}

// tags finds the faces, under a name for messages. Their solids may be those of selections.
func (f Faces) tags(name string, model *cad.Model, selections []Selection) ([]int, *fault.Error) {
	chain := []Selection{{Name: name, Where: f.where}}
	if f.where == nil {
		chain[0].Entities = []string{f.id}
	}
	for w := f.where; w != nil; w = chain[len(chain)-1].Where {
		named := func(s Selection) bool { return s.Name == w.Of }
		i := slices.IndexFunc(selections, named)
		if i < 0 || slices.ContainsFunc(chain, named) {
			break
		}
		chain = append(chain, selections[i])
	}
	found, err := resolve(chain, model)
	if err != nil {
		return nil, fault.New(err.Code, "%s", err.Message) // its path is into the chain
	}
	return found[name].Tags, nil
}

// imprint returns a geometry with patches on its faces.
func (w *workshop) imprint(ctx context.Context, g geometry, patches []Patch, selections []Selection) (geometry, error) {
	if why := g.model.Refusal(); why != "" {
		return g, fault.New(fault.UnsupportedCondition, "%s", why).At("/model")
	}
	for i, p := range patches {
		outline, err := p.outline(g.model, selections)
		if slices.ContainsFunc(patches[:i], func(q Patch) bool { return q.Name == p.Name }) {
			err = invalid("The name %q is used twice. Rename one.", p.Name).At("/name")
		}
		if err != nil {
			return g, err.At("/model/patches/%d", i)
		}
		g.Patches = append(g.Patches, outline)
	}
	return w.cached(w.entry("patches", g.Model.Revision, g.Source.Revision, g.Patches), func() (geometry, error) {
		path, err := w.store.Path(g.Source)
		if err == nil {
			g.model, err = w.Imprint(ctx, path, g.model, g.Patches)
		}
		return g, err
	})
}

func (p Patch) outline(model *cad.Model, selections []Selection) (out cad.Patch, err *fault.Error) {
	switch c, r := p.Circle, p.Rectangle; {
	case c != nil && r == nil:
		out = cad.Patch{Name: p.Name, Centre: c.Centre.Vec(), Radius: c.Radius.Value}
	case c == nil && r != nil:
		out = cad.Patch{Name: p.Name, Centre: r.Centre.Vec(), Size: [2]float64{r.Size[0].Value, r.Size[1].Value}}
		if r.Direction != nil {
			out.Direction = geom.Vec(*r.Direction)
		}
	default:
		return out, invalid("Patch %q has neither or both of circle and rectangle. Give exactly one.", p.Name)
	}
	if size := model.Bounds().Size().Norm(); out.Inradius() < cad.PlaceTolerance*size || out.Reach() > 10*size {
		return out, invalid("Patch %q measures %.4g mm, on a model of %.4g mm. Check its units, and keep it between %.2g and %.2g mm.", p.Name, 2000*out.Inradius(), 1000*size, 2000*cad.PlaceTolerance*size, 1e4*size)
	}
	if out.On, err = p.On.tags(p.Name, model, selections); err != nil {
		return out, err.At("/on")
	}
	return out, nil
}

// names lists the selections, and then the patches.
func (s *Study) names() (names []string) {
	for _, selection := range s.Selections {
		names = append(names, selection.Name)
	}
	for _, patch := range s.Model.Patches {
		names = append(names, patch.Name)
	}
	return names
}

func footprint(model *cad.Model, name string) int {
	return slices.IndexFunc(model.Footprints, func(f cad.Footprint) bool { return f.Name == name })
}

// trimmed takes the patches that a selection does without out of its region.
func (s Selection) trimmed(r mesh.Region, model *cad.Model) (mesh.Region, *fault.Error) {
	for _, name := range s.Without {
		i := footprint(model, name)
		if i < 0 || r.Dimension != 2 {
			return r, invalid("Selection %q cannot do without %.60q. Name a patch of model.patches, in a selection of faces.", s.Name, name)
		}
		r.Tags = slices.DeleteFunc(r.Tags, func(tag int) bool { return slices.Contains(model.Footprints[i].Faces, tag) })
	}
	if len(r.Tags) == 0 {
		return r, fault.New(fault.InvalidSelection, "Selection %q is empty: its patches cover all of it. Remove it.", s.Name)
	}
	return r, nil
}

// findPatched binds the physics on trial, to learn which patches have conditions of their own.
func (p *plan) findPatched() *fault.Error {
	if p.model.Footprints != nil {
		trial := *p
		trial.binder = &binder{root: p.root, faces: map[int][]claim{}, binding: &binding{model: p.model, regions: p.regions, patched: p.patched, densities: slices.Clone(p.densities)}}
		_ = trial.bindPhysics() // the binding that follows reports its faults
	}
	return nil
}

// spared returns a condition's faces without the patches that have conditions of their own in
// the same block: a chip covers its footprint, and the air does not reach it.
func (s site) spared(c Condition, r mesh.Region) mesh.Region {
	// A selection by label or by id can mean a patch too.
	if footprint(s.model, c.Selection) >= 0 || !slices.ContainsFunc(r.Tags, func(tag int) bool { return s.model.Find(2, tag).Host == 0 }) {
		s.patched[s.root] = append(s.patched[s.root], r.Tags...)
		return r
	}
	kept, lost := r, 0.0
	kept.Tags = slices.DeleteFunc(slices.Clone(r.Tags), func(tag int) bool { return slices.Contains(s.patched[s.root], tag) })
	if len(kept.Tags) == 0 { // a patch covers the whole face, and both conditions must hold
		return r
	}
	for _, tag := range r.Tags {
		if !slices.Contains(kept.Tags, tag) {
			lost += s.model.ExposedArea(tag)
		}
	}
	if lost > 0 {
		s.warn("under_patch", s.path, "The %s condition on %q does not act on the %.5g mm² where patches have conditions of their own. If it should, give it to those too. Observations on %q include the patches, unless it lists them in without.", c.Kind, c.Selection, 1e6*lost, c.Selection)
	}
	return kept
}
