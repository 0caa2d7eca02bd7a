package main

import (
	"encoding/json/v2"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/study"
)

func TestExamples(t *testing.T) {
	u := newUser(t)
	files, _ := filepath.Glob("../../examples/*.json")
	if len(files) == 0 {
		t.Fatal("there are no examples")
	}
	for _, file := range files {
		r, values := u.solve(u.read(file))
		if allConverged(t, r); r.Verdict != study.Pass {
			t.Errorf("%s: %s with %v: %v", file, r.Verdict, values, r.Diagnostics)
		}
	}
}

func TestQualify(t *testing.T) {
	r := ask[study.Qualification](newUser(t), "qualify", "--quick")
	if r.status != 0 || len(r.Data.Cases) < 20 {
		t.Errorf("status %d with %d cases: %v", r.status, len(r.Data.Cases), r.Error)
	}
	for _, c := range r.Data.Cases {
		near.Absolute(t, c.Case+" "+c.Observation, *c.Result, c.Reference, c.Tolerance)
	}
}

// A well-conducting bar that is heated for 10 s, and then left, peaks at P t / C.
func TestTransientResults(t *testing.T) {
	a := newUser(t).connect("")
	r := use[study.Results](t, a.call, "solve_study", `{"study":{"model":%s,"selections":[%s],"mesh":{"maxSize":"10 mm"},
"physics":{"kind":"transient-thermal","defaultBoundary":"insulated","materials":[{"selection":"body","conductivity":"1e7 W/(m.K)","density":"1000 kg/m3","heatCapacity":"500 J/(kg.K)"}],
"boundaries":[],"sources":[{"selection":"body","power":{"expression":"20*sign(10.005-t)","units":"W"}}],"initialTemperature":"20 degC","time":{"timestep":"10 ms","steps":2000}},
"observations":[{"id":"mean","quantity":"temperature_mean"},{"id":"early","quantity":"temperature_max","time":"1.23 s"},
{"id":"across","quantity":"temperature","point":["50 mm","0 m","0 m"],"minus":["-50 mm","0 m","0 m"]}],
"acceptanceCriteria":[{"observationId":"mean","operator":"<","threshold":"25 degC"},{"observationId":"across","operator":">","threshold":"-1 degC"}],"displayUnits":{"temperature":"degC"}}}`, bar, ends)
	mean, early := r.Observations[0], r.Observations[1]
	near.Relative(t, "the end", *mean.Value, 20, 1e-6)
	near.Relative(t, "the peak", mean.Greatest.Value, 40, 1e-6)
	near.Relative(t, "the early value", *early.Value, 22.46, 1e-6)
	near.Absolute(t, "a difference in degC", *r.Observations[2].Value, 0, 1e-6)
	if r.Verdict != study.Pass || mean.Greatest.Time != 10 || early.Time.Value != 1.23 || r.ArtifactCount != 14 {
		t.Errorf("%s", mustJSON(r))
	}
	for _, file := range regexp.MustCompile(`file="([^"]+)"`).FindAllStringSubmatch(a.read(a.path(r.Artifacts[2])), -1) {
		a.read(filepath.Join(filepath.Dir(a.path(r.Artifacts[2])), file[1]))
	}
	if rows := strings.Split(a.read(a.path(r.Artifacts[3])), "\n"); len(rows) != 2002 || rows[0] != "time [s],mean [degC],early [degC],across [degC]" {
		t.Errorf("the history has %d rows, starting %s", len(rows), rows[0])
	}
	middle := use[study.Results](t, a.call, "query_results", `{"jobId":%q,"time":5.01}`, r.JobID)
	if near.Relative(t, "an earlier step", *middle.Observations[0].Value, 30.02, 1e-6); middle.Verdict != study.Fail || *middle.Observations[1].Value != *early.Value {
		t.Errorf("%s", mustJSON(middle))
	}
	if off := use[study.Results](t, a.call, "query_results", `{"jobId":%q,"time":5.015}`, r.JobID); off.Verdict != study.Inconclusive {
		t.Errorf("%s", mustJSON(off))
	}
	a.write("query.json", `{"jobId":"`+r.JobID+`","include":["histories"]}`)
	near.Relative(t, "the history", ask[study.Results](a.user, "call", "query_results", "query.json").Data.Observations[0].History[499].Value, 30, 1e-6)
}

// pipe is 10 mm across and 30 mm long, with 1 mL/s of a light oil.
var pipe = `{"model":` + recipe(`cylinder "radius":5,"height":30`) + `,"mesh":{"maxSize":"2 mm"},
"selections":[{"name":"body","entities":["3:1"]},{"name":"in","where":{"extreme":"-z"}},{"name":"out","where":{"extreme":"+z"}},{"name":"wall","rest":true}],
"physics":{"kind":"laminar-flow","materials":[{"selection":"body","density":"900 kg/m3","dynamicViscosity":"10 cP"}],
"boundaries":[{"selection":"in","kind":"flow-rate","flowRate":"1 mL/s"},{"selection":"out","kind":"pressure","pressure":"1 bar"},{"selection":"wall","kind":"no-slip"}]},
"observations":[{"id":"in","quantity":"pressure_mean","selection":"in"},{"id":"q","quantity":"flow_rate","selection":"out"},
{"id":"drag","quantity":"fluid_force_z","selection":"wall"},{"id":"peak","quantity":"velocity_z_max"}]}`

func TestPipeFlow(t *testing.T) {
	u := newUser(t)
	r, v := u.solve(edit(pipe, "1 bar", "0 Pa"))
	area := math.Pi * 25e-6
	drop := 8 * 0.01 * 0.03 * 1e-6 / (area * 25e-6) // Hagen and Poiseuille
	for id, want := range map[string]float64{"in": drop, "q": 1e-6, "drag": drop * area, "peak": 2e-6 / area} {
		near.Relative(t, id, v[id], want, 5e-3)
	}
	near.Relative(t, "the Reynolds number", r.Checks[len(r.Checks)-1].Value, 900*1e-6/area*0.01/0.01, 0.01)
	_, v = u.solve(pipe)
	near.Relative(t, "the drop at a high pressure", v["in"]-1e5, drop, 5e-3)

	_, v = u.solve(edit(pipe, `"flow-rate","flowRate":"1 mL/s"`, `"velocity","velocity":["0 m/s","0 m/s","10 mm/s"]`))
	near.Relative(t, "the flux of a uniform inlet", v["q"], 0.01*area, 1e-3)
	_, v = u.solve(edit(pipe, "no-slip", "slip"))
	near.Absolute(t, "the drag of a slip wall", v["drag"], 0, 0.01*drop*area+1e-7*1e5*area)
	near.Relative(t, "the speed of a plug", v["peak"], 1e-6/area, 1e-3)

	for cause, edits := range map[string][]string{
		"not laminar": {"1 mL/s", "10 L/s", "2 mm", "3 mm"},
		"no opening":  {`"pressure","pressure":"1 bar"`, `"no-slip"`},
	} {
		if r := u.run(edit(pipe, edits...)); r.OK || !strings.Contains(r.Error.Message, cause) {
			t.Errorf("%s: %v %v", cause, r.Error, r.Data.Diagnostics)
		}
	}
}

// A bar between rollers, with a linear temperature, carries −E α times its mean warming.
func TestThermalStress(t *testing.T) {
	_, v := newUser(t).solve(`{"model":` + bar + `,"selections":[` + ends + `],"mesh":{"maxSize":"5 mm"},"physics":{"kind":"thermal-stress","referenceTemperature":"20 degC",
"thermal":{"kind":"steady-thermal","defaultBoundary":"insulated","materials":[{"selection":"body","conductivity":"50 W/(m.K)"}],
"boundaries":[{"selection":"left","kind":"temperature","temperature":"20 degC"},{"selection":"right","kind":"temperature","temperature":"120 degC"}]},
"structural":{"defaultBoundary":"free","materials":[{"selection":"body","youngsModulus":"200 GPa","poissonRatio":0.3,"thermalExpansion":"12e-6/K"}],
"boundaries":[{"selection":"left","kind":"prescribed-displacement","displacement":["0 m",{"expression":"0.3*6e-4*y","units":"m"},{"expression":"0.3*6e-4*z","units":"m"}]},{"selection":"right","kind":"roller"}]}},
"observations":[{"id":"stress","quantity":"stress_xx_mean"},{"id":"heat","quantity":"heat_rate","selection":"left"}]}`)
	near.Relative(t, "the stress", v["stress"], -200e9*12e-6*50, 2e-3)
	near.Relative(t, "the heat", v["heat"], 10, 1e-6)
}

func TestSmallHoleOnTheDefaultMesh(t *testing.T) {
	_, v := newUser(t).solve(`{"model":` + recipe(`box "size":[200,200,4]`, `translate "input":"a","offset":[100,100,2]`, `cylinder "radius":1,"height":4`, `subtract "inputs":["b","c"]`) + `,
"selections":[` + ends + `,{"name":"y","where":{"extreme":"-y"}},{"name":"z","where":{"extreme":"-z"}}],"physics":{"kind":"static-structural","defaultBoundary":"free",
"materials":[{"selection":"body","youngsModulus":"200 GPa","poissonRatio":0}],"boundaries":[{"selection":"left","kind":"roller"},{"selection":"y","kind":"roller"},
{"selection":"z","kind":"roller"},{"selection":"right","kind":"pressure","pressure":"-1 MPa"}]},"observations":[{"id":"peak","quantity":"stress_xx_max"}]}`)
	near.Relative(t, "Kirsch's peak", v["peak"], 3e6, 0.03)
}

func TestHeatAlongABar(t *testing.T) {
	// 4 W in at one end and 2 W made inside; all leaves by convection at the other.
	r, v := newUser(t).solve(`{"model":` + bar + `,"selections":[` + ends + `,{"name":"sides","rest":true}],
"physics":{"kind":"steady-thermal","materials":[{"selection":"body","conductivity":"50 W/m/K","density":"8 g/cm3"}],
"boundaries":[{"selection":"left","kind":"heat","power":"3 W"},{"selection":"left","kind":"inward-heat-flux","flux":"0.005 W/mm2"},
{"selection":"right","kind":"convection","coefficient":"1000 W/(m2.K)","ambient":"68 degF"},{"selection":"sides","kind":"insulated"}],
"sources":[{"selection":"body","power":"1 W"},{"selection":"body","volumetricHeat":"50000 W/m3"}]},
"observations":[{"id":"hot","quantity":"temperature_max"},{"id":"end","quantity":"temperature_mean","selection":"right"},
{"id":"middle","quantity":"temperature","point":["0 mm","3 mm","5 mm"]},{"id":"mean","quantity":"temperature_mean"},
{"id":"out","quantity":"heat_rate","selection":"right"},{"id":"in","quantity":"heat_rate","selection":"left"},
{"id":"flux","quantity":"heat_flux_magnitude_max"},{"id":"mass","quantity":"mass"}],"displayUnits":{"temperature":"degC"}}`)
	for id, want := range map[string]float64{"end": 50, "hot": 100, "middle": 77.5, "mean": 50 + 20 + 20.0/3, "out": 6, "in": -4, "flux": 30000, "mass": 0.16} {
		near.Relative(t, id, v[id], want, 1e-6)
	}
	if r.Verdict != study.None || r.Loads[0].Area.Value != 2e-4 || r.Loads[1].Total.Value != 1 {
		t.Errorf("%s", mustJSON(r))
	}
}

func TestCurrentInAWire(t *testing.T) {
	_, v := newUser(t).solve(`{"model":` + recipe(`cylinder "radius":5,"height":100`) + `,"mesh":{"maxSize":"2.5 mm"},
"selections":[{"name":"body","entities":["3:1"]},{"name":"in","where":{"normal":"+z"}},{"name":"out","where":{"normal":[0,0,-2]}}],
"physics":{"kind":"dc-conduction","defaultBoundary":"insulated","materials":[{"selection":"body","electricalConductivity":"58 MS/m"}],
"boundaries":[{"selection":"in","kind":"current","current":"200 A"},{"selection":"out","kind":"potential","potential":"48 V"}]},
"observations":[{"id":"r","quantity":"resistance"},{"id":"p","quantity":"joule_power"},{"id":"i","quantity":"current","selection":"out"},
{"id":"v","quantity":"potential_max"},{"id":"j","quantity":"current_density_magnitude_mean"},
{"id":"skin","quantity":"potential","point":["3 mm","4 mm","50 mm"]}]}`)
	area := math.Pi * 25e-6
	r := 0.1 / (58e6 * area)
	v["v"], v["skin"] = v["v"]-48, v["skin"]-48
	for id, want := range map[string]float64{"r": r, "p": 4e4 * r, "i": 200, "v": 200 * r, "j": 200 / area, "skin": 100 * r} {
		near.Relative(t, id, v[id], want, 2e-4) // the mesh's cross-section is this close to the circle
	}
}

func TestShaftInTorsion(t *testing.T) {
	_, v := newUser(t).solve(`{"model":` + recipe(`cylinder "radius":10,"height":60`) + `,"mesh":{"maxSize":1.5,"units":"mm"},
"selections":[{"name":"body","entities":["3:1"]},{"name":"top","where":{"extreme":"+z"}},{"name":"foot","where":{"extreme":"-z"}}],
"physics":{"kind":"static-structural","defaultBoundary":"free","materials":[{"selection":"body","youngsModulus":"208 GPa","poissonRatio":0.3,"yieldStrength":"350 MPa"}],
"boundaries":[{"selection":"foot","kind":"fixed-displacement"},{"selection":"top","kind":"moment","moment":["0 N.m","0 N.m","100 N.m"]}]},
"observations":[{"id":"twist","quantity":"displacement_magnitude_max"},{"id":"torque","quantity":"reaction_moment_z","selection":"foot"},
{"id":"tension","quantity":"principal_stress_1_max"},{"id":"compression","quantity":"principal_stress_3_min"},{"id":"safety","quantity":"safety_factor_min"}]}`)
	polar := math.Pi * 1e-8 / 2
	shear := 100 * 0.01 / polar
	for id, want := range map[string]float64{"twist": shear * 0.06 / 80e9, "torque": -100, "tension": shear, "compression": -shear, "safety": 350e6 / (math.Sqrt(3) * shear)} {
		near.Relative(t, id, v[id], want, 5e-3)
	}
}

func TestCantilever(t *testing.T) {
	_, v := newUser(t).solve(edit(cantilever, `0.3}`, `0,"density":"7850 kg/m3"}`, `"free",`, `"free","gravity":["0 m/s2","10 m/s2","0 m/s2"],`,
		`"observations":[`, `"observations":[{"id":"tip","quantity":"displacement_z_mean","selection":"right"},
{"id":"weight","quantity":"reaction_force_y","selection":"left"},{"id":"root","quantity":"reaction_moment_y","selection":"left"},
{"id":"aboutTip","quantity":"reaction_moment_y","selection":"left","point":["50 mm","0 m","0 m"]},
{"id":"outer","quantity":"stress_xx_max","exclude":{"near":"left","distance":"49.9 mm"}},`))
	bending, shear := 100*1e-3/(3*200e9*0.02*1e-6/12), 1.2*100*0.1/(100e9*2e-4) // Timoshenko's beam
	near.Relative(t, "the deflection", v["tip"], -bending-shear, 1e-3)
	near.Relative(t, "the weight", v["weight"], -7850*2e-5*10, 1e-5)
	near.Relative(t, "the moment at the root", v["root"], -10, 1e-6)
	near.Absolute(t, "the moment about the tip", v["aboutTip"], 0, 1e-5)
	near.Relative(t, "the stress at mid-span", v["outer"], 5/(0.02*1e-4/6), 0.02)
}

func TestBearingLoad(t *testing.T) {
	u := newUser(t)
	lug := edit(cantilever, bar, recipe(`box "size":[100,20,10]`, `extrude "distance":20,"profile":{"origin":[35,0,-10],"circle":5}`, `subtract "inputs":["a","b"]`),
		`{"extreme":"+x"}`, `{"type":"cylinder"}`, `"kind":"force","force":["0 N","0 N","-100 N"]`, `"kind":"bearing","force":["1 kN","0 N","0 N"]`, `"maxSize":5`, `"maxSize":5,"refine":[{"selection":"right","size":1}]`,
		`"observations":[`, `"observations":[{"id":"pull","quantity":"reaction_force_x","selection":"left"},
{"id":"pressed","quantity":"stress_xx","point":["40 mm","0 mm","0 mm"]},{"id":"slack","quantity":"stress_xx","point":["30 mm","0 mm","0 mm"]},`)
	_, v := u.solve(lug)
	peak := 2 * 1000 / (math.Pi * 0.005 * 0.01) // of a cosine pressure
	near.Relative(t, "the reaction", v["pull"], -1000, 1e-6)
	near.Relative(t, "the pressure under the pin", v["pressed"], -peak, 0.04)
	near.Absolute(t, "the pressure behind it", v["slack"], 0, 0.04*peak)
}

func TestVerdicts(t *testing.T) {
	u := newUser(t)
	weak := []string{`0.3}`, `0.3,"yieldStrength":"10 MPa"}`}
	coarse := []string{bar, recipe(`cylinder "radius":10,"height":100`, `rotate "input":"a","axis_start":[0,0,0],"axis_end":[0,1,0],"angle":90`), `"maxSize":5`, `"maxSize":9,"elementOrder":1`}
	for name, c := range map[string]struct {
		edits   []string
		verdict study.Judgement
		status  int
	}{
		"pass":                            {nil, study.Pass, 0},
		"fail":                            {[]string{"0.2 mm", "0.05 mm"}, study.Fail, 3},
		"equal in other units":            {[]string{"displacement_magnitude_max", "mass", "0.3}", `0.3,"density":"1 lb/in3"}`, `"<"`, `">="`, "0.2 mm", "1.2204748818946457 lb"}, study.Pass, 0},
		"yield blocks a pass":             {weak, study.Inconclusive, 3},
		"yield does not block a fail":     {append([]string{"0.2 mm", "0.05 mm"}, weak...), study.Fail, 3},
		"large rotation blocks a pass":    {[]string{"200 GPa", "2 GPa", "0.2 mm", "1 m"}, study.Inconclusive, 3},
		"a wrong volume blocks even that": {append([]string{"0.2 mm", "0 mm"}, coarse...), study.Inconclusive, 3},
	} {
		if r := u.run(edit(cantilever, c.edits...)); r.Data.Verdict != c.verdict || r.status != c.status {
			t.Errorf("%s: %s with status %d: %v %v", name, r.Data.Verdict, r.status, r.Error, r.Data.Diagnostics)
		}
	}
}

func TestSameNumbersOnAnyThreads(t *testing.T) {
	var revisions []string
	for _, threads := range []string{"1", "5"} {
		u := newUser(t)
		u.env = []string{"GOMAXPROCS=" + threads}
		r, _ := u.solve(edit(cantilever, `"maxSize":5`, `"maxSize":2.5`))
		revisions = append(revisions, r.Artifacts[1].Revision)
	}
	if revisions[0] != revisions[1] {
		t.Error("the result files differ")
	}
}

const readBack = `
import json, sys, meshio, numpy as np
msh, vtu = meshio.read(sys.argv[1]), meshio.read(sys.argv[2])
cells = lambda m: m.points[m.cells_dict["tetra10"]]
p = cells(vtu)
print(json.dumps({
  "sag": np.linalg.norm(vtu.point_data["displacement"], axis=1).max(), "stress": vtu.point_data["vonmises"].max(),
  "length": np.ptp(msh.points[:, 0]), "groups": len(msh.field_data), "differ": abs(cells(msh) - p).max(),
  "middles": abs(p[:, 4:] - (p[:, [0, 1, 0, 0, 1, 2]] + p[:, [1, 2, 2, 3, 3, 3]]) / 2).max()}))
`

func TestMeshioReadsTheFiles(t *testing.T) {
	python := ""
	for _, candidate := range []string{"python3", "/usr/bin/python3"} {
		if exec.Command(candidate, "-c", "import meshio").Run() == nil {
			python = candidate
		}
	}
	if python == "" {
		t.Skip("no Python with meshio is installed")
	}
	u := newUser(t)
	r, want := u.solve(edit(cantilever, `"observations":[`, `"observations":[{"id":"stress","quantity":"von_mises_stress_max"},`))
	want["length"], want["groups"], want["differ"], want["middles"] = 0.1, 3, 0, 0
	out, err := exec.Command(python, "-c", readBack, u.path(r.Artifacts[0]), u.path(r.Artifacts[1])).CombinedOutput()
	var got map[string]float64
	if err != nil || json.Unmarshal(out[strings.LastIndex(string(out), "{"):], &got) != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name, value := range want {
		near.Relative(t, name, got[name], value, 1e-14)
	}
}
