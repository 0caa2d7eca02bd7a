package study

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/units"
)

// Selection names entities of one dimension.
type Selection struct {
	Name     string   `json:"name" pattern:"^[A-Za-z][A-Za-z0-9_]{0,47}$" doc:"Letters, digits and underscores. Add one of entities, where and rest."`
	Entities []string `json:"entities,omitzero" pattern:"^[123]:[1-9][0-9]{0,8}$" doc:"Ids such as 2:7; 1 is an edge, 2 a face, 3 a solid."`
	Where    *Where   `json:"where,omitzero" doc:"A description. All given keys must hold."`
	Rest     bool     `json:"rest,omitzero" doc:"All exposed faces that no other selection has."`
	Without  []string `json:"without,omitzero" doc:"Patches to leave out. Otherwise a face includes those that lie on it."`
	Count    int      `json:"count,omitzero" range:"[1,)" doc:"How many entities there must be."`
}

// Where describes entities by their geometry.
type Where struct {
	Dimension int             `json:"dimension" default:"2" range:"[1,3]" doc:"1 edges, 2 faces, 3 solids."`
	Type      string          `json:"type,omitzero" enum:"plane cylinder cone sphere torus revolution line circle ellipse bspline other" doc:"The kind of surface or curve."`
	Normal    *Direction      `json:"normal,omitzero" doc:"A plane's outward normal."`
	Radius    *units.Quantity `json:"radius,omitzero" unit:"m" range:"(0,)" doc:"Of a cylinder, sphere or circle, or of a torus's tube."`
	Extreme   string          `json:"extreme,omitzero" enum:"+x -x +y -y +z -z" doc:"Lies wholly at that end of the model."`
	Inside    *struct {
		Min units.Vector `json:"min" unit:"m" doc:"The box's least corner."`
		Max units.Vector `json:"max" unit:"m" doc:"Its greatest corner."`
	} `json:"inside,omitzero" doc:"Lies wholly in a box."`
	Near  *units.Vector `json:"near,omitzero" unit:"m" doc:"Of those that pass the other keys, the nearest to a point; all of them in a tie."`
	Label string        `json:"label,omitzero" len:"[1,256]" doc:"The CAD name, or its last parts after a slash; * and ? are wild."`
	Of    string        `json:"of,omitzero" doc:"Belongs to the solids of this selection."`
	Count int           `json:"count,omitzero" range:"[1,)" doc:"How many must match."`
}

// Direction is an axis such as "+z", or three numbers.
type Direction geom.Vec

var axisNames = []string{"+x", "+y", "+z", "-x", "-y", "-z"}

func axisNamed(name string) geom.Vec {
	i := slices.Index(axisNames, name)
	return geom.Axis(i % 3).Scale(float64(1 - 2*(i/3)))
}

// Read implements schema.Custom.
func (d *Direction) Read(value any, _ schema.Limits) error {
	wrong := errors.New(`This is not a direction. Give one of "+x", "-x", "+y", "-y", "+z" and "-z", or three numbers that are not all zero.`)
	if name, _ := value.(string); slices.Contains(axisNames, name) {
		*d = Direction(axisNamed(name))
	} else if items, _ := value.([]any); len(items) == 3 {
		for i, item := range items {
			var ok bool
			if d[i], ok = item.(float64); !ok {
				return wrong
			}
		}
	}
	if geom.Vec(*d).Unit() == (geom.Vec{}) {
		return wrong
	}
	return nil
}

// Forms implements schema.Custom.
func (*Direction) Forms() *jsonschema.Schema {
	return &jsonschema.Schema{Title: "+x, -z, ... or 3 × number", AnyOf: []*jsonschema.Schema{
		{Type: "string", Pattern: "^[+-][xyz]$"},
		{Type: "array", Items: &jsonschema.Schema{Type: "number"}, MinItems: new(3), MaxItems: new(3)},
	}}
}

// regions maps the names of selections to what they hold.
type regions map[string]mesh.Region

var dimensionNames = [4]string{1: "edges", 2: "faces", 3: "solids"}

// resolve finds each selection's entities.
func resolve(selections []Selection, model *cad.Model) (regions, *fault.Error) {
	found := regions{}
	for _, patch := range model.Footprints {
		found[patch.Name] = mesh.Region{Dimension: 2, Tags: patch.Faces}
	}
	for i, s := range selections {
		if _, patch := found[s.Name]; patch || slices.ContainsFunc(selections[:i], func(t Selection) bool { return t.Name == s.Name }) {
			return nil, invalid("The name %q is used twice. Rename one.", s.Name).At("/selections/%d/name", i)
		}
	}
	// Selections come after those that they depend on. In a cycle, one finds none.
	depth := func(s Selection) (steps int) {
		if s.Rest {
			return len(selections) + 1
		}
		for ; s.Where != nil && steps < len(selections); steps++ {
			i := slices.IndexFunc(selections, func(t Selection) bool { return t.Name == s.Where.Of })
			if i < 0 {
				break
			}
			s = selections[i]
		}
		return steps
	}
	order, depths := make([]int, len(selections)), make([]int, len(selections))
	for i, s := range selections {
		order[i], depths[i] = i, depth(s)
	}
	slices.SortStableFunc(order, func(i, j int) int { return depths[i] - depths[j] })
	for _, i := range order {
		s := selections[i]
		entities, err := s.entities(model, found)
		if err != nil {
			return nil, err.At("/selections/%d", i)
		}
		r := mesh.Region{Dimension: entities[0].Dimension}
		for _, e := range entities {
			if r.Tags = append(r.Tags, e.Tag); !s.Rest {
				r.Tags = append(r.Tags, model.Parts(e)...)
			}
		}
		if r, err = s.trimmed(r, model); err != nil {
			return nil, err.At("/selections/%d/without", i)
		}
		slices.Sort(r.Tags)
		r.Tags = slices.Compact(r.Tags)
		found[s.Name] = r
	}
	return found, nil
}

// entities returns at least one entity.
func (s Selection) entities(model *cad.Model, found regions) (entities []*cad.Entity, err *fault.Error) {
	switch {
	case s.Entities != nil && s.Where == nil && !s.Rest:
		entities, err = s.listed(model)
	case s.Entities == nil && s.Where != nil && !s.Rest:
		entities, err = s.described(model, found)
	case s.Entities == nil && s.Where == nil && s.Rest:
		taken := map[int]bool{}
		for _, r := range found {
			for _, tag := range r.Tags {
				taken[tag] = taken[tag] || r.Dimension == 2
			}
		}
		for _, face := range model.Of(2) {
			if !taken[face.Tag] && !face.Covered {
				entities = append(entities, &face)
			}
		}
		if entities == nil {
			err = fault.New(fault.InvalidSelection, "Selection %q is empty: other selections hold every exposed face. Remove it.", s.Name)
		}
	default:
		err = invalid("Selection %q has none or several of entities, where and rest. Give exactly one.", s.Name)
	}
	count := s.Count
	if s.Where != nil && s.Where.Count > 0 {
		count = s.Where.Count
	}
	if err == nil && count > 0 && count != len(entities) {
		err = fault.New(fault.InvalidSelection, "Selection %q should hold %d but holds %d: %s. Narrow it, or correct the count.", s.Name, count, len(entities), listing(entities))
	}
	return entities, err
}

func (s Selection) listed(model *cad.Model) (entities []*cad.Entity, err *fault.Error) {
	if len(s.Entities) == 0 {
		return nil, invalid("Selection %q is empty. List at least one id, such as \"2:1\", or describe the entities with where.", s.Name).At("/entities")
	}
	for k, id := range s.Entities {
		var dimension, tag int
		_, _ = fmt.Sscanf(id, "%d:%d", &dimension, &tag) // the pattern has vouched for it
		e, all := model.Find(dimension, tag), model.Of(dimension)
		switch {
		case e == nil && model.Excluded != nil:
			return nil, invalid("Selection %q names %s, which the model does not have, or which model.exclude leaves out. Remove it from one of the two.", s.Name, id).At("/entities/%d", k)
		case e == nil:
			return nil, invalid("Selection %q names %s, which the model does not have: it has %d %s. Inspect the model for their ids.", s.Name, id, len(all), dimensionNames[dimension]).At("/entities/%d", k)
		case k > 0 && dimension != entities[0].Dimension:
			return nil, invalid("Selection %q mixes %s and %s. Make a selection of each.", s.Name, dimensionNames[entities[0].Dimension], dimensionNames[dimension]).At("/entities/%d", k)
		}
		entities = append(entities, e)
	}
	return entities, nil
}

func (s Selection) described(model *cad.Model, found regions) ([]*cad.Entity, *fault.Error) {
	w := s.Where
	f := cad.Filter{Dimension: w.Dimension, Type: w.Type, Normal: (*geom.Vec)(w.Normal), Label: w.Label}
	if w.Radius != nil {
		f.Radius = &w.Radius.Value
	}
	if w.Extreme != "" {
		f.Extreme = new(axisNamed(w.Extreme))
	}
	if w.Inside != nil {
		f.Inside = new(geom.Bound(w.Inside.Min.Vec(), w.Inside.Max.Vec()))
	}
	if w.Near != nil {
		f.Near = new(w.Near.Vec())
	}
	if w.Of != "" {
		solids, err := found.get(w.Of, 3)
		if err != nil {
			return nil, err.At("/where/of")
		}
		f.Of = solids.Tags
	}
	// Patches change no description. Their own faces and rims are found by label alone.
	matches, closest := model.Plain().Select(f)
	if len(matches) == 0 && f.Label != "" {
		matches, closest = model.Select(f)
	}
	if len(matches) == 0 {
		return nil, fault.New(fault.InvalidSelection, "Selection %q is empty: no %s match its description. The nearest candidates are %s. Correct the description, or use their ids.",
			s.Name, dimensionNames[w.Dimension], listing(closest)).At("/where")
	}
	return matches, nil
}

// get returns a selection that has one of the given dimensions, or any if none
// is given.
func (rs regions) get(name string, dimensions ...int) (mesh.Region, *fault.Error) {
	r, ok := rs[name]
	if !ok {
		var names []string
		for known := range rs {
			names = append(names, known)
		}
		slices.Sort(names)
		return r, invalid("There is no selection named %.60q. %s", name, fault.Choices(name, names))
	}
	if len(dimensions) > 0 && !slices.Contains(dimensions, r.Dimension) {
		return r, invalid("Selection %q holds %s. Use one that holds %s.", name, dimensionNames[r.Dimension], dimensionNames[dimensions[0]])
	}
	return r, nil
}

// listing names the first few entities.
func listing(entities []*cad.Entity) string {
	const most = 6
	var names []string
	for _, e := range entities[:min(most, len(entities))] {
		names = append(names, e.String())
	}
	if len(entities) > most {
		names = append(names, fmt.Sprintf("and %d more", len(entities)-most))
	}
	return strings.Join(names, ", ")
}
