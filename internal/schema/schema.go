// Package schema reads users' JSON into Go types, reporting every fault with
// its place and remedy, and describes those types as JSON Schema and as text.
// The types are the only definition. Their fields carry these tags:
//
//	json     the key; omitzero or omitempty makes it optional
//	doc      what it means
//	default  the JSON value that stands in when the key is absent
//	unit     the SI unit that a units.Quantity is converted to
//	range    an interval such as (0,1] or [1,)
//	len      an interval for the length of an array, or else of a string
//	enum     the allowed strings, separated by spaces
//	pattern  a regular expression
//
// Tags on an array, other than len, apply to its items.
package schema

import (
	"encoding/json/jsontext"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/proofload/proofload/internal/units"
)

// Grammar lists the interface types that may appear in a document.
type Grammar []Union

// Union is an interface type whose concrete type is chosen by a key's value.
type Union struct {
	Type     reflect.Type
	Key      string
	Variants []Variant
}

// Variant is one concrete type of a Union. A pointer to it has the interface.
type Variant struct {
	Name, Doc string
	Type      reflect.Type
}

// OneOf declares the variants of the interface I.
func OneOf[I any](key string, variants ...Variant) Union {
	return Union{reflect.TypeFor[I](), key, variants}
}

// Case declares a variant.
func Case[T any](name, doc string) Variant { return Variant{name, doc, reflect.TypeFor[T]()} }

// Names lists the variants.
func (u Union) Names() []string {
	names := make([]string, len(u.Variants))
	for i, v := range u.Variants {
		names[i] = v.Name
	}
	return names
}

// Union returns the declaration of an interface type.
func (g Grammar) Union(t reflect.Type) Union {
	for _, u := range g {
		if u.Type == t {
			return u
		}
	}
	panic(fmt.Sprintf("schema: %v is not in the grammar", t))
}

// Custom is a type that has several written forms and reads them itself.
type Custom interface {
	// Read takes a value as Parse gives it.
	Read(value any, limits Limits) error
	// Forms gives the forms as a schema, whose Title says them in words.
	Forms() *jsonschema.Schema
}

// Limits is what a field's tags ask of a number.
type Limits struct {
	Unit string
	in   interval
}

func limitsOf(tag reflect.StructTag) Limits { return Limits{tag.Get("unit"), intervalOf(tag, "range")} }

// Check tests a value in the field's unit.
func (l Limits) Check(x float64) error {
	if l.in.holds(x) {
		return nil
	}
	unit := strings.TrimRight(" "+l.Unit, " ")
	return fmt.Errorf("%g%s is out of range. Give a value that is %v%s.", x, unit, l.in, unit)
}

// Quantity reads a quantity and checks it.
func (l Limits) Quantity(value any) (units.Quantity, error) {
	q, err := ReadQuantity(value, l.Unit)
	if err == nil {
		err = l.Check(q.Value)
	}
	return q, err
}

var (
	quantityType = reflect.TypeFor[units.Quantity]()
	objectType   = reflect.TypeFor[jsontext.Value]() // any object, left for a later reading
)

// Field is one key of an object.
type Field struct {
	Name     string
	Required bool
	Type     reflect.Type
	Tag      reflect.StructTag
	index    []int
}

// Fields lists the keys of a struct type, with those of embedded structs.
func Fields(t reflect.Type) (fields []Field) {
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name != "" && name != "-" {
			fields = append(fields, Field{name, options == "" && f.Tag.Get("default") == "", f.Type, f.Tag, f.Index})
		}
	}
	return fields
}

// itemTag returns the tags that apply to an array's items. A later key is
// hidden by an earlier one.
func itemTag(tag reflect.StructTag) reflect.StructTag { return `len:"" ` + tag }

type interval struct {
	lo, hi         float64
	openLo, openHi bool
}

func intervalOf(tag reflect.StructTag, key string) interval {
	in, text := interval{lo: math.Inf(-1), hi: math.Inf(1)}, tag.Get(key)
	if text == "" {
		return in
	}
	lo, hi, _ := strings.Cut(text[1:len(text)-1], ",")
	if x, err := strconv.ParseFloat(lo, 64); err == nil {
		in.lo, in.openLo = x, text[0] == '('
	}
	if x, err := strconv.ParseFloat(hi, 64); err == nil {
		in.hi, in.openHi = x, text[len(text)-1] == ')'
	}
	return in
}

func (in interval) holds(x float64) bool {
	return (x > in.lo || x == in.lo && !in.openLo) && (x < in.hi || x == in.hi && !in.openHi)
}

func (in interval) String() string {
	var bounds []string
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	if in.lo == in.hi {
		return "exactly " + number(in.lo)
	}
	if !math.IsInf(in.lo, 0) {
		bounds = append(bounds, map[bool]string{true: "above ", false: "at least "}[in.openLo]+number(in.lo))
	}
	if !math.IsInf(in.hi, 0) {
		bounds = append(bounds, map[bool]string{true: "below ", false: "at most "}[in.openHi]+number(in.hi))
	}
	return strings.Join(bounds, " and ")
}
