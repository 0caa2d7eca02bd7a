package study

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"math"
	"time"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/job"
	"github.com/proofload/proofload/internal/store"
)

// Service carries out the study operations for one caller.
type Service struct {
	Jobs   job.Supervisor
	Inputs store.Inputs
	// Rejoin lets a repeated Solve find the job that the first one started.
	Rejoin bool
	// Progress, if set, hears how a job that is waited for gets on.
	Progress func(job.Progress)
}

// budget is the size in bytes that results keep under unless asked for more.
const budget = 9500

func sizeOf(result any) int {
	text, _ := json.Marshal(result) // the caller's own marshalling reports a failure
	return len(text)
}

// freeze copies a model's STEP file into the workspace, so that later edits
// cannot change a job.
func (s Service) freeze(m Model) (Model, error) {
	var step []byte
	var err error
	switch {
	case m.Recipe != nil:
		return m, nil
	case m.Source == nil:
		step, err = s.Jobs.Store.ReadInput(s.Inputs, m.Path)
	default:
		step, err = s.Jobs.Store.ReadRef(s.Inputs, *m.Source, "step")
	}
	if err != nil {
		return m, err
	}
	header, err := cad.ReadHeader(step)
	if err != nil {
		return m, err
	}
	source, err := s.Jobs.Store.PutBytes(sourceName, "step", step)
	if len(header.Units) > 0 {
		source.Units = header.Units[0].Name
	}
	if m.Source != nil && m.Source.Units != "" && m.Source.Units != source.Units {
		return m, fault.New(fault.InvalidInput, "The reference says that the file is in %.20q, but it is in %q. Leave units out.", m.Source.Units, source.Units)
	}
	if err == nil && m.Inspection != nil {
		var inspection inspectionFile
		if err = s.Jobs.Store.ReadRefJSON(s.Inputs, *m.Inspection, &inspection); err == nil && inspection.Source.Revision != source.Revision {
			err = fault.New(fault.StaleArtifact, "The inspection was not made from this source. Inspect the file again, and use both references that it gives.")
		} else if err == nil && inspection.Fluid && m.Fluid == nil {
			err = fault.New(fault.StaleArtifact, "The inspection lists a fluid's faces, and the model is the solid part. Add model.fluid with the same seed.")
		}
	}
	return Model{Source: &source, Inspection: m.Inspection, Exclude: m.Exclude, Fluid: m.Fluid, Patches: m.Patches}, err
}

// read decodes a study and freezes its model.
func (s Service) read(text []byte) (*Study, error) {
	study, err := Decode(text)
	if err != nil {
		return nil, err
	}
	if study.Model, err = s.freeze(study.Model); err != nil {
		return nil, fault.From(err).At("/model")
	}
	return study, nil
}

// load imports a frozen model while the caller waits.
func (s Service) load(ctx context.Context, m Model, selections ...Selection) (geometry, error) {
	if limit := s.Jobs.Timeout; limit > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, limit, job.Overdue("import", limit))
		defer stop()
	}
	if s.Progress != nil {
		s.Progress(job.Progress{Stage: "import"})
	}
	w := workshop{store: s.Jobs.Store}
	defer w.Close()
	return w.load(ctx, m, selections...)
}

// DocumentArgs holds a study document.
type DocumentArgs struct {
	Study jsontext.Value `json:"study" doc:"The study document. get_capabilities shows its shape; simulation://help has the full schema."`
}

// Validation says whether a study can be prepared.
type Validation struct {
	Valid    bool     `json:"valid"`
	Issues   []Issue  `json:"issues"`
	Deferred []string `json:"deferredChecks"`
	// Selections says what each selection came to, as far as the size allows.
	Selections []Resolved `json:"selections,omitempty"`
	// Diagnostics names a fluid's caps, and the patches that are clipped.
	Diagnostics []string `json:"diagnostics,omitempty"`
}

// Resolved is the entities of one selection.
type Resolved struct {
	Name     string   `json:"name"`
	Count    int      `json:"count"`
	Entities []string `json:"entities"` // the first few
}

// Validate makes every check that needs no mesh.
func (s Service) Validate(ctx context.Context, args DocumentArgs) (Validation, error) {
	var v Validation
	study, err := s.read(args.Study)
	if list, malformed := errors.AsType[fault.List](err); malformed {
		for _, f := range list {
			v.Issues = append(v.Issues, Issue{"error", string(f.Code), f.Path, f.Message})
		}
		return v, nil
	}
	v.Deferred = []string{"Meshing, free rigid motions, conditions that disagree where faces meet, and the places of points are checked when the study is prepared."}
	var g geometry
	if err == nil {
		g, err = s.load(ctx, study.Model, study.Selections...)
	}
	if err == nil {
		var p *plan
		p, err = newPlan(study, g.model, nil)
		v.Issues, v.Selections = p.warnings, p.resolved()
		if study.Model.Fluid != nil || study.Model.Patches != nil {
			v.Diagnostics = g.model.Diagnostics
		}
	}
	f := fault.From(err)
	if v.Valid = f == nil; !v.Valid {
		switch f.Code {
		case fault.SpawnError, fault.PersistenceFailed, fault.Internal, fault.Cancelled, fault.Timeout:
			return v, f // these say nothing about the study
		}
		if f.Path == "" {
			f = f.At("/model")
		}
		v.Issues = append([]Issue{{"error", string(f.Code), f.Path, f.Message}}, v.Issues...)
	}
	if sizeOf(v) > budget {
		v.Selections = nil
	}
	return v, nil
}

func (p *plan) resolved() (all []Resolved) {
	const most = 20
	for _, name := range p.names() {
		if r, ok := p.regions[name]; ok {
			one := Resolved{Name: name, Count: len(r.Tags)}
			for _, tag := range r.Tags[:min(most, len(r.Tags))] {
				one.Entities = append(one.Entities, p.model.Find(r.Dimension, tag).ID())
			}
			all = append(all, one)
		}
	}
	return all
}

// request freezes a study for a job.
func (s Service) request(text []byte) (r request, err error) {
	study, err := s.read(text)
	if err != nil {
		return r, err
	}
	if study.Model.Source != nil {
		r.Source = *study.Model.Source
	}
	r.Study, err = s.Jobs.Store.PutJSON("study.json", study)
	return r, err
}

func (s Service) submit(kind string, r request) (JobRecord, error) {
	state, err := s.Jobs.Submit(kind, r)
	if err != nil {
		return JobRecord{}, err
	}
	return s.record(state)
}

// Prepare starts a job that meshes a study and freezes it.
func (s Service) Prepare(_ context.Context, args DocumentArgs) (JobRecord, error) {
	r, err := s.request(args.Study)
	if err != nil {
		return JobRecord{}, err
	}
	return s.submit(prepareKind, r)
}

// RunArgs names a prepared study.
type RunArgs struct {
	Prepared store.Ref `json:"prepared" doc:"From a prepare job that succeeded."`
}

// Run starts a job that solves a prepared study.
func (s Service) Run(_ context.Context, args RunArgs) (JobRecord, error) {
	var file preparedFile
	if err := s.Jobs.Store.ReadRefJSON(s.Inputs, args.Prepared, &file); err != nil {
		return JobRecord{}, err
	}
	if file.Kind != preparedKind {
		return JobRecord{}, fault.New(fault.InvalidInput, "The reference is not a prepared study. Give the \"prepared\" of a prepare job that succeeded.")
	}
	if err := s.intact(args.Prepared, file.Study, file.Source, file.Mesh, file.Case); err != nil {
		return JobRecord{}, err
	}
	return s.submit(solveKind, request{file.Study, file.Source, args.Prepared, file.Mesh, file.Case})
}

// intact checks that artifacts are as they were stored.
func (s Service) intact(refs ...store.Ref) error {
	for _, ref := range refs {
		if _, err := s.Jobs.Store.Path(ref); err != nil {
			return fault.New(fault.StaleArtifact, "%s", fault.From(err).Message)
		}
	}
	return nil
}

// SolveArgs is a study, and how long to wait for it.
type SolveArgs struct {
	DocumentArgs
	WaitMs int `json:"waitMs" default:"45000" range:"[0,86400000]" doc:"How long to wait before answering with only the jobId."`
}

// Solve takes a study from its document to its results in one job.
func (s Service) Solve(ctx context.Context, args SolveArgs) (Results, error) {
	deadline := time.Now().Add(time.Duration(args.WaitMs) * time.Millisecond)
	r, err := s.request(args.Study)
	if err != nil {
		return Results{}, err
	}
	var id string
	entry := (&workshop{store: s.Jobs.Store}).entry("solve", r.Study.Revision)
	if !s.Rejoin || !entry.Get(&id) || !s.usable(ctx, id) {
		state, err := s.Jobs.Submit(solveKind, r)
		if err == nil {
			err = entry.Set(state.ID)
		}
		if id = state.ID; err != nil {
			return Results{}, err
		}
	}
	return s.Await(ctx, id, time.Until(deadline))
}

// Foreground solves a study however long it takes. If the caller gives up, the job
// is cancelled.
func (s Service) Foreground(ctx context.Context, document DocumentArgs) (Results, error) {
	started, err := s.Solve(ctx, SolveArgs{DocumentArgs: document})
	if err != nil {
		return started, err
	}
	results, err := s.Await(ctx, started.JobID, math.MaxInt64)
	if ctx.Err() != nil {
		_, err = s.Jobs.Cancel(context.WithoutCancel(ctx), started.JobID)
		return results, cmp.Or(err, ctx.Err())
	}
	return results, err
}

// usable reports whether a job is under way, or has a whole result.
func (s Service) usable(ctx context.Context, id string) bool {
	record, err := s.InspectJob(ctx, WaitArgs{JobArgs: JobArgs{id}})
	return err == nil && record.Error == nil
}

// Await waits for a solve job's results. If it has failed, its fault is the error.
func (s Service) Await(ctx context.Context, id string, patience time.Duration) (Results, error) {
	state, err := s.Jobs.Wait(ctx, id, patience, s.Progress)
	if err != nil {
		return Results{}, err
	}
	if state.Error != nil {
		return Results{}, state.Error
	}
	return s.Results(ctx, ResultArgs{JobArgs: JobArgs{id}})
}
