package cholesky

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/raw"
)

// Factor is L, and Uᵀ if that differs, with the space that a solve needs.
type Factor struct {
	*Analysis
	scale  []float64            // brings the matrix to a unit diagonal, so that L fits single precision
	halves [][][][strip]float32 // by half and by front, the strips
	work   [][]float32          // each front's part of the right-hand side
}

// Factor factors a symmetric matrix with the analysed pattern. It returns
// linalg.ErrIndefinite for one that is not positive definite.
func (a *Analysis) Factor(ctx context.Context, m *linalg.Sparse) (*Factor, error) {
	return a.factor(ctx, m, 1)
}

// FactorLU factors a matrix of which only the pattern is symmetric, at twice the
// cost. It does not pivot, which is safe if the symmetric part is positive definite
// and good enough for a preconditioner near that.
func (a *Analysis) FactorLU(ctx context.Context, m *linalg.Sparse) (*Factor, error) {
	return a.factor(ctx, m, 2)
}

func (a *Analysis) factor(ctx context.Context, m *linalg.Sparse, sides int) (*Factor, error) {
	f := &Factor{Analysis: a, scale: make([]float64, a.block*len(a.order)), halves: make([][][][strip]float32, sides)}
	diagonal := m.Diagonal()
	for i := range f.scale {
		f.scale[i] = 1 / math.Sqrt(math.Abs(diagonal[i*a.block+i%a.block]))
	}
	store, rows := raw.Make[[strip]float32](sides*a.Entries/strip), 0
	for i := range a.fronts {
		rows += strip * a.fronts[i].strips()
	}
	work := raw.Make[float32](rows)
	for i := range a.fronts {
		n, rows := a.fronts[i].stored(a.fronts[i].strips()), strip*a.fronts[i].strips()
		for side := range sides {
			f.halves[side], store = append(f.halves[side], store[:n]), store[n:]
		}
		f.work, work = append(f.work, work[:rows]), work[rows:]
	}

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var spare recycler
	matrices := make([]halves, len(a.fronts))
	a.upward(func(i int32) {
		if ctx.Err() != nil {
			return
		}
		front, h := &a.fronts[i], make(halves, sides)
		for side := range h {
			h[side] = spare.get(stripStart(front.strips()))
			f.scatter(h[side], front, m, side == sides-1)
			for _, c := range front.children {
				a.extendAdd(h[side], &a.fronts[c], matrices[c][side])
				spare.put(matrices[c][side])
			}
		}
		if err := h.eliminate(ctx, front.pivots, front.rows); err != nil {
			fail(err)
		}
		for side, d := range h {
			keep(f.halves[side][i], front, d)
		}
		matrices[i] = h
	})
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return f, nil
}

// scatter puts the own entries of the matrix, or of its transpose, into a front.
func (f *Factor) scatter(d dense, front *front, m *linalg.Sparse, transpose bool) {
	b := f.block
	for p := front.first; p < front.end; p++ {
		v, col := f.order[p], b*int(p-front.first)
		for k := m.Start[v]; k < m.Start[v+1]; k++ {
			w := m.To[k]
			if f.position[w] < p {
				continue
			}
			row := b * int(f.position[w]-front.first)
			if f.position[w] >= front.end {
				at, _ := slices.BinarySearch(front.boundary, f.position[w])
				row = front.pivots + b*at
			}
			values, down, across := m.Block(k), 1, b
			if !transpose {
				values, down, across = m.Block(m.Find(w, v)), b, 1
			}
			for j := range b {
				for i := max(0, col+j-row); i < b; i++ {
					*d.at(row+i, col+j) = values[i*down+j*across] * f.scale[int(v)*b+j] * f.scale[int(w)*b+i]
				}
			}
		}
	}
	for padding := b * int(front.end-front.first); padding < front.pivots; padding++ {
		*d.at(padding, padding) = 1
	}
}

// extendAdd adds a child's Schur complement to its parent.
func (a *Analysis) extendAdd(parent dense, child *front, from dense) {
	to := make([]int, child.pivots, child.rows) // the parent's row for each of the child's
	for _, row := range child.inParent {
		for i := range a.block {
			to = append(to, int(row)+i)
		}
	}
	target := flat(parent)
	for s := child.pivots / strip; s < child.strips(); s++ {
		first, end := max(child.pivots-s*strip, 0), min(child.rows-s*strip, strip)
		var offsets [strip]int
		for i := first; i < strip; i++ {
			row := to[s*strip+min(i, end-1)]
			offsets[i] = strip*stripStart(row/strip) + row%strip
		}
		columns, square := from.strip(s), max(s*strip, child.pivots)
		// Rows past the end hold zeros, which are added to the last row.
		for i := 0; i < end; i += tile {
			o0, o1, o2, o3 := offsets[i], offsets[i+1], offsets[i+2], offsets[i+3]
			for j := child.pivots; j < square; j++ {
				values, at := (*[tile]float64)(columns[j][i&(strip-tile):]), strip*to[j]
				target[at+o0] += values[0]
				target[at+o1] += values[1]
				target[at+o2] += values[2]
				target[at+o3] += values[3]
			}
		}
		for j := square; j < s*strip+end; j++ {
			for i := j - s*strip; i < end; i++ {
				target[strip*to[j]+offsets[i]] += columns[j][i]
			}
		}
	}
}

// keep stores a front's columns of L.
func keep(l [][strip]float32, front *front, d dense) {
	// Adding and taking away this number rounds what is negligible beside the unit
	// diagonal to zero. Left in, it would breed slow subnormal numbers.
	const flush = float32(1e-9)
	for s := range front.strips() {
		to := l[front.stored(s):front.stored(s+1)]
		for k, columns := 0, d.strip(s); k < len(to); k++ {
			source, target := &columns[k], &to[k]
			for r := range strip {
				target[r] = float32(source[r]) + flush - flush
			}
		}
	}
}

// recycler reuses the memory of fronts, since fresh pages cost more than the
// arithmetic on a small front.
type recycler struct {
	mu   sync.Mutex
	free []dense // by rising capacity
}

func byCapacity(d dense, n int) int { return cap(d) - n }

// get returns n columns of zeros.
func (r *recycler) get(n int) dense {
	r.mu.Lock()
	i, _ := slices.BinarySearchFunc(r.free, n, byCapacity)
	if i == len(r.free) {
		r.mu.Unlock()
		return raw.Make[column](n + n/8)[:n]
	}
	d := r.free[i][:n]
	r.free = slices.Delete(r.free, i, i+1)
	r.mu.Unlock()
	clear(d)
	return d
}

func (r *recycler) put(d dense) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i, _ := slices.BinarySearchFunc(r.free, cap(d), byCapacity)
	r.free = slices.Insert(r.free, i, d)
}
