package cad

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/proofload/proofload/internal/geom"
)

// Tolerances of a Filter. The last two are shares of the model's diagonal.
const (
	NormalDegrees   = 1.0
	RadiusTolerance = 1e-3
	PlaceTolerance  = 1e-4
	NearTolerance   = 1e-6
)

// Filter picks entities by their geometry. Every part that is given must hold.
type Filter struct {
	Dimension int
	Type      string
	Normal    *geom.Vec
	Radius    *float64
	Extreme   *geom.Vec // along an axis
	Inside    *geom.Box
	Label     string // * and ? are wild
	Of        []int  // solids
	Near      *geom.Vec
}

// Select returns the entities that pass the filter. If there are none, it gives
// those that come closest instead.
func (m *Model) Select(f Filter) (matches, closest []*Entity) {
	whole := m.Bounds()
	size := whole.Size().Norm()
	label := regexp.MustCompile(`(?s)(^|/)` + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(f.Label)) + "$")
	misses := map[*Entity]float64{}
	entities := m.Of(f.Dimension)
	for i := range entities {
		e := &entities[i]
		closest, misses[e] = append(closest, e), f.miss(e, whole, label)
		if misses[e] == 0 {
			matches = append(matches, e)
		}
	}
	if f.Near != nil && len(matches) > 0 {
		distances, least := map[*Entity]float64{}, math.Inf(1)
		for _, e := range matches {
			distances[e] = m.Distance(e, *f.Near)
			least = min(least, distances[e])
		}
		matches = slices.DeleteFunc(matches, func(e *Entity) bool { return distances[e] > least+NearTolerance*size })
	}
	if len(matches) > 0 {
		return matches, nil
	}
	slices.SortStableFunc(closest, func(a, b *Entity) int { return cmp.Compare(misses[a], misses[b]) })
	return nil, closest[:min(3, len(closest))]
}

// miss is zero for an entity that passes, and grows with how far it is off.
func (f Filter) miss(e *Entity, whole geom.Box, label *regexp.Regexp) (sum float64) {
	size := whole.Size().Norm()
	off := func(amount, tolerance float64) {
		if amount > tolerance {
			sum += 1 + amount/(1+amount)
		}
	}
	unless := func(holds bool) {
		if !holds {
			sum += 2
		}
	}
	unless(f.Type == "" || f.Type == e.Type)
	unless(f.Label == "" || label.MatchString(e.Label))
	unless(f.Of == nil || slices.ContainsFunc(f.Of, func(solid int) bool {
		return slices.Contains(e.Solids, solid) || e.Dimension == 3 && e.Tag == solid
	}))
	if f.Normal != nil {
		off(e.Normal.Sub(f.Normal.Unit()).Norm(), NormalDegrees*math.Pi/180)
	}
	if f.Radius != nil {
		unless(e.Radius > 0)
		off(math.Abs(e.Radius / *f.Radius - 1), RadiusTolerance)
	}
	if d := f.Extreme; d != nil {
		end := max(whole.Min.Dot(*d), whole.Max.Dot(*d))
		// On a thin plate the tolerance must not take in the other side.
		tolerance := min(PlaceTolerance, 0.1*math.Abs(whole.Size().Dot(*d))/size)
		off((end-min(e.Bounds.Min.Dot(*d), e.Bounds.Max.Dot(*d)))/size, tolerance)
	}
	if box := f.Inside; box != nil {
		off(max(box.Gap(geom.Bound(e.Bounds.Min)), box.Gap(geom.Bound(e.Bounds.Max)))/size, PlaceTolerance)
	}
	return sum
}
