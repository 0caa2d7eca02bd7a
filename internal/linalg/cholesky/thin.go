package cholesky

import (
	"slices"

	"github.com/proofload/proofload/internal/par"
)

// thinner improves a separator in the manner of Fiduccia and Mattheyses. Moving
// a separator vertex to one side draws its neighbours on the other side into
// the separator. Each pass moves towards one side only, cheapest vertex first,
// accepts losses for a while, and then returns to the best state that it saw.
type thinner struct {
	*dissector
	members []int32     // the separator
	count   [3]int      // of each side
	buckets [16][]int32 // vertices by the neighbours that they would draw in; may hold stale entries
	history []change
}

type change struct {
	vertex int32
	was    side
}

var thinners par.Pool[thinner]

func (d *dissector) thin(vertices []int32) {
	t := thinners.Get()
	t.dissector, t.members, t.count = d, t.members[:0], [3]int{}
	for _, v := range vertices {
		if t.count[d.side[v]]++; d.side[v] == separator {
			t.members = append(t.members, v)
		}
	}
	// The fronts of small parts are too cheap to repay a long search.
	passes := 2
	if len(vertices) > 500 {
		passes = 8
	}
	to := below
	if t.count[above] < t.count[below] {
		to = above
	}
	for pass := 0; pass < passes && (t.pass(to) || pass == 0); pass++ {
		to = 1 - to
	}
	t.dissector = nil
	thinners.Put(t)
}

func (t *thinner) cost() float64 { return cost(t.count[separator], t.count[below], t.count[above]) }

func (t *thinner) bucket(v int32) int { return min(int(t.note[v]), len(t.buckets)-1) }

func (t *thinner) file(v int32) { t.buckets[t.bucket(v)] = append(t.buckets[t.bucket(v)], v) }

func (t *thinner) set(v int32, s side) {
	t.count[t.side[v]]--
	t.count[s]++
	t.side[v] = s
}

// cheapest takes the separator vertex that draws in the fewest others.
func (t *thinner) cheapest() (int32, bool) {
	for b := range t.buckets {
		for n := len(t.buckets[b]) - 1; n >= 0; n-- {
			v := t.buckets[b][n]
			if t.buckets[b] = t.buckets[b][:n]; t.side[v] == separator && t.bucket(v) == b {
				return v, true
			}
		}
	}
	return 0, false
}

// pass reports whether it lowered the cost.
func (t *thinner) pass(to side) bool {
	from, sides, note := 1-to, t.side, t.note
	for b := range t.buckets {
		t.buckets[b] = t.buckets[b][:0]
	}
	for _, v := range t.members {
		note[v] = 0
		for _, w := range t.Row(v) {
			if sides[w] == from {
				note[v]++
			}
		}
		t.file(v)
	}
	best, kept, patience := t.cost(), 0, min(len(t.members)/2, 200)
	t.history = t.history[:0]
	for losses := 0; losses <= patience; losses++ {
		v, ok := t.cheapest()
		if !ok {
			break
		}
		t.history = append(t.history, change{v, separator})
		t.set(v, to)
		for _, w := range t.Row(v) {
			if sides[w] != from {
				continue
			}
			t.history, note[w] = append(t.history, change{w, from}), 0
			for _, u := range t.Row(w) {
				switch {
				case sides[u] == from && u != w:
					note[w]++
				case sides[u] == separator:
					note[u]--
					t.file(u)
				}
			}
			t.set(w, separator)
			t.file(w)
		}
		if c := t.cost(); c < best {
			best, kept, losses = c, len(t.history), -1
		}
	}
	for _, c := range slices.Backward(t.history[kept:]) {
		t.set(c.vertex, c.was)
	}
	for _, c := range t.history[:kept] {
		if c.was == from {
			t.members = append(t.members, c.vertex)
		}
	}
	t.members = slices.DeleteFunc(t.members, func(v int32) bool { return sides[v] != separator })
	return kept > 0
}
