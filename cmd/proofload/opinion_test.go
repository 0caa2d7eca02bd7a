package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/study"
)

func TestReplay(t *testing.T) {
	u := newUser(t)
	u.step("bar.step")
	first, _ := u.solve(edit(cantilever, bar, `{"path":"bar.step"}`, `"0.2 mm"}]`, `"0.01 mm"}],"displayUnits":{"length":"mm"}`))
	u.must(os.Remove(filepath.Join(u.dir, "bar.step")))
	moved := filepath.Join(u.dir, "moved")
	u.must(os.Rename(u.workspace, moved))
	u.workspace, u.env = moved, []string{"GOMAXPROCS=1"}
	r := ask[study.Replayed](u, "replay", first.JobID)
	if r.status != 0 || r.Data.Outcome != study.Identical || r.Data.Verdict != study.Fail || r.Data.JobID == first.JobID || len(r.Data.Summaries) == 0 {
		t.Fatalf("on one thread, in a moved workspace: %+v", r)
	}
	u.env = []string{"GODEBUG=simd=128"}
	if r := ask[study.Replayed](u, "replay", first.JobID); r.status != 0 {
		t.Errorf("with narrower vectors: %+v", r)
	}

	result, value := filepath.Join(moved, "jobs", first.JobID, "result.json"), *first.Observations[0].Value
	u.must(os.WriteFile(result, []byte(strings.ReplaceAll(u.read(result), mustJSON(value), mustJSON(1.0001*value))), 0o600))
	if text, status := u.text("replay", first.JobID); status != 3 || !strings.Contains(text, "Replay: DIFFERS") {
		t.Errorf("after the stored value was changed: status %d\n%s", status, text)
	}
	if r := ask[study.Replayed](u, "replay", "nothing"); r.status != 1 || r.OK {
		t.Errorf("an unknown job: %+v", r)
	}
}

func TestExportGuards(t *testing.T) {
	u := newUser(t)
	first, _ := u.solve(edit(cantilever, `{"model"`, `{"name":"*STEP\n*INCLUDE,INPUT=other","model"`))
	mine := u.write("mine.inp", "precious")
	if r := ask[study.Exported](u, "export", first.JobID, "--to", "calculix", "-o", mine); r.status != 1 || !strings.Contains(r.Error.Message, "--force") || u.read(mine) != "precious" {
		t.Errorf("over an existing file: %+v", r)
	}
	ask[study.Exported](u, "export", first.JobID, "--to", "calculix", "-o", mine, "--force")
	if deck := u.read(mine); !strings.HasPrefix(deck, "** *STEP *INCLUDE,INPUT=other\n") || !strings.Contains(deck, "*NSET,NSET=S2_LEFT\n") {
		t.Errorf("the deck starts %.200q", deck)
	}
	if _, status := u.text("export", first.JobID, "--to", "nastran"); status != 2 {
		t.Errorf("an unknown format gives status %d", status)
	}
	other, _ := u.solve(edit(cantilever, "static-structural", "buckling", `"0 N","0 N","-100 N"`, `"-100 N","0 N","0 N"`))
	if r := ask[study.Exported](u, "export", other.JobID, "--to", "calculix"); r.status != 1 || r.Error.Code != fault.InvalidInput || !strings.Contains(r.Error.Message, "buckling") {
		t.Errorf("a buckling job: %+v", r)
	}
}

// calculix runs CalculiX on a job's deck, and returns the rows of numbers under a heading that it prints.
func (u *user) calculix(jobID, heading string) (rows [][]float64) {
	if r := ask[study.Exported](u, "export", jobID, "--to", "calculix", "-o", "deck.inp"); !r.OK {
		u.Fatal(r.Error)
	}
	ccx := exec.Command("ccx", "-i", "deck")
	ccx.Dir = u.dir
	if log, err := ccx.CombinedOutput(); err != nil || strings.Contains(string(log), "*ERROR") || strings.Contains(string(log), "*WARNING") {
		u.Fatalf("%v\n%s", err, log)
	}
	_, table, _ := strings.Cut(u.read(filepath.Join(u.dir, "deck.dat")), heading)
	for line := range strings.Lines(table) {
		var row []float64
		for word := range strings.FieldsSeq(line) {
			if value, err := strconv.ParseFloat(word, 64); err == nil {
				row = append(row, value)
			}
		}
		if len(row) > 0 && len(row) == len(strings.Fields(line)) {
			rows = append(rows, row)
		} else if rows != nil {
			break
		}
	}
	if rows == nil {
		u.Fatalf("CalculiX printed no %q", heading)
	}
	return rows
}

// A lug with a bore and an inclined end, and beside it a block of another material.
var lug = recipe(
	`extrude "profile":{"segments":[{"move":[0,0]},{"line":[80,0]},{"line":[60,30]},{"line":[0,30]}]},"distance":10`,
	`extrude "profile":{"origin":[40,15,0],"circle":7},"distance":10`,
	`subtract "inputs":["a","b"]`,
	`extrude "profile":{"segments":[{"move":[0,40]},{"line":[40,40]},{"line":[40,55]},{"line":[0,55]}]},"distance":10`,
	`union "inputs":["c","d"]`,
)

// Two of the names differ only in case, which CalculiX ignores.
const lugSelections = `{"name":"part","where":{"dimension":3,"near":["10 mm","10 mm","0 mm"]}},{"name":"PART","where":{"dimension":3,"near":["10 mm","50 mm","0 mm"]}},
{"name":"left","where":{"extreme":"-x"}},{"name":"top","where":{"extreme":"+z"}},{"name":"bottom","where":{"extreme":"-z"}},{"name":"back","where":{"extreme":"+y"}},
{"name":"bore","where":{"type":"cylinder"}},{"name":"slope","where":{"normal":[3,2,0]}},{"name":"tip","where":{"dimension":1,"extreme":"+x"}}`

// The joint is the second block's end, which the first covers wholly.
const bondedSelections = `{"name":"part","entities":["3:1"]},{"name":"PART","entities":["3:2"]},{"name":"left","where":{"extreme":"-x"}},
{"name":"top","where":{"extreme":"+z"}},{"name":"joint","where":{"of":"PART","near":["30 mm","10 mm","5 mm"]}}`

func TestCalculiXAgrees(t *testing.T) {
	if _, err := exec.LookPath("ccx"); err != nil {
		t.Skip("CalculiX is not installed: there is no ccx on the PATH")
	}
	const elastic = `"defaultBoundary":"free","materials":[{"selection":"part","youngsModulus":"200 GPa","poissonRatio":0.3,"density":"7850 kg/m3"},
{"selection":"PART","youngsModulus":"69 GPa","poissonRatio":0.33,"density":"2700 kg/m3"}],"boundaries":[{"selection":"left","kind":"fixed-displacement"},`
	const static, modal = `"kind":"static-structural",` + elastic, `"kind":"modal","modes":6,` + elastic
	const thermal = `"kind":"steady-thermal","defaultBoundary":"insulated","materials":[{"selection":"part","conductivity":"45 W/(m.K)"},{"selection":"PART","conductivity":"167 W/(m.K)"}],"boundaries":[`
	for name, physics := range map[string]string{
		"bonded loads": static + `{"selection":"top","kind":"force","force":["100 N","200 N","300 N"]}]`,
		"bonded heat":  thermal + `{"selection":"joint","kind":"heat","power":"20 W"},{"selection":"top","kind":"convection","coefficient":"900 W/(m2.K)","ambient":"300 K"}]`,
		"loads": static + `{"selection":"bore","kind":"bearing","force":["900 N","400 N","5 N"]},{"selection":"slope","kind":"moment","moment":["1 N.m","0 N.m","4 N.m"]},
{"selection":"slope","kind":"force","force":["0 N","-700 N","10 N"]},{"selection":"top","kind":"pressure","pressure":{"expression":"20*sin(60*x)","units":"kPa"}},
{"selection":"back","kind":"uniform-traction","traction":["1 MPa",{"expression":"30*x","units":"MPa"},"0 Pa"]}],"gravity":["0 m/s2","300 m/s2","-400 m/s2"]`,
		"supports": static + `{"selection":"slope","kind":"roller"},{"selection":"tip","kind":"prescribed-displacement","displacement":[{"expression":"0.01+z","units":"mm"},null,null]},
{"selection":"back","kind":"force","force":["100 N","200 N","300 N"]}]`,
		"curved roller": static + `{"selection":"bore","kind":"roller"},{"selection":"slope","kind":"force","force":["900 N","-700 N","10 N"]}]`,
		"modes":         modal + `{"selection":"bore","kind":"roller"},{"selection":"slope","kind":"roller"},{"selection":"tip","kind":"prescribed-displacement","displacement":[null,null,"0 m"]}]`,
		"conduction": thermal + `{"selection":"left","kind":"temperature","temperature":{"expression":"20+300*y","units":"degC"}},{"selection":"bore","kind":"heat","power":"20 W"},
{"selection":"top","kind":"inward-heat-flux","flux":{"expression":"-3e5*x","units":"W/m2"}}],"sources":[{"selection":"part","power":"30 W"},{"selection":"PART","volumetricHeat":{"expression":"1e7*x","units":"W/m3"}}]`,
		"films": thermal + `{"selection":"bore","kind":"heat","power":"200 W"},{"selection":"top","kind":"convection","coefficient":"300 W/(m2.K)","ambient":{"expression":"300+4000*x","units":"K"}},
{"selection":"top","kind":"radiation","emissivity":0.8,"ambient":"300 K"},{"selection":"bottom","kind":"radiation","emissivity":0.5,"ambient":{"expression":"300+9000*y","units":"K"}}]`,
	} {
		for _, order := range []int{1, 2} {
			t.Run(fmt.Sprint(name, " ", order), func(t *testing.T) {
				heading, fields := "displacements", []string{"displacement_x", "displacement_y", "displacement_z"}
				switch {
				case strings.HasPrefix(physics, modal):
					heading, fields = "E I G E N V A L U E   O U T P U T", nil
				case strings.HasPrefix(physics, thermal):
					heading, fields = "temperatures", []string{"temperature"}
				}
				var observations []string
				for _, field := range fields {
					observations = append(observations, fmt.Sprintf(`{"id":"%s_min","quantity":"%[1]s_min"},{"id":"%[1]s_max","quantity":"%[1]s_max"}`, field))
				}
				u, model, selections := newUser(t), lug, lugSelections
				if strings.HasPrefix(name, "bonded") {
					model = u.assembly("pair.step", block(0, 0, 0, 30, 20, 10), block(30, 5, 0, 50, 10, 10))
					selections = bondedSelections
				}
				r, ours := u.solve(fmt.Sprintf(`{"name":"Ü,\n*END STEP","model":%s,"selections":[%s],"mesh":{"maxSize":%d,"units":"mm","elementOrder":%d},"physics":{%s},"observations":[%s]}`,
					model, selections, 8-2*order, order, physics, strings.Join(observations, ",")))
				rows, worst := u.calculix(r.JobID, heading), 0.0
				agree := func(what string, theirs, ours, scale float64) {
					near.Absolute(t, what, theirs, ours, 1e-4*scale)
					worst = max(worst, math.Abs(theirs-ours)/scale)
				}
				for i, m := range r.Modes {
					agree(fmt.Sprint("mode ", m.Mode), rows[i][3], *m.Frequency, *m.Frequency)
				}
				for i, field := range fields {
					var column []float64
					for _, row := range rows {
						column = append(column, row[1+i])
					}
					least, most := ours[field+"_min"], ours[field+"_max"]
					agree(field+"_min", slices.Min(column), least, most-least)
					agree(field+"_max", slices.Max(column), most, most-least)
				}
				t.Logf("the largest difference is %.1e", worst)
			})
		}
	}
}
