package main

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/study"
)

// with adds keys to a model.
func with(model, keys string) string { return strings.TrimSuffix(model, "}") + "," + keys + "}" }

func millimetres(x, y, z float64) string { return fmt.Sprintf(`["%g mm","%g mm","%g mm"]`, x, y, z) }

func disc(name, on string, x, y, z, radius float64) string {
	return fmt.Sprintf(`{"name":%q,"on":%s,"circle":{"center":%s,"radius":"%g mm"}}`, name, on, millimetres(x, y, z), radius)
}

const onTop = `{"extreme":"+z"}`

// A disc of even flux on a half space has a mean rise of 8/(3π² k a) for each watt, and 1/(π k a)
// at its centre (Carslaw and Jaeger, section 8.2). The cold faces of half a cube of side L take
// M/(2π k L) off both: their images form a lattice with Madelung's constant M.
func TestSpreadingResistance(t *testing.T) {
	const k, a, side, madelung = 100, 1e-3, 0.2, 1.747565
	r, got := newUser(t).solve(`{"model":` + with(block(-100, -100, -100, 200, 200, 100), `"patches":[`+disc("source", onTop, 0, 0, 0, 1)+`]`) + `,
"selections":[{"name":"body","where":{"dimension":3}},{"name":"top","where":{"extreme":"+z","count":1}},{"name":"far","rest":true}],
"physics":{"kind":"steady-thermal","defaultBoundary":"insulated","materials":[{"selection":"body","conductivity":"100 W/(m.K)"}],
"boundaries":[{"selection":"source","kind":"heat","power":"1 W"},{"selection":"far","kind":"temperature","temperature":"300 K"}]},
"observations":[{"id":"mean","quantity":"temperature_mean","selection":"source"},{"id":"peak","quantity":"temperature_max","selection":"top"}]}`)
	images := madelung / (2 * math.Pi * k * side)
	for i, exact := range []float64{8/(3*math.Pi*math.Pi*k*a) - images, 1/(math.Pi*k*a) - images} {
		o := r.Observations[i]
		near.Relative(t, o.ID, got[o.ID]-300, exact, 0.02)
		if t.Logf("%s: %.5g K against %.5g K", o.ID, got[o.ID]-300, exact); o.Trust != study.Converged || math.Abs(got[o.ID]-300-exact) > *o.Error {
			t.Errorf("%s is %s, at %g ± %v", o.ID, o.Trust, got[o.ID], o.Error)
		}
	}
}

// A flux of 1 W/mm² on a patch makes the heat that leaves its area.
func TestPatchAreas(t *testing.T) {
	holed := recipe(`box "size":[40,40,10]`, `cylinder "radius":3,"height":9`, `subtract "inputs":["a","b"]`)
	rod := recipe(`cylinder "radius":10,"height":40`)
	rectangle := func(on, centre, more string) string {
		return `{"name":"p","on":` + on + `,"rectangle":{"center":` + centre + `,"size":["12 mm","4 mm"]` + more + `}}`
	}
	for name, c := range map[string]struct {
		model, patches string
		area           float64
		clipped        bool
	}{
		"washer":      {holed, disc("p", onTop, 0, 0, 5, 6), 27 * math.Pi, true},
		"corner":      {holed, disc("p", onTop, 20, 20, 5, 6), 9 * math.Pi, true},
		"overlapping": {holed, disc("p", onTop, 10, 10, 5, 4) + "," + disc("q", onTop, 13, 10, 5, 4), 16 * math.Pi, false},
		"whole face":  {holed, disc("p", onTop, 0, 0, 5, 50), 1600 - 9*math.Pi, true},
		"along x":     {holed, rectangle(onTop, millimetres(17, 10, 5), ""), 36, true},
		"along y":     {holed, rectangle(onTop, millimetres(17, 10, 5), `,"direction":"+y"`), 48, false},
		"over a seam": {rod, rectangle(`{"type":"cylinder"}`, millimetres(10, 0, 20), ""), 80 * math.Asin(0.6), false},
		"by its id":   {rod, rectangle(`"2:1"`, millimetres(-6, 8, 20), `,"direction":"+z"`), 240 * math.Asin(0.2), false},
		"sphere":      {recipe(`sphere "radius":10`, `box "size":[30,30,30]`, `translate "input":"b","offset":[0,0,10]`, `intersect "inputs":["a","c"]`), disc("p", `{"type":"sphere"}`, 0, 8, 6, 5), 20 * math.Pi * (10 - math.Sqrt(75)), false},
		"interface":   {recipe(`box "size":[20,20,10]`, `translate "input":"a","offset":[0,0,10]`, `assemble "inputs":["a","b"]`), disc("p", `{"near":`+millimetres(0, 0, 5)+`}`, 2, 1, 5, 3), 9 * math.Pi, false},
	} {
		t.Run(name, func(t *testing.T) {
			load := `"kind":"inward-heat-flux","flux":"1 W/mm2"`
			if name == "interface" {
				load = fmt.Sprintf(`"kind":"heat","power":"%g W"`, c.area)
			}
			r, got := newUser(t).solve(`{"model":` + with(c.model, `"patches":[`+c.patches+`]`) + `,
"selections":[{"name":"body","where":{"dimension":3}},{"name":"base","where":{"extreme":"-z"}}],
"physics":{"kind":"steady-thermal","defaultBoundary":"insulated","materials":[{"selection":"body","conductivity":"400 W/(m.K)"}],
"boundaries":[{"selection":"p",` + load + `},{"selection":"base","kind":"temperature","temperature":"300 K"}]},
"observations":[{"id":"q","quantity":"heat_rate","selection":"base"},{"id":"t","quantity":"temperature_max"}]}`)
			// Twelve quadratic arcs miss a circle's area by 0.02%.
			near.Relative(t, "the heat", math.Abs(got["q"]), c.area, 1e-3)
			near.Relative(t, "the area", 1e6*r.Loads[0].Area.Value, c.area, 1e-3)
			if says(r.Diagnostics, "is clipped") != c.clipped {
				t.Error(r.Diagnostics)
			}
		})
	}
}

// So good a conductor has one temperature, which the cooled area alone decides.
func TestPatchAndItsHost(t *testing.T) {
	u := newUser(t)
	document := `{"model":` + with(bar, `"patches":[`+disc("chip", onTop, 0, 0, 5, 8)+`,`+disc("probe", onTop, 30, 0, 5, 5)+`]`) + `,
"selections":[{"name":"body","where":{"dimension":3}},{"name":"top","where":{"extreme":"+z"}},{"name":"bare","where":{"extreme":"+z"},"without":["chip"]}],
"physics":{"kind":"steady-thermal","defaultBoundary":"insulated","materials":[{"selection":"body","conductivity":"1e6 W/(m.K)"}],
"boundaries":[{"selection":"top","kind":"convection","coefficient":"10 W/(m2.K)","ambient":"300 K"},{"selection":"chip","kind":"heat","power":"1 W"}]},
"observations":[{"id":"t","quantity":"temperature_mean","selection":"probe"},{"id":"q","quantity":"heat_rate","selection":"bare"}]}`
	r, got := u.solve(document)
	near.Relative(t, "the rise", got["t"]-300, 1/(10*1e-6*(2000-64*math.Pi)), 1e-4)
	near.Relative(t, "the heat that the air takes", got["q"], 1, 1e-4)
	if !says(r.Diagnostics, "does not act on the 201.06 mm²") {
		t.Error(r.Diagnostics)
	}
	u.refuses(strings.Replace(document, millimetres(30, 0, 5), millimetres(62, 0, 5), 1), fault.InvalidSelection, "is 12 mm from")
	u.refuses(strings.Replace(document, millimetres(30, 0, 5), millimetres(30, 0, -5), 1), fault.InvalidSelection, "is 10 mm from")
	u.refuses(strings.Replace(document, `"name":"probe"`, `"name":"top"`, 1), fault.InvalidStudy, "used twice")
}

// The rim of a clamped washer is an edge at which stress is singular.
func TestWasher(t *testing.T) {
	r, got := newUser(t).solve(`{"model":` + with(bar, `"patches":[`+disc("washer", onTop, -40, 0, 5, 6)+`]`) + `,"selections":[` + ends + `],
"physics":{"kind":"static-structural","defaultBoundary":"free","materials":[{"selection":"body","youngsModulus":"200 GPa","poissonRatio":0.3}],
"boundaries":[{"selection":"washer","kind":"fixed-displacement"},{"selection":"right","kind":"force","force":["0 N","0 N","-10 N"]}]},
"observations":[{"id":"s","quantity":"von_mises_stress_max"},{"id":"m","quantity":"reaction_moment_y","selection":"washer","point":` + millimetres(-40, 0, 5) + `}]}`)
	near.Relative(t, "the moment", got["m"], -10*0.09, 1e-5)
	// The bar has twelve edges of its own.
	if s := r.Observations[0]; s.Trust != study.Singular || s.HotSpots[0].Edge != "1:13" {
		t.Errorf("%+v", s)
	}
}
