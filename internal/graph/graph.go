// Package graph holds adjacency in compressed rows.
package graph

import (
	"slices"

	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/raw"
)

// Graph lists for each vertex the vertices that it points to.
type Graph struct {
	Start []int // row i is To[Start[i]:Start[i+1]]
	To    []int32
}

// Len is the number of rows.
func (g Graph) Len() int { return len(g.Start) - 1 }

// Row returns what vertex i points to.
func (g Graph) Row(i int32) []int32 { return g.To[g.Start[i]:g.Start[i+1]] }

// Incidence takes groups that start every stride entries of members, and lists
// for each of n vertices the groups that hold it among their first size
// entries, in rising order.
func Incidence(n int, members []int32, size, stride int) Graph {
	start := make([]int, n+2)
	for at := 0; at < len(members); at += stride {
		for _, v := range members[at : at+size] {
			start[v+2]++
		}
	}
	for v := range n {
		start[v+2] += start[v+1]
	}
	to := raw.Make[int32](start[n+1])
	for group, at := int32(0), 0; at < len(members); group, at = group+1, at+stride {
		for _, v := range members[at : at+size] {
			to[start[v+1]] = group
			start[v+1]++
		}
	}
	return Graph{start[:n+1], to}
}

// Cliques joins the vertices that share a group, given as for Incidence. Rows
// are sorted and hold their own vertex.
func Cliques(n int, members []int32, size, stride int) Graph {
	groups := Incidence(n, members, size, stride)
	return Unions(n, n, func(v int32, row *Set) {
		for _, group := range groups.Row(v) {
			row.Add(members[int(group)*stride:][:size])
		}
	})
}

// Set gathers distinct vertices.
type Set struct {
	has  []bool
	list []int32
}

// NewSet returns an empty set of vertices below n.
func NewSet(n int) *Set { return &Set{has: make([]bool, n)} }

// Add puts vertices in the set.
func (s *Set) Add(vertices []int32) {
	// Whether a vertex is new is unpredictable, so it is written either way and
	// kept or dropped without a branch.
	n := len(s.list)
	list, has := slices.Grow(s.list, len(vertices))[:n+len(vertices)], s.has
	for _, v := range vertices {
		list[n] = v
		fresh := 1
		if has[v] {
			fresh = 0
		}
		n += fresh
		has[v] = true
	}
	s.list = list[:n]
}

// Drain empties the set and returns its vertices, sorted. They stay valid until
// the next Add.
func (s *Set) Drain() []int32 {
	list := s.list
	for _, v := range list {
		s.has[v] = false
	}
	s.list = list[:0]
	slices.Sort(list)
	return list
}

// Unions builds a graph of n sorted rows over the given number of columns.
// fill is called from several threads.
func Unions(n, columns int, fill func(i int32, row *Set)) Graph {
	g := Graph{Start: make([]int, n+1)}
	var sets par.Pool[Set]
	g.To = slices.Concat(par.Map(n, 2048, func(lo, hi int) (to []int32) {
		set := sets.Get()
		defer sets.Put(set)
		if set.has == nil {
			*set = *NewSet(columns)
		}
		for i := lo; i < hi; i++ {
			fill(int32(i), set)
			row := set.Drain()
			if to == nil {
				to = make([]int32, 0, 2*len(row)*(hi-lo))
			}
			g.Start[i+1], to = len(row), append(to, row...)
		}
		return to
	})...)
	for i := range n {
		g.Start[i+1] += g.Start[i]
	}
	return g
}

// Find returns the place in To of the entry (i, j), which must exist in a
// sorted row.
func (g Graph) Find(i, j int32) int {
	at, n := g.Start[i], g.Start[i+1]-g.Start[i]
	for n > 1 {
		half := n / 2
		at += half & int((g.To[at+half]-j-1)>>31) // no branch to mispredict
		n -= half
	}
	return at
}

// Forest keeps disjoint sets of vertices.
type Forest []int32

// NewForest returns n sets of one vertex each.
func NewForest(n int) Forest {
	f := make(Forest, n)
	for v := range f {
		f[v] = int32(v)
	}
	return f
}

// Root returns the least vertex of the set that holds v.
func (f Forest) Root(v int32) int32 {
	for f[v] != v {
		f[v] = f[f[v]]
		v = f[v]
	}
	return v
}

// Join merges the sets that hold a and b.
func (f Forest) Join(a, b int32) {
	a, b = f.Root(a), f.Root(b)
	f[max(a, b)] = min(a, b)
}
