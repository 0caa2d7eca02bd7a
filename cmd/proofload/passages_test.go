package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/study"
)

// turned revolves an outline of radii and heights about z.
func turned(corners ...string) string {
	return `revolve "profile":{"plane":"XZ","segments":[{"move":[` + strings.Join(corners, `]},{"line":[`) + `]}]}`
}

func TestPassageShapes(t *testing.T) {
	const π = math.Pi
	tube := turned("2,0", "3,0", "3,20", "2,20")
	for name, c := range map[string]struct {
		model, seed string
		caps        int
		volume      float64
	}{
		"tube":        {recipe(tube), "0mm,0mm,10mm", 2, 80 * π},
		"knife edge":  {recipe(turned("2,0", "3,2", "3,20", "2,20")), "0mm,1mm,1mm", 2, 80 * π},
		"counterbore": {recipe(turned("2,0", "9,0", "9,20", "4,20", "4,15", "2,15")), "0mm,0mm,10mm", 2, 140 * π},
		"chamfer":     {recipe(turned("2,0", "9,0", "9,20", "3,20", "2,19")), "0mm,0mm,10mm", 2, (76 + 19.0/3) * π},
		"blind":       {recipe(turned("0,0", "9,0", "9,20", "2,20", "2,5", "0,5")), "0mm,0mm,10mm", 1, 60 * π},
		"sealed":      {recipe(`box "size":[20,20,20]`, `box "size":[4,5,6]`, `subtract "inputs":["a","b"]`), "0mm,0mm,0mm", 0, 120},
		"two solids":  {recipe(tube, `translate "input":"a","offset":[0,0,20]`, `assemble "inputs":["a","b"]`), "0mm,0mm,10mm", 2, 160 * π},
		"lid": {recipe(`box "size":[20,20,10]`, `box "size":[30,4,4]`, `translate "input":"b","offset":[0,0,5]`, `subtract "inputs":["a","c"]`,
			`translate "input":"a","offset":[0,0,10]`, `assemble "inputs":["d","e"]`), "0mm,0mm,4mm", 2, 160},
		// The cap of the side port continues the pipe. The port adds ∫ 2√(36 − x²) (√(100 − x²) − √(81 − x²)) dx.
		"thin pipe": {recipe(turned("9,0", "10,0", "10,40", "9,40"), `extrude "distance":20,"profile":{"plane":"XZ","origin":[0,0,20],"circle":6}`, `subtract "inputs":["a","b"]`),
			"0mm,0mm,10mm", 3, 3240*π + quad.Fixed(func(x float64) float64 { return 2 * math.Sqrt(36-x*x) * (math.Sqrt(100-x*x) - math.Sqrt(81-x*x)) }, -6, 6, 200, nil, 0)},
		"rounded": {recipe(`revolve "profile":{"plane":"XZ","segments":[{"move":[2,0]},{"line":[9,0]},{"line":[9,20]},{"line":[3,20]},{"arc":[2,19],"through":[2.2928932188,19.7071067812]}]}`), "0mm,0mm,10mm", 2, 76 * π},
		// The caps lie a fiftieth of the radius below the lowest point of each rim.
		"curved face": {recipe(`cylinder "radius":10,"height":20`, `extrude "distance":40,"profile":{"plane":"XZ","origin":[0,20,10],"circle":2}`, `subtract "inputs":["a","b"]`),
			"0mm,0mm,10mm", 2, 8 * π * (math.Sqrt(96) - 0.04)},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.assembly("part.step", c.model)
			r := ask[study.Inspection](u, "inspect", "part.step", "--seed", c.seed)
			if !r.OK {
				t.Fatal(r.Error)
			}
			inv := r.Data.Inventory
			if near.Relative(t, "the volume", 1e9*inv.Entities[inv.FaceCount].Measure, c.volume, 1e-4); len(inv.Caps) != c.caps {
				t.Errorf("the caps are %v", inv.Caps)
			}
		})
	}
}

// Hagen and Poiseuille: Δp = 8 μ L Q / (π R⁴).
func TestFlowThroughPart(t *testing.T) {
	u := newUser(t)
	flow := func(model, fluid string) string {
		return `{"model":` + with(model, `"fluid":`+fluid) + `,
"selections":[{"name":"oil","where":{"dimension":3}},{"name":"in","where":{"label":"cap1"}},{"name":"out","where":{"extreme":"+z"}}],
"physics":{"kind":"laminar-flow","defaultBoundary":"no-slip","materials":[{"selection":"oil","density":"900 kg/m3","dynamicViscosity":"0.1 Pa.s"}],
"boundaries":[{"selection":"in","kind":"flow-rate","flowRate":"1e-6 m3/s"},{"selection":"out","kind":"pressure","pressure":"0 Pa"}]},
"observations":[{"id":"p","quantity":"pressure_mean","selection":"in"}]}`
	}
	tube, seed := recipe(turned("2,0", "3,0", "3,20", "2,20")), `{"seed":`+millimetres(0, 0, 10)
	_, got := u.solve(flow(tube, seed+`,"openings":[{"type":"plane"}]}`))
	near.Relative(t, "the pressure drop", got["p"], 8*0.1*0.02*1e-6/(math.Pi*16e-12), 0.005)

	u.refuses(flow(tube, seed+`,"openings":[{"extreme":"-z"}]}`), fault.InvalidStudy, "through the opening at (0, 0, 20) mm")
	u.refuses(flow(tube, `{"seed":`+millimetres(0, 2.5, 10)+`}`), fault.InvalidStudy, "in the material")
	u.refuses(flow(tube, `{"seed":`+millimetres(2.9, 2.9, 10)+`}`), fault.InvalidStudy, "outside the part")
	slit := recipe(turned("2,0", "3,0", "3,20", "2,20"), `box "size":[1,4,50]`, `translate "input":"b","offset":[0,3,0]`, `subtract "inputs":["a","c"]`)
	u.refuses(flow(slit, seed+`}`), fault.InvalidStudy, "leaks to the outside near")
}

// The file has its coolant as solid 3:5, in a groove with spline walls under a lid.
func TestPassageOfRealFile(t *testing.T) {
	path, err := filepath.Abs("../../../shared/data/step/cht-regions.step")
	if _, absent := os.Stat(path); err != nil || absent != nil {
		t.Skip("the real STEP files are in ../shared, which is absent")
	}
	u := newUser(t)
	r := ask[study.Validation](u, "validate", u.write("study.json", fmt.Sprintf(`{"model":{"path":%q,"exclude":["3:2","3:4","3:5"],"fluid":{"seed":%s}},
"selections":[{"name":"water","where":{"dimension":3}},{"name":"in","where":{"label":"cap1"}},{"name":"out","where":{"label":"cap2"}}],
"physics":{"kind":"laminar-flow","defaultBoundary":"no-slip","materials":[{"selection":"water","density":"998 kg/m3","dynamicViscosity":"1 cP"}],
"boundaries":[{"selection":"in","kind":"pressure","pressure":"1 Pa"},{"selection":"out","kind":"pressure","pressure":"0 Pa"}]}}`, path, millimetres(1, 125.5, 10))))
	if !r.OK || !says(r.Data.Diagnostics, "1.9264e+05 mm³") {
		t.Error(r.Error, r.Data.Diagnostics)
	}
}
