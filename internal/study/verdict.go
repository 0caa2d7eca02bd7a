package study

import (
	"fmt"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/units"
)

// Judgement is the status of a criterion, a check or a whole study.
type Judgement string

// The judgements. Only a study without criteria gets None.
const (
	Pass         Judgement = "pass"
	Fail         Judgement = "fail"
	Inconclusive Judgement = "inconclusive"
	None         Judgement = "none"
)

// The limits of the numerical checks.
const (
	residualLimit  = 1e-6
	balanceLimit   = 1e-4
	volumeLimit    = 0.01
	samplingLimit  = 0.25
	spacingLimit   = 0.1
	overshootLimit = 0.02
)

// The kinds of check. A failed numerical one voids every criterion; a failed
// assumption voids those that would pass.
const (
	numericalKind = "numerical"
	assumption    = "assumption"
)

// Check is a test that the solution itself must pass.
type Check struct {
	Name    string    `json:"name"`
	Status  Judgement `json:"status"`
	Value   float64   `json:"value"`
	Limit   float64   `json:"limit"`
	Kind    string    `json:"kind"`
	Message string    `json:"message,omitzero"`
}

func newCheck(name, kind string, value, limit float64, holds bool, advice string) Check {
	c := Check{Name: name, Status: Pass, Value: units.Round(value, 6), Limit: units.Round(limit, 6), Kind: kind}
	if !holds {
		c.Status, c.Message = Fail, fmt.Sprintf("The %s check failed: %.3g against a limit of %.3g. %s", name, value, limit, advice)
	}
	return c
}

// numerical is a check on how well the equations were solved.
func numerical(name string, value, limit float64) Check {
	return newCheck(name, numericalKind, value, limit, value <= limit, "Rounding has spoilt the solution. Look for a part that is barely held, or extreme material values.")
}

// Acceptance is the judgement of one criterion.
type Acceptance struct {
	Observation string    `json:"observationId"`
	Status      Judgement `json:"status"`
	Value       *float64  `json:"value,omitzero"`
	Error       *float64  `json:"error,omitzero"`
	Operator    string    `json:"operator"`
	Threshold   *float64  `json:"threshold,omitzero"`
	Units       string    `json:"units,omitzero"`
	Reason      string    `json:"reason,omitzero"`
}

// roughShare is the share of its scale beyond which a bar decides nothing. Elements that
// are so far off may be checked by others that are far off too, as when a thin sheet locks.
const roughShare = 0.5

// holds compares a value with the criterion, both in SI.
func (c Criterion) holds(value float64) bool {
	limit := c.Threshold.Value
	if math.Abs(value-limit) <= 1e-13*math.Abs(limit) { // as 68 degF is to 20 degC
		value = limit
	}
	return map[string]bool{"<": value < limit, "<=": value <= limit, ">": value > limit, ">=": value >= limit}[c.Operator]
}

// judge decides a criterion only if the reading's whole bar lies on one side of it.
func (p *presenter) judge(c Criterion, r reading, checks []Check) (status Judgement, reason string) {
	low, high := c.holds(r.value-r.error()), c.holds(r.value+r.error())
	switch {
	// A singular peak goes beyond the rest, so the rest can break a limit on that side.
	case r.singular && !r.engulfed && !low && !high && p.trust(r.bar) == Converged && !c.holds(math.Inf(int(r.sign))):
		status, reason = Fail, "The peak is singular, but the converged value outside the singular zones fails too."
	case r.singular:
		status, reason = Inconclusive, "The value is singular: it grows without limit as the mesh is refined. The observation's reason says how to settle it."
	case r.Scale == 0:
		status, reason = Inconclusive, "The value's error could not be estimated. "+p.advice(r.bar)
	case r.Mesh > roughShare*r.Scale:
		status, reason = Inconclusive, "The mesh is so coarse for this value that its bar is only a guess. "+p.advice(r.bar)
	case low && high && r.stalled:
		status, reason = Inconclusive, "Refinement does not narrow the bar, so the value may have no limit. Read it a little away from there."
	case low != high:
		status, reason = Inconclusive, "The threshold lies inside the error bar. "+p.advice(r.bar)
	case !low:
		status = Fail
	case r.yields > 0 && r.yields < c.Threshold.Value && c.Threshold.Value <= r.value:
		status, reason = Inconclusive, fmt.Sprintf("The material yields at %.3g times the loads, so the part never reaches this factor.", r.yields)
	default:
		status = Pass
	}
	for _, check := range checks {
		if check.Status == Fail && (check.Kind == numericalKind || status == Pass) {
			return Inconclusive, check.Message
		}
	}
	return status, reason
}

// trust judges a bar by the study's tolerance.
func (p *presenter) trust(b bar) Trust {
	if b.Scale > 0 && b.error() <= p.Mesh.Tolerance*b.Scale {
		return Converged
	}
	return Unconverged
}

// advice says how to narrow a bar.
func (p *presenter) advice(b bar) string {
	switch {
	case b.Steps > b.Mesh:
		return "The time steps make most of the error: use a shorter timestep, or time.order 2."
	case p.Mesh.Order == 1 && !p.entry.quadratic:
		return "Use elementOrder 2, and leave maxSize out so that the mesh is refined."
	case p.Mesh.MaxSize.Value > 0:
		return "Leave maxSize out so that the mesh is refined where it matters, or give a smaller one."
	}
	return "Raise maxUnknowns, or give the design more margin."
}

// verdictOf sums criteria up. One that fails outranks any that are inconclusive.
func verdictOf(acceptance []Acceptance) Judgement {
	for _, worst := range []Judgement{Fail, Inconclusive, Pass} {
		if slices.ContainsFunc(acceptance, func(a Acceptance) bool { return a.Status == worst }) {
			return worst
		}
	}
	return None
}
