package study

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"fmt"
	"reflect"
	"slices"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/store"
	"github.com/proofload/proofload/internal/units"
)

// presenter shows and judges the readings of a study. It needs no model.
type presenter struct {
	*Study
	entry   *entry
	display map[string]string // by SI unit
}

// scale is the unit of an observation's values.
type scale struct {
	si         string
	difference bool // so a temperature takes no offset
}

func (p *presenter) unit(o Observation) scale {
	return scale{p.entry.quantities()[slices.Index(p.entry.quantityNames(), o.Quantity)].unit, o.Minus != nil}
}

// origin returns the SI value that stands for zero in a unit, for differences.
func (s scale) origin(unit string) float64 {
	u, err := units.Parse(unit, s.si)
	if err != nil || !s.difference {
		return 0
	}
	return u.ToSI(0)
}

// bindUnits checks the criteria and the display units against the observations.
func (p *presenter) bindUnits() *fault.Error {
	var ids []string
	for _, o := range p.Observations {
		ids = append(ids, o.ID)
	}
	for i := range p.Criteria {
		c := &p.Criteria[i]
		at := slices.Index(ids, c.Observation)
		if at < 0 {
			return invalid("There is no observation with the id %.60q. %s", c.Observation, fault.Choices(c.Observation, ids)).At("/acceptanceCriteria/%d/observationId", i)
		}
		s := p.unit(p.Observations[at])
		si, err := c.Threshold.In(s.si)
		if err != nil {
			return invalid("%v", err).At("/acceptanceCriteria/%d/threshold", i)
		}
		si.Value -= s.origin(c.Threshold.Units)
		c.Threshold = si
	}
	p.display = map[string]string{}
	for i, f := range schema.Fields(reflect.TypeFor[DisplayUnits]()) {
		if chosen := reflect.ValueOf(p.DisplayUnits).Field(i).String(); chosen != "" {
			if _, err := units.Parse(chosen, f.Tag.Get("unit")); err != nil {
				return invalid("%v", err).At("/displayUnits/%s", f.Name)
			}
			p.display[f.Tag.Get("unit")] = chosen
		}
	}
	return nil
}

// shown converts an SI value to the unit in which the study wants it.
func (p *presenter) shown(value float64, s scale) (float64, string) {
	chosen, ok := p.display[s.si]
	if !ok {
		return value, s.si
	}
	unit, _ := units.Parse(chosen, s.si) // bindUnits has checked it
	return units.Round(unit.FromSI(value+s.origin(chosen)), 13), chosen
}

// fileAt returns the file that holds a step: its frame, or else the history.
func (e *evidence) fileAt(step int) store.Ref {
	for _, file := range e.Files {
		if file.Time == nil || e.Stepping.step(file.Time.Value) == step {
			return file.Artifact
		}
	}
	return e.History
}

// estimate shows a reading's bar, rounded up to two digits.
func (p *presenter) estimate(r reading, s scale) Estimate {
	switch {
	case r.singular:
		return Estimate{Trust: Singular}
	case r.Scale == 0:
		return Estimate{Trust: Unconverged}
	}
	width := func(si float64) float64 {
		shown, _ := p.shown(si, scale{s.si, true})
		if near := units.Round(shown, 2); near < shown {
			shown = near + math.Pow(10, math.Floor(math.Log10(shown))-1)
		}
		return units.Round(shown, 2)
	}
	return Estimate{new(width(r.error())), width(r.Steps), p.trust(r.bar)}
}

// moment shows an observation at a step, counted from 0.
func (p *presenter) moment(e *evidence, h history, i, k int) Moment {
	s := p.unit(p.Observations[i])
	value, _ := p.shown(h.Values[i][k], s)
	return Moment{e.Stepping.at(k + 1).Value, value, p.estimate(h.reading(i, k), s)}
}

func (p *presenter) observed(i int, r reading, e *evidence, h history) Observed {
	o := p.Observations[i]
	if r.reason != "" {
		return unobserved(o, r.reason)
	}
	value, unit := p.shown(r.reported(), p.unit(o))
	one := Observed{
		ID: o.ID, Quantity: o.Quantity, Mode: o.Mode, Rigid: r.rigid, Status: "available", Value: &value, Estimate: p.estimate(r, p.unit(o)), Units: unit,
		Time: e.Stepping.at(r.step), Method: r.method, Evidence: []store.Ref{e.fileAt(r.step)},
	}
	if r.location != nil {
		one.Location = new(place(*r.location))
	}
	if r.singular && r.spots[0].zone != nil {
		p.explainSingular(&one, r, p.unit(o))
	}
	if values := h.Values[i]; e.Stepping != nil {
		one.Least, one.Greatest = new(p.moment(e, h, i, floats.MinIdx(values))), new(p.moment(e, h, i, floats.MaxIdx(values)))
	}
	return one
}

// present turns a reading of each observation into what the user sees.
func (p *presenter) present(readings []reading, e *evidence, h history) (observed []Observed, acceptance []Acceptance) {
	for i, r := range readings {
		observed = append(observed, p.observed(i, r, e, h))
	}
	for _, c := range p.Criteria {
		i := slices.IndexFunc(observed, func(o Observed) bool { return o.ID == c.Observation })
		threshold, unit := p.shown(c.Threshold.Value, p.unit(p.Observations[i]))
		a := Acceptance{c.Observation, Inconclusive, observed[i].Value, observed[i].Error, c.Operator, &threshold, unit, observed[i].Reason}
		if a.Value != nil {
			a.Status, a.Reason = p.judge(c, readings[i], e.Checks)
		}
		if a.Status == Pass && e.Stepping != nil && p.Observations[i].Time == nil {
			if k := slices.IndexFunc(h.Values[i], func(v float64) bool { return !c.holds(v) }); k >= 0 {
				a.Reason = fmt.Sprintf("It holds at the last step, but not at %g s. See the observation's least and greatest, and give it a time to judge another step.", e.Stepping.at(k+1).Value)
			}
		}
		acceptance = append(acceptance, a)
	}
	return observed, acceptance
}

func place(x geom.Vec) geom.Vec { return rounded(x, x.Norm()) }

// rounded drops the digits of a point that mean nothing in a model of some size.
func rounded(p geom.Vec, size float64) geom.Vec {
	p = p.Tidy(size)
	return geom.Vec{units.Round(p[0], 10), units.Round(p[1], 10), units.Round(p[2], 10)}
}
