// Calibrate holds Proofload's error bars and verdicts against exact solutions, and
// prints the result as Markdown. Run it from the project's root, after make build.
// Arguments narrow it to some cases.
package main

import (
	"encoding/json/v2"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/study"
)

// problems lists every case.
func problems() []problem {
	return slices.Concat(steadyHeat(), transientHeat(), statics(), vibration(), current(), flow(), buckling(), thermalStress(), jouleHeating(), mounted())
}

// setting is one way to mesh a problem.
type setting struct {
	name   string
	order  int
	factor float64 // of the problem's size; 0 gives no mesh settings
}

var settings = []setting{
	{"coarse", 1, 0.55}, {"medium", 1, 0.3}, {"fine", 1, 0.17},
	{"coarse", 2, 1}, {"medium", 2, 0.55}, {"fine", 2, 0.3},
	{"adaptive", 2, 0},
}

// margins are how far the thresholds lie from the true value, over its scale. A
// threshold inside the bar makes an adaptive run go on, so there they lie beyond the
// tolerance's reach, and the run stops where it would without them.
func (s setting) margins() []float64 {
	if s.factor == 0 {
		return []float64{0.02, 0.05}
	}
	return []float64{0.002, 0.01, 0.05}
}

func main() {
	log.SetFlags(0)
	all, err := chosen(os.Args[1:])
	if err != nil {
		log.Fatal(err)
	}
	trials, failed, err := runAll(all)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(page(all, trials))
	if faults := slices.Concat(failed, tallyOf(trials).faults()); len(faults) > 0 {
		log.Fatalf("The calibration failed:\n%s", strings.Join(faults, "\n"))
	}
}

func chosen(names []string) ([]problem, error) {
	all := problems()
	var known []string
	for _, p := range all {
		known = append(known, p.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("There is no case named %q. %s", name, fault.Choices(name, known))
		}
	}
	return slices.DeleteFunc(all, func(p problem) bool { return len(names) > 0 && !slices.Contains(names, p.name) }), nil
}

// runAll solves in an empty workspace, and also lists the runs that gave no result.
func runAll(all []problem) (trials []trial, failed []string, err error) {
	workspace, err := os.MkdirTemp("", "proofload-calibrate-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(workspace)
	for _, p := range all {
		var unknowns []int
		for _, s := range settings {
			if s.order == 1 && p.kind == "laminar-flow" { // it has no linear element
				continue
			}
			results, err := solve(p.document(s), workspace)
			if err != nil {
				failed = append(failed, fmt.Sprintf("%s, %s, order %d: %v", p.name, s.name, s.order, err))
				continue
			}
			trials, unknowns = append(trials, p.assess(s, results)...), append(unknowns, results.Mesh.Unknowns)
		}
		log.Printf("Solved %s with %v unknowns", p.name, unknowns)
	}
	return trials, failed, nil
}

func solve(document, workspace string) (study.Results, error) {
	var reply struct {
		Data  study.Results `json:"data"`
		Error *fault.Error  `json:"error"`
	}
	cmd := exec.Command("bin/proofload", "run", "--json", "-")
	cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), "SIMULATION_WORKSPACE="+workspace), strings.NewReader(document), os.Stderr
	text, err := cmd.Output() // half of the criteria are false, so the status is never 0
	if len(text) > 0 {
		err = json.Unmarshal(text, &reply)
	}
	if reply.Error != nil {
		err = reply.Error
	}
	return reply.Data, err
}

// trial is one observation on one mesh.
type trial struct {
	problem, kind string
	setting
	probe
	miss           float64  // the result less the true value; NaN without a result
	bar            *float64 // the error that Proofload stated
	trust          study.Trust
	decided, wrong int // criteria that got pass or fail, and those that got the wrong one
	criteria       int
}

func (p problem) assess(s setting, results study.Results) (trials []trial) {
	for i, known := range p.probes {
		o := results.Observations[i]
		t := trial{problem: p.name, kind: p.kind, setting: s, probe: known, miss: math.NaN(), bar: o.Error, trust: o.Trust}
		if o.Value != nil {
			t.miss = *o.Value - known.value
		}
		for _, a := range results.Acceptance {
			if a.Observation != o.ID {
				continue
			}
			if t.criteria++; a.Status == study.Inconclusive {
				continue
			}
			holds := known.value <= *a.Threshold == (a.Operator == "<=")
			if t.decided++; holds != (a.Status == study.Pass) {
				t.wrong++
			}
		}
		trials = append(trials, t)
	}
	return trials
}
