package study

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/proofload/proofload/internal/adapt"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/mesh"
)

// trial is a study solved on one mesh, with the errors of what it reads. Lists follow
// the plan's observations and then those that it implies.
type trial struct {
	*recorder
	quadratic, space *fem.Space // the second has the study's order
	options          fem.Options

	differences []difference // at each observation's own step
	// roughness is that of each such step or mode, and of the first step whose check needs a finer mesh.
	roughness map[[2]int]fem.Roughness
	marked    bool  // the latter is known
	failure   error // of the richer elements
	post      time.Duration
}

func (r *recorder) newTrial(m *mesh.Mesh, options fem.Options) *trial {
	t := &trial{recorder: r, quadratic: fem.NewSpace(m), options: options, roughness: map[[2]int]fem.Roughness{}}
	if t.space = t.quadratic; r.order() == 1 {
		t.space = t.quadratic.Lowered()
	}
	t.differences = make([]difference, len(r.observations))
	r.reset()
	r.solved = t.space.Mesh
	return t
}

// aside runs work that is not part of the solve proper.
func (t *trial) aside(since time.Time, work func() error) error {
	before := t.post
	defer func() { t.post = before + time.Since(since) }()
	return work()
}

// run solves, and estimates the errors.
func (t *trial) run(ctx context.Context) error {
	_ = t.aside(time.Now(), func() error { t.sampling = t.sample(t.space.Mesh); return nil })
	if t.stepping == nil {
		return t.paired(ctx, t.problem, t.options, t.record, func(plain, rich *outcome) { t.compare(plain, rich, 0) })
	}
	return t.march(ctx)
}

// stepOf returns the step at which an observation is judged.
func (p *plan) stepOf(o *observation) int {
	if o.step > 0 || p.stepping == nil {
		return o.step
	}
	return p.stepping.Steps
}

// solve records the study's own outcomes, without estimates.
func (t *trial) solve(ctx context.Context, options fem.Options) error {
	return t.problem.solve(ctx, t.space, options, func(out *outcome) error {
		return t.aside(out.Solved, func() error { return t.record(out) })
	})
}

// paired solves a problem in step with its repetition by elements of one order more.
// If those fail, compare gets no second outcome.
func (t *trial) paired(ctx context.Context, p problem, options fem.Options, visit func(*outcome) error, compare func(plain, rich *outcome)) error {
	if t.order() == 2 {
		options.Trail = new(fem.Trail)
	}
	richer := options
	if richer.Progress = nil; t.stepping != nil {
		richer.Tolerance = t.checkTolerance()
	}
	stopped := errors.New("no more outcomes are wanted")
	next, stop := iter.Pull(func(yield func(*outcome) bool) {
		space := t.quadratic
		if t.order() == 2 {
			space = space.Raised()
		}
		if err := p.solve(ctx, space, richer, func(out *outcome) error { return map[bool]error{false: stopped}[yield(out)] }); err != nil && !errors.Is(err, stopped) {
			t.failure = err
		}
	})
	defer stop()
	return p.solve(ctx, t.space, options, func(plain *outcome) error {
		return t.aside(plain.Solved, func() error {
			if err := visit(plain); err != nil {
				return err
			}
			rich, _ := next()
			compare(plain, rich)
			return ctx.Err()
		})
	})
}

// compare notes the mesh's error at a step. Only the user's observations have a history.
func (t *trial) compare(plain, rich *outcome, step int) {
	rough := func(mode int) {
		if rich != nil && t.adaptive() {
			t.roughness[[2]int{step, mode}] = rich.rough(mode)
		}
	}
	for i, o := range t.observations {
		own := step == t.stepOf(o)
		if !own && i >= t.asked() {
			continue
		}
		d := t.reader.differ(plain, rich, o)
		if o.name != massTotal.name && d.Mesh > 0 {
			d.Mesh += adapt.Safety * t.sampling.Net * d.Scale
		}
		if own {
			t.differences[i], t.readings[i].bar = d, d.bar
		}
		if own && (o.sought || o.limits != nil) {
			rough(o.Mode)
		}
		if step > 0 && i < t.asked() {
			t.history.Bars[i][step-1] = d.bar
		}
	}
	if t.coarse && step >= t.coarseStep && !t.marked {
		t.coarseStep, t.marked = step, true
		rough(0)
	}
	if step == t.stepOf(&observation{}) && t.asked() == 0 {
		rough(0)
	}
}
