// Package cholesky factors sparse symmetric positive definite matrices as L Lᵀ
// by the multifrontal method, on supernodes from nested dissection.
//
// The factorisation runs in double precision, and L is then kept in single.
// That halves the memory and the time of a solve, and costs a relative error of
// only about 1e-7 √cond(A), so conjugate gradients reach full precision with it
// in two or three steps.
package cholesky

import (
	"cmp"
	"slices"

	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/par"
)

// Analysis is the structure of a factor, and its cost.
type Analysis struct {
	Flops   float64
	Entries int   // stored numbers of L
	Bytes   int64 // at the peak of the factorisation, roughly

	block    int
	order    []int32 // the node at each position
	position []int32 // of each node
	fronts   []front
	// stages lists lists of fronts. A stage's lists are independent of each
	// other, and no front comes before its children.
	stages [][][]int32
}

// front is a supernode: a dense matrix over its own nodes, which it eliminates,
// and the later nodes that they touch.
type front struct {
	first, end int32   // the positions of its own nodes
	boundary   []int32 // the positions of the later ones
	inParent   []int32 // the parent's first row for each of those
	parent     int32
	children   []int32
	pivots     int // rows of its own nodes, padded to a multiple of tile
	rows       int
}

// Analyse finds the structure of L for a symmetric pattern of square blocks.
// Nodes are eliminated by rising group, as from Dissect.
func Analyse(pattern graph.Graph, group []int32, block int) *Analysis {
	n := pattern.Len()
	groups := graph.Incidence(n, group, 1, 1)
	a := &Analysis{block: block, order: groups.To, position: make([]int32, n)}
	frontAt := make([]int32, n)
	for g := range n {
		if first, end := groups.Start[g], groups.Start[g+1]; first < end {
			for p := first; p < end; p++ {
				a.position[a.order[p]], frontAt[p] = int32(p), int32(len(a.fronts))
			}
			a.fronts = append(a.fronts, front{first: int32(first), end: int32(end), parent: -1})
		}
	}
	touched := graph.Unions(len(a.fronts), n, func(i int32, row *graph.Set) {
		f := &a.fronts[i]
		for _, v := range a.order[f.first:f.end] {
			for _, w := range pattern.Row(v) {
				if a.position[w] >= f.end {
					row.Add(a.position[w : w+1])
				}
			}
		}
	})
	work, largest := make([]float64, len(a.fronts)), 0
	for i := range a.fronts {
		f := &a.fronts[i]
		f.boundary = touched.Row(int32(i))
		for _, c := range f.children {
			later, _ := slices.BinarySearch(a.fronts[c].boundary, f.end)
			f.boundary = union(f.boundary, a.fronts[c].boundary[later:])
		}
		f.pivots = (block*int(f.end-f.first) + tile - 1) / tile * tile
		f.rows = f.pivots + block*len(f.boundary)
		for _, c := range f.children {
			a.fronts[c].inParent = f.rowsOf(nil, a.fronts[c].boundary, block)
		}
		rows, rest := float64(f.rows), float64(f.rows-f.pivots)
		flops := (rows*rows*rows - rest*rest*rest) / 3
		a.Flops, a.Entries, largest = a.Flops+flops, a.Entries+strip*f.stored(f.strips()), max(largest, f.rows)
		if work[i] += flops + 100*rows*rows; len(f.boundary) > 0 {
			f.parent = frontAt[f.boundary[0]]
			a.fronts[f.parent].children = append(a.fronts[f.parent].children, int32(i))
			work[f.parent] += work[i]
		}
	}
	a.Bytes = int64(4*a.Entries + 24*largest*largest)
	a.schedule(work)
	return a
}

// union merges two sorted lists.
func union(a, b []int32) []int32 {
	merged := make([]int32, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		least := min(a[0], b[0])
		if merged = append(merged, least); a[0] == least {
			a = a[1:]
		}
		if b[0] == least {
			b = b[1:]
		}
	}
	return append(append(merged, a...), b...)
}

// rowsOf appends the first row in f of each of some rising positions.
func (f *front) rowsOf(rows, positions []int32, block int) []int32 {
	rows, k := slices.Grow(rows, len(positions)), 0
	for _, p := range positions {
		if p < f.end {
			rows = append(rows, int32(block)*(p-f.first))
			continue
		}
		for f.boundary[k] != p {
			k++
		}
		rows = append(rows, int32(f.pivots+block*k))
	}
	return rows
}

// schedule makes a task of each small subtree, given the work under each front,
// and then a stage of each level above them.
func (a *Analysis) schedule(work []float64) {
	total := 0.0
	for i, f := range a.fronts {
		if f.parent < 0 {
			total += work[i]
		}
	}
	small := func(i int32) bool { return work[i] <= total/64 }
	var subtree func(i int32, list []int32) []int32
	subtree = func(i int32, list []int32) []int32 {
		for _, c := range a.fronts[i].children {
			list = subtree(c, list)
		}
		return append(list, i)
	}
	a.stages = make([][][]int32, 1)
	stage := make([]int, len(a.fronts))
	for i := range int32(len(a.fronts)) {
		switch f := &a.fronts[i]; {
		case !small(i):
			for _, c := range f.children {
				stage[i] = max(stage[i], stage[c]+1)
			}
			if stage[i] == len(a.stages) {
				a.stages = append(a.stages, nil)
			}
			a.stages[stage[i]] = append(a.stages[stage[i]], []int32{i})
		case f.parent < 0 || !small(f.parent):
			a.stages[0] = append(a.stages[0], subtree(i, nil))
		}
	}
	for _, tasks := range a.stages {
		slices.SortStableFunc(tasks, func(s, t []int32) int { return cmp.Compare(work[t[len(t)-1]], work[s[len(s)-1]]) })
	}
}

// upward visits every front after its children, on all cores.
func (a *Analysis) upward(visit func(i int32)) {
	for _, tasks := range a.stages {
		par.For(len(tasks), func(t int) {
			for _, i := range tasks[t] {
				visit(i)
			}
		})
	}
}

// downward visits every front before its children, on all cores.
func (a *Analysis) downward(visit func(i int32)) {
	for _, tasks := range slices.Backward(a.stages) {
		par.For(len(tasks), func(t int) {
			for _, i := range slices.Backward(tasks[t]) {
				visit(i)
			}
		})
	}
}

func (f *front) strips() int { return (f.rows + strip - 1) / strip }

// stored is the number of columns of L in the first s strips.
func (f *front) stored(s int) int {
	whole := min(s, f.pivots/strip)
	return strip*whole*(whole+1)/2 + (s-whole)*f.pivots
}
