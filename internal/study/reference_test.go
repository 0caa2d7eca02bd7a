package study

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/formula"
	"github.com/proofload/proofload/internal/schema"
)

var update = flag.Bool("update", false, "rewrite the generated reference")

// keys lists an object's keys on one line.
func keys(fields []schema.Field) string {
	var parts []string
	for _, f := range fields {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("`%s`%s: %s. %s", f.Name, map[bool]string{false: "?"}[f.Required], grammar.Form(f.Type, f.Tag), schema.Doc(f))))
	}
	return strings.Join(parts, "<br>")
}

func reference() string {
	var out strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	say("# Study reference\n\n<!-- Generated from the catalogue by `make docs`. -->\n")
	say("Every key of a study. `?` marks an optional one, and a unit in brackets gives a quantity's dimension.\n[Writing a study](studies.md) explains the rules.\n")
	say("## Document\n\n%s", grammar.Table(reflect.TypeFor[Study](), "model.recipe.", "model.source.", "model.inspection."))
	say("Tolerances of `where`: `normal` %g°; `radius` %g%%; `extreme` and `inside` %g of the model's diagonal, and for `extreme` at most a\ntenth of its extent that way; a tie in `near`, %g of the diagonal. Bounds and distances come from a tessellation that is within\n0.05%% of the diagonal.\n",
		cad.NormalDegrees, 100*cad.RadiusTolerance, cad.PlaceTolerance, cad.NearTolerance)
	for _, e := range catalogue {
		say("## %s\n\n%s %s\n\n```json\n%s\n```\n\n%s", e.Name, e.Doc, strings.Join(e.notes, " "), e.example, grammar.Table(e.Type, "kind", "materials[].reference.", "thermal.", "structural.", "electrical."))
		if same := slices.IndexFunc(catalogue, func(o *entry) bool { return o.boundaries.Type == e.boundaries.Type }); len(e.parts) > 0 {
			say("The fields and totals are those of [%s](#%[1]s) and [%s](#%[2]s).\n", e.parts[0].Name, e.parts[1].Name)
			continue
		} else if catalogue[same] != e {
			say("The boundary kinds are those of [%s](#%[1]s).\n", catalogue[same].Name)
		} else {
			say("| Boundary `kind` | Keys beside `selection` | Meaning |\n|---|---|---|")
			for _, v := range e.boundaries.Variants {
				say("| `%s` | %s | %s |", v.Name, keys(ownFields(v.Type)), v.Doc)
			}
			say("")
		}
		var fields []string
		for _, f := range e.fields {
			fields = append(fields, fmt.Sprintf("`%s` [%s]", f.name, f.unit))
		}
		if fields != nil {
			say("Fields: %s.\n", strings.Join(fields, ", "))
		}
		say("| Total | Unit | `selection` | Meaning |\n|---|---|---|---|")
		for _, t := range e.totals {
			var over []string
			for _, dimension := range t.over {
				over = append(over, dimensionNames[dimension])
			}
			say("| `%s`%s | %s | %s%s | %s |", t.name, map[bool]string{true: " with `_x`, `_y`, `_z` or `_magnitude`"}[t.vector], t.unit,
				strings.Join(over, ", "), map[bool]string{true: " (optional)"}[t.optional], t.doc)
		}
		say("")
	}
	say("A material's `reference` is `{designation, source: {name, revision}, basis}`, where `basis` is %s.\n", grammar.Form(reflect.TypeFor[string](), reflect.TypeFor[Reference]().Field(2).Tag))
	say("## Expressions\n\nAn expression has numbers, `x`, `y` and `z` in metres, `t` in seconds, `pi`, `e`, the operators `+ - * / ^ %%` and\nthe functions %s.\n`step(a)` is 1 from a = 0 on, and else 0. It may be %d characters long.\n", strings.Join(formula.Functions(), ", "), formula.MaxLength)
	say("## Recipe\n\n%s\n| `op` | `args` | Result |\n|---|---|---|", grammar.Table(reflect.TypeFor[cad.Recipe]()))
	for _, v := range cad.Grammar[0].Variants {
		say("| `%s` | %s | %s |", v.Name, strings.NewReplacer(", at least -1000000000 and at most 1000000000", "", " and at most 1000000000", "").Replace(keys(schema.Fields(v.Type.Field(2).Type))), v.Doc)
	}
	say("\nNumbers are at most 1e9 in size. A profile is:\n")
	out.WriteString(strings.NewReplacer(", at least -1000000000 and at most 1000000000", "", " and at most 1000000000", "").Replace(grammar.Table(reflect.TypeFor[cad.Profile]())))
	return out.String()
}

func TestReference(t *testing.T) {
	const path = "../../docs/study-reference.md"
	if *update {
		if err := os.WriteFile(path, []byte(reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if saved, _ := os.ReadFile(path); string(saved) != reference() {
		t.Error("docs/study-reference.md is out of date: run make docs")
	}
	if types, _ := reflect.TypeFor[Where]().FieldByName("Type"); !slices.Equal(strings.Fields(types.Tag.Get("enum")), cad.Types) {
		t.Error("where.type does not list cad.Types")
	}
}
