package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/study"
)

// covers requires the trust, and that a known value lies inside the bar.
func covers(t *testing.T, o study.Observed, trust study.Trust, exact, doubt float64) {
	t.Helper()
	if o.Trust != trust || o.Error == nil || math.Abs(*o.Value-exact) > *o.Error+doubt*math.Abs(exact) {
		t.Errorf("want %g, %s: %s", exact, trust, mustJSON(o))
	}
}

const steel = `"materials":[{"selection":"body","youngsModulus":"200 GPa","poissonRatio":0.3,"yieldStrength":"400 MPa"}]`

// Peterson's factor for a hole of a fifth of the width is 3.135 on the gross stress. The
// fit, and the plate's thickness, leave 2% of doubt.
func TestPlateWithAHole(t *testing.T) {
	r, v := newUser(t).solve(`{"model":` + recipe(`box "size":[300,100,2]`, `extrude "distance":4,"profile":{"origin":[0,0,-2],"circle":10}`, `subtract "inputs":["a","b"]`) + `,
"selections":[` + ends + `],"physics":{"kind":"static-structural","defaultBoundary":"free",` + steel + `,
"boundaries":[{"selection":"left","kind":"fixed-displacement"},{"selection":"right","kind":"pressure","pressure":"-100 MPa"}]},
"observations":[{"id":"peak","quantity":"stress_xx_max"}],"acceptanceCriteria":[{"observationId":"peak","operator":"<","threshold":"325 MPa"}]}`)
	near.Relative(t, "the peak", v["peak"], 313.5e6, 0.02)
	if r.Observations[0].Trust != study.Converged || r.Verdict != study.Pass || len(r.Zones) != 1 || r.Zones[0].Count != 4 {
		t.Errorf("%s", mustJSON(r))
	}
}

// angle is an L whose upright is clamped at its top. Pulling the foot along itself bends
// the upright least there, since the pull's line passes near the clamp.
func angle(corner string) string {
	return `{"model":` + recipe(`extrude "distance":20,"profile":{"segments":[{"move":[0,0]},{"line":[60,0]},{"line":[60,10]},`+corner+`,{"line":[10,60]},{"line":[0,60]}]}`) + `,
"selections":[{"name":"body","where":{"dimension":3}},{"name":"top","where":{"extreme":"+y"}},{"name":"tip","where":{"extreme":"+x"}}],
"physics":{"kind":"static-structural","defaultBoundary":"free",` + steel + `,
"boundaries":[{"selection":"top","kind":"fixed-displacement"},{"selection":"tip","kind":"force","force":["500 N","-500 N","0 N"]}]},
"observations":[{"id":"peak","quantity":"von_mises_stress_max"}],"displayUnits":{"pressure":"MPa"},
"acceptanceCriteria":[{"observationId":"peak","operator":"<","threshold":"390 MPa"},{"observationId":"peak","operator":"<","threshold":"40 MPa"},
{"observationId":"peak","operator":">","threshold":"390 MPa"}]}`
}

func statuses(r study.Results) (list []study.Judgement) {
	for _, a := range r.Acceptance {
		list = append(list, a.Status)
	}
	return list
}

func TestSharpCorner(t *testing.T) {
	u, sharp := newUser(t), angle(`{"line":[10,10]}`)
	r, _ := u.solve(sharp)
	peak := r.Observations[0]
	if peak.Trust != study.Singular || peak.Error != nil || math.Hypot(peak.Location[0]-0.01, peak.Location[1]-0.01) > 1e-3 || len(peak.Remedy.Fillet) != 1 ||
		!slices.Equal(statuses(r), []study.Judgement{study.Inconclusive, study.Fail, study.Inconclusive}) {
		t.Fatalf("%s", mustJSON(r))
	}
	rest := peak.HotSpots[len(peak.HotSpots)-1]
	r, _ = u.solve(edit(sharp, `"selections":[`, `"selections":[`+mustJSON(peak.Remedy.Selection)+`,`, `"von_mises_stress_max"`, `"von_mises_stress_max","exclude":`+mustJSON(peak.Remedy.Exclude)))
	if covers(t, r.Observations[0], study.Converged, rest.Value, 0.01); rest.Trust != study.Converged || r.Acceptance[0].Status != study.Pass {
		t.Errorf("%s", mustJSON(r))
	}

	r, _ = u.solve(angle(`{"line":[14,10]},{"arc":[10,14],"through":[11.171572875,11.171572875]}`))
	if r.Observations[0].Trust != study.Converged || !slices.Equal(statuses(r), []study.Judgement{study.Pass, study.Fail, study.Fail}) {
		t.Errorf("filleted: %s", mustJSON(r))
	}
}

// Without Poisson's ratio, Timoshenko's beam is right to 0.1%.
func TestAVerdictWaitsForTheMesh(t *testing.T) {
	u := newUser(t)
	exact := 100*1e-3/(3*200e9*0.02*1e-6/12) + 1.2*100*0.1/(100e9*2e-4)
	beam := edit(cantilever, "0.3}", "0}", "0.2 mm", fmt.Sprintf("%g m", 0.99*exact))
	r, _ := u.solve(edit(beam, `"maxSize":5`, `"maxSize":5,"elementOrder":1`))
	if covers(t, r.Observations[0], study.Unconverged, exact, 0); r.Verdict != study.Inconclusive || !strings.Contains(r.Acceptance[0].Reason, "elementOrder 2") {
		t.Errorf("linear: %s", mustJSON(r))
	}
	r, _ = u.solve(edit(beam, `"maxSize":5`, `"tolerance":0.2`))
	if covers(t, r.Observations[0], study.Converged, exact, 3e-3); r.Verdict != study.Fail {
		t.Errorf("adaptive: %s", mustJSON(r))
	}
	r, _ = u.solve(edit(cantilever, `"maxSize":5`, `"tolerance":1e-5,"maxUnknowns":20000`))
	if r.Observations[0].Trust != study.Unconverged || r.Mesh.Unknowns > 20000 || len(r.Refinements) < 2 || !strings.Contains(strings.Join(r.Diagnostics, " "), "maxUnknowns") {
		t.Errorf("budget: %s", mustJSON(r))
	}
}

// A clamp's edge governs the stress, but neither the checks nor a true zero.
func TestClampedEdge(t *testing.T) {
	r, _ := newUser(t).solve(edit(cantilever, `"maxSize":5,`, ``, "0.3}", `0.3,"yieldStrength":"33 MPa"}`, `"observations":[`, `"observations":[{"id":"safety","quantity":"safety_factor_min"},
{"id":"zero","quantity":"stress_xx","point":["0 m","0 m","0 m"]},{"id":"side","quantity":"reaction_force_y","selection":"left"},
{"id":"onEdge","quantity":"stress_xx","point":["-50 mm","0 m","5 mm"]},{"id":"tip","quantity":"von_mises_stress_mean","selection":"right"},`))
	o := r.Observations
	covers(t, o[1], study.Converged, 0, 0)
	covers(t, o[2], study.Converged, 0, 0)
	if o[0].Trust != study.Singular || *o[0].Value > 1.1 || o[3].Trust != study.Singular || o[4].Trust == study.Singular || r.Verdict != study.Pass {
		t.Errorf("%s", mustJSON(r))
	}
}

// A face of a thick wall that is suddenly held hotter follows the error function.
func TestThermalShockIsResolved(t *testing.T) {
	r, _ := newUser(t).solve(`{"model":` + recipe(`box "size":[100,4,4]`) + `,"selections":[` + ends + `],"physics":{"kind":"transient-thermal","defaultBoundary":"insulated",
"materials":[{"selection":"body","conductivity":"4 W/(m.K)","density":"4000 kg/m3","heatCapacity":"1000 J/(kg.K)"}],"initialTemperature":"300 K","time":{"timestep":"5 ms","steps":40,"order":2},
"boundaries":[{"selection":"left","kind":"temperature","temperature":"800 K"}]},
"observations":[{"id":"under","quantity":"temperature","point":["-49.5 mm","0 m","0 m"]},{"id":"hottest","quantity":"temperature_max"}],
"acceptanceCriteria":[{"observationId":"hottest","operator":"<=","threshold":"800 K"}]}`)
	covers(t, r.Observations[0], study.Converged, 300+500*math.Erfc(0.5e-3/(2*math.Sqrt(1e-6*0.2))), 0)
	if r.Verdict != study.Pass || r.Observations[0].TimeError == 0 {
		t.Errorf("%s", mustJSON(r))
	}
}

// Refinement must find the true circle, however coarsely the first mesh draws it.
func TestRefinementFollowsTheModel(t *testing.T) {
	for _, order := range []string{"1", "2"} {
		tolerance := map[string]string{"1": "4e-3", "2": "2e-6"}[order]
		r, _ := newUser(t).solve(`{"model":` + recipe(`cylinder "radius":5,"height":20`) + `,"mesh":{"elementOrder":` + order + `,"tolerance":` + tolerance + `},
"selections":[{"name":"body","entities":["3:1"]},{"name":"in","where":{"normal":"+z"}},{"name":"out","where":{"normal":"-z"}}],
"physics":{"kind":"dc-conduction","defaultBoundary":"insulated","materials":[{"selection":"body","electricalConductivity":"58 MS/m"}],
"boundaries":[{"selection":"in","kind":"current","current":"200 A"},{"selection":"out","kind":"potential","potential":"0 V"}]},"observations":[{"id":"r","quantity":"resistance"}]}`)
		if covers(t, r.Observations[0], study.Converged, 0.02/(58e6*math.Pi*25e-6), 0); len(r.Refinements) < 2 {
			t.Errorf("order %s was not refined", order)
		}
	}
}
