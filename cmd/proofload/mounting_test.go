package main

import (
	"math"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/study"
)

const tipForce = `"kind":"force","force":["0 N","0 N","-100 N"]`

// agrees compares with closed forms, and logs how near they are.
func agrees(t *testing.T, got, want map[string]float64, tolerance float64) {
	t.Helper()
	for id, value := range want {
		t.Logf("%s: %+.4f%%", id, 100*(got[id]/value-1))
		near.Relative(t, id, got[id], value, tolerance)
	}
}

// root finds where f, which is positive at lo, changes sign.
func root(f func(float64) float64, lo, hi float64) float64 {
	for range 60 {
		if middle := (lo + hi) / 2; f(middle) > 0 {
			lo = middle
		} else {
			hi = middle
		}
	}
	return lo
}

// slender is 400 × 10 × 5 mm of a steel without Poisson's ratio, clamped at x = −200 mm.
func slender(kind, load, observations string) string {
	return `{"model":` + recipe(`box "size":[400,10,5]`) + `,"selections":[` + ends + `],"mesh":{"maxSize":"5 mm"},"physics":{"kind":` + kind + `,"defaultBoundary":"free",
"materials":[{"selection":"body","youngsModulus":"200 GPa","poissonRatio":0,"density":"8000 kg/m3"}],
"boundaries":[{"selection":"left","kind":"fixed-displacement"},{"selection":"right",` + load + `}]},"observations":[` + observations + `]}`
}

const slenderEI, slenderMass = 200e9 * 0.01 * 125e-9 / 12, 0.16

func TestTipMass(t *testing.T) {
	u := newUser(t)
	payload := `"kind":"point-mass","mass":"320 g","at":["200 mm","0 m","0 m"]`
	modal := slender(`"modal","modes":7`, payload, `{"id":"f","quantity":"eigenfrequency","mode":1}`)
	r, v := u.solve(modal)
	β := root(func(β float64) float64 {
		return 1 + math.Cos(β)*math.Cosh(β) + 2*β*(math.Cos(β)*math.Sinh(β)-math.Sin(β)*math.Cosh(β))
	}, 0.1, 1.875)
	agrees(t, v, map[string]float64{"f": β * β / (2 * math.Pi) * math.Sqrt(slenderEI/(slenderMass*0.064))}, 2e-3)
	allConverged(t, r)

	r, _ = u.solve(edit(modal, `{"selection":"left","kind":"fixed-displacement"},`, ``))
	whole := 0.0
	for _, mode := range r.Modes {
		whole += mode.EffectiveMass[2]
	}
	if near.Relative(t, "the mass of the rigid modes", whole, 0.48, 1e-5); !r.Modes[5].Rigid || r.Modes[6].Rigid {
		t.Errorf("%s", mustJSON(r.Modes))
	}

	static := slender(`"static-structural","gravity":["0 m/s2","0 m/s2","-1 m/s2"]`, edit(payload, "200 mm", "300 mm"), `{"id":"m","quantity":"reaction_moment_y","selection":"left"}`)
	_, v = u.solve(static)
	agrees(t, v, map[string]float64{"m": -0.32*0.5 - slenderMass*0.2}, 1e-5)
	if r := u.run(edit(static, `,"gravity":["0 m/s2","0 m/s2","-1 m/s2"]`, ``)); r.OK || !strings.Contains(r.Error.Message, "no effect") {
		t.Errorf("a mass without gravity: %v", r.Error)
	}
}

func TestRemoteForce(t *testing.T) {
	u := newUser(t)
	_, v := u.solve(slender(`"static-structural"`, `"kind":"remote-force","force":["0 N","0 N","-2 N"],"at":["300 mm","40 mm","0 m"]`,
		`{"id":"force","quantity":"reaction_force_z","selection":"left"},{"id":"bending","quantity":"reaction_moment_y","selection":"left"},
{"id":"torque","quantity":"reaction_moment_x","selection":"left"},{"id":"tip","quantity":"displacement_z_mean","selection":"right"}`))
	agrees(t, v, map[string]float64{"force": 2, "bending": -1, "torque": 0.08}, 1e-5)
	agrees(t, v, map[string]float64{"tip": -(2*0.064/3 + 0.2*0.16/2) / slenderEI}, 1e-3)

	// A column that is pushed through a rigid arm a buckles when kL tan kL = L/a.
	_, v = u.solve(slender(`"buckling"`, `"kind":"remote-force","force":["-1 N","0 N","0 N"],"at":["400 mm","0 m","0 m"]`, `{"id":"load","quantity":"buckling_factor","mode":1}`))
	kL := root(func(x float64) float64 { return 2 - x*math.Tan(x) }, 0, 1.57)
	agrees(t, v, map[string]float64{"load": slenderEI * kL * kL / 0.16}, 2e-3)
}

func TestElasticSupport(t *testing.T) {
	u := newUser(t)
	sprung := edit(cantilever, `"kind":"fixed-displacement"`, `"kind":"elastic-support","stiffness":"2 kN/mm"`, `["0 N","0 N","-100 N"]`, `["100 N","0 N","0 N"]`, "0.3}", `0,"density":"8000 kg/m3"}`,
		`"displacement_magnitude_max"`, `"displacement_x_max"},{"id":"force","quantity":"reaction_force_x","selection":"left"`)
	for _, stiffness := range []string{`"2 kN/mm"`, `["10 N/mm3","1 N/m","5 N/mm3"]`} {
		r, v := u.solve(edit(sprung, `"2 kN/mm"`, stiffness))
		agrees(t, v, map[string]float64{"sag": 100/2e6 + 100*0.1/(200e9*2e-4), "force": -100}, 1e-5)
		allConverged(t, r)
	}
	if r := u.run(edit(sprung, `"2 kN/mm"`, `["2 kN/mm","0 N/mm","2 kN/mm"]`)); r.OK || !strings.Contains(r.Error.Message, "slide along y") {
		t.Errorf("a spring that holds too little: %v", r.Error)
	}
	r, _ := u.solve(edit(sprung, `"static-structural"`, `"modal","modes":6`, `"2 kN/mm"`, `["2 kN/mm","0 N/mm","0 N/mm"]`, `,{"selection":"right","kind":"force","force":["100 N","0 N","0 N"]}`, ``,
		`"displacement_x_max"},{"id":"force","quantity":"reaction_force_x","selection":"left"`, `"eigenfrequency","mode":6`, "0.2 mm", "1 Hz"))
	κ := root(func(x float64) float64 { return 2e6*0.1/(200e9*2e-4) - x*math.Tan(x) }, 0, 1.5) // a rod on a spring
	if covers(t, r.Observations[0], study.Converged, κ*5000/0.1/(2*math.Pi), 1e-6); !r.Modes[2].Rigid || r.Modes[3].Rigid {
		t.Errorf("%s", mustJSON(r.Modes))
	}
}

// A link on a pin and a roller is statically determinate.
func TestPin(t *testing.T) {
	u := newUser(t)
	link := edit(cantilever, bar, recipe(`box "size":[100,20,10]`, `extrude "distance":20,"profile":{"origin":[-35,0,-10],"circle":5}`, `subtract "inputs":["a","b"]`),
		`{"extreme":"-x"}}`, `{"type":"cylinder"}},{"name":"side","where":{"extreme":"+y"}}`, `"fixed-displacement"`, `"pin"`, `"right",`+tipForce, `"side","kind":"force","force":["0 N","-85 N","0 N"]`,
		`"observations":[`, `"observations":[{"id":"share","quantity":"reaction_force_y","selection":"left"},{"id":"turning","quantity":"reaction_moment_z","selection":"left"},`)
	if r := u.run(link); r.OK || !strings.Contains(r.Error.Message, "free to rotate about z through (-35, 0,") {
		t.Errorf("a pin alone: %v", r.Error)
	}
	_, v := u.solve(edit(link, `"boundaries":[`, `"boundaries":[{"selection":"right","kind":"prescribed-displacement","displacement":[null,"0 m",null]},`))
	near.Relative(t, "the pin's share", v["share"], 50, 1e-3)
	near.Absolute(t, "the pin's moment", v["turning"], 0, 1e-3*85*0.035)
}

// A thin disc with a hole peaks at its bore, at ρ ω² ((3 + ν) b² + (1 − ν) a²) / 4.
func TestSpinningDisc(t *testing.T) {
	model := recipe(`cylinder "radius":100,"height":1`, `cylinder "radius":20,"height":1`, `subtract "inputs":["a","b"]`, `box "size":[120,120,4]`, `translate "input":"d","offset":[60,60,1]`, `intersect "inputs":["c","e"]`)
	disc := `{"model":` + model + `,"selections":[{"name":"body","where":{"dimension":3}},{"name":"x","where":{"extreme":"-x"}},{"name":"y","where":{"extreme":"-y"}},{"name":"z","where":{"extreme":"-z"}}],
"physics":{"kind":"static-structural","defaultBoundary":"free","rotation":{"speed":"6000 rpm","axis":"+z","point":["0 m","0 m","0 m"]},
"materials":[{"selection":"body","youngsModulus":"200 GPa","poissonRatio":0.3,"density":"8000 kg/m3"}],
"boundaries":[{"selection":"x","kind":"roller"},{"selection":"y","kind":"roller"},{"selection":"z","kind":"roller"}]},
"observations":[{"id":"hoop","quantity":"principal_stress_1_max"},{"id":"bore","quantity":"displacement_x","point":["20 mm","0 m","0 m"]}]}`
	u := newUser(t)
	r, v := u.solve(disc)
	hoop := 8000 * 4e4 * math.Pi * math.Pi * (3.3*0.01 + 0.7*4e-4) / 4
	agrees(t, v, map[string]float64{"hoop": hoop, "bore": hoop * 0.02 / 200e9}, 0.01)
	allConverged(t, r)
	if r := u.run(edit(disc, "6000 rpm", "100 Hz")); r.OK || !strings.Contains(r.Error.Message, "rpm, rad/s or rev/s") {
		t.Errorf("a speed in Hz: %v", r.Error)
	}
}
