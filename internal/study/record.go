package study

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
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
	store    *store.Store
	readings []reading // of each observation, at its own time or the latest
	history  history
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
	if !r.framed(out.Step) {
		return cmp.Or(r.blame(nil), r.observe(out))
	}
	for _, a := range out.arrays {
		if slices.ContainsFunc(a.values(), func(v float64) bool { return v-v != 0 }) {
			return notFinite("The " + a.name)
		}
	}
	name, fields := "result.vtu", r.fileFields(out)
	if out.Step > 0 {
		name = fmt.Sprintf("result_t%04d.vtu", out.Step)
	}
	var msh, vtu store.Ref
	var errs [3]error
	par.Do(func() {
		vtu, errs[0] = r.store.Put(name, "vtu", func(w io.Writer) error { return vtk.WriteVTU(w, out.Mesh, fields) })
	}, func() {
		errs[1] = r.observe(out)
		r.review(out)
	}, func() {
		if r.last(out) {
			msh, errs[2] = r.store.Put("mesh.msh", "gmsh-msh", func(w io.Writer) error { return r.mesh.WriteMSH(w, r.groups) })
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
	if !r.last(out) {
		return nil
	}
	r.Outputs = []store.Ref{msh, vtu}
	return r.conclude(out)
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
		if a.components <= 3 {
			fields = append(fields, whole)
		}
	}
	return fields
}

// observe reads every observation, and the summaries where they are wanted.
func (r *recorder) observe(out *outcome) error {
	if r.readings == nil {
		r.readings, r.history.Values = make([]reading, len(r.observations)), make([][]float64, len(r.observations))
	}
	for i, o := range r.observations {
		got, err := r.read(out, o)
		switch {
		case err != nil:
			got.reason = err.Error()
		case got.value-got.value != 0:
			return notFinite(fmt.Sprintf("Observation %q", o.ID))
		default:
			r.history.Values[i] = append(r.history.Values[i], got.value)
		}
		if got.step = out.Step; o.step == 0 || o.step == out.Step {
			r.readings[i] = got
		}
	}
	if !r.framed(out.Step) && len(r.observations) > 0 {
		return nil
	}
	r.Summaries = nil
	for _, name := range r.entry.summaries {
		o, refused := r.observation(Observation{Quantity: name})
		if refused != nil {
			continue // this study lacks the field
		}
		got, err := r.read(out, o)
		if err != nil {
			return err
		}
		r.Summaries = append(r.Summaries, Summary{Name: name, Value: got.value, Units: o.unit, Method: got.method, Time: r.stepping.at(out.Step)})
		r.history.Summaries = append(r.history.Summaries, summarised{out.Step, name, got.value})
	}
	r.Summaries = append(r.Summaries, out.summaries...)
	return nil
}

// review keeps the latest loads, and of each check its first failure or else the latest.
func (r *recorder) review(out *outcome) {
	latest := out.review()
	for i, earlier := range r.Checks {
		if earlier.Status == Fail {
			latest.checks[i] = earlier
		}
	}
	r.Checks, r.Loads = latest.checks, latest.loads
}

// conclude follows the last outcome.
func (r *recorder) conclude(out *outcome) error {
	c := out.Convergence
	r.Convergence = cmp.Or(out.convergence, fmt.Sprintf("Exit 0: conjugate gradients with %s reached a relative residual of %.1e in %d iterations.", c.Method, c.Residual, c.Iterations))
	// Each solid is judged alone, so that a large one does not hide a small one.
	volumeError := 0.0
	for _, solid := range r.model.Of(3) {
		volumeError = max(volumeError, math.Abs(fem.Measure(out.Mesh, mesh.Region{Dimension: 3, Tags: []int{solid.Tag}})/solid.Measure-1))
	}
	r.Checks = slices.Insert(r.Checks, 0, newCheck("mesh_volume", numericalKind, volumeError, volumeLimit, volumeError <= volumeLimit,
		"The mesh does not follow the curved faces. Use a smaller maxSize, or elementOrder 2."))
	if r.entry != modal {
		r.Checks = slices.Insert(r.Checks, 0, numerical("residual", c.Residual, min(max(residualLimit, 10*c.Floor), 1e-3)))
	}
	if r.stepping != nil {
		r.Checks = append(r.Checks, newCheck("load_sampling", numericalKind, r.unresolved, samplingLimit, r.unresolved <= samplingLimit,
			"An expression changes within a step, and only the steps' ends are read. Use a shorter timestep."))
	}
	for _, check := range r.Checks {
		if check.Status == Fail {
			r.Diagnostics = append(r.Diagnostics, check.Message)
		}
	}
	r.Diagnostics = slices.Concat(r.Diagnostics, out.notes, []string{"Values are those of this one mesh, and their discretisation error is not estimated. Confirm a close result on a finer mesh."})
	r.Modes, r.Mesh.Unknowns = out.modes, out.Unknowns
	for i := range r.Summaries {
		r.Summaries[i].Source = r.Outputs[1]
	}
	if r.stepping != nil {
		if err := r.writeHistory(); err != nil {
			return err
		}
	}
	r.Observations, r.Acceptance = r.present(r.readings, &r.evidence, r.history)
	return nil
}
