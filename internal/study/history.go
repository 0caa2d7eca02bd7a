package study

import (
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/store"
	"github.com/proofload/proofload/internal/units"
	"github.com/proofload/proofload/internal/vtk"
)

// Stepping is the user's march through time.
type Stepping struct {
	Timestep units.Quantity `json:"timestep" unit:"s" range:"(0,)" doc:"The length of a step."`
	Steps    int            `json:"steps" range:"[1,10000]" doc:"How many."`
	Order    int            `json:"order" default:"1" range:"[1,2]" doc:"1 is backward Euler; 2, BDF2, is far more accurate."`
	Frames   int            `json:"frames" default:"10" range:"[1,200]" doc:"How many evenly spaced steps have their fields written, beside those that observations name."`
}

func (b *binding) march(s Stepping) physics.Stepping {
	b.stepping = &s
	return physics.Stepping{Step: s.Timestep.Value, Steps: s.Steps, Order: s.Order}
}

// at returns the time of a step, or nil in a steady study.
func (s *Stepping) at(step int) *units.Quantity {
	if s == nil {
		return nil
	}
	return &units.Quantity{Value: units.Round(float64(step)*s.Timestep.Value, 13), Units: "s"}
}

// step returns the step that ends at a time, or 0 if none does.
func (s *Stepping) step(t float64) int {
	if s == nil {
		return 0
	}
	exact := t / s.Timestep.Value
	if k := math.Round(exact); math.Abs(exact-k) <= 1e-9*k && k <= float64(s.Steps) {
		return int(k)
	}
	return 0
}

// misses returns how much of a function's integral its values at the ends of the steps
// get wrong, and that integral. It is measured from the function's value nearest zero.
func (s *Stepping) misses(f func(t float64) float64) (missed, whole float64) {
	samples, base := max(16, 20000/s.Steps), math.Inf(1)
	means, ends := make([]float64, s.Steps), make([]float64, s.Steps)
	for k := range s.Steps {
		ends[k] = f(float64(k+1) * s.Timestep.Value)
		for i := range samples {
			v := f((float64(k) + (float64(i)+0.5)/float64(samples)) * s.Timestep.Value)
			if means[k] += v / float64(samples); math.Abs(v) < math.Abs(base) {
				base = v
			}
		}
	}
	for k, mean := range means {
		// What a cubic through the ends foretells is smooth, and shows in a second march.
		end := func(k int) float64 { return f(float64(k) * s.Timestep.Value) }
		foretold := (13*(end(k)+end(k+1)) - end(k-1) - end(k+2)) / 24
		switch k { // no step reads the value at the start
		case 0:
			foretold = (55*end(1) - 59*end(2) + 37*end(3) - 9*end(4)) / 24
		case 1:
			foretold = (9*end(1) + 19*end(2) - 5*end(3) + end(4)) / 24
		}
		if miss := math.Abs(mean - foretold); miss < math.Abs(mean-ends[k]) {
			missed += miss
		} else {
			missed += math.Abs(mean - ends[k])
		}
		whole += max(math.Abs(mean-base), math.Abs(ends[k]-base))
	}
	if !(missed > 1e-9*math.Abs(base)*float64(s.Steps)) {
		return 0, 0
	}
	return missed, whole
}

// history is the numbers of every step, in SI.
type history struct {
	store.Record
	// Each is by observation, with the summaries after the user's, and then by step.
	Values   [][]float64 `json:"values"`
	Singular [][]bool    `json:"singular"`
	Bars     [][]bar     `json:"bars"` // of the user's alone
}

// reading returns what is kept of an observation at a step, counted from 0.
func (h history) reading(i, k int) reading {
	r := reading{value: h.Values[i][k], step: k + 1}
	if i < len(h.Bars) {
		r.bar = h.Bars[i][k]
	}
	if h.Singular[i][k] {
		r.singular, r.engulfed, r.spots = true, true, []spot{{value: r.value}}
	}
	return r
}

// writeHistory stores the history for queries and as a table, and lists the frames
// in a series.
func (r *recorder) writeHistory() (err error) {
	r.history.Format, r.Stepping = store.Format, r.stepping
	if r.History, err = r.store.PutJSON("history.json", r.history); err != nil {
		return err
	}
	table, err := r.store.Put("history.csv", "text", func(w io.Writer) error {
		number := func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }
		rows := [][]string{{"time [s]"}}
		for k := range r.stepping.Steps {
			rows = append(rows, []string{number(r.stepping.at(k + 1).Value)})
		}
		for i, o := range r.observations[:r.asked()] {
			s := r.unit(o.Observation)
			for k, si := range r.history.Values[i] {
				value, unit := r.shown(si, s)
				if rows[k+1] = append(rows[k+1], number(value)); k == 0 {
					rows[0] = append(rows[0], o.ID+" ["+unit+"]") // an id starts with a letter, so no spreadsheet runs it
				}
			}
		}
		return csv.NewWriter(w).WriteAll(rows)
	})
	if err != nil {
		return err
	}
	var frames []vtk.Frame
	var earlier []store.Ref
	for _, file := range r.Files {
		frames, earlier = append(frames, vtk.Frame{Time: file.Time.Value, File: store.Beside(file.Artifact)}), append(earlier, file.Artifact)
	}
	series, err := r.store.Put("series.pvd", "text", func(w io.Writer) error { return vtk.WritePVD(w, frames) })
	r.Outputs = slices.Concat(r.Outputs, []store.Ref{series, table}, earlier[:len(earlier)-1])
	return err
}
