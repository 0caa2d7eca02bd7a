package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/study"
)

func TestFaultsNameCauseAndRemedy(t *testing.T) {
	u := newUser(t)
	step := u.step("whole.step")
	u.write("cut.step", step[:len(step)/2])
	u.write("sheet.step", regexp.MustCompile(`MANIFOLD_SOLID_BREP\('',#\d+\)`).ReplaceAllString(step, "CARTESIAN_POINT('',(0.,0.,0.))"))
	u.write("holed.step", regexp.MustCompile(`#17 = ADVANCED_FACE[^;]*;`).ReplaceAllString(step, ""))
	u.write("mesh.step", "solid part\nendsolid part\n")
	pair := func(gap float64) string {
		return recipe(`box "size":[100,20,10]`, fmt.Sprintf(`translate "input":"a","offset":[0,%g,%g]`, 20+gap, 10+gap), `union "inputs":["a","b"]`)
	}
	thermal := func(boundaries string) []string {
		return []string{"static-structural", "steady-thermal", `"free"`, `"insulated"`, `"youngsModulus":"200 GPa","poissonRatio":0.3`, `"conductivity":"1 W/(m.K)"`,
			`{"selection":"left","kind":"fixed-displacement"},{"selection":"right","kind":"force","force":["0 N","0 N","-100 N"]}`, boundaries,
			"displacement_magnitude", "temperature", "0.2 mm", "400 K"}
	}
	for name, c := range map[string]struct {
		edits         []string
		code          fault.Code
		cause, remedy string
	}{
		"wrong unit":         {[]string{"200 GPa", "200 mm"}, fault.InvalidStudy, `/physics/materials/0/youngsModulus: "mm" is a unit of length`, "such as Pa"},
		"missing unit":       {[]string{`"200 GPa"`, "200"}, fault.InvalidStudy, "unit is missing", "such as Pa"},
		"threshold unit":     {[]string{"0.2 mm", "0.2 MPa"}, fault.InvalidStudy, "/acceptanceCriteria/0/threshold", "such as mm"},
		"misspelt key":       {[]string{"poissonRatio", "poisonRatio"}, fault.InvalidStudy, `"poisonRatio" is not known`, `Did you mean "poissonRatio"`},
		"misspelt kind":      {[]string{"fixed-displacement", "fixed_displacement"}, fault.InvalidStudy, "/physics/boundaries/0/kind", `Did you mean "fixed-displacement"`},
		"repeated key":       {[]string{`"maxSize":5`, `"maxSize":5,"maxSize":1`}, fault.InvalidStudy, "given twice", "Keep one"},
		"trailing comma":     {[]string{`0.3}`, `0.3,}`}, fault.InvalidStudy, "Line 3", "trailing commas"},
		"empty selection":    {[]string{`{"extreme":"+x"}`, `{"type":"cylinder"}`}, fault.InvalidSelection, `"right" is empty`, "nearest candidates are 2:1 (plane"},
		"no entities":        {[]string{`"where":{"extreme":"+x"}`, `"entities":[]`}, fault.InvalidStudy, `"right" is empty`, "at least one id"},
		"unknown entity":     {[]string{`"where":{"extreme":"+x"}`, `"entities":["2:7"]`}, fault.InvalidStudy, "it has 6 faces", "Inspect"},
		"wrong count":        {[]string{`{"extreme":"+x"}`, `{"type":"plane","count":1}`}, fault.InvalidSelection, "should hold 1 but holds 6", "Narrow"},
		"bare faces":         {[]string{`"defaultBoundary":"free",`, ""}, fault.InvalidStudy, "no condition", "defaultBoundary"},
		"load on a clamp":    {[]string{`{"extreme":"+x"}`, `{"extreme":"-x"}`}, fault.InvalidStudy, "conflict", "Remove one"},
		"no support":         {[]string{"fixed-displacement", "free"}, fault.InvalidStudy, "Body 3:1 (a) has no support", "Add a fixed-displacement"},
		"partial support":    {[]string{"fixed-displacement", "roller"}, fault.InvalidPhysics, "free to slide along y, to slide along z, to rotate about x", "Add a support"},
		"hinge":              {[]string{`{"extreme":"-x"}`, `{"dimension":1,"near":["-50 mm","0 mm","5 mm"]}`}, fault.InvalidPhysics, "rotate about y through (-50, 0, 5) mm", "Add a support"},
		"second body":        {[]string{bar, pair(5), `{"extreme":"-x"}`, `{"near":["-50 mm","0 mm","0 mm"]}`}, fault.InvalidPhysics, "has no support", "Add a"},
		"no material":        {[]string{bar, pair(5), `"where":{"dimension":3}`, `"entities":["3:1"]`}, fault.InvalidStudy, "Solid 3:2 (c/2/c) has no material", "add a material"},
		"touching on a line": {[]string{bar, pair(0), `{"extreme":"-x"}`, `{"near":["-50 mm","0 mm","0 mm"]}`}, fault.InvalidPhysics, "touch only along a line", "Add a"},
		"floating heat":      {thermal(`{"selection":"left","kind":"heat","power":"1 W"}`), fault.InvalidStudy, "Body 3:1 (a) has no fixed temperature", "convection"},
		"a jump on an edge": {append(thermal(`{"selection":"left","kind":"temperature","temperature":"1 K"},{"selection":"right","kind":"temperature","temperature":"2 K"}`),
			`{"extreme":"+x"}`, `{"extreme":"+y"}`), fault.InvalidPhysics, `"left" (temperature) and "right" (temperature) meet`, "Keep them apart"},
		"point outside":    {[]string{`"displacement_magnitude_max"`, `"displacement_x","point":["0 mm","0 mm","5.1 mm"]`}, fault.InvalidStudy, "not in the part", "units"},
		"reaction on load": {[]string{`"displacement_magnitude_max"`, `"reaction_force_x","selection":"right"`}, fault.InvalidStudy, "carries no support", "Name a"},
		"flat bearing":     {[]string{`"kind":"force"`, `"kind":"bearing"`}, fault.UnsupportedCondition, "needs cylinders", "use a force"},
		"no density":       {[]string{`"free",`, `"free","gravity":["0 m/s2","0 m/s2","1 m/s2"],`}, fault.InvalidStudy, "no density", "Add it"},
		"missing file":     {[]string{bar, `{"path":"absent.step"}`}, fault.FileNotFound, "absent.step", "Check the path"},
		"truncated file":   {[]string{bar, `{"path":"cut.step"}`}, fault.ProcessFailed, "truncated", "export it again"},
		"missing record":   {[]string{bar, `{"path":"holed.step"}`}, fault.ProcessFailed, "refers to #17", "export it again"},
		"unknown name":     {thermal(`{"selection":"left","kind":"temperature","temperature":{"expression":"300+q","units":"K"}}`), fault.InvalidStudy, `"q" is not known`, "Use x, y and z"},
		"time when steady": {thermal(`{"selection":"left","kind":"temperature","temperature":{"expression":"300+t","units":"K"}}`), fault.InvalidStudy, "has no time", "Remove t"},
		"not a number":     {thermal(`{"selection":"left","kind":"temperature","temperature":{"expression":"sqrt(x)","units":"K"}}`), fault.InvalidPhysics, "gives NaN", "Keep it finite"},
		"below zero":       {thermal(`{"selection":"left","kind":"temperature","temperature":{"expression":"1e4*y","units":"K"}}`), fault.InvalidPhysics, "out of range", "at least 0 K"},
		"no solid":         {[]string{bar, `{"path":"sheet.step"}`}, fault.ProcessFailed, "has no solid", "export the solid"},
		"not STEP":         {[]string{bar, `{"path":"mesh.step"}`}, fault.UnsupportedFormat, "not a STEP file", "Export"},
		"huge mesh":        {[]string{`"maxSize":5`, `"maxSize":0.005`}, fault.TooLarge, "GiB of memory", "mm fits"},
		"huge refinement":  {[]string{`"maxSize":5`, `"maxSize":5,"refine":[{"selection":"left","size":"0.1 um"}]`}, fault.TooLarge, "GiB of memory", "times as large"},
	} {
		r := u.run(edit(cantilever, c.edits...))
		if r.OK || r.status != 1 || r.Error.Code != c.code || !strings.Contains(r.Error.Message, c.cause) || !strings.Contains(r.Error.Message, c.remedy) {
			t.Errorf("%s: status %d, %v", name, r.status, r.Error)
		}
	}
}

func TestTheSuggestedSizeFits(t *testing.T) {
	u := newUser(t)
	refusal := ask[study.Validation](u, "validate", u.write("a.json", edit(cantilever, `"maxSize":5`, `"maxSize":0.005`)))
	size := regexp.MustCompile(`maxSize of (\S+) mm`).FindStringSubmatch(refusal.Error.Message)[1]
	if r := ask[study.Validation](u, "validate", u.write("a.json", edit(cantilever, `"maxSize":5`, `"maxSize":`+size))); !r.Data.Valid {
		t.Errorf("%s mm: %v", size, r.Error)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	u := newUser(t)
	_, want := u.solve(cantilever)
	u.must(os.Mkdir(filepath.Join(u.dir, "pièce 1 #2"), 0o700))
	u.step("pièce 1 #2/Bar 100%.STP")
	document := strings.ReplaceAll(edit(cantilever, bar, `{"path":"Bar 100%.STP"}`, "200 GPa", "200\u00a0GPa"), "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(document)
	u.must(err)
	for _, saved := range []string{"\uFEFF" + document, wide} {
		if r := ask[study.Results](u, "run", u.write("pièce 1 #2/study.json", saved)); !r.OK || *r.Data.Observations[0].Value != want["sag"] {
			t.Errorf("%v", r.Error)
		}
	}
}

func TestShell(t *testing.T) {
	u := newUser(t)
	u.step("bar.step")
	id := ask[study.JobList](u, "job", "list").Data.Jobs[0].ID
	for command, c := range map[string]struct {
		status int
		text   string
	}{
		"run study.json":                 {0, "Verdict: PASS"},
		"validate study.json":            {0, "right      1      2:2"},
		"inspect bar.step":               {0, "(50, 0, 0)"},
		"inspect --edges bar.step":       {0, "1:12"},
		"job status " + id:               {0, "succeeded"},
		"job results " + id:              {0, "force_balance"},
		"job cancel " + id:               {1, "already ended"},
		"job wait ../..":                 {1, "file_not_found"},
		"call get_capabilities":          {0, "dc-conduction"},
		"call solve":                     {1, "solve_study"},
		"doctor":                         {0, "Vector width"},
		"setup":                          {0, "is ready"},
		"run":                            {2, "run --help"},
		"job frob":                       {2, "unknown command"},
		"frob --json":                    {2, `{"ok":false`},
		"mcp --toolsets stdy":            {1, `Did you mean "study"`},
		"run --json --detach study.json": {0, `"jobId"`},
	} {
		if out, status := u.text(strings.Fields(command)...); status != c.status || !strings.Contains(out, c.text) {
			t.Errorf("%s: status %d: %s", command, status, out)
		}
	}
	for _, j := range ask[study.JobList](u, "job", "list").Data.Jobs {
		if r := ask[study.Results](u, "job", "wait", j.ID); r.Data.Verdict != study.Pass {
			t.Errorf("%v", r.Error)
		}
	}
	u.env = []string{"PROOFLOAD_GMSH=" + u.write("libgmsh.so", "not a library")}
	if out, status := u.text("doctor"); status != 1 || !strings.Contains(out, "proofload setup") || !strings.Contains(out, "Cores") {
		t.Errorf("status %d: %s", status, out)
	}
}
