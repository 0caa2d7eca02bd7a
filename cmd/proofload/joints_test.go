package main

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/study"
)

const halves = ends + `,{"name":"a","where":{"dimension":3,"near":["-25 mm","0 m","0 m"]}},{"name":"b","where":{"dimension":3,"near":["25 mm","0 m","0 m"]}},
{"name":"seam","where":{"of":"a","normal":"+x"}}`

// cutBar is the bar as two solids that meet at x = 0.
var cutBar = recipe(`box "size":[50,20,10]`, `translate "input":"a","offset":[-25,0,0]`, `translate "input":"a","offset":[25,0,0]`, `assemble "inputs":["b","c"]`)

var pasted = `{"model":` + cutBar + `,"selections":[` + halves + `],"mesh":{"maxSize":"6 mm"},"physics":{"kind":"steady-thermal","defaultBoundary":"insulated",
"materials":[{"selection":"a","conductivity":"200 W/(m.K)"},{"selection":"b","conductivity":["50 W/(m.K)","1 W/(m.K)","3 W/(m.K)"]}],
"interfaces":[{"between":["a","b"],"conductance":"2000 W/(m2.K)"}],
"boundaries":[{"selection":"left","kind":"heat","power":"4 W"},{"selection":"right","kind":"temperature","temperature":"300 K"}]},
"observations":[{"id":"hot","quantity":"temperature_max"},{"id":"near","quantity":"temperature_mean","selection":"seam"},{"id":"far","quantity":"temperature_max","selection":"b"},
{"id":"across","quantity":"heat_rate","between":["a","b"]},{"id":"back","quantity":"heat_rate","between":["b","a"]},{"id":"face","quantity":"heat_rate","selection":"seam"}]}`

func allConverged(t *testing.T, r study.Results) {
	t.Helper()
	for _, o := range r.Observations {
		if o.Trust != study.Converged {
			t.Errorf("%s", mustJSON(o))
		}
	}
}

// The resistances are 1.25, 2.5 and 5 K/W.
func TestContactConductance(t *testing.T) {
	u := newUser(t)
	for name, edits := range map[string][]string{
		"by area": nil, "as a total": {"2000 W/(m2.K)", "0.4 W/K"}, "linear": {`"6 mm"`, `"6 mm","elementOrder":1`}, "adaptive": {`"maxSize":"6 mm"`, ``},
	} {
		r, v := u.solve(edit(pasted, edits...))
		allConverged(t, r)
		for id, want := range map[string]float64{"hot": 335, "near": 330, "far": 320, "across": 4, "back": -4, "face": 4} {
			near.Absolute(t, name+": "+id, v[id], want, 1e-5)
		}
	}
	_, v := u.solve(edit(pasted, "2000 W", "1e12 W"))
	near.Absolute(t, "a nearly perfect contact", v["hot"], 325, 1e-4)
	_, v = u.solve(edit(pasted, `"selection":"left","kind":"heat"`, `"selection":"seam","kind":"heat"`))
	near.Absolute(t, "heat on one side", v["hot"], 330, 1e-5)
	near.Absolute(t, "and across", v["across"], 4, 1e-5)

	for cause, edits := range map[string][]string{
		"solid in common":  {`["a","b"],"cond`, `["a","body"],"cond`},
		"two conductances": {`"interfaces":[`, `"interfaces":[{"between":["b","a"],"conductance":"1 W/K"},`},
		"holds faces":      {`["a","b"],"cond`, `["a","left"],"cond`},
		"three items":      {`,"3 W/(m.K)"`, ``},
	} {
		if r := u.run(edit(pasted, edits...)); r.OK || !strings.Contains(r.Error.Message, cause) {
			t.Errorf("%s: %v", cause, r.Error)
		}
	}
}

// Two bodies of capacity C that conduct well and share a conductance G, with a power P
// into one, exchange P (1 − exp(−2 G t / C)) / 2.
func TestContactInTime(t *testing.T) {
	r, _ := newUser(t).solve(`{"model":` + cutBar + `,"selections":[` + halves + `],"mesh":{"maxSize":"10 mm"},"physics":{"kind":"transient-thermal","defaultBoundary":"insulated",
"materials":[{"selection":"body","conductivity":"1e6 W/(m.K)","density":"1000 kg/m3","heatCapacity":"1000 J/(kg.K)"}],"interfaces":[{"between":["a","b"],"conductance":"0.5 W/K"}],
"boundaries":[],"sources":[{"selection":"a","power":"4 W"}],"initialTemperature":"300 K","time":{"timestep":"0.25 s","steps":40,"order":2}},
"observations":[{"id":"across","quantity":"heat_rate","between":["a","b"]}]}`)
	covers(t, r.Observations[0], study.Converged, 2*(1-math.Exp(-1)), 1e-4)
}

// A bolted joint adds its resistance, and its loss appears as heat on both sides.
func TestElectricalJoint(t *testing.T) {
	r, v := newUser(t).solve(`{"model":` + cutBar + `,"selections":[` + halves + `],"mesh":{"maxSize":"6 mm"},"physics":{"kind":"joule-heating",
"electrical":{"defaultBoundary":"insulated","materials":[{"selection":"body","electricalConductivity":"50 MS/m"}],"interfaces":[{"between":["a","b"],"conductance":"1e5 S"}],
"boundaries":[{"selection":"left","kind":"current","current":"500 A"},{"selection":"right","kind":"potential","potential":"0 V"}]},
"thermal":{"defaultBoundary":"insulated","materials":[{"selection":"body","conductivity":"400 W/(m.K)"}],"boundaries":[{"selection":"right","kind":"temperature","temperature":"300 K"}]}},
"observations":[{"id":"r","quantity":"resistance"},{"id":"i","quantity":"current","between":["a","b"]},{"id":"q","quantity":"heat_rate","selection":"right"},
{"id":"half","quantity":"heat_rate","between":["a","b"]},{"id":"hot","quantity":"temperature_max"}]}`)
	allConverged(t, r)
	for id, want := range map[string]float64{"r": 2e-5, "i": 500, "q": 5, "half": 2.5, "hot": 300 + 2.5*1.25/2 + 2.5*0.625} {
		near.Relative(t, id, v[id], want, 1e-6)
	}
}

func TestSectionForces(t *testing.T) {
	r, v := newUser(t).solve(edit(cantilever, bar, cutBar, ends, halves, `"free",`, `"free","gravity":["0 m/s2","10 m/s2","0 m/s2"],`, "0.3}", `0.3,"density":"8000 kg/m3"}`,
		`"observations":[`, `"observations":[{"id":"shear","quantity":"reaction_force_z","between":["a","b"]},{"id":"weight","quantity":"reaction_force_y","selection":"seam"},
{"id":"bending","quantity":"reaction_moment_y","between":["a","b"]},{"id":"atTip","quantity":"reaction_moment_y","between":["b","a"],"point":["50 mm","0 m","0 m"]},`))
	allConverged(t, r)
	for id, want := range map[string]float64{"shear": -100, "weight": 0.8, "bending": 5, "atTip": 0} {
		near.Absolute(t, id, v[id], want, 1e-5)
	}
}

// A wire with cooled ends rises by (1/cos(mL/2) − 1)/α, where m² = J² α / (σ k). It runs
// away when mL reaches π.
func TestResistivityThatRisesWithTemperature(t *testing.T) {
	u := newUser(t)
	const α, σ, k, area = 0.004, 58e6, 400, 2e-4
	wire := func(angle float64) string {
		return fmt.Sprintf(`{"model":%s,"selections":[%s],"physics":{"kind":"joule-heating",
"electrical":{"defaultBoundary":"insulated","materials":[{"selection":"body","electricalConductivity":"58 MS/m","temperatureCoefficient":"0.004 1/K","referenceTemperature":"300 K"}],
"boundaries":[{"selection":"left","kind":"current","current":"%g A"},{"selection":"right","kind":"potential","potential":"0 V"}]},
"thermal":{"defaultBoundary":"insulated","materials":[{"selection":"body","conductivity":"400 W/(m.K)"}],
"boundaries":[{"selection":"left","kind":"temperature","temperature":"300 K"},{"selection":"right","kind":"temperature","temperature":"300 K"}]}},"mesh":{"maxSize":"10 mm"},
"observations":[{"id":"hot","quantity":"temperature","point":["0 m","0 m","0 m"]},{"id":"r","quantity":"resistance"}],"acceptanceCriteria":[{"observationId":"hot","operator":"<","threshold":"3000 K"}]}`,
			bar, ends, area*angle/0.05*math.Sqrt(σ*k/α))
	}
	for _, angle := range []float64{0.7, 1.45} {
		r, v := u.solve(wire(angle))
		rise, resistance := (1/math.Cos(angle)-1)/α, 0.1/(σ*area)*math.Tan(angle)/angle
		t.Logf("rise %.4f%%, resistance %.4f%%", 100*((v["hot"]-300)/rise-1), 100*(v["r"]/resistance-1))
		near.Relative(t, "the rise", v["hot"]-300, rise, 5e-3)
		covers(t, r.Observations[0], study.Converged, 300+rise, 0)
		if covers(t, r.Observations[1], study.Converged, resistance, 0); r.Verdict != study.Pass {
			t.Errorf("%s", mustJSON(r))
		}
	}
	for _, angle := range []float64{1.58, 3} {
		if r := u.run(wire(angle)); r.OK || !strings.Contains(r.Error.Message, "Thermal runaway") {
			t.Errorf("at %g: %v %v", angle, r.Error, r.Data.Observations)
		}
	}
	r := u.run(edit(wire(0.7), `,"temperatureCoefficient":"0.004 1/K","referenceTemperature":"300 K"`, ``))
	if r.Data.Verdict != study.Inconclusive || !strings.Contains(r.Data.Acceptance[0].Reason, "temperatureCoefficient") {
		t.Errorf("a constant resistivity: %v %v", r.Error, r.Data.Acceptance)
	}
}
