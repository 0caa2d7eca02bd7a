package study

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/schema"
)

// Workflow says in which order to call the tools.
const Workflow = "Call get_capabilities for the shape of a study, and inspect_model on the STEP file to see its faces and solids (query_model pages through them). " +
	"Write the study, and call solve_study: it validates, meshes, solves and returns the verdict. If its status is still preparing or running, wait with inspect_job and then call query_results. " +
	"Step by step instead: validate_study, prepare_study, inspect_job, run_study, inspect_job, query_results. " +
	"Jobs outlive the server; list_jobs finds them again and cancel_job stops one."

var rules = []string{
	`Every quantity has a unit: "69 GPa" or {"value": 69, "units": "GPa"}. Case matters. A vector is three quantities.`,
	"Select by entities (ids from inspect_model), by where (dimension, type, normal, radius, extreme, inside, near, label, of, count), or with rest: true.",
	"model.patches makes a circle or a rectangle on a face a selection. model.fluid takes the passage around a seed; inspect_model with that seed names its caps.",
	"Each solid needs one material. Each face needs a condition, unless the physics has a defaultBoundary. Solids that touch are bonded.",
	"A field is observed with a point, or with _min, _max or _mean and an optional selection.",
	`Loads, temperatures and inflows may vary: {"expression": "100*sin(pi*t/40)", "units": "degC"}, over x, y, z and t in SI.`,
	"simulation://help has an example of each physics.",
	"Leave mesh out: it is then refined until every observation converges. Read verdict, then the error and trust of each value; a singular one comes with a remedy.",
}

// Outline is the shape of a study.
type Outline struct {
	Required []string           `json:"required"`
	Optional []string           `json:"optional"`
	Notes    []string           `json:"notes"`
	Example  jsontext.Value     `json:"example"`
	Schema   *jsonschema.Schema `json:"schema,omitzero"`
}

func outline() Outline {
	o := Outline{Notes: rules, Example: jsontext.Value(`{"model":{"path":"part.step"},"selections":[{"name":"body","entities":["3:1"]},` +
		`{"name":"a","where":{"extreme":"-x"}},{"name":"b","where":{"extreme":"+x"}}],"physics":` + staticStructural.example +
		`,"observations":[{"id":"sag","quantity":"displacement_magnitude_max"}],"acceptanceCriteria":[{"observationId":"sag","operator":"<","threshold":"0.5 mm"}]}`)}
	for _, f := range schema.Fields(reflect.TypeFor[Study]()) {
		if f.Required {
			o.Required = append(o.Required, f.Name)
		} else {
			o.Optional = append(o.Optional, f.Name)
		}
	}
	return o
}

// Offer is what the short and the long description of a physics share.
type Offer struct {
	Kind           string   `json:"kind"`
	Available      bool     `json:"available"`
	MaterialModels []string `json:"materialModels"`
	Controls       []string `json:"controls,omitempty"`
}

func (e *entry) offer() Offer { return Offer{e.Name, true, []string{e.materialModel}, e.controls} }

func (e *entry) boundaryKinds() []string {
	kinds := e.boundaries.Names()
	for _, part := range e.parts {
		kinds = append(kinds, slices.DeleteFunc(part.boundaries.Names(), func(kind string) bool { return slices.Contains(kinds, kind) })...)
	}
	return kinds
}

// commonQuantities lists each field once, the totals and the summaries.
func (e *entry) commonQuantities() (names []string) {
	for _, q := range e.quantities() {
		if q.reduce == "" || slices.Contains(e.summaries, q.name) {
			names = append(names, q.name)
		}
	}
	return names
}

// Capability is the short description of a physics.
type Capability struct {
	Offer
	BoundaryKinds []string `json:"boundaryKinds"`
	Quantities    []string `json:"quantities"`
}

// Capabilities says what can be solved.
type Capabilities struct {
	SchemaVersion string       `json:"schemaVersion"`
	Physics       []Capability `json:"physics"`
	Workflow      []string     `json:"workflow"`
	Study         Outline      `json:"study"`
}

var tools = []string{"inspect_model", "query_model", "validate_study", "prepare_study", "run_study", "inspect_job", "list_jobs", "query_results", "cancel_job", "solve_study"}

// Capabilities lists the catalogue in short.
func (Service) Capabilities(context.Context, struct{}) (Capabilities, error) {
	c := Capabilities{SchemaVersion: "1", Workflow: tools, Study: outline()}
	for _, e := range catalogue {
		c.Physics = append(c.Physics, Capability{e.offer(), e.boundaryKinds(), e.commonQuantities()})
	}
	return c, nil
}

// Help is the catalogue in full.
type Help struct {
	SchemaVersion string        `json:"schemaVersion"`
	Surface       string        `json:"surface"`
	Rules         []string      `json:"rules"`
	Workflow      []string      `json:"workflow"`
	Physics       []physicsHelp `json:"physics"`
	Enums         struct {
		BoundaryKinds []string     `json:"boundary_kinds"`
		Quantities    []string     `json:"observation_quantities"`
		ErrorCodes    []fault.Code `json:"error_codes"`
	} `json:"enums"`
	Study Outline `json:"study"`
}

type physicsHelp struct {
	Offer
	Controls     []string         `json:"controls"`
	Materials    []keyHelp        `json:"materials"`
	Boundaries   []boundaryHelp   `json:"boundaries"`
	Notes        []string         `json:"notes"`
	Observations []quantityHelp   `json:"observations"`
	Examples     []jsontext.Value `json:"examples"`
}

type keyHelp struct {
	Field    string `json:"field"`
	Units    string `json:"units"`
	Required bool   `json:"required"`
	Notes    string `json:"notes,omitzero"`
}

type boundaryHelp struct {
	Kind   string   `json:"kind"`
	Fields []string `json:"fields"`
	Notes  string   `json:"notes"`
}

type quantityHelp struct {
	Quantity string `json:"quantity"`
	Units    string `json:"units"`
	Time     string `json:"time"`
	Mode     bool   `json:"mode"`
}

// ownFields lists the keys of a material or a boundary beyond those that all have.
func ownFields(t reflect.Type) []schema.Field {
	return slices.DeleteFunc(schema.Fields(t), func(f schema.Field) bool { return slices.Contains([]string{"selection", "kind", "reference"}, f.Name) })
}

// NewHelp describes every physics, with the schema of a study.
func NewHelp() Help {
	h := Help{SchemaVersion: "1", Surface: "study", Rules: rules, Workflow: tools, Study: outline()}
	h.Study.Schema, h.Enums.ErrorCodes = grammar.JSONSchema(reflect.TypeFor[Study]()), fault.Codes
	for _, e := range catalogue {
		p := physicsHelp{Offer: e.offer(), Controls: e.controls, Notes: e.notes, Examples: []jsontext.Value{jsontext.Value(e.example)}}
		if materials, ok := e.Type.FieldByName("Materials"); ok {
			for _, f := range ownFields(materials.Type.Elem()) {
				p.Materials = append(p.Materials, keyHelp{f.Name, cmp.Or(f.Tag.Get("unit"), "1"), f.Required, schema.Doc(f)})
			}
		}
		for _, v := range e.boundaries.Variants {
			b := boundaryHelp{Kind: v.Name, Notes: v.Doc}
			for _, f := range ownFields(v.Type) {
				b.Fields = append(b.Fields, f.Name)
			}
			p.Boundaries = append(p.Boundaries, b)
		}
		for _, q := range e.quantities() {
			p.Observations = append(p.Observations, quantityHelp{Quantity: q.name, Units: q.unit, Time: cmp.Or(e.time, "unsupported"), Mode: q.total != nil && q.total.mode})
		}
		h.Physics = append(h.Physics, p)
		h.Enums.BoundaryKinds, h.Enums.Quantities = append(h.Enums.BoundaryKinds, e.boundaries.Names()...), append(h.Enums.Quantities, e.quantityNames()...)
	}
	for _, names := range []*[]string{&h.Enums.BoundaryKinds, &h.Enums.Quantities} {
		*names = slices.Compact(slices.Sorted(slices.Values(*names)))
	}
	return h
}
