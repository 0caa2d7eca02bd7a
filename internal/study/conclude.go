package study

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/units"
)

// conclude completes the evidence, once the last mesh is solved and its files are written.
func (r *recorder) conclude() error {
	out := r.latest
	c := out.Convergence
	r.Convergence = cmp.Or(out.convergence, fmt.Sprintf("Exit 0: conjugate gradients with %s reached a relative residual of %.1e in %d iterations.", c.Method, c.Residual, c.Iterations))
	r.Modes, r.Mesh, r.Zones = out.modes, new(r.meshSize()), r.listZones()
	r.completeChecks(out)
	for i, o := range r.observations {
		got := r.readings[i]
		if o.role != summaryRole || got.reason != "" {
			continue
		}
		estimate := r.estimate(got, scale{})
		r.Summaries = append(r.Summaries, Summary{o.ID, got.reported(), estimate, o.unit, got.method, r.Outputs[1], r.stepping.at(got.step)})
		if o.Mode > 0 {
			r.Modes[o.Mode-1].Estimate = estimate
		}
	}
	if r.stepping != nil {
		if err := r.writeHistory(); err != nil {
			return err
		}
	}
	r.Observations, r.Acceptance = r.present(r.final(), &r.evidence, r.history)
	r.warnOfTrust()
	return nil
}

// final returns the readings of the user's observations as they are asked for.
func (r *recorder) final() []reading {
	readings := slices.Clone(r.readings[:r.asked()])
	for i := range readings {
		o := r.observations[i]
		readings[i].stalled = o.stalled
		if readings[i].sign, readings[i].silenced = o.sign(), o.silenced; o.inverse && readings[i].reason == "" {
			readings[i] = readings[i].inverted()
		}
	}
	return readings
}

// volumeError is that of the worst solid, so that a large one does not hide a small one.
func (p *plan) volumeError(m *mesh.Mesh) (worst float64) {
	for _, solid := range p.model.Of(3) {
		worst = max(worst, math.Abs(fem.Measure(m, mesh.Region{Dimension: 3, Tags: []int{solid.Tag}})/solid.Measure-1))
	}
	return worst
}

// completeChecks adds those that no single outcome has.
func (r *recorder) completeChecks(out *outcome) {
	c, volume := out.Convergence, r.volumeError(out.Mesh)
	r.Checks = slices.Insert(r.Checks, 0, newCheck("mesh_volume", numericalKind, volume, volumeLimit, volume <= volumeLimit,
		"The mesh does not follow the curved faces. Use a smaller maxSize, or elementOrder 2."))
	if r.entry != modal {
		r.Checks = slices.Insert(r.Checks, 0, numerical("residual", c.Residual, min(max(residualLimit, 10*c.Floor), 1e-3)))
	}
	if r.stepping != nil {
		r.Checks = append(r.Checks, newCheck("load_sampling", numericalKind, r.unresolved, samplingLimit, r.unresolved <= samplingLimit,
			"An expression changes within a step, and only the steps' ends are read. Use a shorter timestep."))
	}
	if gross := r.sampling.Gross; r.sampling.Cells != nil {
		r.Checks = append(r.Checks, newCheck("load_resolution", numericalKind, gross, spacingLimit, gross <= spacingLimit,
			"An expression changes within an element, and only a few points of each are read. Leave maxSize out, or give the place a patch or a refine."))
	}
	// What the solver never saw, no estimate covers.
	for i := 0; i < len(r.readings) && (r.unresolved > samplingLimit || r.sampling.Gross > spacingLimit); i++ {
		if r.readings[i].Scale = 0; i < r.asked() {
			clear(r.history.Bars[i])
		}
	}
	if i := slices.IndexFunc(r.observations, func(o *observation) bool { return o.role == yieldRole }); i >= 0 {
		r.checkYield(r.readings[i])
	}
	for _, check := range r.Checks {
		if check.Status == Fail {
			r.Diagnostics = append(r.Diagnostics, check.Message)
		}
	}
}

// checkYield takes the peak of stress over strength, outside the singular zones.
func (r *recorder) checkYield(peak reading) {
	if peak.engulfed {
		peak.value, peak.location = peak.spots[0].value, &peak.spots[0].at
	}
	advice := "The von Mises stress passes the yield strength at " + peak.location.Place() + ". Lower the stress there."
	if peak.value <= 1 {
		advice = fmt.Sprintf("With its error of %.2g, the von Mises stress may pass the yield strength at %s. %s", peak.error(), peak.location.Place(), r.advice(peak.bar))
	}
	r.Checks = append(r.Checks, newCheck("yield", assumption, peak.value, 1, peak.value+peak.error() <= 1 && peak.Scale > 0 || peak.engulfed && peak.value <= 1, advice))
	if len(r.Modes) == 0 || *r.Modes[0].Factor*peak.value <= 1 {
		return
	}
	r.Diagnostics = append(r.Diagnostics, fmt.Sprintf("The material yields at %.3g times the loads, before the first buckling factor. The part fails at the lower of the two.", 1/peak.value))
	for i, o := range r.observations {
		if o.Mode > 0 {
			r.readings[i].yields = 1 / peak.value
		}
	}
}

// warnOfTrust says which values must not be taken as they stand.
func (r *recorder) warnOfTrust() {
	var unconverged []string
	var worst bar
	for i, o := range r.Observations {
		switch o.Trust {
		case Unconverged:
			if r.observations[i].stalled {
				r.Diagnostics = append(r.Diagnostics, fmt.Sprintf("Refinement no longer narrows the bar of %s. The field probably jumps or is infinite where it is read, or the body rests on a line. Read it a little away from there.", o.ID))
				continue
			}
			unconverged, worst = append(unconverged, o.ID), r.readings[i].bar
		case Singular:
			r.Diagnostics = append(r.Diagnostics, fmt.Sprintf("%s is singular, and says nothing about the real part. See its reason, hot spots and remedy.", o.ID))
		}
	}
	if len(unconverged) > 0 {
		r.Diagnostics = append(r.Diagnostics, fmt.Sprintf("Not converged to %g%%: %s. %s", 100*r.Study.Mesh.Tolerance, strings.Join(unconverged[:min(10, len(unconverged))], ", "), r.advice(worst)))
	}
}

// listZones sums up the singular zones of the fields whose extremes are reported.
func (r *recorder) listZones() (list []Zones) {
	const most = 8
	for _, array := range slices.Sorted(maps.Keys(r.zones)) {
		for _, z := range r.zones[array] {
			i := slices.IndexFunc(list, func(g Zones) bool { return g.Field == array && g.Cause == z.cause })
			if i < 0 {
				i, list = len(list), append(list, Zones{Field: array, Cause: z.cause})
			}
			g := &list[i]
			if g.Count, g.Distance = g.Count+1, max(g.Distance, z.distance); g.Count <= most {
				g.Edges = append(g.Edges, z.edge.ID())
			}
		}
	}
	return list
}

// round is the trial's line in the history of the refinement.
func (t *trial) round() Round {
	round := Round{Elements: t.space.CellCount(), Unknowns: t.unknowns(t.quadratic.Mesh), EnergyError: units.Round(t.energyError(), 2)}
	for i, got := range t.final() {
		if o := t.observations[i]; got.reason == "" {
			value, _ := t.shown(got.reported(), t.unit(o.Observation))
			round.Observations = append(round.Observations, Progress{o.ID, units.Round(value, 7), t.estimate(got, t.unit(o.Observation))})
		}
	}
	return round
}
