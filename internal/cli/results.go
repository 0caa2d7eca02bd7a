package cli

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/store"
	"github.com/proofload/proofload/internal/study"
)

func (p *page) results(r study.Results) {
	if r.Status.Live() {
		p.line("Job %s is %s. Follow it with: proofload job wait %[1]s", r.JobID, r.Status)
		return
	}
	p.line("Verdict: %s", strings.Replace(strings.ToUpper(string(r.Verdict)), "NONE", "none (the study has no acceptance criteria)", 1))
	p.table("Criterion,Value,Error,Limit,Status", each(r.Acceptance, func(a study.Acceptance) []string {
		return []string{a.Observation, amount(a.Value, a.Units), margin(a.Error), a.Operator + " " + amount(a.Threshold, a.Units), string(a.Status)}
	}))
	p.table("Observation,Quantity,Value,Error,Trust,At", each(r.Observations, func(o study.Observed) []string {
		place := o.Reason
		if o.Location != nil {
			place = o.Location.Place()
		}
		switch {
		case o.Rigid:
			place = fmt.Sprintf("mode %d (rigid)", o.Mode)
		case o.Mode > 0 && o.Value != nil:
			place = fmt.Sprint("mode ", o.Mode)
		case o.Time != nil:
			place = strings.TrimSpace(fmt.Sprintf("%s t = %g s; greatest %s at %g s", place, o.Time.Value, amount(&o.Greatest.Value, o.Units), o.Greatest.Time))
		}
		return []string{o.ID, o.Quantity, amount(o.Value, o.Units), margin(o.Error), string(o.Trust), place}
	}))
	for _, o := range r.Observations {
		p.hotSpots(o)
	}
	p.table("Mode,Value,Error,Trust,Residual,Effective mass (kg)", each(r.Modes, func(m study.Mode) []string {
		row := []string{fmt.Sprint(m.Mode), amount(m.Factor, "1"), margin(m.Error), string(m.Trust), fmt.Sprintf("%.0e", m.Residual), ""}
		if m.Frequency != nil {
			row[1], row[5] = amount(m.Frequency, "Hz")+map[bool]string{true: " (rigid)"}[m.Rigid], triple(*m.EffectiveMass)
		}
		return row
	}))
	if len(r.Modes) > 0 {
		r.Summaries = nil
	}
	p.table("Summary,Value,Error,Trust", each(r.Summaries, func(s study.Summary) []string {
		return []string{s.Name, amount(&s.Value, s.Units), margin(s.Error), string(s.Trust)}
	}))
	p.table("Load,On,Spread over,Total", each(r.Loads, func(l study.Load) []string {
		var totals []string
		if l.Total != nil {
			totals = append(totals, amount(&l.Total.Value, l.Total.Units))
		}
		for _, v := range []*study.VectorValue{l.Force, l.Moment} {
			if v != nil && v.Value != (geom.Vec{}) {
				totals = append(totals, triple(v.Value)+" "+v.Units)
			}
		}
		over := cmp.Or(l.Area, l.Volume)
		return []string{l.Kind, cmp.Or(l.Selection, "all"), amount(&over.Value, over.Units), cmp.Or(strings.Join(totals, " and "), "0")}
	}))
	p.table("Check,Value,Limit,Status", each(r.Checks, func(c study.Check) []string {
		return []string{c.Name, fmt.Sprintf("%.3g", c.Value), fmt.Sprintf("%.3g", c.Limit), string(c.Status)}
	}))
	m, t := r.Mesh, r.Timings
	history := fmt.Sprintf("size %.3g mm", 1000*m.MaxSize)
	if len(r.Refinements) > 1 {
		history = fmt.Sprintf("refined %d times from %d", len(r.Refinements)-1, r.Refinements[0].Unknowns)
	}
	p.table("", append([][]string{
		{"Mesh", fmt.Sprintf("%d elements of order %d, %d unknowns, %s", m.Elements, m.Order, m.Unknowns, history)},
		{"Time", fmt.Sprintf("%.2f s: import %.2f, mesh %.2f, solve %.2f, post %.2f", t.Total, t.Import, t.Mesh, t.Solve, t.Post)},
		{"Job", r.JobID},
	}, each(r.Artifacts, func(ref store.Ref) []string { return []string{"File", pathOf(ref)} })...))
	var reasons []string
	for _, a := range r.Acceptance {
		if a.Reason != "" && !slices.Contains(r.Diagnostics, a.Reason) {
			reasons = append(reasons, a.Observation+": "+a.Reason)
		}
	}
	p.notes(append(slices.Compact(reasons), r.Diagnostics...))
}

func margin(estimate *float64) string {
	if estimate == nil {
		return ""
	}
	return fmt.Sprintf("± %.2g", *estimate)
}

// hotSpots explains a singular observation.
func (p *page) hotSpots(o study.Observed) {
	if o.Trust != study.Singular {
		return
	}
	p.table("Hot spot of "+o.ID+",Value,Error,Trust,Cause", each(o.HotSpots, func(h study.HotSpot) []string {
		return []string{h.Location.Place(), amount(&h.Value, o.Units), margin(h.Error), string(h.Trust), strings.TrimSpace(string(h.Cause) + " " + h.Edge)}
	}))
	p.line("\n%s", o.Reason)
	if o.Remedy != nil && o.Remedy.Exclude != nil {
		selection, _ := json.Marshal(o.Remedy.Selection) // it holds only names and ids
		p.line(`  selection: %s`, selection)
		p.line(`  "exclude": {"near": %q, "distance": "%g mm"}`, o.Remedy.Exclude.Near, o.Remedy.Exclude.Distance.Value)
	}
}
