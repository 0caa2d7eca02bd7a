package study

import (
	"context"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/proofload/proofload/internal/adapt"
	"github.com/proofload/proofload/internal/physics"
)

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

// checkTolerance is the residual of the marches that only serve an estimate.
func (p *plan) checkTolerance() float64 { return min(p.Mesh.Tolerance/300, 1e-4) }

// checkStride returns how many steps make one of the second march, which shows their
// error. Longer ones will do if every step that is judged ends one and comes late enough.
// With 1, the second march halves the steps instead.
func (p *plan) checkStride() int {
	for stride := 5; stride > 1; stride-- {
		// A long stride overstates the error of second order, so it needs that to be tiny.
		least := 16
		if stride == 2 {
			least = 8
		} else if p.stepping.Order == 2 {
			least = 50
		}
		if !slices.ContainsFunc(p.observations, func(o *observation) bool { return p.stepOf(o) < least*stride || p.stepOf(o)%stride > 0 }) {
			return stride
		}
	}
	return 1
}

// march solves through time twice. The march with the longer steps is the one that
// richer elements repeat.
func (t *trial) march(ctx context.Context) (err error) {
	s, stride, check := *t.stepping, t.checkStride(), t.options
	check.Progress, check.Tolerance = nil, t.checkTolerance()
	pace, parts := physics.Stepping{Step: s.Timestep.Value * float64(stride), Steps: s.Steps / stride, Order: s.Order}, 1
	if stride > 1 {
		err = t.solve(ctx, t.options)
	} else {
		pace.Step, pace.Steps, parts = pace.Step/2, 2*pace.Steps, 2
		err = t.paired(ctx, t.problem, t.options, t.record, func(plain, rich *outcome) { t.compare(plain, rich, plain.Step) })
	}
	if err != nil {
		return err
	}
	other := make([][]float64, len(t.observations))
	sample := func(out *outcome) error {
		for i, o := range t.observations {
			if out.Step%parts == 0 && (i < t.asked() || out.Step == pace.Steps) {
				r, _ := t.reader.read(out, o) // one that has no value has none in either march
				other[i] = append(other[i], r.value)
			}
		}
		return t.blame(nil)
	}
	return t.aside(time.Now(), func() error {
		// The first march's solver must go before the second makes its own.
		t.latest = &outcome{Solution: new(*t.latest.Solution), convergence: t.latest.convergence}
		runtime.GC()
		paced := t.problem.(marcher).paced(pace)
		if stride > 1 {
			err = t.paired(ctx, paced, check, sample, func(plain, rich *outcome) { t.compare(plain, rich, stride*plain.Step) })
		} else {
			err = paced.solve(ctx, t.space, check, sample)
		}
		if err != nil {
			t.failure = err
		}
		t.weighSteps(other, stride)
		return ctx.Err()
	})
}

// weighSteps adds the error of the steps to the bars, from the values of the second march.
func (t *trial) weighSteps(other [][]float64, stride int) {
	// Richardson's rule for first order, which is all that a sudden load leaves to either
	// scheme, turns a change into an error. It does not yet hold in the first few strides. A
	// scheme of first order has no margin in it, and so gets half again.
	weight := func(step int) float64 {
		w := 1 / float64(stride-1)
		if step < 8*stride || stride == 1 {
			w = 2
		}
		return w * [2]float64{1.5, 1}[t.stepping.Order-1]
	}
	// Neither march sees what an expression does between the ends of the steps.
	unseen := adapt.Safety * t.unresolved
	for i, o := range t.observations {
		if i >= t.asked() {
			if r := &t.readings[i]; len(other[i]) == 0 {
				r.bar = bar{}
			} else {
				r.Steps = weight(t.stepping.Steps)*math.Abs(other[i][0]-r.value) + unseen*r.Scale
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
				bars[k].Steps = max(bars[k].Steps, weight(k+1)*math.Abs(other[i][j/stride]-values[j]))
				if math.Abs(float64(j-k)) < float64(stride) {
					bars[k].Mesh, bars[k].Scale = max(bars[k].Mesh, known[j].Mesh), known[j].Scale
				}
			}
			bars[k].Steps += unseen * bars[k].Scale
		}
		t.readings[i].bar = bars[t.stepOf(o)-1]
	}
}
