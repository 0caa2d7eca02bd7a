package study

import (
	"context"
	"os"
	"time"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/host"
	"github.com/proofload/proofload/internal/job"
	"github.com/proofload/proofload/internal/store"
)

// JobRecord describes a prepare job or a solve job.
type JobRecord struct {
	job.State
	Study       store.Ref   `json:"study"`
	Prepared    store.Ref   `json:"prepared,omitzero"`
	Diagnostics []string    `json:"diagnostics"`
	Artifacts   []store.Ref `json:"artifacts,omitzero"` // a prepare job's log, if it failed
	*SolveRecord
}

// SolveRecord is what only a solve job has.
type SolveRecord struct {
	Source store.Ref `json:"source,omitzero"`
	Mesh   store.Ref `json:"mesh,omitzero"`
	Case   store.Ref `json:"case,omitzero"`
	Solver struct {
		Executable string `json:"executable"`
		Version    string `json:"version"`
	} `json:"solver"`
	Convergence string       `json:"convergence"`
	Logs        []store.Ref  `json:"logs"`
	Outputs     []store.Ref  `json:"outputs"`
	Results     []ResultFile `json:"results"`
	Summaries   []Summary    `json:"summaries"`
}

// log refers to what a job that has ended printed.
func (s Service) log(state job.State) []store.Ref {
	text, err := os.ReadFile(s.Jobs.LogPath(state.ID))
	if err != nil || state.Status.Live() {
		return []store.Ref{}
	}
	return []store.Ref{{Revision: store.Digest(text), Format: "text", URI: store.URI(s.Jobs.LogPath(state.ID))}}
}

// evidence returns what a solve job has found, which is nothing unless it has
// succeeded. It checks the job's files.
func (s Service) evidence(state job.State, r request) (evidence, error) {
	e := evidence{Source: r.Source, Prepared: r.Prepared, MeshRef: r.Mesh, Case: r.Case}
	switch {
	case state.Status.Live():
		e.Convergence = "not evaluated"
	case state.Status != job.Succeeded:
		e.Convergence = "not established"
	default:
		if err := s.Jobs.Result(state.ID, &e); err != nil {
			return e, err
		}
		return e, s.intact(append([]store.Ref{e.Source, e.Prepared, e.MeshRef, e.Case}, e.Outputs...)...)
	}
	return e, nil
}

func (s Service) record(state job.State) (JobRecord, error) {
	var r request
	if err := s.Jobs.Request(state.ID, &r); err != nil {
		return JobRecord{}, err
	}
	out := JobRecord{State: state, Study: r.Study}
	if state.Kind == solveKind {
		e, err := s.evidence(state, r)
		out.Prepared, out.Diagnostics = e.Prepared, e.Diagnostics
		out.SolveRecord = &SolveRecord{Source: e.Source, Mesh: e.MeshRef, Case: e.Case, Convergence: e.Convergence, Logs: s.log(state), Outputs: e.Outputs, Results: e.Files, Summaries: e.Summaries}
		if len(e.Files) > 0 && sizeOf(out) > budget { // query_results pages through them all
			out.Outputs, out.Results, out.Summaries = e.Outputs[:min(4, len(e.Outputs))], e.Files[len(e.Files)-1:], e.Summaries[:min(8, len(e.Summaries))]
		}
		if out.Solver.Executable, out.Solver.Version = "proofload", e.Version; e.Version == "" {
			out.Solver.Version = host.Version
		}
		return out, err
	}
	if out.Artifacts = s.log(state); state.Status != job.Succeeded {
		return out, nil
	}
	var done preparation
	err := s.Jobs.Result(state.ID, &done)
	out.Prepared, out.Diagnostics, out.Artifacts = done.Prepared, done.Diagnostics, []store.Ref{}
	return out, err
}

// JobArgs names a job.
type JobArgs struct {
	JobID string `json:"jobId" doc:"The job's id."`
}

// WaitArgs names a job, and how long to wait for it.
type WaitArgs struct {
	JobArgs
	WaitMs int `json:"waitMs,omitzero" range:"[0,60000]" doc:"Wait this long for the job to end."`
}

// InspectJob returns a job's record.
func (s Service) InspectJob(ctx context.Context, args WaitArgs) (JobRecord, error) {
	state, err := s.Jobs.Wait(ctx, args.JobID, time.Duration(args.WaitMs)*time.Millisecond, s.Progress)
	if err != nil {
		return JobRecord{}, err
	}
	return s.record(state)
}

// CancelJob stops a job and its child processes.
func (s Service) CancelJob(ctx context.Context, args JobArgs) (JobRecord, error) {
	state, err := s.Jobs.Get(args.JobID)
	if err == nil && state.Kind == solveKind && !state.Status.Live() {
		err = fault.New(fault.InvalidInput, "The job has already ended, with the status %q, so there is nothing to cancel.", state.Status)
	}
	if err == nil {
		state, err = s.Jobs.Cancel(ctx, args.JobID)
	}
	if err != nil {
		return JobRecord{}, err
	}
	return s.record(state)
}

// ListArgs asks for the newest jobs.
type ListArgs struct {
	Limit int `json:"limit,omitzero" range:"[1,100]" doc:"Without it, up to 100 that fit in 10 KB."`
}

// JobList is jobs, the newest first.
type JobList struct {
	Jobs []job.Summary `json:"jobs"`
}

// ListJobs lists the workspace's newest jobs.
func (s Service) ListJobs(_ context.Context, args ListArgs) (JobList, error) {
	if args.Limit > 0 {
		return JobList{s.Jobs.List(args.Limit)}, nil
	}
	jobs := s.Jobs.List(100)
	return JobList{jobs[:fitting(jobs, budget)]}, nil
}
