package main

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/store"
	"github.com/proofload/proofload/internal/study"
)

// The tests run their own binary as the program, so each goes through the real
// command line, worker and geometry process.
const asProgram = "PROOFLOAD_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	m.Run()
}

// user has a folder of files and a workspace.
type user struct {
	*testing.T
	dir, workspace string
	env            []string
}

func newUser(t *testing.T) *user { return &user{T: t, dir: t.TempDir(), workspace: t.TempDir()} }

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) command(args ...string) *exec.Cmd {
	program, err := os.Executable()
	u.must(err)
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = u.dir, append(append(os.Environ(), asProgram+"=1", "SIMULATION_WORKSPACE="+u.workspace, "SIMULATION_INPUT_ROOTS=", "SIMULATION_TIMEOUT_MS="), u.env...)
	return cmd
}

func (u *user) write(name, text string) string {
	path := filepath.Join(u.dir, name)
	u.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (u *user) read(path string) string {
	text, err := os.ReadFile(path)
	u.must(err)
	return string(text)
}

// text runs a command, and returns all that it prints and its exit status.
func (u *user) text(args ...string) (string, int) {
	cmd := u.command(args...)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		u.must(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

type reply[T any] struct {
	OK     bool         `json:"ok"`
	Data   T            `json:"data"`
	Error  *fault.Error `json:"error"`
	status int
}

// ask runs a command with --json, which must print one object and nothing else.
func ask[T any](u *user, args ...string) (r reply[T]) {
	u.Helper()
	out, status := u.text(append(args, "--json")...)
	if err := json.Unmarshal([]byte(out), &r); err != nil {
		u.Fatalf("%v: %s", err, out)
	}
	r.status = status
	return r
}

func (u *user) run(document string) reply[study.Results] {
	u.Helper()
	return ask[study.Results](u, "run", u.write("study.json", document))
}

// solve returns a study's observations by id.
func (u *user) solve(document string) (study.Results, map[string]float64) {
	u.Helper()
	r := u.run(document)
	if !r.OK {
		u.Fatal(r.Error)
	}
	values := map[string]float64{}
	for _, o := range r.Data.Observations {
		if o.Value == nil {
			u.Fatalf("%s: %s", o.ID, o.Reason)
		}
		values[o.ID] = *o.Value
	}
	return r.Data, values
}

func (u *user) path(ref store.Ref) string {
	uri, err := url.Parse(ref.URI)
	u.must(err)
	return uri.Path
}

// recipe takes operations as "op args", in mm. Their ids are a, b, c and so on.
func recipe(operations ...string) string {
	var list []string
	for i, o := range operations {
		op, args, _ := strings.Cut(o, " ")
		list = append(list, fmt.Sprintf(`{"id":"%c","op":%q,"args":{%s}}`, 'a'+i, op, args))
	}
	return fmt.Sprintf(`{"recipe":{"version":1,"unit":"mm","operations":[%s],"output":"%c"}}`, strings.Join(list, ","), 'a'+len(list)-1)
}

// bar is 100 × 20 × 10 mm, centred on the origin.
var bar = recipe(`box "size":[100,20,10]`)

const ends = `{"name":"body","where":{"dimension":3}},{"name":"left","where":{"extreme":"-x"}},{"name":"right","where":{"extreme":"+x"}}`

// cantilever is a valid study that tests edit.
var cantilever = `{"model":` + bar + `,"selections":[` + ends + `],"mesh":{"maxSize":5,"units":"mm"},
"physics":{"kind":"static-structural","defaultBoundary":"free",
"materials":[{"selection":"body","youngsModulus":"200 GPa","poissonRatio":0.3}],
"boundaries":[{"selection":"left","kind":"fixed-displacement"},{"selection":"right","kind":"force","force":["0 N","0 N","-100 N"]}]},
"observations":[{"id":"sag","quantity":"displacement_magnitude_max"}],
"acceptanceCriteria":[{"observationId":"sag","operator":"<","threshold":"0.2 mm"}]}`

// edit replaces each old text, which must be there, by the new one after it.
func edit(document string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(document, pairs[i]) {
			panic("the study has no " + pairs[i])
		}
		document = strings.Replace(document, pairs[i], pairs[i+1], 1)
	}
	return document
}

// step writes the bar as a STEP file, and returns its text.
func (u *user) step(name string) string {
	r, _ := u.solve(cantilever)
	text := u.read(u.path(r.Source))
	u.write(name, text)
	return text
}

func mustJSON(value any) string {
	var out bytes.Buffer
	if err := json.MarshalWrite(&out, value); err != nil {
		panic(err)
	}
	return out.String()
}
