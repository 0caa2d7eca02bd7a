// Package study takes a study document to a job, and the job to evidence.
//
// A document is decoded (document.go), bound to its model (selection.go,
// binder.go), meshed and frozen (prepare.go), solved (solve.go), observed
// (observe.go) and judged (verdict.go). Each physics is one entry of the
// catalogue, in a file of its own. Units end here: below this package
// everything is SI.
package study

import (
	"encoding/json/v2"
	"errors"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/units"
)

// Study is the document. Once decoded, its quantities are in SI.
type Study struct {
	SchemaVersion string        `json:"schemaVersion" default:"\"1\"" enum:"1" doc:"The format's version."`
	Name          string        `json:"name,omitzero" len:"[1,120]" doc:"A title."`
	Objective     string        `json:"objective,omitzero" len:"[1,1000]" doc:"The question to answer."`
	Model         Model         `json:"model" doc:"The part. Give one of path, recipe and source."`
	Selections    []Selection   `json:"selections" len:"[1,999]" doc:"Named sets of solids, faces or edges."`
	Mesh          MeshSettings  `json:"mesh" default:"{}" doc:"How to mesh."`
	Physics       Physics       `json:"physics" doc:"Materials and conditions, by kind."`
	Observations  []Observation `json:"observations,omitempty" len:"[0,999]" doc:"The numbers to report."`
	Criteria      []Criterion   `json:"acceptanceCriteria,omitempty" len:"[0,999]" doc:"The limits that decide the verdict."`
	Assumptions   []Assumption  `json:"assumptions,omitempty" doc:"Kept with the study; not checked."`
	DisplayUnits  DisplayUnits  `json:"displayUnits,omitzero" doc:"Units for observations and acceptance. All else stays SI."`
}

// MeshSettings are the user's wishes for the mesh.
type MeshSettings struct {
	MaxSize     Size         `json:"maxSize,omitzero" doc:"The element size. Without it, the mesh is refined until the observations converge."`
	MinSize     Size         `json:"minSize,omitzero" doc:"The least size that meshing and refinement aim for."`
	Units       string       `json:"units" default:"m" enum:"m mm cm in ft" doc:"The unit of sizes given as bare numbers."`
	Order       int          `json:"elementOrder" default:"2" range:"[1,2]" doc:"2 is curved quadratic. 1 is linear, and far too stiff in bending."`
	Refine      []Refinement `json:"refine,omitempty" len:"[0,999]" doc:"Smaller sizes on selections."`
	MaxUnknowns int          `json:"maxUnknowns" default:"2000000" range:"[1000,)" doc:"The budget when there is no maxSize."`
	Tolerance   float64      `json:"tolerance" default:"0.01" range:"(0,1)" doc:"The relative error below which a value is converged."`
}

// Refinement asks for a smaller size on a selection.
type Refinement struct {
	Selection string `json:"selection" doc:"Solids, faces or edges."`
	Size      Size   `json:"size" doc:"The size there."`
}

// Size is a length: a quantity, or a bare number in the mesh's units.
type Size units.Quantity

// Read implements schema.Custom.
func (s *Size) Read(value any, _ schema.Limits) (err error) {
	q := units.Quantity{}
	if number, bare := value.(float64); bare {
		q.Value = number
	} else if q, err = schema.ReadQuantity(value, "m"); err != nil {
		return err
	}
	if *s = Size(q); !(q.Value >= 1e-12 && q.Value <= 1000) {
		return errors.New("The size is out of range. Give one above 0 and at most 1000.")
	}
	return nil
}

// Forms implements schema.Custom.
func (*Size) Forms() *jsonschema.Schema {
	return &jsonschema.Schema{Title: "number or length", AnyOf: append(schema.QuantitySchema().AnyOf, &jsonschema.Schema{Type: "number"})}
}

// MarshalJSON writes a bare number as it was given.
func (s Size) MarshalJSON() ([]byte, error) {
	if s.Units == "" {
		return json.Marshal(s.Value)
	}
	return json.Marshal(units.Quantity(s))
}

func (m MeshSettings) metres(s Size) float64 {
	if s.Units == "" {
		return units.Must(m.Units).ToSI(s.Value)
	}
	return s.Value
}

// Observation asks for one number.
type Observation struct {
	ID        string          `json:"id" pattern:"^[A-Za-z][A-Za-z0-9_]{0,47}$" doc:"A name of its own."`
	Quantity  string          `json:"quantity" doc:"A field at a point; a field with _min, _max or _mean; or a total."`
	Selection string          `json:"selection,omitzero" doc:"Where to look. Without it, the whole model."`
	Between   *[2]string      `json:"between,omitzero" doc:"In place of selection, two selections of solids: a rate from the first into the second, or the force on the first."`
	Point     *units.Vector   `json:"point,omitzero" unit:"m" doc:"Where a field is read, or what a reaction moment is taken about."`
	Minus     *units.Vector   `json:"minus,omitzero" unit:"m" doc:"A second point, whose value is taken away: for a pressure drop or a temperature difference."`
	Exclude   *Exclusion      `json:"exclude,omitzero" doc:"A zone that an extreme leaves out."`
	Time      *units.Quantity `json:"time,omitzero" unit:"s" range:"(0,)" doc:"The end of a step. Without it, the last."`
	Mode      int             `json:"mode,omitzero" range:"[1,100]" doc:"Counted from 1, for a frequency or a buckling factor."`
}

// Exclusion is the zone around a selection.
type Exclusion struct {
	Near     string         `json:"near" doc:"A selection."`
	Distance units.Quantity `json:"distance" unit:"m" range:"(0,)" doc:"Nodes nearer than this are left out."`
}

// Criterion is a limit on an observation.
type Criterion struct {
	Observation string         `json:"observationId" doc:"The observation's id."`
	Operator    string         `json:"operator" enum:"< <= > >=" doc:"How the value must stand to the threshold."`
	Threshold   units.Quantity `json:"threshold" doc:"In a unit of the observation's dimension; a bare number for a safety factor."`
}

// Assumption is a note on what the study takes for granted.
type Assumption struct {
	Statement  string `json:"statement" len:"[1,)" doc:"What is assumed."`
	Provenance string `json:"provenance" len:"[1,)" doc:"On whose word."`
}

// DisplayUnits chooses the units in which observations are reported.
type DisplayUnits struct {
	Length      string `json:"length,omitzero" unit:"m" doc:"Such as mm or in."`
	Pressure    string `json:"pressure,omitzero" unit:"Pa" doc:"Such as MPa or psi; also for stress."`
	Temperature string `json:"temperature,omitzero" unit:"K" doc:"K, degC or degF."`
	HeatFlux    string `json:"heatFlux,omitzero" unit:"W/m2" doc:"Such as W/mm2."`
	Speed       string `json:"speed,omitzero" unit:"m/s" doc:"Such as mm/s."`
	Potential   string `json:"potential,omitzero" unit:"V" doc:"Such as mV."`
	Force       string `json:"force,omitzero" unit:"N" doc:"Such as kN or lbf."`
}

// Material is what every material entry has.
type Material struct {
	Selection string          `json:"selection" doc:"Solids. Each solid needs exactly one material."`
	Density   *units.Quantity `json:"density,omitzero" unit:"kg/m3" range:"(0,)" doc:"Needed for mass, weight, inertia and stored heat."`
	Reference *Reference      `json:"reference,omitzero" doc:"Where the values come from; kept, not checked."`
}

// Reference credits a material's values.
type Reference struct {
	Designation string `json:"designation" len:"[1,)"`
	Source      struct {
		Name     string `json:"name" len:"[1,)"`
		Revision string `json:"revision" len:"[1,)"`
	} `json:"source"`
	Basis string `json:"basis" enum:"typical qualified computed user-supplied advisory"`
}

// Condition is what every boundary entry has.
type Condition struct {
	Selection string `json:"selection"`
	Kind      string `json:"kind"`
}

// Decode reads a study's text and checks all that needs no geometry.
func Decode(text []byte) (*Study, error) {
	s := new(Study)
	if err := grammar.Decode(text, s, fault.InvalidStudy); err != nil {
		return nil, err
	}
	given := 0
	for _, has := range []bool{s.Model.Path != "", s.Model.Recipe != nil, s.Model.Source != nil} {
		if has {
			given++
		}
	}
	if given != 1 || s.Model.Inspection != nil && s.Model.Source == nil {
		return nil, invalid(`The model is not named in exactly one way. Give {"path": ...}, {"recipe": ...}, or source and inspection from inspect_model.`).At("/model")
	}
	if s.Model.Recipe != nil {
		if err := s.Model.Recipe.Check(); err != nil {
			return nil, err.At("/model/recipe")
		}
	}
	return s, nil
}

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.InvalidStudy, format, args...)
}
