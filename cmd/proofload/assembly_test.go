package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/cad/cadtest"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/study"
)

// assembly writes a STEP file with the solid of each recipe, in order. A recipe's
// union would fuse them.
func (u *user) assembly(name string, parts ...string) string {
	var texts []string
	for _, part := range parts {
		r, _ := u.solve(`{"model":` + part + `,"selections":[{"name":"body","where":{"dimension":3}},{"name":"skin","rest":true}],"mesh":{"maxSize":"20 mm"},
"physics":{"kind":"steady-thermal","materials":[{"selection":"body","conductivity":"1 W/(m.K)"}],"boundaries":[{"selection":"skin","kind":"temperature","temperature":"1 K"}]}}`)
		texts = append(texts, u.read(u.path(r.Source)))
	}
	u.write(name, cadtest.Join(texts...))
	return fmt.Sprintf(`{"path":%q}`, name)
}

// block has its least corner and its size in mm.
func block(x, y, z, a, b, c float64) string {
	return recipe(fmt.Sprintf(`box "size":[%g,%g,%g]`, a, b, c), fmt.Sprintf(`translate "input":"a","offset":[%g,%g,%g]`, x+a/2, y+b/2, z+c/2))
}

func says(diagnostics []string, words string) bool {
	return slices.ContainsFunc(diagnostics, func(d string) bool { return strings.Contains(d, words) })
}

func (u *user) refuses(document string, code fault.Code, words string) {
	u.Helper()
	if r := u.run(document); r.OK || r.Error.Code != code || !strings.Contains(r.Error.Message, words) {
		u.Errorf("got %v, want %q", r.Error, words)
	}
}

const pairSelections = ends + `,{"name":"a","entities":["3:1"]},{"name":"b","entities":["3:2"]},
{"name":"joint","where":{"inside":{"min":["29 mm","-1 m","-1 m"],"max":["31 mm","1 m","1 m"]}}}`

// Blocks of 30 and 50 mm, with a section of 200 mm², in a row along x.
func TestBlocksInSeries(t *testing.T) {
	u := newUser(t)
	start := `{"model":` + u.assembly("row.step", block(0, 0, 0, 30, 20, 10), block(30, 0, 0, 50, 20, 10)) + `,"selections":[` + pairSelections + `],"mesh":{"maxSize":"5 mm"},`
	r, got := u.solve(start + `"physics":{"kind":"dc-conduction","defaultBoundary":"insulated",
"materials":[{"selection":"a","electricalConductivity":"58 MS/m"},{"selection":"b","electricalConductivity":"1.4 MS/m"}],
"boundaries":[{"selection":"left","kind":"current","current":"10 A"},{"selection":"right","kind":"potential","potential":"0 V"}]},
"observations":[{"id":"r","quantity":"resistance"}]}`)
	near.Relative(t, "the resistance", got["r"], (0.03/58e6+0.05/1.4e6)/2e-4, 1e-6)
	if !says(r.Diagnostics, "bonded: no contact, slip or preload") {
		t.Error(r.Diagnostics)
	}

	// The joint holds both sides of the interface. Its heat leaves by two paths side by side.
	heated := start + `"physics":{"kind":"steady-thermal","defaultBoundary":"insulated",
"materials":[{"selection":"a","conductivity":"400 W/(m.K)"},{"selection":"b","conductivity":"15 W/(m.K)"}],
"boundaries":[{"selection":"left","kind":"temperature","temperature":"300 K"},{"selection":"right","kind":"temperature","temperature":"300 K"},{"selection":"joint","kind":"heat","power":"7 W"}]},
"observations":[{"id":"t","quantity":"temperature_mean","selection":"joint"},{"id":"q","quantity":"heat_rate","selection":"right"}]}`
	r, got = u.solve(heated)
	a, b := 400*2e-4/0.03, 15*2e-4/0.05
	near.Relative(t, "the rise", got["t"]-300, 7/(a+b), 1e-6)
	near.Relative(t, "the heat that goes right", got["q"], 7*b/(a+b), 1e-6)
	if i := slices.IndexFunc(r.Checks, func(c study.Check) bool { return c.Status != study.Pass }); i >= 0 {
		t.Error(r.Checks[i])
	}
	near.Relative(t, "the heated area", r.Loads[0].Area.Value, 2e-4, 1e-9)
	u.refuses(edit(heated, `"heat","power":"7 W"`, `"inward-heat-flux","flux":"7 W/m2"`), fault.UnsupportedCondition, "no exposed area")

	// Without the second block, the first has all its faces and their ids.
	alone := edit(heated, `"row.step"`, `"row.step","exclude":["3:2"]`, `,{"name":"b","entities":["3:2"]}`, "", `,{"selection":"b","conductivity":"15 W/(m.K)"}`, "",
		`{"selection":"right","kind":"temperature","temperature":"300 K"},`, "")
	_, got = u.solve(alone)
	near.Relative(t, "the rise of one block", got["t"]-300, 7/a, 1e-6)
	u.refuses(edit(alone, `["3:2"]`, `["3:3"]`), fault.InvalidStudy, "no solid 3:3")
	u.refuses(edit(alone, `["3:2"]`, `["3:1"]`), fault.InvalidStudy, "model.exclude leaves out")

	// Slip walls leave plug flow, which loses no pressure unless something is in its way.
	flowing := start + `"physics":{"kind":"laminar-flow","materials":[{"selection":"a","density":"1000 kg/m3","dynamicViscosity":"1 Pa.s"},{"selection":"b","density":"1000 kg/m3","dynamicViscosity":"1 Pa.s"}],
"boundaries":[{"selection":"left","kind":"velocity","velocity":["1 mm/s","0 m/s","0 m/s"]},{"selection":"right","kind":"pressure","pressure":"0 Pa"},{"selection":"sides","kind":"slip"}]},
"observations":[{"id":"q","quantity":"flow_rate","selection":"right"},{"id":"u","quantity":"velocity_x_min"}]}`
	flowing = edit(flowing, `{"name":"joint"`, `{"name":"sides","rest":true},{"name":"joint"`)
	_, got = u.solve(flowing)
	near.Relative(t, "the flow", got["q"], 2e-7, 1e-6)
	near.Relative(t, "the least speed", got["u"], 1e-3, 1e-5)
	u.refuses(edit(flowing, "1 Pa.s", "2 Pa.s"), fault.UnsupportedCondition, "one body of fluid")
}

// A 10 mm cube stands on a plate of 40 × 20 mm.
func TestLoadsOnAPartlyCoveredFace(t *testing.T) {
	u := newUser(t)
	document := `{"model":` + u.assembly("stack.step", block(0, 0, 0, 40, 20, 5), block(10, 5, 5, 10, 10, 10)) + `,"mesh":{"maxSize":"5 mm"},
"selections":[{"name":"body","where":{"dimension":3}},{"name":"foot","where":{"extreme":"-z"}},{"name":"deck","where":{"near":["35 mm","10 mm","5 mm"]}},{"name":"others","rest":true,"count":9}],
"physics":{"kind":"static-structural","materials":[{"selection":"body","youngsModulus":"200 GPa","poissonRatio":0.3}],
"boundaries":[{"selection":"foot","kind":"fixed-displacement"},{"selection":"others","kind":"free"},
{"selection":"deck","kind":"pressure","pressure":"1 MPa"},{"selection":"deck","kind":"force","force":["50 N","0 N","0 N"]}]},
"observations":[{"id":"x","quantity":"reaction_force_x","selection":"foot"},{"id":"z","quantity":"reaction_force_z","selection":"foot"}]}`
	r, got := u.solve(document)
	near.Relative(t, "the reaction to the total", got["x"], -50, 1e-6)
	near.Relative(t, "the reaction to the pressure", got["z"], 700, 1e-6)
	if !says(r.Diagnostics, "700 mm² that are exposed") {
		t.Error(r.Diagnostics)
	}
	inv := ask[study.Inspection](u, "inspect", "stack.step").Data.Inventory
	if len(inv.Interfaces) != 1 || inv.Interfaces[0].Area != 1e-4 || inv.FaceCount != 12 || len(inv.Parts) == 0 {
		t.Errorf("%s", mustJSON(inv.Assembly))
	}
}

func TestSolidsThatDoNotQuiteMeet(t *testing.T) {
	u := newUser(t)
	cube := block(0, 0, 0, 10, 10, 10)
	modal := func(model string) string {
		return `{"model":` + model + `,"selections":[{"name":"body","where":{"dimension":3}}],"mesh":{"maxSize":"4 mm"},
"physics":{"kind":"modal","modes":13,"defaultBoundary":"free","materials":[{"selection":"body","youngsModulus":"1 GPa","poissonRatio":0.3,"density":"1000 kg/m3"}]}}`
	}
	for name, c := range map[string]struct {
		parts []string
		rigid int
		words string
	}{
		"face":     {[]string{cube, block(10, 5, 5, 10, 10, 10)}, 6, "bonded: no contact"},
		"rounding": {[]string{cube, block(10.00001, 5, 5, 10, 10, 10)}, 6, "bonded: no contact"},
		"gap":      {[]string{cube, block(10.02, 5, 5, 10, 10, 10)}, 12, "0.02 mm apart"},
		"point":    {[]string{cube, block(10, 10, 10, 10, 10, 10)}, 12, "line or at a point"},
		"hinge":    {[]string{cube, block(10, 10, 0, 10, 10, 10), block(20, 10, 0, 5, 10, 10)}, 12, "line or at a point"},
		"roller":   {[]string{cube, recipe(`cylinder "radius":4,"height":6`, `translate "input":"a","offset":[5,14,2]`), block(0, 12, 8, 10, 4, 4)}, 12, "line or at a point"},
	} {
		r, _ := u.solve(modal(u.assembly(name+".step", c.parts...)))
		if rigid := slices.IndexFunc(r.Modes, func(m study.Mode) bool { return !m.Rigid }); rigid != c.rigid || *r.Modes[rigid].Frequency < 1000 || !says(r.Diagnostics, c.words) {
			t.Errorf("%s: %d rigid modes: %v", name, rigid, r.Diagnostics)
		}
	}
	clash := modal(u.assembly("clash.step", cube, block(8, 0, 0, 10, 5, 10), block(-10, 0, 0, 10, 10, 10)))
	u.refuses(clash, fault.UnsupportedCondition, "3:1 (b) and 3:2 (b) share 100 mm³")
	if inv := ask[study.Inspection](u, "inspect", "clash.step").Data.Inventory; len(inv.Overlaps) != 1 || math.Abs(inv.Overlaps[0].Volume-1e-7) > 1e-13 || len(inv.Interfaces) != 1 {
		t.Errorf("%s", mustJSON(inv.Assembly))
	}
	u.solve(edit(clash, `"clash.step"`, `"clash.step","exclude":["3:2"]`))
}
