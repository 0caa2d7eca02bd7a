package main

import (
	"math"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/study"
)

const sides = ends + `,{"name":"front","where":{"extreme":"-y"}},{"name":"back","where":{"extreme":"+y"}},{"name":"bottom","where":{"extreme":"-z"}},{"name":"top","where":{"extreme":"+z"}}`

// The centre of a small square of side a on a large block rises by 2 q a asinh(1) / π k, less
// what the cooled face at a depth d takes, P ln 2 / 2π k d.
func TestNarrowLoadIsFound(t *testing.T) {
	u := newUser(t)
	spot := `{"model":` + recipe(`box "size":[200,200,10]`) + `,"selections":[` + sides + `],"mesh":{"tolerance":0.03},"physics":{"kind":"steady-thermal","defaultBoundary":"insulated",
"materials":[{"selection":"body","conductivity":"50 W/(m.K)"}],"boundaries":[{"selection":"bottom","kind":"temperature","temperature":"300 K"},
{"selection":"top","kind":"inward-heat-flux","flux":{"expression":"2e7*step(5e-4-abs(x-0.013))*step(5e-4-abs(y))","units":"W/m2"}}]},
"observations":[{"id":"hot","quantity":"temperature_max"},{"id":"q","quantity":"heat_rate","selection":"bottom"}],"acceptanceCriteria":[{"observationId":"hot","operator":"<","threshold":"350 K"}]}`
	r, _ := u.solve(spot)
	covers(t, r.Observations[0], study.Converged, 300+4e4*math.Asinh(1)/(50*math.Pi)-20*math.Ln2/math.Pi, 0)
	if covers(t, r.Observations[1], study.Converged, 20, 0); r.Verdict != study.Fail {
		t.Errorf("%s", mustJSON(r))
	}
	r, _ = u.solve(edit(spot, `"tolerance":0.03`, `"maxSize":"20 mm"`))
	if r.Verdict != study.Inconclusive || r.Observations[0].Trust != study.Unconverged || !strings.Contains(r.Acceptance[0].Reason, "load_resolution") {
		t.Errorf("on a given mesh: %s", mustJSON(r))
	}
}

// The ripple is zero at the end of every step, and adds 18 J to the 90.
func TestRippleBetweenStepsIsInTheBar(t *testing.T) {
	r, _ := newUser(t).solve(`{"model":` + recipe(`box "size":[10,10,2]`) + `,"selections":[` + sides + `],"mesh":{"maxSize":"2 mm"},"physics":{"kind":"transient-thermal","defaultBoundary":"insulated",
"materials":[{"selection":"body","conductivity":"50 W/(m.K)","density":"8000 kg/m3","heatCapacity":"500 J/(kg.K)"}],"initialTemperature":"300 K","time":{"timestep":"0.1 s","steps":100,"order":2},
"boundaries":[{"selection":"top","kind":"heat","power":{"expression":"step(t-1)*(10+4*sin(100*pi*t)^2)","units":"W"}}]},"observations":[{"id":"mean","quantity":"temperature_mean"}]}`)
	covers(t, r.Observations[0], study.Unconverged, 300+108/0.8, 0)
}

// The sheet sags by 0.00126 q a⁴/D = 13.8 µm, which no order finds on such a mesh.
func TestLockedSheetDecidesNothing(t *testing.T) {
	u := newUser(t)
	sheet := `{"model":` + recipe(`box "size":[200,200,0.2]`) + `,"selections":[` + sides + `],"mesh":{"maxSize":"60 mm"},"physics":{"kind":"static-structural","defaultBoundary":"free",` + steel + `,
"boundaries":[{"selection":"top","kind":"pressure","pressure":"1 Pa"},{"selection":"left","kind":"fixed-displacement"},{"selection":"right","kind":"fixed-displacement"},
{"selection":"front","kind":"fixed-displacement"},{"selection":"back","kind":"fixed-displacement"}]},
"observations":[{"id":"sag","quantity":"displacement_magnitude_max"}],"acceptanceCriteria":[{"observationId":"sag","operator":"<","threshold":"12 um"}]}`
	for _, mesh := range []string{`"60 mm"`, `"60 mm","elementOrder":1`} {
		if r, _ := u.solve(edit(sheet, `"60 mm"`, mesh)); r.Verdict != study.Inconclusive {
			t.Errorf("%s: %s", mesh, mustJSON(r))
		}
	}
	// Nearly every corner of this one is held, which leaves multigrid nothing to coarsen.
	u.solve(edit(sheet, "200,0.2]", "200,1]", `"60 mm"`, `"40 mm","elementOrder":1`))
}

func TestWhatIsSingular(t *testing.T) {
	u := newUser(t)
	pulled := func(model string) string {
		return edit(cantilever, bar, model, "0.3}", "0.1}", tipForce, `"kind":"pressure","pressure":"-100 MPa"`, `"displacement_magnitude_max"`, `"von_mises_stress_max"`, "0.2 mm", "1 GPa")
	}
	for name, c := range map[string]struct {
		document string
		singular bool
	}{
		"a dimple beside a clamp": {edit(pulled(recipe(`box "size":[60,20,20]`, `sphere "radius":1`, `translate "input":"b","offset":[-27,0,10]`, `subtract "inputs":["a","c"]`)), `"maxSize":5`, `"tolerance":0.05`), false},
		"the tip of a conical hole": {edit(pulled(recipe(`box "size":[60,20,20]`, `cone "radius1":0,"radius2":5,"height":4`, `translate "input":"b","offset":[0,0,7]`, `subtract "inputs":["a","c"]`)),
			`"maxSize":5`, `"maxSize":5,"refine":[{"selection":"hole","size":1}]`, ends, ends+`,{"name":"hole","where":{"type":"cone"}}`), true},
		"a square corner of a skew conductor": {`{"model":` + recipe(`box "size":[40,20,2]`, `rotate "input":"a","axis_start":[0,0,0],"axis_end":[0,0,1],"angle":45`) + `,"mesh":{"maxSize":"2 mm"},
"selections":[{"name":"body","where":{"dimension":3}},{"name":"a","where":{"normal":[-1,-1,0]}},{"name":"b","where":{"normal":[1,1,0]}}],
"physics":{"kind":"steady-thermal","defaultBoundary":"insulated","materials":[{"selection":"body","conductivity":["30 W/(m.K)","3 W/(m.K)","3 W/(m.K)"]}],
"boundaries":[{"selection":"a","kind":"temperature","temperature":"300 K"},{"selection":"b","kind":"temperature","temperature":"310 K"}]},"observations":[{"id":"peak","quantity":"heat_flux_magnitude_max"}]}`, true},
	} {
		if r, _ := u.solve(c.document); (r.Observations[0].Trust == study.Singular) != c.singular {
			t.Errorf("%s: %s", name, mustJSON(r.Observations[0]))
		}
	}
}

// The modes of a stiff body on soft springs lie decades below its own.
func TestSoftSprings(t *testing.T) {
	r, v := newUser(t).solve(`{"model":` + recipe(`box "size":[100,100,10]`) + `,"selections":[` + sides + `],"mesh":{"maxSize":"20 mm"},"physics":{"kind":"modal","modes":6,"defaultBoundary":"free",
"materials":[{"selection":"body","youngsModulus":"200 GPa","poissonRatio":0.3,"density":"7850 kg/m3"}],
"boundaries":[{"selection":"bottom","kind":"elastic-support","stiffness":"50 N/mm"},{"selection":"top","kind":"point-mass","mass":"5 kg","at":["0 m","0 m","55 mm"]}]},
"observations":[{"id":"bounce","quantity":"eigenfrequency","mode":3},{"id":"yaw","quantity":"eigenfrequency","mode":4}]}`)
	allConverged(t, r)
	near.Relative(t, "the bounce", v["bounce"], math.Sqrt(5e4/5.785)/(2*math.Pi), 1e-4)
	near.Relative(t, "the yaw", v["yaw"], math.Sqrt(5e4/0.785)/(2*math.Pi), 1e-4)
}
