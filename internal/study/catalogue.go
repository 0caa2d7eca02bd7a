package study

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/schema"
)

// catalogue lists every physics. The schema, validation, help and reference all
// follow from it.
var catalogue = []*entry{steadyThermal, transientThermal, staticStructural, modal, dcConduction, laminarFlow, buckling, thermalStress, jouleHeating}

var grammar = func() schema.Grammar {
	g, kinds := slices.Clone(cad.Grammar), schema.OneOf[Physics]("kind")
	for _, e := range catalogue {
		g, kinds.Variants = append(g, e.boundaries), append(kinds.Variants, e.Variant)
	}
	return append(g, kinds)
}()

// entry describes one physics.
type entry struct {
	schema.Variant // its kind, and the type of its block
	boundaries     schema.Union
	materialModel  string
	controls       []string
	notes          []string
	fields         []field
	totals         []total
	summaries      []string // the quantities that are reported unasked
	components     int      // unknowns at a node
	cellBytes      [2]int64 // the peak memory of a job for each cell, by order
	example        string
	time           string   // whether observations take one: "optional" or "transient-only"
	quadratic      bool     // it has no linear elements
	parts          []*entry // of a coupled physics
}

// variant returns a changed copy.
func (e entry) variant(change func(*entry)) *entry {
	change(&e)
	return &e
}

// Physics is the physics block of a study.
type Physics interface {
	kind() string
	// bind checks the block against the model, and states the problem in SI.
	bind(b *binder) problem
}

// Tagged is what every physics block has.
type Tagged struct {
	Kind string `json:"kind,omitzero"`
}

func (t Tagged) kind() string { return t.Kind }

func entryOf(p Physics) *entry {
	return catalogue[slices.IndexFunc(catalogue, func(e *entry) bool { return e.Name == p.kind() })]
}

// problem is a physics block ready to solve. Its errors are in the user's terms.
type problem interface {
	// admits checks what an observation needs from the block.
	admits(o *observation) error
	// check finds the faults that only a mesh shows.
	check(s *fem.Space) error
	// data visits the values that expressions may give.
	data(visit given)
	// singular says at which edges the arrays may grow without limit.
	singular() causes
	// solve emits the one outcome of a steady problem, or that of each step.
	solve(ctx context.Context, s *fem.Space, options fem.Options, emit func(*outcome) error) error
}

// outcome is a solved problem. Its parts are worked out only when they are asked for.
type outcome struct {
	*physics.Solution
	arrays []array
	totals totals
	review func() review
	// roughness says where elements of one order less fail, for a mode or else for the whole.
	roughness func(mode int) fem.Roughness

	convergence string // if conjugate gradients are not the whole story
	modes       []Mode

	zones        map[string][]*zone    // by array, for the review to ignore
	floors       map[string]float64    // by array
	roughs       map[int]fem.Roughness // by mode
	derivedField *field
	derived      []float64 // its values
}

// totals evaluates the entry's totals, by name. An error says why there is no value.
type totals map[string]func(o *observation) (reading, error)

// review is the checks on an outcome, and the loads that it had.
type review struct {
	checks []Check
	loads  []Load
}

// array is a result at the nodes.
type array struct {
	name       string
	components int
	values     func() []float64
	unit       string // if no field has it
	// span is the least range that a tolerance goes by, for a field that may be nearly uniform.
	span func() float64
}

// field is a number that every point of the model has.
type field struct {
	name, unit string
	array      string
	of         func(values []float64) float64
	file       string // its name in the .vtu file, if it is written there
}

// source is the array whose singular zones are the field's.
func (f *field) source() string {
	if f == &usageField {
		return "stress"
	}
	return f.array
}

// gradient reports whether the field is one order less accurate than the unknown.
func (f *field) gradient() bool {
	return slices.Contains([]string{"stress", "temperature flux", "current_density", "pressure"}, f.source())
}

// ranged reports whether the field's zero is arbitrary, so that errors count against its range.
func (f *field) ranged() bool {
	return slices.Contains([]string{"temperature", "potential", "pressure"}, f.array)
}

func component(i int) func([]float64) float64 { return func(v []float64) float64 { return v[i] } }

func magnitude(v []float64) float64 { return math.Sqrt(v[0]*v[0] + v[1]*v[1] + v[2]*v[2]) }

// vectorParts names the numbers that a vector gives.
var vectorParts = []struct {
	suffix string
	of     func([]float64) float64
}{{"_x", component(0)}, {"_y", component(1)}, {"_z", component(2)}, {"_magnitude", magnitude}}

func vectorFields(name, unit string) (fields []field) {
	for _, part := range vectorParts {
		fields = append(fields, field{name: name + part.suffix, unit: unit, array: name, of: part.of})
	}
	return fields
}

// total is a number that is not read from a field.
type total struct {
	name, unit, doc string
	over            []int // the dimensions of the selection that it takes
	optional        bool  // without a selection it covers the whole model
	vector          bool  // it is asked for by one of vectorParts
	about           bool  // it takes a point
	extreme         bool  // it takes exclude
	crosses         bool  // it may be taken over an interface
	mode            bool  // it takes a mode
}

var massTotal = total{name: "mass", unit: "kg", doc: "Integrated on the mesh. Needs density.", over: []int{3}, optional: true}

// quantity is what an observation can ask for: a field or a total.
type quantity struct {
	name, unit string
	field      *field
	reduce     string // "min", "max", "mean", or empty for the value at a point
	total      *total
	part       func([]float64) float64 // of a vector total
}

// quantities lists all that the physics can report.
func (e *entry) quantities() (all []quantity) {
	for i := range e.fields {
		f := &e.fields[i]
		for _, reduce := range []string{"", "min", "max", "mean"} {
			all = append(all, quantity{name: strings.TrimSuffix(f.name+"_"+reduce, "_"), unit: f.unit, field: f, reduce: reduce})
		}
	}
	for i := range e.totals {
		t := &e.totals[i]
		if !t.vector {
			all = append(all, quantity{name: t.name, unit: t.unit, total: t})
			continue
		}
		for _, part := range vectorParts {
			all = append(all, quantity{name: t.name + part.suffix, unit: t.unit, total: t, part: part.of})
		}
	}
	return all
}

func (e *entry) quantityNames() (names []string) {
	for _, q := range e.quantities() {
		names = append(names, q.name)
	}
	return names
}
