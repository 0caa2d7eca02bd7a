package linalg

import (
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/raw"
)

// Sparse is a matrix of dense R × C blocks in compressed, sorted rows. A
// symmetric matrix stores both triangles.
type Sparse struct {
	graph.Graph
	Columns int // of blocks
	R, C    int
	Values  []float64 // each block by rows
}

// NewSparse returns a zero matrix with the given pattern of blocks.
func NewSparse(pattern graph.Graph, columns, r, c int) *Sparse {
	return &Sparse{pattern, columns, r, c, raw.Make[float64](len(pattern.To) * r * c)}
}

// Block returns the values of stored block k.
func (a *Sparse) Block(k int) []float64 { return a.Values[k*a.R*a.C:][:a.R*a.C] }

// Diagonal returns a copy of the diagonal blocks.
func (a *Sparse) Diagonal() []float64 {
	blocks := make([]float64, 0, a.Len()*a.R*a.C)
	for i := range int32(a.Len()) {
		blocks = append(blocks, a.Block(a.Find(i, i))...)
	}
	return blocks
}

// Apply sets dst to A x.
func (a *Sparse) Apply(dst, x []float64) {
	par.Range(a.Len(), 2048/a.R, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			columns, values := a.Row(int32(i)), a.Values[a.Start[i]*a.R*a.C:]
			switch y := dst[i*a.R:][:a.R]; {
			case a.R == 1 && a.C == 1:
				sum := 0.0
				for k, v := range values[:len(columns)] {
					sum += v * x[columns[k]]
				}
				y[0] = sum
			case a.R%3 == 0 && a.C%3 == 0:
				for r := 0; r < a.R; r += 3 {
					y[r], y[r+1], y[r+2] = threeRows(values[r*a.C:], columns, x, a.R, a.C)
				}
			default:
				clear(y)
				for k, j := range columns {
					MulAdd(y, values[k*a.R*a.C:], x[int(j)*a.C:], a.R, a.C, 1)
				}
			}
		}
	})
}

// threeRows multiplies three rows of a row of blocks with x, in registers.
func threeRows(values []float64, columns []int32, x []float64, r, c int) (y0, y1, y2 float64) {
	for k, j := range columns {
		for d := 0; d < c; d += 3 {
			at := k*r*c + d
			u, a0, a1, a2 := (*[3]float64)(x[int(j)*c+d:]), (*[3]float64)(values[at:]), (*[3]float64)(values[at+c:]), (*[3]float64)(values[at+2*c:])
			y0 += a0[0]*u[0] + a0[1]*u[1] + a0[2]*u[2]
			y1 += a1[0]*u[0] + a1[1]*u[1] + a1[2]*u[2]
			y2 += a2[0]*u[0] + a2[1]*u[1] + a2[2]*u[2]
		}
	}
	return y0, y1, y2
}

// MulAdd adds the product of the small dense matrices a, m × k, and b, k × n,
// to c. All are stored by rows.
func MulAdd(c, a, b []float64, m, k, n int) {
	for i := range m {
		row := c[i*n:][:n]
		l := 0
		for ; l+3 <= k; l += 3 {
			u, b0, b1, b2 := (*[3]float64)(a[i*k+l:]), b[l*n:][:n], b[(l+1)*n:][:n], b[(l+2)*n:][:n]
			for j := range row {
				row[j] += u[0]*b0[j] + u[1]*b1[j] + u[2]*b2[j]
			}
		}
		for ; l < k; l++ {
			for j, v := range b[l*n:][:n] {
				row[j] += a[i*k+l] * v
			}
		}
	}
}

// Mul returns A B.
func (a *Sparse) Mul(b *Sparse) *Sparse {
	pattern := graph.Unions(a.Len(), b.Columns, func(i int32, row *graph.Set) {
		for _, k := range a.Row(i) {
			row.Add(b.Row(k))
		}
	})
	c := NewSparse(pattern, b.Columns, a.R, b.C)
	par.Range(a.Len(), 256, func(lo, hi int) {
		for i := int32(lo); i < int32(hi); i++ {
			for ik := a.Start[i]; ik < a.Start[i+1]; ik++ {
				k, ij := a.To[ik], c.Start[i]
				for kj := b.Start[k]; kj < b.Start[k+1]; kj++ {
					for c.To[ij] != b.To[kj] {
						ij++
					}
					MulAdd(c.Block(ij), a.Block(ik), b.Block(kj), a.R, a.C, b.C)
				}
			}
		}
	})
	return c
}

// Transpose returns Aᵀ.
func (a *Sparse) Transpose() *Sparse {
	t := NewSparse(graph.Incidence(a.Columns, a.To, 1, 1), a.Len(), a.C, a.R)
	rows := make([]int32, len(a.To))
	for i := range a.Len() {
		for k := a.Start[i]; k < a.Start[i+1]; k++ {
			rows[k] = int32(i)
		}
	}
	for at, k := range t.To {
		for e, v := range a.Block(int(k)) {
			t.Block(at)[e%a.C*a.R+e/a.C] = v
		}
		t.To[at] = rows[k]
	}
	return t
}
