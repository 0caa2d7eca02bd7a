package study

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/proofload/proofload/internal/adapt"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/store"
	"github.com/proofload/proofload/internal/vtk"
)

// recorder turns the outcome of a steady study, or of each step of a transient one,
// into evidence. It keeps numbers for every step, and fields for only a few.
type recorder struct {
	*prepared
	evidence
	store   *store.Store
	zones   map[string][]*zone // by array
	writing bool               // the mesh is known to be the last, so frames are written as they come
	refined bool
	solved  *mesh.Mesh // in the study's order

	reader   *reader
	readings []reading // of each observation, at its own time or the latest
	history  history
	regular  [][]float64 // as the history's values, but outside the singular zones
	latest   *outcome
	sampling adapt.Sampling
	// coarse says that a check has failed for want of a finer mesh, first at coarseStep.
	coarse     bool
	coarseStep int
}

// reset forgets the last mesh.
func (r *recorder) reset() {
	r.readings, r.regular = make([]reading, len(r.observations)), make([][]float64, r.asked())
	r.history = history{Values: make([][]float64, len(r.observations)), Bars: make([][]bar, r.asked()), Singular: make([][]bool, len(r.observations))}
	r.Checks, r.latest, r.coarse = nil, nil, false
	r.reader = &reader{r.plan, map[looking]*sight{}, map[meanOver][]float64{}}
	for i := 0; i < r.asked() && r.stepping != nil; i++ {
		r.history.Bars[i] = make([]bar, r.stepping.Steps)
	}
}

func (r *recorder) last(out *outcome) bool { return r.stepping == nil || out.Step == r.stepping.Steps }

// framed reports whether a step's fields are written: evenly spaced ones up to the
// last, and those that an observation names.
func (r *recorder) framed(step int) bool {
	s := r.stepping
	return s == nil || step*s.Frames/s.Steps != (step-1)*s.Frames/s.Steps || slices.ContainsFunc(r.observations, func(o *observation) bool { return o.step == step })
}

func notFinite(what string) error {
	return fault.New(fault.SolverFailed, "%s is not finite. Check the sizes of the loads and material values.", what)
}

func (r *recorder) record(out *outcome) error {
	if r.latest = out; !r.framed(out.Step) {
		return cmp.Or(r.blame(nil), r.observe(out))
	}
	for _, a := range out.arrays {
		if slices.ContainsFunc(a.values(), func(v float64) bool { return v-v != 0 }) {
			return notFinite("The " + a.name)
		}
	}
	var errs [2]error
	par.Do(func() {
		errs[0] = r.observe(out)
		r.review(out)
	}, func() {
		if r.writing && r.stepping != nil {
			errs[1] = r.write(out)
		}
	})
	return errors.Join(errs[:]...)
}

// write stores the fields of a step that is framed, and with the last the mesh.
func (r *recorder) write(out *outcome) error {
	if !r.framed(out.Step) {
		return nil
	}
	name, fields := "result.vtu", r.fileFields(out)
	if out.Step > 0 {
		name = fmt.Sprintf("result_t%04d.vtu", out.Step)
	}
	var msh, vtu store.Ref
	var errs [2]error
	par.Do(func() {
		vtu, errs[0] = r.store.Put(name, "vtu", func(w io.Writer) error { return vtk.WriteVTU(w, out.Mesh, fields) })
	}, func() {
		if r.last(out) {
			msh, errs[1] = r.store.Put("mesh.msh", "gmsh-msh", func(w io.Writer) error { return r.solved.WriteMSH(w, r.groups) })
		}
	})
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	msh.Units, vtu.Units = "m", "m"
	file := ResultFile{vtu, len(out.Mesh.Nodes), out.Mesh.CellCount(), nil, "step-world-si", "m", r.stepping.at(out.Step)}
	for _, f := range fields {
		file.Fields = append(file.Fields, FileField{f.Name, f.Components, "point", f.Units})
	}
	file.Fields, r.Files = append(file.Fields, FileField{Name: "solid", Components: 1, Association: "cell"}), append(r.Files, file)
	r.Outputs = []store.Ref{msh, vtu}
	return nil
}

// fileFields lists what a .vtu file holds: each scalar and vector array, and the
// fields that the entry names in place of a tensor.
func (p *plan) fileFields(out *outcome) (fields []vtk.Field) {
	var derived []float64
	for _, a := range out.arrays {
		whole := vtk.Field{Name: a.name, Units: a.unit, Components: a.components, Values: a.values}
		for _, f := range p.entry.fields {
			if f.array != a.name {
				continue
			}
			if whole.Units = f.unit; f.file != "" {
				fields = append(fields, vtk.Field{Name: f.file, Units: f.unit, Components: 1, Values: func() []float64 {
					derived = slices.Grow(derived[:0], len(out.Mesh.Nodes))
					for values := range slices.Chunk(a.values(), a.components) {
						derived = append(derived, f.of(values))
					}
					return derived
				}})
			}
		}
		if a.components <= 3 && a.name != usageField.array {
			fields = append(fields, whole)
		}
	}
	return fields
}

// observe reads every observation.
func (r *recorder) observe(out *outcome) error {
	for i, o := range r.observations {
		got, err := r.reader.read(out, o)
		switch value := got.reported(); {
		case err != nil:
			got.reason = err.Error()
		case value-value != 0:
			return notFinite(fmt.Sprintf("Observation %q", o.ID))
		case r.stepping != nil:
			r.history.Values[i], r.history.Singular[i] = append(r.history.Values[i], value), append(r.history.Singular[i], got.singular)
			if i < r.asked() {
				r.regular[i] = append(r.regular[i], got.value)
			}
		}
		if got.step = out.Step; o.step == 0 || o.step == out.Step {
			r.readings[i] = got
		}
	}
	return nil
}

// review keeps the latest loads, and of each check its first failure or else the latest.
func (r *recorder) review(out *outcome) {
	out.zones = r.zones
	latest := out.review()
	if !r.coarse && slices.ContainsFunc(latest.checks, func(c Check) bool {
		return c.Status == Fail && (c.Name == "temperature_bounds" || c.Name == "mass_balance")
	}) {
		r.coarse, r.coarseStep = true, out.Step
	}
	for i, earlier := range r.Checks {
		if earlier.Status == Fail {
			latest.checks[i] = earlier
		}
	}
	r.Checks, r.Loads = latest.checks, latest.loads
}
