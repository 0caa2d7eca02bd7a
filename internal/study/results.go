package study

import (
	"context"
	"fmt"
	"slices"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/job"
	"github.com/proofload/proofload/internal/store"
)

// ResultArgs asks for a solve job's results.
type ResultArgs struct {
	JobArgs
	Include      []string `json:"include,omitzero" enum:"summaries" doc:"Add the whole-model summaries."`
	Observations []string `json:"observations,omitzero" doc:"Only these ids, with their criteria. The verdict still covers all."`
	Time         *float64 `json:"time,omitzero" range:"[0,)" doc:"In seconds, for a study that has time."`
	Limit        int      `json:"limit,omitzero" range:"[1,500]" doc:"Artifacts on a page."`
	Cursor       string   `json:"cursor,omitzero" doc:"The nextCursor of the last page."`
}

// Results is a solve job's answer, verdict first.
type Results struct {
	Verdict  Judgement     `json:"verdict"`
	JobID    string        `json:"jobId"`
	Status   job.Status    `json:"status"`
	Progress *job.Progress `json:"progress,omitzero"`
	Error    *fault.Error  `json:"error,omitzero"`
	Findings
	Summaries     []Summary   `json:"summaries"`
	Fields        []FileField `json:"fields"`
	Artifacts     []store.Ref `json:"artifacts"`
	ArtifactCount int         `json:"artifactCount"`
	NextCursor    string      `json:"nextCursor,omitzero"`
	Source        store.Ref   `json:"source,omitzero"`
	Prepared      store.Ref   `json:"preparedStudy,omitzero"`
}

// Results returns what a solve job found. For one that has not succeeded,
// everything is inconclusive.
func (s Service) Results(_ context.Context, args ResultArgs) (Results, error) {
	state, err := s.Jobs.Get(args.JobID)
	if err != nil {
		return Results{}, err
	}
	if state.Kind != solveKind {
		return Results{}, fault.New(fault.InvalidJobKind, "This is a %s job, which has no results. Pass its \"prepared\" to run_study, and query that job.", state.Kind)
	}
	var r request
	if err := s.Jobs.Request(state.ID, &r); err != nil {
		return Results{}, err
	}
	e, err := s.evidence(state, r)
	if err != nil {
		return Results{}, err
	}
	out := Results{JobID: state.ID, Status: state.Status, Progress: state.Progress, Error: state.Error, Findings: e.Findings, ArtifactCount: len(e.Outputs), Source: e.Source, Prepared: e.Prepared}
	switch {
	case state.Status.Live():
		err = out.withhold(s.Jobs.Store, r, "The job has not finished. Wait for it with inspect_job, and query again.")
	case state.Status != job.Succeeded:
		err = out.withhold(s.Jobs.Store, r, fmt.Sprintf("The job ended with the status %q. See its error.", state.Status))
	case args.Time != nil:
		err = out.withhold(s.Jobs.Store, r, "The study is steady, so it has no frame at that time. Leave time out.")
	case len(args.Include) > 0 || len(e.Observations) == 0 && args.Observations == nil:
		out.Summaries = e.Summaries
	}
	if err != nil {
		return out, err
	}
	if out.Verdict = verdictOf(out.Acceptance); args.Observations != nil {
		out.Observations = slices.DeleteFunc(out.Observations, func(o Observed) bool { return !slices.Contains(args.Observations, o.ID) })
		out.Acceptance = slices.DeleteFunc(out.Acceptance, func(a Acceptance) bool { return !slices.Contains(args.Observations, a.Observation) })
	}
	for _, file := range e.Files {
		out.Fields = append(out.Fields, file.Fields...)
	}
	out.Artifacts, out.NextCursor, err = page(e.Outputs, args.Cursor, args.Limit)
	if sizeOf(out) > budget {
		// The digest alone identifies a file that artifacts lists in full.
		for _, o := range out.Observations {
			for i := range o.Evidence {
				o.Evidence[i].URI, o.Evidence[i].Units = "", ""
			}
		}
	}
	return out, err
}

// withhold marks every observation and criterion inconclusive.
func (out *Results) withhold(s *store.Store, r request, reason string) error {
	study, err := readStudy(s, r.Study)
	if err != nil {
		return err
	}
	out.Observations, out.Acceptance, out.Diagnostics = nil, nil, append(out.Diagnostics, reason)
	for _, o := range study.Observations {
		out.Observations = append(out.Observations, unobserved(o, reason))
	}
	for _, c := range study.Criteria {
		out.Acceptance = append(out.Acceptance, Acceptance{Observation: c.Observation, Status: Inconclusive, Operator: c.Operator, Reason: reason})
	}
	return nil
}
