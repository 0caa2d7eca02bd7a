// Corpus takes real STEP files through the program with no mesh settings, and prints
// what comes of each. Run it from the project's root, with nothing else running.
package main

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/study"
)

const folder = "../shared/data/step"

// What every file with solids must meet.
const (
	volumeTolerance = 0.005
	mostSeconds     = 20 // of meshing
	medianSeconds   = 2
	rigidModes      = 6
)

const density = 7850 // kg/m³

var document = `{"model":{"path":%q},"selections":[{"name":"body","where":{"dimension":3}}],
"physics":{"kind":"modal","modes":7,"defaultBoundary":"free",
"materials":[{"selection":"body","youngsModulus":"200 GPa","poissonRatio":0.3,"density":"` + strconv.Itoa(density) + ` kg/m3"}]},
"observations":[{"id":"seventh","quantity":"eigenfrequency","mode":7},{"id":"mass","quantity":"mass"}]}`

// part is a row of the manifest.
type part struct {
	name, file string
	volume     float64 // 0 without solids
}

// outcome is what the program prints.
type outcome struct {
	Data    study.Results `json:"data"`
	Error   *fault.Error  `json:"error"`
	seconds float64
}

func main() {
	log.SetFlags(0)
	if _, err := os.Stat(folder); err != nil {
		log.Printf("Skipped: the files are in %s, which is absent.", folder)
		return
	}
	parts, asked, err := chosen(os.Args[1:])
	if err != nil {
		log.Fatal(err)
	}
	var misses []string
	if parts != nil {
		misses = survey(parts)
		fmt.Println()
	}
	if asked != nil {
		misses = append(misses, ask(asked)...)
	}
	if misses != nil {
		log.Fatalf("\nMissed:\n%s", strings.Join(misses, "\n"))
	}
}

// survey finds the free modes of parts and prints their table. It returns the figures that they miss.
func survey(parts []part) (misses []string) {
	fmt.Println("| File | Import, s | Meshing, s | Elements, first | Elements, last | Volume error | Rigid modes | Seventh, Hz | Error, Hz | Trust | Total, s |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|--:|---|--:|")
	var refusals []string
	var meshing []float64
	for _, p := range parts {
		o, err := run(p.file, document)
		switch {
		case err != nil:
			misses = append(misses, fmt.Sprintf("%s: %v", p.name, err))
		case o.Error != nil && p.volume == 0 && strings.Contains(o.Error.Message, "no solid"):
			refusals = append(refusals, fmt.Sprintf("- %s is refused: %s", p.name, o.Error.Message))
		case o.Error != nil:
			misses = append(misses, fmt.Sprintf("%s: %v", p.name, o.Error))
		default:
			meshing, misses = append(meshing, o.Data.Timings.Mesh), append(misses, report(p, o)...)
		}
	}
	if slices.Sort(meshing); len(meshing) > 0 {
		median := (meshing[(len(meshing)-1)/2] + meshing[len(meshing)/2]) / 2
		fmt.Printf("\nMeshing, with refinement, takes %.2f s at the median and %.1f s at most.\n", median, slices.Max(meshing))
		if median >= medianSeconds && len(os.Args) == 1 {
			misses = append(misses, fmt.Sprintf("The median is not under %d s.", medianSeconds))
		}
	}
	if refusals != nil {
		fmt.Printf("\n%s\n", strings.Join(refusals, "\n"))
	}
	return misses
}

// chosen reads the manifest's rows and the jobs with the given names, or all. A file's name also chooses its job.
func chosen(names []string) (parts []part, asked []job, err error) {
	text, err := os.ReadFile(filepath.Join(folder, "manifest.tsv"))
	if err != nil {
		return nil, nil, err
	}
	rows := strings.Split(strings.TrimSpace(string(text)), "\n")
	column := slices.Index(strings.Split(rows[0], "\t"), "volume_m3")
	for _, row := range rows[1:] {
		cells := strings.Split(row, "\t")
		p := part{name: strings.TrimSuffix(cells[0], ".step"), file: cells[0]}
		if p.volume, err = strconv.ParseFloat(cells[column], 64); err != nil {
			return nil, nil, err
		}
		if len(names) == 0 || slices.Contains(names, p.name) || slices.Contains(names, p.file) {
			parts = append(parts, p)
		}
	}
	known := len(parts)
	for _, j := range jobs {
		if slices.Contains(names, j.name) {
			known++
		} else if !slices.ContainsFunc(parts, func(p part) bool { return p.file == j.file }) {
			continue
		}
		asked = append(asked, j)
	}
	if known < len(names) {
		return nil, nil, fmt.Errorf("one of %v is neither a job nor in the manifest in %s", names, folder)
	}
	return parts, asked, nil
}

// run solves in an empty workspace, so that nothing comes from a cache.
func run(file, document string) (o outcome, err error) {
	workspace, err := os.MkdirTemp("", "proofload-corpus-")
	if err != nil {
		return o, err
	}
	defer os.RemoveAll(workspace)
	path, err := filepath.Abs(filepath.Join(folder, file))
	if err != nil {
		return o, err
	}
	cmd, start := exec.Command("bin/proofload", "run", "--json", "-"), time.Now()
	cmd.Env, cmd.Stdin = append(os.Environ(), "SIMULATION_WORKSPACE="+workspace), strings.NewReader(fmt.Sprintf(document, path))
	text, failure := cmd.Output()
	if o.seconds = time.Since(start).Seconds(); json.Unmarshal(text, &o) != nil {
		return o, errors.Join(failure, fmt.Errorf("the program printed %.200q", text))
	}
	return o, nil
}

// report prints a file's row, and returns the figures that it misses.
func report(p part, o outcome) (misses []string) {
	r := o.Data
	demand := func(met bool, format string, args ...any) {
		if !met {
			misses = append(misses, p.name+": "+fmt.Sprintf(format, args...))
		}
	}
	seventh, volume, first := r.Observations[0], number(r.Observations[1].Value)/density/p.volume-1, r.Mesh.Elements
	if len(r.Refinements) > 0 {
		first = r.Refinements[0].Elements
	}
	rigid := len(slices.DeleteFunc(r.Modes, func(m study.Mode) bool { return !m.Rigid }))
	fmt.Printf("| %s | %.1f | %.1f | %d | %d | %+.3f%% | %d | %.5g | %.2g | %s | %.1f |\n", p.name, r.Timings.Import, r.Timings.Mesh, first, r.Mesh.Elements,
		100*volume, rigid, number(seventh.Value), number(seventh.Error), seventh.Trust, o.seconds)
	demand(math.Abs(volume) <= volumeTolerance, "the volume is %+.2f%% off the manifest's", 100*volume)
	demand(r.Timings.Mesh < mostSeconds, "meshing took %.1f s", r.Timings.Mesh)
	demand(rigid == rigidModes, "there are %d rigid modes", rigid)
	demand(seventh.Trust == study.Converged, "the seventh frequency is not converged")
	return append(misses, failedChecks(p.name, o)...)
}

func failedChecks(name string, o outcome) (misses []string) {
	for _, c := range o.Data.Checks {
		if c.Status != study.Pass {
			misses = append(misses, fmt.Sprintf("%s: the check %s is %.3g", name, c.Name, c.Value))
		}
	}
	return misses
}

func number(x *float64) float64 {
	if x == nil {
		return math.NaN()
	}
	return *x
}
