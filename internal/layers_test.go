package internal

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// rows is the architecture: a package imports only from rows below its own, and
// from under its own folder.
var rows = []string{
	"cli",
	"mcp",
	"ops",
	"study",
	"job",
	"store",
	"adapt",
	"calculix vtk",
	"physics",
	"fem",
	"cad",
	"mesh linalg",
	"schema",
	"units graph formula",
	"fault geom host lane near par raw",
}

// numerical packages know nothing of documents, files, jobs or units.
var numerical, worldly = []string{"physics", "fem", "linalg"}, []string{"cad", "schema", "units", "host", "os", "encoding"}

func TestLayers(t *testing.T) {
	top := func(path string) string { return strings.Split(path, "/")[0] }
	row := func(path string) int {
		return slices.IndexFunc(rows, func(r string) bool { return slices.Contains(strings.Fields(r), top(path)) })
	}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || path == "." || strings.Contains(path, "testdata") {
			return err
		}
		pkg, err := build.ImportDir(path, 0)
		if row(path) < 0 {
			t.Errorf("%s is in no row", path)
		}
		for _, imported := range pkg.Imports {
			name, ours := strings.CutPrefix(imported, "github.com/proofload/proofload/internal/")
			if ours && top(name) != top(path) && row(name) <= row(path) {
				t.Errorf("%s imports %s, which is not below it", path, name)
			}
			if slices.Contains(numerical, top(path)) && slices.Contains(worldly, top(name)) {
				t.Errorf("%s is numerical, and imports %s", path, name)
			}
			if strings.Contains(imported, "purego") && path != "cad/gmsh" {
				t.Errorf("%s loads C code", path)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
