// Bench times Proofload beside other open solvers on the same mesh, and checks
// that they agree. Run it from the project's root, with nothing else running.
package main

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"fmt"
	"log"
	"math"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/proofload/proofload/internal/study"
)

const (
	shared  = "../shared"
	repeats = 3 // of Proofload and of the fastest peer; the median counts
)

// cases lists the peers that can come near the fastest on each study.
var cases = []struct {
	name  string
	peers []string
}{
	{"bracket-small", []string{"pmg", "mumps", "calculix"}},
	{"bracket-static", []string{"pmg", "gamg"}},
	{"block-static", []string{"pmg", "gamg"}},
	{"channel-static", []string{"pmg", "mumps", "calculix"}},
	{"heatsink-steady", []string{"hypre", "pmg"}},
	{"heatsink-transient", []string{"mumps", "pmg"}},
	{"bracket-modal", []string{"mumps", "cholmod"}},
	{"tee-flow", []string{"mumps"}},
}

// timing is one run of one solver. The tags are those of the peers' output.
type timing struct {
	Solver       string    `json:"peer"`
	Seconds      float64   `json:"seconds"`
	PeakMiB      int64     `json:"peak_mib"`
	Displacement float64   `json:"displacement_magnitude_max"`
	Temperature  float64   `json:"temperature_max"`
	Speed        float64   `json:"velocity_magnitude_max"`
	Frequencies  []float64 `json:"eigenfrequency"`

	values   []float64
	whole    float64
	unknowns int
}

func main() {
	log.SetFlags(0)
	if _, err := os.Stat(shared); err != nil {
		log.Printf("Skipped: the timed cases and the peers are in %s, which is absent.", shared)
		return
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	row := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format+"\n", args...) } // Flush reports a failure
	row("Study\tUnknowns\tSolver\tSolve, s\tWhole, s\tPeak, MiB\tValue\tTime over ours\tMemory over ours\tValue differs by")
	for _, c := range cases {
		if len(os.Args) > 1 && !slices.Contains(os.Args[1:], c.name) {
			continue
		}
		log.Printf("Timing %s", c.name)
		ours, peers, err := compare(filepath.Join(shared, "bench", c.name+".json"), c.peers)
		if err != nil {
			log.Fatalf("%s: %v", c.name, err)
		}
		row("%s\t%d\tproofload\t%.2f\t%.2f\t%d\t%.7g\t\t\t", c.name, ours.unknowns, ours.Seconds, ours.whole, ours.PeakMiB, ours.values[0])
		for _, p := range peers {
			difference := 0.0
			for i, v := range p.values {
				difference = max(difference, math.Abs(ours.values[i]/v-1))
			}
			row("\t\t%s\t%.2f\t%.2f\t%d\t%.7g\t%.1fx\t%.1fx\t%.0e", p.Solver, p.Seconds, p.whole, p.PeakMiB, p.values[0],
				p.Seconds/ours.Seconds, float64(p.PeakMiB)/float64(ours.PeakMiB), difference)
		}
	}
	if err := table.Flush(); err != nil {
		log.Fatal(err)
	}
}

func bySeconds(a, b timing) int { return cmp.Compare(a.Seconds, b.Seconds) }

func median(runs []timing) timing {
	slices.SortFunc(runs, bySeconds)
	return runs[len(runs)/2]
}

// compare returns our timing and the peers', the fastest first.
func compare(path string, names []string) (ours timing, peers []timing, err error) {
	folder, err := os.MkdirTemp("", "proofload-bench-")
	if err != nil {
		return ours, nil, err
	}
	defer os.RemoveAll(folder)
	var runs []timing
	var mesh string
	for i := range repeats {
		if ours, mesh, err = proofload(path, filepath.Join(folder, fmt.Sprint(i))); err != nil {
			return ours, nil, err
		}
		runs = append(runs, ours)
	}
	for _, name := range names {
		t, err := peer(path, mesh, name)
		if err != nil {
			return ours, nil, err
		}
		peers = append(peers, t)
	}
	fastest := slices.IndexFunc(peers, func(t timing) bool { return t.Seconds == slices.MinFunc(peers, bySeconds).Seconds })
	again := []timing{peers[fastest]}
	for len(again) < repeats {
		t, err := peer(path, mesh, names[fastest])
		if err != nil {
			return ours, nil, err
		}
		again = append(again, t)
	}
	peers[fastest] = median(again)
	slices.SortFunc(peers, bySeconds)
	return median(runs), peers, nil
}

// output runs a command, and reads the last line that it prints as JSON.
func output(into any, workspace string, words ...string) (seconds float64, err error) {
	cmd, start := exec.Command(words[0], words[1:]...), time.Now()
	cmd.Env, cmd.Stderr = append(os.Environ(), "SIMULATION_WORKSPACE="+workspace), os.Stderr
	text, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("%s: %w: %s", words[0], err, text)
	}
	text = bytes.TrimSpace(text)
	return time.Since(start).Seconds(), json.Unmarshal(text[bytes.LastIndexByte(text, '\n')+1:], into)
}

// proofload solves in an empty workspace, so that nothing comes from a cache.
func proofload(path, workspace string) (t timing, mesh string, err error) {
	var run struct {
		Data study.Results `json:"data"`
	}
	var status struct {
		Data study.JobRecord `json:"data"`
	}
	if t.whole, err = output(&run, workspace, "bin/proofload", "run", "--json", path); err != nil {
		return t, "", err
	}
	if _, err = output(&status, workspace, "bin/proofload", "job", "status", "--json", run.Data.JobID); err != nil {
		return t, "", err
	}
	t.Seconds, t.PeakMiB, t.unknowns = run.Data.Timings.Solve, status.Data.Execution.PeakMemoryBytes>>20, run.Data.Mesh.Unknowns
	for _, mode := range run.Data.Modes {
		t.values = append(t.values, *mode.Frequency)
	}
	if t.values == nil {
		t.values = []float64{*run.Data.Observations[0].Value}
	}
	uri, err := url.Parse(run.Data.Artifacts[0].URI)
	if err != nil {
		return t, "", err
	}
	return t, uri.Path, nil
}

func peer(path, mesh, name string) (t timing, err error) {
	whole, err := output(&t, "", "bash", filepath.Join(shared, "peers", "run"), path, "--mesh", mesh, name)
	t.whole = whole
	if t.values = t.Frequencies; t.values == nil {
		t.values = []float64{cmp.Or(t.Displacement, t.Temperature, t.Speed)}
	}
	return t, err
}
