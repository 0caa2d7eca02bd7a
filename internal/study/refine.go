package study

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/adapt"
	"github.com/proofload/proofload/internal/mesh"
)

// coarseError is a failure that a finer mesh may cure.
type coarseError struct{ error }

func (e coarseError) Unwrap() error { return e.error }

func (p *plan) adaptive() bool { return p.Mesh.MaxSize.Value == 0 }

// need is some cuts that a trial calls for. A strength below one asks for fewer.
type need func(cuts adapt.Cuts, strength float64)

// excess returns the factor by which the mesh's error in a reading must shrink, to meet
// the tolerance and to leave every threshold outside the bar. It is at most one if that
// is so, or if no finer mesh would help.
func (t *trial) excess(o *observation, r reading) float64 {
	if r.reason != "" || r.engulfed || r.Scale == 0 {
		return 0
	}
	if o.inverse {
		r = r.inverted()
	}
	target := math.Inf(1)
	if o.sought {
		target = t.Study.Mesh.Tolerance * r.Scale
	}
	for _, limit := range o.limits {
		// No mesh lets a singular value pass, so only a failure is worth settling.
		switch clearance := math.Abs(r.value - limit.Threshold.Value); {
		case o.role == yieldRole:
			target = max(clearance, t.Study.Mesh.Tolerance)
		case !r.singular || !limit.holds(r.value):
			target = min(target, clearance, roughShare*r.Scale)
		}
	}
	if r.error() <= target {
		return 0
	}
	return r.Mesh / max(target-r.Steps, r.Steps/4, 10*noiseShare*r.Scale)
}

// stride bounds what one round aims for. Its estimate is too rough for more, and less
// would not be worth a solve.
func stride(excess, strength float64) float64 {
	return math.Pow(min(max(1.4*excess, 1.8), 5), strength)
}

// needs lists what the trial's mesh lacks.
func (t *trial) needs() (needs []need) {
	m := t.space.Mesh
	spread := func(errors []float64, excess float64) {
		needs = append(needs, func(cuts adapt.Cuts, strength float64) { cuts.Reduce(errors, stride(excess, strength)) })
	}
	if t.failure != nil {
		return []need{everywhere}
	}
	if t.sampling.Gross > spacingLimit {
		spread(t.sampling.Cells, math.Inf(1))
		return needs // the estimates mean nothing yet
	}
	if volume := t.volumeError(m); volume > volumeLimit {
		spread(adapt.Bulges(t.quadratic.Mesh, t.order()), volume/volumeLimit)
	}
	for i, o := range t.observations {
		d, excess := t.differences[i], t.excess(o, t.readings[i])
		if excess <= 1 || o.stalls(m.CellCount(), d.Mesh) {
			continue
		}
		if o.name == massTotal.name {
			spread(adapt.Bulges(t.quadratic.Mesh, t.order()), excess)
			continue
		}
		target, power := d.Mesh/excess, 2
		if unseen := adapt.Safety * t.sampling.Net * d.Scale; unseen > target/3 {
			spread(t.sampling.Cells, 3*unseen/target)
		}
		if o.field != nil && o.field.gradient() {
			power = 3
		}
		local := slices.ContainsFunc(d.cells, func(c cellError) bool { return c.error > target+c.slack })
		if energies := t.roughness[[2]int{t.stepOf(o), o.Mode}].Cells; energies != nil && (d.distant > target/2 || !local) {
			shares := adapt.Influence(m, energies, d.places, power)
			if power == 3 && len(o.efforts) <= patience {
				spareZones(m, t.zones[o.field.source()], shares)
			}
			spread(shares, d.distant/target)
		}
		needs = append(needs, func(cuts adapt.Cuts, strength float64) {
			for _, c := range d.cells {
				cuts.Shrink(c.cell, math.Pow(c.error/(0.7*target+c.slack), strength))
			}
		})
	}
	if excess := t.energyError() / t.Study.Mesh.Tolerance; excess > 1 {
		spread(t.roughness[[2]int{t.stepOf(&observation{})}].Cells, excess*excess)
	}
	if rough, known := t.roughness[[2]int{t.coarseStep}]; known && t.marked {
		spread(rough.Cells, math.Inf(1))
	}
	return needs
}

// patience is the number of rounds for which a gradient's refinement keeps off singular
// edges. Their cells have the largest errors, yet seldom sway a gradient elsewhere.
const patience = 3

func spareZones(m *mesh.Mesh, zones []*zone, shares []float64) {
	mean := floats.Sum(shares) / float64(len(shares))
	for c, share := range shares {
		if share > mean && zoneAt(zones, adapt.Centre(m, c)) != nil {
			shares[c] = mean
		}
	}
}

// effort is a mesh on which an observation's bar was too wide.
type effort struct {
	cells int
	error float64
}

// stalls notes one more effort, and reports whether much refinement has left the bar as
// it was. That is so where a field jumps, as where a shear load meets a free face.
func (o *observation) stalls(cells int, width float64) bool {
	o.stalled = o.stalled || slices.ContainsFunc(o.efforts[:max(0, len(o.efforts)-1)], func(e effort) bool { return 3*e.cells < cells && width > 0.8*e.error })
	o.efforts = append(o.efforts, effort{cells, width})
	return o.stalled
}

// everywhere halves every cell twice, for a mesh that tells nothing of its errors.
func everywhere(cuts adapt.Cuts, strength float64) {
	for c := range cuts {
		cuts[c] = max(cuts[c], int8(2*strength))
	}
}

// energyError is the relative error in the energy norm, which stands in for
// observations where a study has none.
func (t *trial) energyError() float64 {
	if t.asked() > 0 {
		return 0
	}
	return math.Sqrt(t.roughness[[2]int{t.stepOf(&observation{})}].Share())
}

// cut returns the cuts that serve some needs as far as the budget allows, or nil if it
// allows too few to matter.
func (p *plan) cut(m *mesh.Mesh, needs []need) (cuts adapt.Cuts, spent bool) {
	const mostGrowth = 3 // which the neighbours' cuts about double
	smallest := max(p.Mesh.metres(p.Mesh.MinSize), 2e-5*p.model.Bounds().Size().Norm())
	for strength := 1.0; strength > 0.1; strength *= 0.7 {
		cuts = make(adapt.Cuts, m.CellCount())
		for _, need := range needs {
			need(cuts, strength)
		}
		if cuts.Spare(m, smallest); slices.Max(cuts) == 0 {
			return nil, spent
		}
		if cuts.Parts() > mostGrowth*float64(m.CellCount()) && strength > 0.4 {
			continue
		}
		finer := m.Bisected(cuts)
		if p.unknowns(finer) <= p.Mesh.MaxUnknowns && p.fits(float64(finer.CellCount())) == nil {
			return cuts, false
		}
		spent = true
	}
	return nil, true
}
