package study

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/job"
	"github.com/proofload/proofload/internal/store"
)

// ResultArgs asks for a solve job's results.
type ResultArgs struct {
	JobArgs
	Include      []string `json:"include,omitzero" enum:"summaries histories modes refinement" doc:"Add the whole-model summaries, each observation at every step, every mode however many, or each observation on every mesh."`
	Observations []string `json:"observations,omitzero" doc:"Only these ids, with their criteria. The verdict still covers all."`
	Time         *float64 `json:"time,omitzero" range:"[0,)" doc:"In seconds: the step for observations that name none. Without it, the last."`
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
	case args.Time != nil && e.Stepping == nil:
		e.Summaries, err = nil, out.withhold(s.Jobs.Store, r, "The study is steady, so it has no frame at that time. Leave time out.")
	case e.Stepping != nil && (args.Time != nil || slices.Contains(args.Include, "histories")):
		err = e.revisit(s.Jobs.Store, r, args)
		out.Findings = e.Findings
	}
	if slices.Contains(args.Include, "summaries") || len(e.Observations) == 0 && args.Observations == nil {
		out.Summaries = e.Summaries
	}
	if err != nil {
		return out, err
	}
	if out.Verdict = verdictOf(out.Acceptance); args.Observations != nil {
		out.Observations = slices.DeleteFunc(out.Observations, func(o Observed) bool { return !slices.Contains(args.Observations, o.ID) })
		out.Acceptance = slices.DeleteFunc(out.Acceptance, func(a Acceptance) bool { return !slices.Contains(args.Observations, a.Observation) })
	}
	if len(e.Files) > 0 {
		out.Fields = e.Files[0].Fields
	}
	if out.Artifacts, out.NextCursor, err = page(e.Outputs, args.Cursor, args.Limit); err == nil && len(args.Include) == 0 {
		out.shorten(args)
	}
	return out, err
}

// shorten leaves out what is said elsewhere, until the results are within the budget.
func (out *Results) shorten(args ResultArgs) {
	over := func() bool { return sizeOf(out) > budget }
	const essential = 4 // the mesh, the last frame, the series and the history
	if args.Limit == 0 && args.Cursor == "" && len(out.Artifacts) > essential && over() {
		out.Artifacts, out.NextCursor = out.Artifacts[:essential], strconv.Itoa(essential)
	}
	if over() { // the digest alone identifies a file
		for _, o := range out.Observations {
			for i := range o.Evidence {
				o.Evidence[i].URI, o.Evidence[i].Units = "", ""
			}
		}
		for i := range out.Summaries {
			out.Summaries[i].Source.URI, out.Summaries[i].Source.Units = "", ""
		}
	}
	if len(out.Refinements) > 0 && over() {
		for i := range out.Refinements {
			out.Refinements[i].Observations = nil
		}
		out.Diagnostics = append(out.Diagnostics, `For the observations on every mesh, ask with include: ["refinement"].`)
	}
	if over() {
		for i := range out.Zones {
			out.Zones[i].Edges = out.Zones[i].Edges[:1]
		}
		for i, o := range out.Observations {
			if len(o.HotSpots) > 2 {
				out.Observations[i].HotSpots = []HotSpot{o.HotSpots[0], o.HotSpots[len(o.HotSpots)-1]}
			}
		}
	}
	if all := len(out.Modes); all > 0 && over() {
		out.Summaries, out.Fields = nil, out.Fields[:1]
		out.Diagnostics = append(out.Diagnostics, fmt.Sprintf(`There are %d modes, each with its field and summary. Ask for all with include: ["modes", "summaries"].`, all))
		out.Modes = out.Modes[:fitting(out.Modes, budget-sizeOf(out)+sizeOf(out.Modes))]
	}
}

// revisit reads the history, to add it or to move to the step that args names.
func (e *evidence) revisit(s *store.Store, r request, args ResultArgs) error {
	var h history
	study, err := readStudy(s, r.Study)
	if err == nil {
		err = s.ReadJSON(e.History, &h)
	}
	if err != nil {
		return err
	}
	p := presenter{Study: study, entry: entryOf(study.Physics)}
	if err := p.bindUnits(); err != nil {
		return err
	}
	if args.Time != nil {
		e.moveTo(e.Stepping.step(*args.Time), p, h)
	}
	for i := range e.Observations {
		for k := 0; k < len(h.Values[i]) && slices.Contains(args.Include, "histories"); k++ {
			e.Observations[i].History = append(e.Observations[i].History, p.moment(e, h, i, k))
		}
	}
	return nil
}

// moveTo shows a step in place of the last. Step 0 is a time at which none ends.
func (e *evidence) moveTo(step int, p presenter, h history) {
	if step == e.Stepping.Steps {
		return
	}
	readings := make([]reading, len(e.Observations))
	for i, o := range e.Observations {
		switch {
		case step == 0:
			readings[i].reason = fmt.Sprintf("No step ends at that time. Give a multiple of %g s up to %g s.", e.Stepping.at(1).Value, e.Stepping.at(e.Stepping.Steps).Value)
		case o.Value == nil:
			readings[i].reason = o.Reason
		default:
			readings[i] = h.reading(i, step-1)
			readings[i].method = o.Method
		}
	}
	observed, acceptance := p.present(readings, e, h)
	for i, o := range p.Observations {
		if o.Time != nil {
			continue
		}
		e.Observations[i] = observed[i]
		for k, a := range acceptance {
			if a.Observation == o.ID {
				e.Acceptance[k] = a
			}
		}
	}
	if step == 0 {
		e.Summaries = nil
	}
	for i := range e.Summaries {
		s, r := &e.Summaries[i], h.reading(len(readings)+i, step-1)
		if s.Value, s.Estimate, s.Source, s.Time = r.value, (Estimate{}), e.fileAt(step), e.Stepping.at(step); r.singular {
			s.Trust = Singular
		}
	}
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
