package study

import (
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/store"
	"github.com/proofload/proofload/internal/units"
)

// evidence is the stored result of a solve job.
type evidence struct {
	Findings
	Version   string       `json:"version"`
	Source    store.Ref    `json:"source"`
	Prepared  store.Ref    `json:"prepared"`
	MeshRef   store.Ref    `json:"meshFile"`
	Case      store.Ref    `json:"case"`
	Summaries []Summary    `json:"summaries"`
	Outputs   []store.Ref  `json:"outputs"`
	Files     []ResultFile `json:"files"`
	Stepping  *Stepping    `json:"stepping,omitzero"`
	History   store.Ref    `json:"history,omitzero"`
}

// Findings is what a solve says.
type Findings struct {
	Acceptance   []Acceptance `json:"acceptance"`
	Observations []Observed   `json:"observations"`
	Diagnostics  []string     `json:"diagnostics"`
	Checks       []Check      `json:"checks"`
	Modes        []Mode       `json:"modes,omitempty"`
	Zones        []Zones      `json:"singularZones,omitempty"`
	Refinements  []Round      `json:"refinement,omitempty"`
	Loads        []Load       `json:"loads"`
	Convergence  string       `json:"convergence"`
	Mesh         *MeshSize    `json:"mesh,omitzero"`
	Timings      *Timings     `json:"timings,omitzero"`
}

// Observed is the answer to an Observation.
type Observed struct {
	ID       string   `json:"id"`
	Quantity string   `json:"quantity"`
	Mode     int      `json:"mode,omitzero"`
	Rigid    bool     `json:"rigid,omitzero"`
	Status   string   `json:"status"` // available or inconclusive
	Value    *float64 `json:"value,omitzero"`
	Estimate
	Units    string          `json:"units,omitzero"`
	Time     *units.Quantity `json:"time,omitzero"`
	Least    *Moment         `json:"least,omitzero"` // over all steps
	Greatest *Moment         `json:"greatest,omitzero"`
	History  []Moment        `json:"history,omitempty"`
	Location *geom.Vec       `json:"location,omitzero"` // in metres
	Method   string          `json:"method,omitzero"`
	Evidence []store.Ref     `json:"evidence,omitempty"`
	Reason   string          `json:"reason,omitzero"`
	HotSpots []HotSpot       `json:"hotSpots,omitempty"`
	Remedy   *Remedy         `json:"remedy,omitzero"`
}

// Estimate is how far a value may be from that of the exact solution.
type Estimate struct {
	Error *float64 `json:"error,omitzero"` // in the value's units
	// TimeError is the part of Error that the time steps make.
	TimeError float64 `json:"timeError,omitzero"`
	Trust     Trust   `json:"trust,omitzero"`
}

// HotSpot is a peak of a field whose extreme is singular.
type HotSpot struct {
	Location geom.Vec `json:"location"`
	Value    float64  `json:"value"`
	Estimate
	Edge  string `json:"edge,omitzero"`
	Cause cause  `json:"cause,omitzero"`
}

// Remedy is the ways to make a singular value settle.
type Remedy struct {
	// Selection is to be added to the study, and Exclude to the observation.
	Selection *Selection `json:"selection,omitzero"`
	Exclude   *Exclusion `json:"exclude,omitzero"`
	// Fillet lists the edges to round in CAD instead.
	Fillet []string `json:"fillet,omitempty"`
}

// Zones is edges at which a field may be singular for one cause.
type Zones struct {
	Field    string   `json:"field"`
	Cause    cause    `json:"cause"`
	Count    int      `json:"count"`
	Edges    []string `json:"edges"`    // the first few
	Distance float64  `json:"distance"` // the largest, in metres
}

// Round is one mesh of an adaptive run.
type Round struct {
	Elements     int        `json:"elements"`
	Unknowns     int        `json:"unknowns"`
	Observations []Progress `json:"observations,omitempty"`
	// EnergyError is relative, and stands in where there are no observations.
	EnergyError float64 `json:"energyError,omitzero"`
}

// Progress is an observation in one Round.
type Progress struct {
	ID    string  `json:"id"`
	Value float64 `json:"value"`
	Estimate
}

// Trust says how far the mesh lets a value be believed.
type Trust string

// The kinds of trust. A singular value grows without limit as the mesh is refined.
const (
	Converged   Trust = "converged"
	Unconverged Trust = "unconverged"
	Singular    Trust = "singular"
)

// Moment is an observation at one step.
type Moment struct {
	Time  float64 `json:"time"` // in seconds
	Value float64 `json:"value"`
	Estimate
}

func unobserved(o Observation, reason string) Observed {
	return Observed{ID: o.ID, Quantity: o.Quantity, Mode: o.Mode, Status: string(Inconclusive), Reason: reason}
}

// Summary is a quantity over the whole model, in SI.
type Summary struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Estimate
	Units  string          `json:"units"`
	Method string          `json:"method"`
	Source store.Ref       `json:"source"`
	Time   *units.Quantity `json:"time,omitzero"`
}

// Load echoes what a condition came to on the mesh.
type Load struct {
	Selection string          `json:"selection,omitzero"`
	Kind      string          `json:"kind"`
	Area      *units.Quantity `json:"area,omitzero"`
	Volume    *units.Quantity `json:"volume,omitzero"`
	Total     *units.Quantity `json:"total,omitzero"` // the heat, current or volume into the body
	Force     *VectorValue    `json:"force,omitzero"`
	Moment    *VectorValue    `json:"moment,omitzero"` // about the selection's centroid
}

// VectorValue is three numbers with one unit.
type VectorValue struct {
	Value geom.Vec `json:"value"`
	Units string   `json:"units"`
}

func withUnit(v geom.Vec, unit string) *VectorValue { return &VectorValue{rounded(v, 0), unit} }

func newLoad(c Condition, m *mesh.Mesh, r mesh.Region, unit string, total float64) Load {
	load := Load{Selection: c.Selection, Kind: c.Kind, Total: &units.Quantity{Value: units.Round(total, 10), Units: unit}}
	if measure := units.Round(fem.Measure(m, r), 10); r.Dimension == 2 {
		load.Area = &units.Quantity{Value: measure, Units: "m2"}
	} else {
		load.Volume = &units.Quantity{Value: measure, Units: "m3"}
	}
	return load
}

// MeshSize describes the mesh that was solved.
type MeshSize struct {
	Nodes    int     `json:"nodes"`
	Elements int     `json:"elements"`
	Unknowns int     `json:"unknowns"`
	Order    int     `json:"order"`
	MaxSize  float64 `json:"maxSize"` // in metres
}

// Timings are in seconds, without the time spent in the queue.
type Timings struct {
	Import float64 `json:"import"`
	Mesh   float64 `json:"mesh"`
	Solve  float64 `json:"solve"`
	Post   float64 `json:"post"`
	Total  float64 `json:"total"`
}

func (t *Timings) round() {
	for _, seconds := range []*float64{&t.Import, &t.Mesh, &t.Solve, &t.Post, &t.Total} {
		*seconds = units.Round(*seconds, 4)
	}
}

// ResultFile describes a .vtu file.
type ResultFile struct {
	Artifact        store.Ref       `json:"artifact"`
	PointCount      int             `json:"pointCount"`
	CellCount       int             `json:"cellCount"`
	Fields          []FileField     `json:"fields"`
	Frame           string          `json:"frame"`
	CoordinateUnits string          `json:"coordinateUnits"`
	Time            *units.Quantity `json:"time,omitzero"`
}

// FileField describes an array in a .vtu file.
type FileField struct {
	Name        string `json:"name"`
	Components  int    `json:"components"`
	Association string `json:"association"`
	Units       string `json:"units,omitzero"`
}
