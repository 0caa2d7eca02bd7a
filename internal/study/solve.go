package study

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/proofload/proofload/internal/adapt"
	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/host"
	"github.com/proofload/proofload/internal/job"
)

func solveJob(ctx context.Context, run *job.Run) (any, error) {
	var r request
	err := run.Request(&r)
	if err != nil {
		return nil, err
	}
	total, w := stopwatch(run), &workshop{store: run.Store}
	w.Log = os.Stderr
	defer w.Close()
	var p *prepared
	if r.Prepared.Revision == "" {
		p, err = prepare(ctx, run, w, r.Study)
	} else {
		p, err = thaw(run.Store, r.Prepared)
	}
	if err != nil {
		return nil, err
	}
	w.Follow(p.model)
	if !p.adaptive() {
		w.Close()
	}
	rec := &recorder{prepared: p, store: run.Store, writing: !p.adaptive(), evidence: evidence{Version: host.Version, Source: p.file.Source, Prepared: p.ref, MeshRef: p.file.Mesh, Case: p.file.Case}}
	rec.Diagnostics, rec.Timings = p.file.Diagnostics, &p.timings
	s := solver{rec, run, w}
	t, err := s.converge(ctx)
	if err == nil {
		err = s.publish(ctx, t)
	}
	if err = p.blame(err); err != nil {
		return nil, err
	}
	p.timings.Total = total()
	p.timings.round()
	return rec.evidence, nil
}

// solver is a solve job at work.
type solver struct {
	*recorder
	run      *job.Run
	workshop *workshop
}

// converge solves on the first mesh and, if the user gave no size, on finer ones until
// the estimates are satisfied or the budget is spent.
func (s solver) converge(ctx context.Context) (*trial, error) {
	const mostRounds, mostRetries = 16, 2
	start := time.Now()
	s.zones = s.survey(s.mesh)
	for _, c := range s.Criteria {
		o := s.observations[slices.IndexFunc(s.observations, func(o *observation) bool { return o.ID == c.Observation })]
		o.limits = append(o.limits, c)
	}
	s.timings.Post += time.Since(start).Seconds()
	for round, retries := 0, 0; ; round++ {
		t, err := s.attempt(ctx, round)
		needs := []need{everywhere}
		switch _, coarse := errors.AsType[coarseError](err); {
		case !s.adaptive() || err != nil && (!coarse || retries == mostRetries):
			return t, err
		case err == nil:
			s.Refinements, needs = append(s.Refinements, t.round()), t.needs()
			// The job's log lets a user follow a long run.
			line, _ := json.Marshal(s.Refinements[len(s.Refinements)-1]) // its numbers are finite
			fmt.Printf("%s\n", line)
		}
		if err != nil || t.failure != nil {
			retries++
		}
		if len(needs) == 0 || retries > mostRetries {
			return t, nil
		}
		start = time.Now()
		cuts, spent := s.cut(s.mesh, needs)
		if cuts == nil || round == mostRounds {
			s.Diagnostics = append(s.Diagnostics, s.stopped(spent))
			for i := 0; i < s.asked() && err == nil && !spent; i++ {
				s.observations[i].stalled = s.observations[i].stalled || s.trust(s.readings[i].bar) == Unconverged && s.readings[i].Mesh > s.readings[i].Steps
			}
			return t, err
		}
		path, err := s.store.Path(s.file.Source)
		if err != nil {
			return nil, err
		}
		s.mesh, err = adapt.Refine(s.mesh, cuts, s.order() == 1, s.model, func(feet []cad.Foot) ([]cad.Foot, error) { return s.workshop.Project(ctx, path, feet) })
		if err != nil {
			return nil, err
		}
		s.refined, s.timings.Mesh = true, s.timings.Mesh+time.Since(start).Seconds()
	}
}

func (s solver) stopped(spent bool) string {
	if !spent {
		return "Refinement stopped short of its aim, at the smallest elements or the most rounds that it allows. A value that will not settle may be infinite; leave its place out with exclude."
	}
	return fmt.Sprintf("Refinement stopped short of its aim: a finer mesh would pass maxUnknowns, %d, or the machine's memory. Raise maxUnknowns or tolerance.", s.plan.Mesh.MaxUnknowns)
}

// attempt solves on the present mesh.
func (s solver) attempt(ctx context.Context, round int) (*trial, error) {
	// Nobody knows how many rounds there will be, so each gets a share of what is left.
	from, width := 0.4, 0.45
	if s.adaptive() {
		width = 0.15 * math.Pow(0.7, float64(round))
		from = 0.9 - width/0.3
	}
	need := int64(s.memory(float64(s.mesh.CellCount())))
	if err := s.run.Acquire(ctx, job.Need{Cores: runtime.GOMAXPROCS(0), Memory: need}, from); err != nil {
		return nil, err
	}
	if round == 0 {
		if err := s.run.Running(); err != nil {
			return nil, err
		}
	}
	s.run.Stage("solve", from)
	start := time.Now()
	t := s.newTrial(s.mesh, fem.Options{Memory: max(1, host.Memory()*8/10-need), Progress: func(fraction float64) { s.run.Advance(from + width*fraction) }})
	s.mesh = t.quadratic.Mesh
	err := t.run(ctx)
	s.timings.Solve, s.timings.Post = s.timings.Solve+(time.Since(start)-t.post).Seconds(), s.timings.Post+t.post.Seconds()
	return t, err
}

// publish writes the files of the last trial, and concludes.
func (s solver) publish(ctx context.Context, t *trial) (err error) {
	s.workshop.Close()
	s.run.Stage("post", 0.9)
	defer func(start time.Time) { s.timings.Post += time.Since(start).Seconds() }(time.Now())
	if s.stepping != nil && !s.writing {
		// Which trial is the last is known only at its end, so its frames take another march.
		t.options.Progress = nil
		err = s.problem.solve(ctx, t.space, t.options, s.write)
	} else if s.stepping == nil {
		err = s.write(s.latest)
	}
	if err == nil && s.refined {
		s.MeshRef, err = s.keepMesh(s.store)
	}
	if err != nil {
		return err
	}
	if t.failure != nil {
		s.Diagnostics = append(s.Diagnostics, "The mesh is too coarse for its errors to be estimated, so no criterion is judged. Use a smaller maxSize, or leave it out.")
	}
	return s.conclude()
}

// blame puts a wrong value of an expression before whatever failure it caused.
func (b *binding) blame(err error) error {
	if wrong := b.wrongValue.Load(); wrong != nil {
		return wrong
	}
	return err
}
