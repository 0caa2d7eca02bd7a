package study

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/proofload/proofload/internal/fault"
)

func TestAllSchemaFaultsAreListed(t *testing.T) {
	_, err := Decode([]byte(`{"model":{"path":"a.step"},"selections":[{"name":"1st","entities":["2:0"]}],"mesh":{"maxsize":2},
"physics":{"kind":"steady-thermal","materials":[{"selection":"a","conductivity":"-1 W/(m.K)"}],
"boundaries":[{"selection":"a","kind":"temperature","temperature":{"value":-300,"units":"degC"}},{"selection":"a","kind":"convection","ambient":"300 K"}]}}`))
	list, _ := errors.AsType[fault.List](err)
	var paths []string
	for _, f := range list {
		paths = append(paths, f.Path)
	}
	if want := []string{
		"/selections/0/name", "/selections/0/entities/0", "/mesh/maxsize", "/physics/materials/0/conductivity",
		"/physics/boundaries/0/temperature", "/physics/boundaries/1/coefficient",
	}; !slices.Equal(paths, want) {
		t.Errorf("got %v", err)
	}
}

// A job reads the frozen form of a study, so freezing must lose nothing.
func FuzzDecode(f *testing.F) {
	paths, _ := filepath.Glob("../../examples/*/*.json")
	for _, path := range append(paths, "../../examples/bracket.json") {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		study, err := Decode(text)
		if err != nil {
			return
		}
		frozen, err := json.Marshal(study)
		if err == nil {
			study, err = Decode(frozen)
		}
		if again, _ := json.Marshal(study); err != nil || !bytes.Equal(again, frozen) {
			t.Errorf("%s came back as %s: %v", frozen, again, err)
		}
	})
}
