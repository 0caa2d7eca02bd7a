package study

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/job"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/store"
)

// The kinds of job.
const (
	prepareKind = "prepare"
	solveKind   = "solve"
)

// Handlers does the jobs of this package.
var Handlers = map[string]job.Handler{prepareKind: prepareJob, solveKind: solveJob}

// request is the frozen input of a job. A solve job without Prepared prepares first.
type request struct {
	Study    store.Ref `json:"study"`
	Source   store.Ref `json:"source,omitzero"`
	Prepared store.Ref `json:"prepared,omitzero"`
	Mesh     store.Ref `json:"mesh,omitzero"`
	Case     store.Ref `json:"case,omitzero"`
}

const preparedKind = "simulation-prepared-study-v1"

// preparedFile freezes a study with its geometry and mesh.
type preparedFile struct {
	store.Record
	Kind        string    `json:"kind"`
	Study       store.Ref `json:"study"`
	Source      store.Ref `json:"source"`
	Mesh        store.Ref `json:"mesh"`
	Case        store.Ref `json:"case"`
	Diagnostics []string  `json:"diagnostics"`
}

// meshFile describes a stored mesh.
type meshFile struct {
	store.Record
	MeshSize
	Data store.Ref `json:"data"`
}

// caseFile is the geometry, and what the study's selections came to on it.
type caseFile struct {
	store.Record
	Geometry   geometry `json:"geometry"`
	Selections regions  `json:"selections"`
}

// prepared is a study that is ready to solve.
type prepared struct {
	*plan
	file    preparedFile
	ref     store.Ref
	mesh    *mesh.Mesh
	timings Timings
}

// preparation is the result of a prepare job.
type preparation struct {
	Prepared    store.Ref `json:"prepared"`
	Diagnostics []string  `json:"diagnostics"`
}

func readStudy(s *store.Store, ref store.Ref) (*Study, error) {
	text, err := s.ReadRef(store.Inputs{}, store.Ref{Revision: ref.Revision, Format: ref.Format}, "json")
	if err != nil {
		return nil, err
	}
	return Decode(text)
}

func prepareJob(ctx context.Context, run *job.Run) (any, error) {
	var r request
	if err := run.Request(&r); err != nil {
		return nil, err
	}
	w := &workshop{store: run.Store}
	w.Log = os.Stderr
	defer w.Close()
	p, err := prepare(ctx, run, w, r.Study)
	if err != nil {
		return nil, err
	}
	err = p.problem.check(fem.NewSpace(p.mesh))
	if _, coarse := errors.AsType[coarseError](err); coarse && p.adaptive() {
		err = nil // the run will refine
	}
	return preparation{p.ref, p.file.Diagnostics}, p.blame(err)
}

// stopwatch times the stages of a job, without the time that it is queued.
func stopwatch(run *job.Run) func() float64 {
	start, queued := time.Now(), run.Queued
	return func() float64 { return (time.Since(start) - (run.Queued - queued)).Seconds() }
}

// prepare imports, checks and meshes a study, and freezes the result.
func prepare(ctx context.Context, run *job.Run, w *workshop, study store.Ref) (*prepared, error) {
	s, err := readStudy(run.Store, study)
	if err != nil {
		return nil, err
	}
	p := new(prepared)
	run.Stage("import", 0.02)
	elapsed := stopwatch(run)
	g, err := w.load(ctx, s.Model, s.Selections...)
	if err != nil {
		return nil, err
	}
	p.timings.Import = elapsed()
	if p.plan, err = newPlan(s, g.model, nil); err != nil {
		return nil, err
	}

	elapsed = stopwatch(run)
	var data store.Ref
	for again := 3; ; again-- {
		p.mesh, data, err = w.mesh(ctx, g, p.sizing, func() error {
			const meshingBytes = 1000 // for each cell
			err := run.Acquire(ctx, job.Need{Cores: 1, Memory: int64(meshingBytes * g.model.Cells(p.sizing))}, 0.1)
			run.Stage("mesh", 0.1)
			return err
		})
		if err != nil {
			return nil, err
		}
		excess := float64(p.meshSize().Unknowns) / float64(s.Mesh.MaxUnknowns)
		if excess <= 1 || s.Mesh.MaxSize.Value > 0 {
			break
		}
		if again == 0 {
			return nil, fault.New(fault.TooLarge, "The part's features need %d unknowns, more than maxUnknowns. Raise it, or give maxSize.", p.meshSize().Unknowns).At("/mesh/maxUnknowns")
		}
		p.sizing = p.sizing.Coarser(1.15 * math.Sqrt(excess))
	}
	p.timings.Mesh = elapsed()
	if err := p.fits(float64(p.mesh.CellCount())); err != nil {
		return nil, err
	}
	if err := p.checkMesh(p.mesh); err != nil {
		return nil, err
	}

	version := store.Record{Format: store.Format}
	p.file = preparedFile{Record: version, Kind: preparedKind, Study: study, Source: g.Source, Diagnostics: p.diagnostics()}
	if p.file.Mesh, err = run.Store.PutJSON("mesh.json", meshFile{version, p.meshSize(), data}); err != nil {
		return nil, err
	}
	if p.file.Case, err = run.Store.PutJSON("case.json", caseFile{version, g, p.regions}); err != nil {
		return nil, err
	}
	p.ref, err = run.Store.PutJSON("prepared.json", p.file)
	return p, err
}

// checkMesh makes sure that the mesh has all that the study refers to.
func (p *plan) checkMesh(m *mesh.Mesh) error {
	for i, s := range p.Selections {
		if len(m.Simplices(p.regions[s.Name])) == 0 {
			return fault.New(fault.BadGroups, "Selection %q is too small to get any elements. Select something larger, or heal the part in CAD.", s.Name).At("/selections/%d", i)
		}
	}
	for i, patch := range p.Model.Patches {
		if len(m.Simplices(p.regions[patch.Name])) == 0 {
			return fault.New(fault.BadGroups, "Patch %q is too small to get any elements. Make it larger.", patch.Name).At("/model/patches/%d", i)
		}
	}
	return p.checkPoints(m)
}

func (p *prepared) meshSize() MeshSize {
	m := p.mesh
	return MeshSize{[2]int{m.Vertices, len(m.Nodes)}[p.order()-1], m.CellCount(), p.unknowns(m), p.order(), p.sizing.MaxSize}
}

// keepMesh stores a mesh that refinement has made.
func (p *prepared) keepMesh(s *store.Store) (store.Ref, error) {
	data, err := s.Put("mesh.bin", "binary", p.mesh.Encode)
	if err != nil {
		return data, err
	}
	return s.PutJSON("mesh.json", meshFile{store.Record{Format: store.Format}, p.meshSize(), data})
}

func (p *prepared) diagnostics() []string {
	notes := append([]string{}, p.model.Diagnostics...)
	for _, w := range p.warnings {
		notes = append(notes, w.Message)
	}
	if places := p.mesh.Straightened; len(places) > 0 && p.order() == 2 && !p.adaptive() {
		notes = append(notes, fmt.Sprintf("The mesh is too coarse to follow the curved boundary at %d places, such as %s, and is flatter there. Refine it if stresses there matter.", len(places), places[0].Place()))
	}
	return notes
}

// thaw reads a prepared study back.
func thaw(s *store.Store, ref store.Ref) (*prepared, error) {
	p := &prepared{ref: ref}
	var meshed meshFile
	var bound caseFile
	if err := s.ReadJSON(ref, &p.file); err != nil {
		return nil, err
	}
	study, err := readStudy(s, p.file.Study)
	for _, step := range []func() error{
		func() error { return s.ReadJSON(p.file.Mesh, &meshed) },
		func() error { return s.ReadJSON(p.file.Case, &bound) },
		func() error { return bound.Geometry.read(s) },
		func() (err error) { p.plan, err = newPlan(study, bound.Geometry.model, bound.Selections); return err },
		func() (err error) { p.mesh, err = readMesh(s, meshed.Data); return err },
	} {
		if err == nil {
			err = step()
		}
	}
	return p, err
}
