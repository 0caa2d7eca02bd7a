package main

import (
	"math"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/study"
)

func TestStudiesAreWellFormed(t *testing.T) {
	for _, p := range problems() {
		for _, s := range settings {
			if _, err := study.Decode([]byte(p.document(s))); err != nil {
				t.Errorf("%s: %v", p.name, err)
			}
		}
	}
}

// The tolerances are the last printed digit.
func TestSeriesGivePublishedValues(t *testing.T) {
	near.Absolute(t, "NAFEMS T3", heatedBar(1, 1).probes[0].value-273.15, 36.6, 0.05)
	near.Absolute(t, "NAFEMS T4", steadyHeat()[2].probes[0].value-273.15, 18.3, 0.05)
	near.Absolute(t, "NAFEMS FV42", breathingSphere().probes[1].value, 838.03, 0.005)
	// One term of the series, from the tables for a Biot number of 3, leaves out about 2%.
	near.Relative(t, "the quenched ball", (quenchedBall(1, 1).probes[0].value-300)/500, 1.6227*math.Exp(-2.2889*2.2889*40*40/(7800*480*0.05*0.05)), 0.03)
	near.Absolute(t, "Saint-Venant's constant for sides as 2 to 1", 4*torsion().probes[0].value/(shear*0.05*0.04*0.02*0.02*0.02), 0.229, 0.0005)
}

func TestFaultsAreCounted(t *testing.T) {
	p := problem{probes: []probe{{value: 100}}}
	result := func(value, bar float64, status study.Judgement) tally {
		return tallyOf(p.assess(settings[0], study.Results{Findings: study.Findings{
			Observations: []study.Observed{{ID: "o0", Value: &value, Error: &bar, Trust: study.Converged}},
			Acceptance:   []study.Acceptance{{Observation: "o0", Status: status, Operator: ">=", Threshold: new(101.0)}},
		}}))
	}
	for want, got := range map[string]tally{
		"inside the bar":     result(100.5, 0.4, study.Fail),
		"median bar":         result(100.5, 3, study.Inconclusive),
		"verdicts are wrong": result(102, 3, study.Pass),
	} {
		if faults := got.faults(); len(faults) != 1 || !strings.Contains(faults[0], want) {
			t.Errorf("got %q, want one fault about %q", faults, want)
		}
	}
	if good := result(100.3, 0.6, study.Fail); good.faults() != nil || good.overconfident != 0 {
		t.Errorf("a sound result is counted as %+v", good)
	}
	if result(102, 3, study.Inconclusive).overconfident != 1 {
		t.Error("a converged value that is 2% off is not counted")
	}
}
