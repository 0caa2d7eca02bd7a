package schema

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/units"
)

// MaxBytes is the size of the largest document.
const MaxBytes = 16 << 20

// Parse reads JSON text into maps, slices, strings, numbers and booleans.
func Parse(text []byte, code fault.Code) (any, error) {
	if len(text) > MaxBytes {
		return nil, fault.New(fault.TooLarge, "The document is larger than %d MiB. Refer to geometry by path instead of embedding it.", MaxBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	var tree any
	if err == nil {
		err = json.Unmarshal(text, &tree)
	}
	if err == nil {
		return tree, nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + bytes.Count(text[:syntax.ByteOffset], []byte("\n"))
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return nil, fault.New(code, "The key %q is given twice (line %d). Keep one.", syntax.JSONPointer.LastToken(), line).At("%s", syntax.JSONPointer)
		}
		return nil, fault.New(code, "Line %d is not valid JSON: %v. Save as UTF-8, with straight double quotes, no comments and no trailing commas.", line, syntax.Err)
	}
	return nil, fault.New(code, "The text cannot be read as JSON: %v. Correct it.", err)
}

// Decode reads JSON text into the value that into points to. Its faults have
// the given code, and come as a fault.List.
func (g Grammar) Decode(text []byte, into any, code fault.Code) error {
	tree, err := Parse(text, code)
	if err != nil {
		return fault.List{fault.From(err)}
	}
	d := decoder{grammar: g, code: code}
	d.value("", tree, reflect.ValueOf(into).Elem(), "")
	if len(d.faults) > 0 {
		return d.faults
	}
	return nil
}

type decoder struct {
	grammar Grammar
	code    fault.Code
	faults  fault.List
}

const mostFaults = 25

func (d *decoder) fail(path, format string, args ...any) {
	if len(d.faults) < mostFaults {
		d.faults = append(d.faults, fault.New(d.code, format, args...).At("%s", path))
	}
}

// expect asserts the JSON type of a value.
func expect[T any](d *decoder, path string, value any, what string) (T, bool) {
	typed, ok := value.(T)
	if !ok {
		found, _ := json.Marshal(value, json.Deterministic(true)) // it came from JSON
		d.fail(path, "Found %.40s. Give %s.", found, what)
	}
	return typed, ok
}

func (d *decoder) value(path string, value any, into reflect.Value, tag reflect.StructTag) {
	if len(d.faults) >= mostFaults {
		return
	}
	if custom, ok := reflect.TypeAssert[Custom](into.Addr()); ok {
		if err := custom.Read(value, limitsOf(tag)); err != nil {
			d.fail(path, "%v", err)
		}
		return
	}
	switch t := into.Type(); {
	case t == quantityType:
		q, err := limitsOf(tag).Quantity(value)
		if into.Set(reflect.ValueOf(q)); err != nil {
			d.fail(path, "%v", err)
		}
	case t == objectType:
		if _, ok := expect[map[string]any](d, path, value, "an object"); ok {
			text, _ := json.Marshal(value, json.Deterministic(true)) // it came from JSON
			into.SetBytes(text)
		}
	case t.Kind() == reflect.Pointer:
		if value != nil {
			into.Set(reflect.New(t.Elem()))
			d.value(path, value, into.Elem(), tag)
		}
	case t.Kind() == reflect.Interface:
		d.union(path, value, into)
	case t.Kind() == reflect.Struct:
		d.object(path, value, into)
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		d.array(path, value, into, tag)
	default:
		d.scalar(path, value, into, tag)
	}
}

func (d *decoder) inRange(path string, x float64, tag reflect.StructTag) bool {
	err := limitsOf(tag).Check(x)
	if err != nil {
		d.fail(path, "%v", err)
	}
	return err == nil
}

func (d *decoder) scalar(path string, value any, into reflect.Value, tag reflect.StructTag) {
	switch into.Kind() {
	case reflect.Bool:
		b, _ := expect[bool](d, path, value, "true or false")
		into.SetBool(b)
	case reflect.Float64:
		if x, ok := expect[float64](d, path, value, "a number, without quotes or unit"); ok && d.inRange(path, x, tag) {
			into.SetFloat(x)
		}
	case reflect.Int:
		x, ok := expect[float64](d, path, value, "a whole number")
		if ok && (x != math.Trunc(x) || math.Abs(x) > 1<<53) {
			d.fail(path, "Found %g. Give a whole number.", x)
		} else if ok && d.inRange(path, x, tag) {
			into.SetInt(int64(x))
		}
	default:
		text, ok := expect[string](d, path, value, "a string")
		choices, pattern, length := strings.Fields(tag.Get("enum")), tag.Get("pattern"), intervalOf(tag, "len")
		switch n := utf8.RuneCountInString(text); {
		case !ok:
		case len(choices) > 0 && !slices.Contains(choices, text):
			d.fail(path, "%.60q is not allowed here. %s", text, fault.Choices(text, choices))
		case !length.holds(float64(n)):
			d.fail(path, "The text has %d characters. Give %v.", n, length)
		case pattern != "" && !regexp.MustCompile(pattern).MatchString(text):
			d.fail(path, "%.60q has the wrong form. It must match %s. %s", text, pattern, tag.Get("doc"))
		default:
			into.SetString(text)
		}
	}
}

func (d *decoder) array(path string, value any, into reflect.Value, tag reflect.StructTag) {
	length := intervalOf(tag, "len")
	if into.Kind() == reflect.Array {
		length = interval{lo: float64(into.Len()), hi: float64(into.Len())}
	}
	items, ok := expect[[]any](d, path, value, "an array")
	if !ok {
		return
	}
	if !length.holds(float64(len(items))) {
		d.fail(path, "The array has %d items. Give %v.", len(items), length)
		return
	}
	if into.Kind() == reflect.Slice {
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	}
	for i, item := range items {
		d.value(path+"/"+strconv.Itoa(i), item, into.Index(i), itemTag(tag))
	}
}

func (d *decoder) object(path string, value any, into reflect.Value) {
	members, ok := expect[map[string]any](d, path, value, "an object")
	if !ok {
		return
	}
	fields := Fields(into.Type())
	var absent []string
	for _, f := range fields {
		if _, given := members[f.Name]; !given {
			absent = append(absent, f.Name)
		}
	}
	var hints strings.Builder
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if !slices.ContainsFunc(fields, func(f Field) bool { return f.Name == key }) && len(d.faults) < mostFaults {
			hint := fault.Choices(key, absent)
			hints.WriteString(hint)
			d.fail(string(jsontext.Pointer(path).AppendToken(fmt.Sprintf("%.60s", key))), "The key %.60q is not known here. %s", key, hint)
		}
	}
	for _, f := range fields {
		member := members[f.Name] // null stands for an absent key
		if text := f.Tag.Get("default"); member == nil && text != "" && json.Unmarshal([]byte(text), &member) != nil {
			member = text
		}
		switch {
		case member != nil:
			d.value(path+"/"+f.Name, member, into.FieldByIndex(f.index), f.Tag)
		case f.Required && !strings.Contains(hints.String(), strconv.Quote(f.Name)):
			d.fail(path+"/"+f.Name, "The key %q is missing. Add it (%s). %s", f.Name, d.grammar.Form(f.Type, f.Tag), f.Tag.Get("doc"))
		}
	}
}

func (d *decoder) union(path string, value any, into reflect.Value) {
	members, ok := expect[map[string]any](d, path, value, "an object")
	if !ok {
		return
	}
	u := d.grammar.Union(into.Type())
	name, named := members[u.Key].(string)
	switch i := slices.Index(u.Names(), name); {
	case i >= 0:
		variant := reflect.New(u.Variants[i].Type)
		d.object(path, value, variant.Elem())
		into.Set(variant)
	case named:
		d.fail(path+"/"+u.Key, "The %s %.60q is not available here. %s", u.Key, name, fault.Choices(name, u.Names()))
	default:
		d.fail(path+"/"+u.Key, "The key %q is missing or is not a string. %s", u.Key, fault.Choices("", u.Names()))
	}
}

// ReadQuantity reads "69 GPa" or {value, units}, and converts it to the SI unit
// si. Without si it keeps the unit as written.
func ReadQuantity(value any, si string) (q units.Quantity, err error) {
	switch v := value.(type) {
	case string:
		q, err = units.Split(v)
	case float64:
		q.Value = v
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if key == "expression" {
				return q, errors.New("This value cannot vary. Give a plain quantity.")
			}
			if key != "value" && key != "units" {
				return q, fmt.Errorf("The key %.60q is not known in a quantity. %s", key, fault.Choices(key, []string{"value", "units"}))
			}
		}
		var ok bool
		if q.Value, ok = v["value"].(float64); !ok {
			err = errors.New(`The quantity has no number as its "value". Write it as {"value": 69, "units": "GPa"}.`)
		}
		q.Units, _ = v["units"].(string)
	default:
		err = errors.New(`A quantity is needed. Write it as "69 GPa" or {"value": 69, "units": "GPa"}.`)
	}
	if err != nil || si == "" {
		return q, err
	}
	return q.In(si)
}
