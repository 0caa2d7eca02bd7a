package study

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/store"
	"github.com/proofload/proofload/internal/units"
)

// Agreement says how a replay stands to the original.
type Agreement string

// The kinds of agreement. A number is Incomparable when the meshes differ and it has no error bar.
const (
	Identical    Agreement = "identical"
	Agrees       Agreement = "agrees"
	Incomparable Agreement = "incomparable"
	Differs      Agreement = "differs"
)

// replayTolerance is relative to the largest result of the same unit, so that a true
// zero agrees. It is a hundred times the residual that the solver aims for.
const replayTolerance = 1e-6

// Replayed compares a job with a new one on the same inputs.
type Replayed struct {
	Outcome      Agreement    `json:"outcome"`
	JobID        string       `json:"jobId"`
	OriginalID   string       `json:"originalJobId"`
	Verdict      Judgement    `json:"verdict"`
	Original     Judgement    `json:"originalVerdict"`
	SameMesh     bool         `json:"sameMesh"`
	Tolerance    float64      `json:"tolerance"`
	Observations []Difference `json:"observations"`
	Summaries    []Difference `json:"summaries"`
}

// Difference is one number in both jobs.
type Difference struct {
	Name     string    `json:"name"`
	Status   Agreement `json:"status"`
	Original *float64  `json:"original,omitzero"`
	Replayed *float64  `json:"replayed,omitzero"`
	Allowed  float64   `json:"allowed"`
	Units    string    `json:"units,omitzero"`
}

// Replay solves a job's prepared study again, and compares. If the caller gives up,
// the new job is cancelled.
func (s Service) Replay(ctx context.Context, args JobArgs) (Replayed, error) {
	before, err := s.solved(args.JobID)
	if err != nil {
		return Replayed{}, err
	}
	// Without its address, the file is found in a workspace that has moved.
	started, err := s.Run(ctx, RunArgs{store.Ref{Revision: before.Prepared.Revision, Format: before.Prepared.Format}})
	if err != nil {
		return Replayed{}, err
	}
	if _, err = s.Await(ctx, started.ID, math.MaxInt64); ctx.Err() != nil {
		_, err = s.Jobs.Cancel(context.WithoutCancel(ctx), started.ID)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return Replayed{}, err
	}
	after, err := s.solved(started.ID)
	if err != nil {
		return Replayed{}, err
	}
	study, err := readStudy(s.Jobs.Store, started.Study)
	if err != nil {
		return Replayed{}, err
	}
	p := presenter{Study: study, entry: entryOf(study.Physics)}
	r := compare(before, after, func(i int) string { return p.unit(study.Observations[i]).si })
	r.JobID, r.OriginalID = started.ID, args.JobID
	return r, nil
}

// compare takes the SI unit of each observation.
func compare(before, after evidence, unit func(observation int) string) Replayed {
	r := Replayed{
		Outcome: Identical, Verdict: verdictOf(after.Acceptance), Original: verdictOf(before.Acceptance),
		SameMesh: before.MeshRef.Revision == after.MeshRef.Revision, Tolerance: replayTolerance,
	}
	for i, old := range before.Observations {
		now := after.Observations[i]
		d := Difference{Name: old.ID, Original: old.Value, Replayed: now.Value, Units: old.Units, Allowed: replayTolerance * before.magnitude(unit(i), old.Units)}
		r.Observations = append(r.Observations, d.judged(r.SameMesh, old.Error, now.Error))
	}
	for _, old := range before.Summaries {
		d := Difference{Name: old.Name, Original: &old.Value, Units: old.Units, Allowed: replayTolerance * before.magnitude(old.Units, old.Units)}
		var bar *float64
		if i := slices.IndexFunc(after.Summaries, func(s Summary) bool { return s.Name == old.Name }); i >= 0 {
			d.Replayed, bar = &after.Summaries[i].Value, after.Summaries[i].Error
		}
		r.Summaries = append(r.Summaries, d.judged(r.SameMesh, old.Error, bar))
	}
	all := slices.Concat(r.Observations, r.Summaries)
	switch {
	case r.Verdict != r.Original || slices.ContainsFunc(all, func(d Difference) bool { return d.Status == Differs }):
		r.Outcome = Differs
	case !slices.ContainsFunc(all, func(d Difference) bool { return d.Status != Incomparable }):
		r.Outcome = Incomparable
	case !r.SameMesh || slices.ContainsFunc(all, func(d Difference) bool { return d.Status != Identical }):
		r.Outcome = Agrees
	}
	return r
}

// judged sets the status. Between different meshes it allows for the two error bars.
func (d Difference) judged(sameMesh bool, before, after *float64) Difference {
	barred := before != nil && after != nil
	if !sameMesh && barred {
		d.Allowed += *before + *after
	}
	switch {
	case (d.Original == nil) != (d.Replayed == nil):
		d.Status = Differs
	case d.Original == nil || *d.Original == *d.Replayed:
		d.Status = Identical
	case math.Abs(*d.Original-*d.Replayed) <= d.Allowed:
		d.Status = Agrees
	case sameMesh || barred:
		d.Status = Differs
	default:
		d.Status = Incomparable
	}
	return d
}

// magnitude returns the size of the largest result or load that has the dimension of
// an SI unit, in the unit shown for it.
func (e evidence) magnitude(si, shown string) (largest float64) {
	to, _ := units.Parse(shown, si) // the study has been checked; only a missing value has no unit
	take := func(value float64, its string) {
		if from, err := units.Parse(its, si); err == nil && shown != "" {
			largest = max(largest, math.Abs(from.ToSI(value)/(to.ToSI(1)-to.ToSI(0))))
		}
	}
	for _, o := range e.Observations {
		if o.Value != nil {
			take(*o.Value, o.Units)
		}
	}
	for _, s := range e.Summaries {
		take(s.Value, s.Units)
	}
	for _, load := range e.Loads {
		if load.Total != nil {
			take(load.Total.Value, load.Total.Units)
		}
		for _, v := range []*VectorValue{load.Force, load.Moment} {
			if v != nil {
				take(v.Value.Norm(), v.Units)
			}
		}
	}
	return largest
}
