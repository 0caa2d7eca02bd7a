package fem

import (
	"math"
	"slices"
	"testing"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh/meshtest"
	"github.com/proofload/proofload/internal/near"
)

// The quadratic space lies within the cubic one, so both give it the same energy.
func TestRaisedHoldsItsBase(t *testing.T) {
	s := NewSpace(meshtest.Grid{Cells: [3]int{9, 7, 5}, Order: 2, Map: meshtest.Box(geom.Vec{2, 1, 0.5}), Jitter: 0.2}.Mesh(t))
	raised := s.Raised()
	for c := range s.CellCount() {
		if !slices.Equal(s.Cell(c)[:4], raised.Cell(c)[:4]) {
			t.Fatalf("cell %d has moved", c)
		}
	}
	operator := func(s *Space) *Operator {
		a := NewOperator(s, 3)
		a.SetStiffness([]Law{strain{}})
		a.AddMass([]float64{50})
		a.AddFilm([]int{1, 6}, func(*Point) float64 { return 7 })
		return a
	}
	a, b := operator(s), operator(raised)
	u, want, got, fine, image := wave(a.Size(), 1), make([]float64, a.Size()), make([]float64, a.Size()), make([]float64, b.Size()), make([]float64, b.Size())
	a.Apply(want, u)
	raised.Prolong(fine, u)
	b.Apply(image, fine)
	raised.Restrict(got, image)
	linalg.Combine(got, -1, want, 1)
	near.Absolute(t, "the difference", linalg.Norm(got)/linalg.Norm(want), 0, 1e-12)
	rough := b.Roughness(fine)
	near.Absolute(t, "the roughness", slices.Max(rough.Cells)/rough.Whole, 0, 1e-20)

	blocks := b.diagonal()
	for i := 0; i < b.Size(); i += 101 {
		clear(fine)
		fine[i] = 1
		b.Apply(image, fine)
		for d := range 3 {
			near.Absolute(t, "the diagonal", blocks[3*i+d], image[i/3*3+d], 1e-12*image[i])
		}
	}
}

func TestRaisedFollowsTheSurface(t *testing.T) {
	s := NewSpace(meshtest.Grid{Cells: [3]int{2, 3, 2}, Order: 2, Map: meshtest.Tube, Jitter: 0.1}.Mesh(t))
	raised := s.Raised()
	miss := func(s *Space) float64 { return math.Abs(Measure(s.Mesh, s.Body()) - 3*math.Pi/4) }
	// Twice the change must cover the base's error, so under half of that may be left.
	near.Absolute(t, "the volume's error over that of the base", miss(raised)/miss(s), 0, 0.5)
	for _, node := range raised.NodesOf(meshtest.Faces(2)) {
		near.Absolute(t, "the radius", math.Hypot(raised.Nodes[node][0], raised.Nodes[node][1]), 2, 1e-7)
	}
}

func TestCubicRecovery(t *testing.T) {
	s := NewSpace(meshtest.Grid{Cells: [3]int{3, 3, 3}, Order: 2, Map: meshtest.Box(geom.Vec{2, 1, 0.5}), Jitter: 0.2}.Mesh(t)).Raised()
	var u []float64
	for _, x := range s.Nodes {
		u = append(u, x[0]*x[0]*x[1]+x[2])
	}
	slopes := NewOperator(s, 1).Recover(s.Mesh, u, 3, func(dst []float64, cell *Sampled, q int) { copy(dst, cell.Points[q].Gradient[0][:]) })
	for i, x := range s.Nodes {
		near.Absolute(t, "the gradient's error", triples(slopes)[i].Sub(geom.Vec{2 * x[0] * x[1], x[0] * x[0], 1}).Norm(), 0, 1e-11)
	}
}
