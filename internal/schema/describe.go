package schema

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// JSONSchema describes a type. Only quantities, unions and custom types make it
// use anyOf, and it never uses $ref.
func (g Grammar) JSONSchema(t reflect.Type) *jsonschema.Schema { return g.schema(t, "") }

// QuantitySchema describes the two forms of a quantity.
func QuantitySchema() *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "object", Required: []string{"value", "units"}}}}
}

func (g Grammar) schema(t reflect.Type, tag reflect.StructTag) *jsonschema.Schema {
	if custom, ok := reflect.TypeAssert[Custom](reflect.New(t)); ok {
		return custom.Forms()
	}
	s, length := &jsonschema.Schema{}, intervalOf(tag, "len")
	switch {
	case t == quantityType:
		s = QuantitySchema()
		if s.Title = g.Form(t, tag); tag.Get("unit") == "" {
			s.AnyOf = append(s.AnyOf, &jsonschema.Schema{Type: "number"})
		}
	case t == objectType:
		s.Type = "object"
	case t.Kind() == reflect.Pointer:
		return g.schema(t.Elem(), tag)
	case t.Kind() == reflect.Interface:
		u := g.Union(t)
		for _, v := range u.Variants {
			variant := g.schema(v.Type, "")
			variant.Description, variant.Properties[u.Key] = v.Doc, &jsonschema.Schema{Enum: []any{v.Name}}
			if !slices.Contains(variant.Required, u.Key) {
				variant.Required = append(variant.Required, u.Key)
			}
			s.AnyOf = append(s.AnyOf, variant)
		}
	case t.Kind() == reflect.Struct:
		s.Type, s.Properties = "object", map[string]*jsonschema.Schema{}
		s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
		for _, f := range Fields(t) {
			s.Properties[f.Name] = g.schema(f.Type, f.Tag)
			s.Properties[f.Name].Description = Doc(f)
			s.PropertyOrder = append(s.PropertyOrder, f.Name)
			if f.Required {
				s.Required = append(s.Required, f.Name)
			}
		}
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		s.Type, s.Items = "array", g.schema(t.Elem(), itemTag(tag))
		if s.MinItems, s.MaxItems = bound[int](length.lo), bound[int](length.hi); t.Kind() == reflect.Array {
			s.MinItems, s.MaxItems = new(t.Len()), new(t.Len())
		}
		if t.Elem().Kind() == reflect.Pointer {
			s.Items = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{s.Items, {Type: "null"}}}
		}
	case t.Kind() == reflect.String:
		s.Type, s.Pattern = "string", tag.Get("pattern")
		s.MinLength, s.MaxLength = bound[int](length.lo), bound[int](length.hi)
		for choice := range strings.FieldsSeq(tag.Get("enum")) {
			s.Enum = append(s.Enum, choice)
		}
	default:
		s.Type = scalarNames[t.Kind()]
		in := intervalOf(tag, "range")
		if s.Minimum = bound[float64](in.lo); in.openLo {
			s.Minimum, s.ExclusiveMinimum = nil, s.Minimum
		}
		if s.Maximum = bound[float64](in.hi); in.openHi {
			s.Maximum, s.ExclusiveMaximum = nil, s.Maximum
		}
	}
	return s
}

var scalarNames = map[reflect.Kind]string{reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number", reflect.String: "string"}

func bound[T int | float64](x float64) *T {
	if math.IsInf(x, 0) {
		return nil
	}
	return new(T(x))
}

// Doc says what a field means, and its default.
func Doc(f Field) string {
	if text := f.Tag.Get("default"); text != "" {
		return strings.TrimSpace(f.Tag.Get("doc") + " Default: " + text + ".")
	}
	return f.Tag.Get("doc")
}

// Form says in a few words what a value of a type looks like.
func (g Grammar) Form(t reflect.Type, tag reflect.StructTag) string {
	limits := strings.TrimSuffix(", "+intervalOf(tag, "range").String(), ", ")
	if custom, ok := reflect.TypeAssert[Custom](reflect.New(t)); ok {
		return strings.TrimSuffix(custom.Forms().Title+" ["+tag.Get("unit")+"]", " []") + limits
	}
	switch {
	case t == quantityType:
		return strings.TrimSuffix("quantity ["+tag.Get("unit")+"]", " []") + limits
	case t.Kind() == reflect.Pointer:
		return g.Form(t.Elem(), tag)
	case t == objectType || t.Kind() == reflect.Struct || t.Kind() == reflect.Interface:
		return "object"
	case t.Kind() == reflect.Array && t.Elem().Kind() == reflect.Pointer:
		return fmt.Sprintf("%d × %s or null", t.Len(), g.Form(t.Elem(), itemTag(tag)))
	case t.Kind() == reflect.Array:
		return fmt.Sprintf("%d × %s", t.Len(), g.Form(t.Elem(), itemTag(tag)))
	case t.Kind() == reflect.Slice:
		return "array of " + g.Form(t.Elem(), itemTag(tag))
	case tag.Get("enum") != "":
		return "one of " + strings.Join(strings.Fields(tag.Get("enum")), ", ")
	}
	return scalarNames[t.Kind()] + limits
}

// Table lists the keys of a struct type in Markdown, without those named. The
// keys of a nested struct follow it, unless skip names it with a final dot.
func (g Grammar) Table(t reflect.Type, skip ...string) string {
	var out strings.Builder
	out.WriteString("| Key | Value | Meaning |\n|---|---|---|\n")
	var rows func(prefix string, t reflect.Type)
	skipped := func(name string) bool { return strings.Contains(" "+strings.Join(skip, " ")+" ", " "+name+" ") }
	rows = func(prefix string, t reflect.Type) {
		for _, f := range Fields(t) {
			name, mark := prefix+f.Name, "?"
			if skipped(name) {
				continue
			}
			if f.Required {
				mark = ""
			}
			fmt.Fprintf(&out, "| `%s`%s | %s | %s |\n", name, mark, g.Form(f.Type, f.Tag), Doc(f))
			inner, inside := f.Type, name
			for inner != objectType && (inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice) {
				if inner.Kind() == reflect.Slice {
					inside += "[]"
				}
				inner = inner.Elem()
			}
			if inner.Kind() == reflect.Struct && g.Form(inner, "") == "object" && !skipped(name+".") {
				rows(inside+".", inner)
			}
		}
	}
	rows("", t)
	return out.String()
}
