package study

import (
	"testing"

	"github.com/proofload/proofload/internal/store"
)

func TestReplaysAreCompared(t *testing.T) {
	// run has a sag in mm, a sway that is truly zero, and a summary in m.
	run := func(mesh string, sag, sway float64, bar *float64, status Judgement) evidence {
		return evidence{
			MeshRef: store.Ref{Revision: mesh}, Summaries: []Summary{{Name: "displacement_magnitude_max", Value: sag / 1000, Units: "m"}},
			Findings: Findings{
				Observations: []Observed{{ID: "sag", Value: &sag, Error: bar, Units: "mm"}, {ID: "sway", Value: &sway, Error: bar, Units: "mm"}},
				Acceptance:   []Acceptance{{Status: status}},
			},
		}
	}
	bar := new(0.01)
	for name, c := range map[string]struct {
		after evidence
		want  Agreement
	}{
		"the same":                      {run("a", 2, 1e-12, bar, Pass), Identical},
		"rounding":                      {run("a", 2+1e-7, -3e-12, bar, Pass), Agrees},
		"bars do not excuse one mesh":   {run("a", 2.001, 1e-12, bar, Pass), Differs},
		"another verdict":               {run("a", 2, 1e-12, bar, Inconclusive), Differs},
		"another mesh, within the bars": {run("b", 2.015, 0, bar, Pass), Agrees},
		"another mesh, beyond them":     {run("b", 2.025, 0, bar, Pass), Differs},
		"another mesh, with no bars":    {run("b", 2.015, 0.1, nil, Pass), Incomparable},
	} {
		if got := compare(run("a", 2, 1e-12, bar, Pass), c.after, func(int) string { return "m" }); got.Outcome != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}
