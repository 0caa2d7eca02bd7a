package study

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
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
	failure   error // of the richer elements
	post      time.Duration
}

// checkTolerance is the residual of the marches that only serve an estimate.
const checkTolerance = 1e-5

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
	if t.stepping == nil {
		return t.paired(ctx, t.problem, t.options, t.record, func(plain, rich *outcome) { t.compare(plain, rich, 0) })
	}
	// The steps' error shows in a second march. Where every step that counts is late and
	// even, one of doubled steps will do, and is also the cheaper one to repeat with
	// richer elements.
	s, check := *t.stepping, t.options
	check.Progress, check.Tolerance = nil, checkTolerance
	doubled := !slices.ContainsFunc(t.observations, func(o *observation) bool { return t.stepOf(o) < 16 || t.stepOf(o)%2 == 1 })
	pace := physics.Stepping{Step: s.Timestep.Value / 2, Steps: 2 * s.Steps, Order: s.Order}
	other := make([][]float64, len(t.observations))
	sample := func(out *outcome) error {
		for i, o := range t.observations {
			if step := stepAt(out.Step, doubled); step > 0 && (i < t.asked() || step == s.Steps) {
				r, _ := t.reader.read(out, o) // one that has no value has none in either march
				other[i] = append(other[i], r.value)
			}
		}
		return t.blame(nil)
	}
	var err error
	if doubled {
		pace = physics.Stepping{Step: s.Timestep.Value * 2, Steps: s.Steps / 2, Order: s.Order}
		err = t.solve(ctx, t.options)
	} else {
		err = t.paired(ctx, t.problem, t.options, t.record, func(plain, rich *outcome) { t.compare(plain, rich, plain.Step) })
	}
	if err != nil {
		return err
	}
	return t.aside(time.Now(), func() error {
		paced := t.problem.(marcher).paced(pace)
		if doubled {
			err = t.paired(ctx, paced, check, sample, func(plain, rich *outcome) { t.compare(plain, rich, 2*plain.Step) })
		} else {
			err = paced.solve(ctx, t.space, check, sample)
		}
		if err != nil {
			t.failure = err
		}
		t.weighSteps(other, doubled)
		return ctx.Err()
	})
}

// stepAt returns the study's step that ends with one of the second march, or 0.
func stepAt(step int, doubled bool) int {
	if doubled {
		return 2 * step
	}
	return step / 2 * (1 - step%2)
}

// stepOf returns the step at which an observation is judged.
func (p *plan) stepOf(o *observation) int {
	if o.step > 0 || p.stepping == nil {
		return o.step
	}
	return p.stepping.Steps
}

// marcher is a problem in time.
type marcher interface {
	paced(physics.Stepping) problem
}

func (p thermalProblem) paced(s physics.Stepping) problem {
	p.conduction = new(*p.conduction)
	p.Transient = new(*p.Transient)
	p.Transient.Stepping = s
	return p
}

func (p *flowProblem) paced(s physics.Stepping) problem {
	q := *p
	q.Transient = &s
	return &q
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
		richer.Tolerance = checkTolerance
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
		if _, known := t.roughness[[2]int{step, mode}]; !known && rich != nil && rich.roughness != nil && t.adaptive() {
			t.roughness[[2]int{step, mode}] = rich.roughness(mode)
		}
	}
	for i, o := range t.observations {
		own := step == t.stepOf(o)
		if !own && i >= t.asked() {
			continue
		}
		d := t.reader.differ(plain, rich, o)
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
	if step == t.stepOf(&observation{}) && t.asked() == 0 || t.coarse && (step == t.coarseStep || step == t.coarseStep+1) {
		rough(0)
	}
}

// weighSteps adds the error of the steps to the bars, from the values of the second march.
func (t *trial) weighSteps(other [][]float64, doubled bool) {
	// By Richardson's rule for first order, which is all that a sudden load leaves to
	// either scheme, the error is the change under doubled steps and twice that under
	// halved ones. A scheme of first order has no margin in that, so it gets half again.
	weight, stride := 2.0, 1
	if doubled {
		weight, stride = 1, 2
	}
	if t.stepping.Order == 1 {
		weight *= 1.5
	}
	for i, o := range t.observations {
		if i >= t.asked() {
			if r := &t.readings[i]; len(other[i]) == 0 {
				r.bar = bar{}
			} else {
				r.Steps = weight * math.Abs(other[i][0]-r.value)
			}
			continue
		}
		bars, values := t.history.Bars[i], t.regular[i]
		known := slices.Clone(bars)
		for k := range bars {
			// The error passes through zero now and then, so its neighbours count too.
			bars[k] = bar{}
			for j := max(0, k-stride); j <= k+stride && j < min(len(values), stride*len(other[i])); j++ {
				if (j+1)%stride != 0 || known[j].Scale == 0 {
					continue
				}
				bars[k].Steps = max(bars[k].Steps, weight*math.Abs(other[i][j/stride]-values[j]))
				if math.Abs(float64(j-k)) < float64(stride) {
					bars[k].Mesh, bars[k].Scale = max(bars[k].Mesh, known[j].Mesh), known[j].Scale
				}
			}
		}
		t.readings[i].bar = bars[t.stepOf(o)-1]
	}
}
