package fem

import (
	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/mesh"
)

// Roughness says where elements of one order less fail to follow a solution.
type Roughness struct {
	Cells []float64 // the energy, in each cell, of what those elements cannot interpolate
	Whole float64   // the energy of the solution
}

// Roughness measures a solution of order 2 or 3 by the operator's stiffness.
func (a *Operator) Roughness(x []float64) Roughness {
	places, size := mesh.Places(3, a.Order), a.CellSize()
	var samples []Shape
	for _, λ := range mesh.Places(3, a.Order-1) {
		samples = append(samples, ShapeAt(3, a.Order, λ))
	}
	surplus := newTable(size, size, func(i, j int) (entry float64) {
		for k, n := range ShapeAt(3, a.Order-1, places[i]).N {
			entry -= n * samples[k].N[j]
		}
		if i == j {
			entry++
		}
		return entry
	})
	cells, whole := make([]float64, a.CellCount()), make([]float64, a.CellCount())
	a.eachCellBatch(func(b *batch, _ *chunk, cell, _ int) {
		w := workspaces.Get()
		defer workspaces.Put(w)
		measure := func(energies []float64) {
			b.gradient.apply(w, a.Components)
			for c := range a.Components {
				for k := range size {
					for l := range energies {
						energies[l] += w.u[c][k][l] * w.r[c][k][l]
					}
				}
			}
		}
		gather(w.u[:a.Components], x, b.nodes)
		measure(whole[cell:][:b.count])
		for c := range a.Components {
			times(&w.product, surplus, w.u[c][:])
			copy(w.u[c][:size], w.product[:])
		}
		measure(cells[cell:][:b.count])
	})
	return Roughness{cells, floats.Sum(whole)}
}

// Share returns the cells' energy over that of the solution.
func (r Roughness) Share() float64 {
	if !(r.Whole > 0) {
		return 0
	}
	return min(1, max(0, floats.Sum(r.Cells))/r.Whole)
}

// Plus adds the roughness of another field, each as a share of its own energy.
func (r Roughness) Plus(s Roughness) Roughness {
	sum := Roughness{make([]float64, len(r.Cells)), 1}
	for _, part := range []Roughness{r, s} {
		if part.Whole > 0 {
			floats.AddScaled(sum.Cells, 1/part.Whole, part.Cells)
		}
	}
	return sum
}
