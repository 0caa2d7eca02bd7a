package geom

import (
	"cmp"
	"math"
	"slices"
)

// Hierarchy nests the boxes of numbered items, to find the item of least cost
// without trying them all.
type Hierarchy struct {
	box    Box
	weight float64 // the least of its items
	halves [2]*Hierarchy
	items  []int32
}

// NewHierarchy takes each item's box and, unless weights is nil, a part of its cost
// that does not depend on the search.
func NewHierarchy(boxes []Box, weights []float64) *Hierarchy {
	items := make([]int32, len(boxes))
	for i := range items {
		items[i] = int32(i)
	}
	return nest(items, boxes, weights)
}

func nest(items []int32, boxes []Box, weights []float64) *Hierarchy {
	h, centres := &Hierarchy{box: Bound()}, Bound()
	for k, i := range items {
		centre := boxes[i].Min.Mid(boxes[i].Max)
		h.box, centres = h.box.Union(boxes[i]), centres.Union(Box{centre, centre})
		if weights != nil && (k == 0 || weights[i] < h.weight) {
			h.weight = weights[i]
		}
	}
	if len(items) <= 4 {
		h.items = items
		return h
	}
	size := centres.Size()
	d := slices.Index(size[:], slices.Max(size[:]))
	slices.SortFunc(items, func(a, b int32) int {
		return cmp.Compare(boxes[a].Min[d]+boxes[a].Max[d], boxes[b].Min[d]+boxes[b].Max[d])
	})
	h.halves = [2]*Hierarchy{nest(items[:len(items)/2], boxes, weights), nest(items[len(items)/2:], boxes, weights)}
	return h
}

// Least returns the item of least cost, or -1 and limit if none costs less than
// that. No item may cost less than its weight plus the bound of a box around it.
func (h *Hierarchy) Least(limit float64, bound func(Box) float64, cost func(item int) float64) (item int, least float64) {
	item, least = -1, limit
	h.search(&item, &least, bound, cost)
	return item, least
}

func (h *Hierarchy) search(item *int, least *float64, bound func(Box) float64, cost func(int) float64) {
	for _, i := range h.items {
		if c := cost(int(i)); c < *least {
			*item, *least = int(i), c
		}
	}
	if h.halves[0] == nil {
		return
	}
	first, second := h.halves[0], h.halves[1]
	near, far := first.weight+bound(first.box), second.weight+bound(second.box)
	if far < near {
		first, second, near, far = second, first, far, near
	}
	if near < *least {
		first.search(item, least, bound, cost)
	}
	if far < *least {
		second.search(item, least, bound, cost)
	}
}

// Nest returns the hierarchy of some triangles.
func Nest(triangles []Triangle, weights []float64) *Hierarchy {
	boxes := make([]Box, len(triangles))
	for i := range triangles {
		boxes[i] = Bound(triangles[i][:]...)
	}
	return NewHierarchy(boxes, weights)
}

// Entry returns the least s ≥ 0 for which from + s along is in the box, or +Inf.
func (b Box) Entry(from, along Vec) float64 {
	in, out := 0.0, math.Inf(1)
	for d := range 3 {
		if along[d] != 0 {
			s, t := (b.Min[d]-from[d])/along[d], (b.Max[d]-from[d])/along[d]
			in, out = max(in, min(s, t)), min(out, max(s, t))
		} else if from[d] < b.Min[d] || from[d] > b.Max[d] {
			return math.Inf(1)
		}
	}
	if in > out*(1+1e-12) {
		return math.Inf(1)
	}
	return in
}

// Area returns the vector area, by the right-hand rule.
func (t Triangle) Area() Vec { return t[1].Sub(t[0]).Cross(t[2].Sub(t[0])).Scale(0.5) }

// Centre returns the centroid.
func (t Triangle) Centre() Vec { return t[0].Add(t[1]).Add(t[2]).Scale(1.0 / 3) }

// Hit returns the s > 0 for which from + s along lies on t, or +Inf.
func (t Triangle) Hit(from, along Vec) float64 {
	a, b, p := t[1].Sub(t[0]), t[2].Sub(t[0]), from.Sub(t[0])
	n := a.Cross(b)
	det, q := along.Dot(n), p.Cross(along)
	u, v, s := -b.Dot(q)/det, a.Dot(q)/det, -p.Dot(n)/det
	if det*det > 1e-18*n.Dot(n)*along.Dot(along) && u >= 0 && v >= 0 && u+v <= 1 && s > 0 {
		return s
	}
	return math.Inf(1)
}

// Gap returns the distance between two triangles that do not cross, and a point of
// one of them that has it.
func (t Triangle) Gap(u Triangle) (gap float64, at Vec) {
	gap = math.Inf(1)
	try := func(distance float64, p Vec) {
		if distance < gap {
			gap, at = distance, p
		}
	}
	for i, p := range t {
		try(u.Distance(p), p)
		try(t.Distance(u[i]), u[i])
		a := t[(i+1)%3].Sub(p)
		for j, q := range u {
			// The common perpendicular of two sides counts if it meets both.
			b, r := u[(j+1)%3].Sub(q), q.Sub(p)
			n := a.Cross(b)
			if s, v := r.Cross(b).Dot(n)/n.Dot(n), r.Cross(a).Dot(n)/n.Dot(n); s >= 0 && s <= 1 && v >= 0 && v <= 1 {
				try(p.AddScaled(s, a).Sub(q.AddScaled(v, b)).Norm(), p.AddScaled(s, a))
			}
		}
	}
	return gap, at
}

// Distance returns the distance from p to the box.
func (b Box) Distance(p Vec) float64 {
	squares := 0.0
	for d, x := range p {
		if x < b.Min[d] {
			squares += (b.Min[d] - x) * (b.Min[d] - x)
		} else if x > b.Max[d] {
			squares += (x - b.Max[d]) * (x - b.Max[d])
		}
	}
	return math.Sqrt(squares)
}
