package cholesky

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh/meshtest"
	"github.com/proofload/proofload/internal/near"
)

// random returns a diagonally dominant matrix on a cube's mesh.
func random(t *testing.T, cells, block int) (*linalg.Sparse, []geom.Vec) {
	m := meshtest.Grid{Cells: [3]int{cells, cells, cells}, Order: 1, Map: meshtest.Tube, Jitter: 0.1}.Mesh(t)
	a, source := linalg.NewSparse(graph.Cliques(m.Vertices, m.Cells, 4, 4), m.Vertices, block, block), rand.New(rand.NewPCG(1, 2))
	for i := range int32(a.Len()) {
		for _, j := range a.Row(i) {
			for e := range block * block {
				v := source.Float64() - 0.5
				if i == j && e/block == e%block {
					v += 8 * float64(block)
				}
				a.Block(a.Find(i, j))[e], a.Block(a.Find(j, i))[e%block*block+e/block] = v, v
			}
		}
	}
	return a, m.Nodes
}

// The sizes put fronts on both sides of a tile, a strip and a panel.
func TestSolves(t *testing.T) {
	for _, block := range []int{1, 3, 6} {
		for _, cells := range []int{1, 2, 5, 13} {
			t.Run(fmt.Sprint(block, cells), func(t *testing.T) {
				a, points := random(t, cells, block)
				f, err := Analyse(a.Graph, Dissect(a.Graph, points, Leaf(block)), block).Factor(t.Context(), a)
				if err != nil {
					t.Fatal(err)
				}
				// These values are too small for single precision unless scaled.
				inverts(t, f, a, a.Len()*block, func(i int) float64 { return 1e-40 * float64(i%17-8) })
			})
		}
	}
}

func TestLU(t *testing.T) {
	a, points := random(t, 9, 4)
	for i := range a.Values {
		a.Values[i] += float64(i%7) / 14
	}
	a.Block(a.Find(40, 40))[5] *= -1
	f, err := Analyse(a.Graph, Dissect(a.Graph, points, Leaf(4)), 4).FactorLU(t.Context(), a)
	if err != nil {
		t.Fatal(err)
	}
	inverts(t, f, a, 4*a.Len(), linalg.Noise)
}

// inverts checks that f undoes a on a vector with n given entries.
func inverts(t *testing.T, f, a linalg.Operator, n int, entry func(int) float64) {
	t.Helper()
	want, b, got := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range want {
		want[i] = entry(i)
	}
	a.Apply(b, want)
	f.Apply(got, b)
	linalg.Combine(got, -1, want, 1)
	near.Absolute(t, "the error", linalg.Norm(got)/linalg.Norm(want), 0, 1e-6)
}

func TestIndefinite(t *testing.T) {
	a, points := random(t, 6, 3)
	a.Block(a.Find(40, 40))[4] = 1e-3
	if _, err := Analyse(a.Graph, Dissect(a.Graph, points, 8), 3).Factor(t.Context(), a); !errors.Is(err, linalg.ErrIndefinite) {
		t.Errorf("got %v", err)
	}
}

// Nested dissection of a k × k × k grid takes work of order k⁶, and a band k⁷.
func TestWorkGrowsAsTheoryHasIt(t *testing.T) {
	flops := func(cells int) float64 {
		a, points := random(t, cells, 1)
		return Analyse(a.Graph, Dissect(a.Graph, points, 8), 1).Flops
	}
	if ratio := flops(31) / flops(15); ratio > 80 {
		t.Errorf("twice the side takes %.0f times the work, want about 64", ratio)
	}
}
