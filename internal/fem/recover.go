package fem

import (
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/raw"
)

// Pick writes the wanted values at one point of a cell, given the gradient of the
// solution there and its flux. Calls for different cells may run at once.
type Pick func(dst []float64, cell int, gradient, flux *geom.Mat)

// Recover returns a nodal field, with up to nine components, of something that
// depends on the gradient of x. m is the operator's mesh, split between solids.
//
// Values are taken at the quadrature points, where gradients are most accurate,
// extrapolated to each cell's nodes, and averaged over the cells at each node.
// At peaks, which lie on the surface, this is as accurate as fitting polynomials
// over patches, and unlike that it is stable in thin walls.
func (a *Operator) Recover(m *mesh.Mesh, x []float64, n int, pick Pick) []float64 {
	field, shares := raw.Make[float64](n*len(m.Nodes)), raw.Make[float64](len(m.Nodes))
	weights := a.gaussRule().Weights
	a.sweep(func(chunk int, w *workspace) {
		var gradient, flux geom.Mat
		var values [10][9]float64
		cell := a.chunks[chunk].first
		for _, b := range a.batches[chunk] {
			k, ok := b.kernel.(*stiffness)
			if !ok {
				continue
			}
			b.gather(&w.u, x, a.Components)
			fluxes := k.gradients(w, a.Components)
			gradients := w.gradient
			k.law.Flux(fluxes)
			for l := range b.count {
				for q, weight := range weights {
					// The metric is √w J⁻¹ with w = weight × det J, which gives 1/√w.
					scale := weight / k.metrics[q&(len(k.metrics)-1)].det(l)
					for c := range a.Components {
						for d := range 3 {
							gradient[c][d], flux[c][d] = scale*gradients[q][c][d][l], scale*fluxes[q][c][d][l]
						}
					}
					pick(values[q][:n], cell, &gradient, &flux)
				}
				extrapolate(&values, n, a.Order)
				for i, node := range m.Cell(cell) {
					shares[node]++
					for c, v := range values[i][:n] {
						field[int(node)*n+c] += v
					}
				}
				cell++
			}
		}
	})
	par.Range(len(shares), 1<<14, func(lo, hi int) {
		for i := lo * n; i < hi*n; i++ {
			field[i] /= shares[i/n]
		}
	})
	return field
}

// extrapolate turns values at the quadrature points into values at the nodes.
func extrapolate(values *[10][9]float64, n, order int) {
	if order == 1 {
		values[1], values[2], values[3] = values[0], values[0], values[0]
		return
	}
	for c := range n {
		sum := values[0][c] + values[1][c] + values[2][c] + values[3][c]
		for q := range 4 {
			values[q][c] = (values[q][c] - gaussFar*sum) * (1 / (gaussNear - gaussFar))
		}
		for e, ends := range &mesh.CellEdges {
			values[4+e][c] = (values[ends[0]][c] + values[ends[1]][c]) / 2
		}
	}
}

func (m *metric) det(l int) float64 {
	l &= lane.Count - 1
	return m[0][0][l]*(m[1][1][l]*m[2][2][l]-m[1][2][l]*m[2][1][l]) +
		m[0][1][l]*(m[1][2][l]*m[2][0][l]-m[1][0][l]*m[2][2][l]) +
		m[0][2][l]*(m[1][0][l]*m[2][1][l]-m[1][1][l]*m[2][0][l])
}
