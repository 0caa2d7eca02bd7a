package study

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/host"
	"github.com/proofload/proofload/internal/job"
	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/store"
	"github.com/proofload/proofload/internal/units"
	"github.com/proofload/proofload/internal/vtk"
)

func solveJob(ctx context.Context, run *job.Run) (any, error) {
	var r request
	err := run.Request(&r)
	if err != nil {
		return nil, err
	}
	total := stopwatch(run)
	var p *prepared
	if r.Prepared.Revision == "" {
		p, err = prepare(ctx, run, r.Study)
	} else {
		p, err = thaw(run.Store, r.Prepared)
	}
	if err != nil {
		return nil, err
	}
	need := int64(p.memory(float64(p.mesh.CellCount())))
	if err := run.Acquire(ctx, job.Need{Cores: runtime.GOMAXPROCS(0), Memory: need}, 0.4); err != nil {
		return nil, err
	}
	if err := run.Running(); err != nil {
		return nil, err
	}
	run.Stage("solve", 0.4)
	e := &evidence{Version: host.Version, Source: p.file.Source, Prepared: p.ref, MeshRef: p.file.Mesh, Case: p.file.Case}
	e.Mesh, e.Diagnostics, e.Timings = new(p.meshSize()), p.file.Diagnostics, &p.timings

	start := time.Now()
	space := fem.NewSpace(p.mesh)
	p.mesh = space.Mesh
	out, err := p.problem.solve(ctx, space, fem.Options{
		Memory:   max(1, host.Memory()*8/10-need),
		Progress: func(fraction float64) { run.Advance(0.5 + 0.35*fraction) },
	})
	if err != nil {
		return nil, err
	}
	run.Stage("post", 0.9)
	if err := p.publish(run.Store, out, e); err != nil {
		return nil, err
	}
	p.timings.Solve, p.timings.Post, p.timings.Total = out.Solved.Sub(start).Seconds(), time.Since(out.Solved).Seconds(), total()
	p.timings.round()
	return e, nil
}

// publish writes the files, and fills in the evidence.
func (p *prepared) publish(s *store.Store, out *outcome, e *evidence) error {
	for _, a := range out.arrays {
		if slices.ContainsFunc(a.values, func(v float64) bool { return v-v != 0 }) {
			return fault.New(fault.SolverFailed, "The %s is not finite everywhere. Check the sizes of the loads and material values.", a.name)
		}
	}
	fields, descriptions := p.fileFields(out)
	var msh, vtu store.Ref
	var errs [3]error
	par.Do(func() {
		vtu, errs[0] = s.Put("result.vtu", "vtu", func(w io.Writer) error { return vtk.WriteVTU(w, out.Mesh, fields) })
	}, func() {
		errs[1] = p.evaluate(out, e)
	}, func() {
		msh, errs[2] = s.Put("mesh.msh", "gmsh-msh", func(w io.Writer) error { return p.mesh.WriteMSH(w, p.groups) })
	})
	msh.Units, vtu.Units = "m", "m"
	e.Outputs = []store.Ref{msh, vtu}
	e.Files = []ResultFile{{vtu, len(out.Mesh.Nodes), out.Mesh.CellCount(), descriptions, "step-world-si", "m"}}
	for i := range e.Summaries {
		e.Summaries[i].Source = vtu
	}
	for i, o := range e.Observations {
		if o.Value != nil {
			e.Observations[i].Evidence = []store.Ref{vtu}
		}
	}
	return errors.Join(errs[:]...)
}

// fileFields lists what the .vtu file holds: each scalar and vector array, and
// the fields that the entry names in place of a tensor.
func (p *plan) fileFields(out *outcome) (fields []vtk.Field, descriptions []FileField) {
	add := func(name, unit string, components int, values func() []float64) {
		if !slices.ContainsFunc(fields, func(f vtk.Field) bool { return f.Name == name }) {
			fields, descriptions = append(fields, vtk.Field{Name: name, Components: components, Values: values}), append(descriptions, FileField{name, components, "point", unit})
		}
	}
	var derived []float64
	for _, f := range p.entry.fields {
		a := out.array(f.array)
		if f.file == "" {
			add(a.name, f.unit, a.components, func() []float64 { return a.values })
			continue
		}
		add(f.file, f.unit, 1, func() []float64 {
			derived = slices.Grow(derived[:0], len(out.Mesh.Nodes))
			for values := range slices.Chunk(a.values, a.components) {
				derived = append(derived, f.of(values))
			}
			return derived
		})
	}
	return fields, append(descriptions, FileField{Name: "solid", Components: 1, Association: "cell"})
}

// evaluate checks, observes and judges.
func (p *plan) evaluate(out *outcome, e *evidence) error {
	c := out.Convergence
	e.Convergence = fmt.Sprintf("Exit 0: conjugate gradients with %s reached a relative residual of %.1e in %d iterations.", c.Method, c.Residual, c.Iterations)
	// Each solid is judged alone, so that a large one does not hide a small one.
	volumeError := 0.0
	for _, solid := range p.model.Of(3) {
		r := p.body()
		r.Tags = []int{solid.Tag}
		volumeError = max(volumeError, math.Abs(fem.Measure(out.Mesh, r)/solid.Measure-1))
	}
	e.Loads, e.Checks = out.loads, slices.Concat([]Check{
		numerical("residual", c.Residual, min(max(residualLimit, 10*c.Floor), 1e-3)),
		newCheck("mesh_volume", numericalKind, volumeError, volumeLimit, volumeError <= volumeLimit, "The mesh does not follow the curved faces. Use a smaller maxSize, or elementOrder 2."),
	}, out.checks)
	for _, check := range e.Checks {
		if check.Status == Fail {
			e.Diagnostics = append(e.Diagnostics, check.Message)
		}
	}
	e.Diagnostics = append(e.Diagnostics, "Values are those of this one mesh, and their discretisation error is not estimated. Confirm a close result on a finer mesh.")

	for _, name := range p.entry.summaries {
		o, fail := p.observation(Observation{Quantity: name})
		if fail != nil {
			return fail
		}
		r, err := p.observe(out, o)
		if err != nil {
			return err
		}
		e.Summaries = append(e.Summaries, Summary{Name: name, Value: r.value, Units: o.unit, Method: r.method})
	}
	readings, size := map[string]reading{}, p.model.Bounds().Size().Norm()
	for _, o := range p.observations {
		r, err := p.observe(out, o)
		if err != nil {
			e.Observations = append(e.Observations, unobserved(o.Observation, err.Error()))
			continue
		}
		if r.value-r.value != 0 {
			return fault.New(fault.SolverFailed, "Observation %q is not finite. Check the sizes of the loads and material values.", o.ID)
		}
		value, unit := p.shown(r.value, o.unit)
		observed := Observed{ID: o.ID, Quantity: o.name, Status: "available", Value: &value, Units: unit, Method: r.method}
		if r.location != nil {
			observed.Location = new(rounded(*r.location, size))
		}
		readings[o.ID], e.Observations = r, append(e.Observations, observed)
	}
	for _, c := range p.Criteria {
		o := e.Observations[slices.IndexFunc(e.Observations, func(o Observed) bool { return o.ID == c.Observation })]
		threshold, unit := p.shown(c.Threshold.Value, c.Threshold.Units)
		a := Acceptance{c.Observation, Inconclusive, o.Value, c.Operator, &threshold, unit, o.Reason}
		if o.Value != nil {
			a.Status, a.Reason = judge(c, readings[o.ID].value, e.Checks)
		}
		e.Acceptance = append(e.Acceptance, a)
	}
	return nil
}

// rounded drops the digits of a point that mean nothing in a model of some size.
func rounded(p geom.Vec, size float64) geom.Vec {
	p = p.Tidy(size)
	return geom.Vec{units.Round(p[0], 10), units.Round(p[1], 10), units.Round(p[2], 10)}
}
