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
	Operator    string    `json:"operator"`
	Threshold   *float64  `json:"threshold,omitzero"`
	Units       string    `json:"units,omitzero"`
	Reason      string    `json:"reason,omitzero"`
}

// judge compares a value with a criterion, both in SI.
func judge(c Criterion, value float64, checks []Check) (status Judgement, reason string) {
	limit := c.Threshold.Value
	if math.Abs(value-limit) <= 1e-13*math.Abs(limit) { // as 68 degF is to 20 degC
		value = limit
	}
	status = Fail
	if map[string]bool{"<": value < limit, "<=": value <= limit, ">": value > limit, ">=": value >= limit}[c.Operator] {
		status = Pass
	}
	for _, check := range checks {
		if check.Status == Fail && (check.Kind == numericalKind || status == Pass) {
			return Inconclusive, check.Message
		}
	}
	return status, ""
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
