package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/study"
)

// A thin ring buckles at 3EI/R³ under a fluid's pressure, and at 4EI/R³ under dead loads.
func TestRingUnderPressure(t *testing.T) {
	model := recipe(`cylinder "radius":50.5,"height":2`, `cylinder "radius":49.5,"height":2`, `subtract "inputs":["a","b"]`,
		`box "size":[60,60,4]`, `translate "input":"d","offset":[30,30,1]`, `intersect "inputs":["c","e"]`)
	_, v := newUser(t).solve(`{"model":` + model + `,"mesh":{"maxSize":"1.2 mm"},"selections":[{"name":"body","where":{"dimension":3}},
{"name":"x","where":{"extreme":"-x"}},{"name":"y","where":{"extreme":"-y"}},{"name":"z","where":{"extreme":"-z"}},{"name":"out","where":{"radius":"50.5 mm"}}],
"physics":{"kind":"buckling","defaultBoundary":"free","materials":[{"selection":"body","youngsModulus":"200 GPa","poissonRatio":0}],
"boundaries":[{"selection":"x","kind":"roller"},{"selection":"y","kind":"roller"},{"selection":"z","kind":"roller"},{"selection":"out","kind":"pressure","pressure":"0.1 MPa"}]},
"observations":[{"id":"factor","quantity":"buckling_factor","mode":1}]}`)
	near.Relative(t, "the factor", v["factor"], 3*200e3/12/(50*50*50)/0.1, 0.01)
}

var couette = `{"model":` + bar + `,"mesh":{"maxSize":"6 mm"},"selections":[` + ends + `,{"name":"lid","where":{"extreme":"+z"}}],
"physics":{"kind":"laminar-flow","defaultBoundary":"no-slip","materials":[{"selection":"body","density":"1000 kg/m3","dynamicViscosity":"1 Pa.s"}],
"boundaries":[{"selection":"left","kind":"flow-rate","flowRate":"2 mL/s"},{"selection":"right","kind":"pressure","pressure":"0 Pa"},
{"selection":"lid","kind":"velocity","velocity":["20 mm/s","0 m/s","0 m/s"]}]},
"observations":[{"id":"q","quantity":"flow_rate","selection":"right"},{"id":"lid","quantity":"velocity_x_max","selection":"lid"}]}`

func TestInletsKeepTheirFlux(t *testing.T) {
	u := newUser(t)
	uniform := []string{`"flow-rate","flowRate":"2 mL/s"`, `"velocity","velocity":["10 mm/s","0 m/s","0 m/s"]`}
	for name, edits := range map[string][]string{
		"a rate beside a moving wall":     nil,
		"a velocity beside a moving wall": uniform,
		"both ends in one selection": {
			`"flow-rate","flowRate":"2 mL/s"},{"selection":"right","kind":"pressure","pressure":"0 Pa"`, uniform[1],
			`"selection":"left"`, `"selection":"both"`, `{"name":"lid"`, `{"name":"both","entities":["2:1","2:2"]},{"name":"lid"`,
		},
	} {
		_, v := u.solve(edit(couette, edits...))
		near.Relative(t, name, v["q"], 2e-6, 1e-6)
		near.Relative(t, name+": the wall's speed", v["lid"], 0.02, 1e-9)
	}
}

// A fluid that turns as a rigid body has no viscous stress.
func TestRigidRotationExertsNoForce(t *testing.T) {
	_, v := newUser(t).solve(`{"model":` + bar + `,"mesh":{"maxSize":"8 mm"},"selections":[` + ends + `,{"name":"all","where":{"dimension":2}}],
"physics":{"kind":"laminar-flow","materials":[{"selection":"body","density":"1e-3 kg/m3","dynamicViscosity":"1000 Pa.s"}],
"boundaries":[{"selection":"all","kind":"velocity","velocity":[{"expression":"-y","units":"m/s"},{"expression":"x","units":"m/s"},"0 m/s"]}]},
"observations":[{"id":"shear","quantity":"fluid_force_y","selection":"right"}]}`)
	near.Absolute(t, "the shear", v["shear"], 0, 1e-4*1000*200e-6)
}

func TestSuddenInflowKeepsItsPressure(t *testing.T) {
	_, v := newUser(t).solve(edit(pipe, "1 bar", "0 Pa", "2 mm", "3 mm", `"laminar-flow",`, `"laminar-flow","regime":{"mode":"transient","time":{"timestep":"0.01 s","steps":2,"order":2}},`))
	if steady := 8 * 0.01 * 0.03 * 1e-6 / (3.1416 * 25e-6 * 25e-6); v["in"] < steady {
		t.Errorf("the drop %g is below the steady one, %g", v["in"], steady)
	}
}

func TestOnlyTheFlowAcrossAnInletIsScaled(t *testing.T) {
	_, v := newUser(t).solve(edit(couette, `["20 mm/s","0 m/s","0 m/s"]`, `["20 mm/s","0 m/s","-0.03 mm/s"]`))
	near.Relative(t, "the speed along the face", v["lid"], 0.02, 1e-9)
}

func TestDecayedFlowStillBalances(t *testing.T) {
	r, v := newUser(t).solve(edit(pipe, "1 bar", "0 Pa", "2 mm", "3 mm", `"flow-rate","flowRate":"1 mL/s"`, `"pressure","pressure":{"expression":"step(1.5-t)","units":"Pa"}`,
		`"laminar-flow",`, `"laminar-flow","regime":{"mode":"transient","time":{"timestep":"1 s","steps":40,"order":2}},`))
	near.Absolute(t, "the flow that is left", v["q"], 0, 1e-12)
	if i := slices.IndexFunc(r.Checks, func(c study.Check) bool { return c.Name == "mass_balance" }); r.Checks[i].Status != study.Pass {
		t.Error(r.Checks[i].Message)
	}
}

func TestDoubtBlocksAPass(t *testing.T) {
	u := newUser(t)
	column := edit(cantilever, "static-structural", "buckling", `["0 N","0 N","-100 N"]`, `["-20 kN","0 N","0 N"]`)
	heated := `{"model":` + bar + `,"selections":[` + ends + `],"mesh":{"maxSize":"10 mm"},"physics":{"kind":"transient-thermal","defaultBoundary":"insulated",
"materials":[{"selection":"body","conductivity":"45 W/(m.K)","density":"7850 kg/m3","heatCapacity":"470 J/(kg.K)"}],"initialTemperature":"20 degC","time":{"timestep":"1 s","steps":10},
"boundaries":[{"selection":"left","kind":"heat","power":{"expression":"1000*step(0.5-t)","units":"W"}}]},
"observations":[{"id":"hot","quantity":"temperature_max"}],"acceptanceCriteria":[{"observationId":"hot","operator":"<","threshold":"900 degC"}]}`
	for reason, document := range map[string]string{
		"stability":          edit(column, "-20 kN", "-200 kN", "0.2 mm", "1 m"),
		"yields at":          edit(column, "0.3}", `0.3,"yieldStrength":"250 MPa"}`, `"displacement_magnitude_max"`, `"buckling_factor","mode":1`, `"<"`, `">"`, `"0.2 mm"`, "3"),
		"load_sampling":      heated,
		"temperature_bounds": edit(heated, `"heat","power":{"expression":"1000*step(0.5-t)","units":"W"}`, `"temperature","temperature":"500 degC"`, `"1 s"`, `"0.01 s"`),
	} {
		r := u.run(document)
		if !slices.ContainsFunc(r.Data.Acceptance, func(a study.Acceptance) bool {
			return a.Status == study.Inconclusive && strings.Contains(a.Reason, reason)
		}) {
			t.Errorf("%s: %v %v", reason, r.Error, r.Data.Acceptance)
		}
	}
	if r := u.run(edit(heated, "step(0.5-t)", "step(3.001-t)", "900 degC", "550 degC")); r.Data.Verdict != study.Pass || !strings.Contains(r.Data.Acceptance[0].Reason, "but not at") {
		t.Errorf("an earlier peak: %v %v", r.Error, r.Data.Acceptance)
	}
}
