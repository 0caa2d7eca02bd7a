package fem

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/raw"
)

// Sample is the solution at one quadrature point of the stiffness term.
type Sample struct {
	Shape
	Weight   float64 // its share of the volume
	Gradient geom.Mat
}

// Sampled is one cell's samples.
type Sampled struct {
	Cell, Solid int // indices
	Batch, Lane int
	Points      []Sample

	metrics       []metric
	roots         [cubicPoints]float64     // the factor in each point's metric
	values, nodal [len(Nodal{})][9]float64 // for Recover
}

// root returns √w at point q of lane l. The metric is √w J⁻¹, and w = weight × det J.
func root(metrics []metric, q, l int, weight float64) float64 {
	return metrics[min(q, len(metrics)-1)].det(l) / weight
}

// Sample calls visit for each cell with the gradient of x. Calls for cells that
// share no node may run at once.
func (a *Operator) Sample(x []float64, visit func(*Sampled)) {
	rule := a.gaussRule()
	var shares []float64
	for _, weight := range rule.Weights {
		shares = append(shares, math.Sqrt(weight/rule.Weights[0]))
	}
	a.sweep(func(chunk int, w *workspace) {
		c := a.chunks[chunk]
		s := Sampled{Cell: c.first, Solid: c.solid, Batch: c.batch, Points: make([]Sample, len(rule.Shapes))}
		for q, shape := range rule.Shapes {
			s.Points[q].Shape = shape
		}
		for ; s.Cell < c.end; s.Batch++ {
			b := &a.batches[chunk][s.Batch-c.batch]
			gather(w.u[:a.Components], x, b.nodes)
			gradients := (&stiffness{order: a.Order, metrics: b.metrics}).gradients(w, a.Components)
			for l := range b.count {
				for q := range s.Points {
					if s.roots[q] = s.roots[0]; q < len(b.metrics) {
						s.roots[q] = root(b.metrics, q, l, rule.Weights[0])
					}
					p, r := &s.Points[q], s.roots[q]*shares[q]
					p.Weight = r * r
					for i, scale := 0, 1/r; i < a.Components; i++ {
						g := &gradients[q][i]
						p.Gradient[i] = geom.Vec{scale * g[0][l], scale * g[1][l], scale * g[2][l]}
					}
				}
				s.Lane, s.metrics = l, b.metrics
				visit(&s)
				s.Cell++
			}
		}
	})
}

// Slope returns the gradient at point q of a function with the given derivatives
// by λ₁, λ₂ and λ₃, such as a shape function's DN.
func (s *Sampled) Slope(q int, derivatives geom.Vec) (g geom.Vec) {
	m, scale := &s.metrics[min(q, len(s.metrics)-1)], 1/s.roots[q]
	for j := range g {
		g[j] = scale * (m[0][j][s.Lane]*derivatives[0] + m[1][j][s.Lane]*derivatives[1] + m[2][j][s.Lane]*derivatives[2])
	}
	return g
}

// Pick writes the wanted values at point q of a cell.
type Pick func(dst []float64, s *Sampled, q int)

// Recover returns a nodal field, with up to nine components, of something that
// depends on the gradient of x. m is the operator's mesh, split between solids.
//
// Values are taken at the quadrature points, where gradients are most accurate,
// extrapolated to each cell's nodes, and averaged over the cells at each node.
// At peaks, which lie on the surface, this is as accurate as fitting polynomials
// over patches, and unlike that it is stable in thin walls.
func (a *Operator) Recover(m *mesh.Mesh, x []float64, n int, pick Pick) []float64 {
	field, shares := raw.Make[float64](n*len(m.Nodes)), raw.Make[float64](len(m.Nodes))
	a.Sample(x, func(s *Sampled) {
		values := &s.values
		for q := range s.Points {
			pick(values[q][:n], s, q)
		}
		if a.Order == 3 {
			values = fitQuadratic(&s.nodal, values, n)
		} else {
			extrapolate(values, n, a.Order)
		}
		for i, node := range m.Cell(s.Cell) {
			shares[node]++
			for c, v := range values[i][:n] {
				field[int(node)*n+c] += v
			}
		}
	})
	par.Range(len(shares), 1<<14, func(lo, hi int) {
		for node := lo; node < hi; node++ {
			for c := range n {
				field[node*n+c] /= shares[node]
			}
		}
	})
	return field
}

// Project returns, at the nodes of m, the continuous linear field that is nearest in
// the mean square to something that depends on the gradient of x.
func (a *Operator) Project(m *mesh.Mesh, x []float64, value func(s *Sampled, q int) float64) []float64 {
	n, linear := len(m.Nodes), NewRule(3, 1, 2*a.Order-2).Shapes
	field, moments, lumped, volumes := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, m.CellCount())
	a.Sample(x, func(s *Sampled) {
		for q, p := range s.Points {
			v := p.Weight * value(s, q)
			volumes[s.Cell] += p.Weight
			for i, node := range m.Cell(s.Cell)[:4] {
				moments[node], lumped[node] = moments[node]+linear[q].N[i]*v, lumped[node]+p.Weight/4
			}
		}
	})
	// The mass matrix of a linear cell is its volume times (1 + δᵢⱼ)/20.
	cg := linalg.CG{X: field, R: moments, A: linalg.Func(func(dst, x []float64) {
		clear(dst)
		for c, volume := range volumes {
			v := m.Cell(c)[:4]
			sum := x[v[0]] + x[v[1]] + x[v[2]] + x[v[3]]
			for _, node := range v {
				dst[node] += volume / 20 * (sum + x[node])
			}
		}
	}), M: linalg.Func(func(dst, r []float64) {
		for i, weight := range lumped {
			dst[i] = r[i] / cmp.Or(weight, 1)
		}
	})}
	// Its condition number beside the lumped one is at most 5, whatever the mesh.
	for steps := 0; steps < 20 && cg.Step() == nil; steps++ {
	}
	m.FillMiddles(field)
	return field
}

// extrapolate turns values at the quadrature points into values at the nodes.
func extrapolate(values *[len(Nodal{})][9]float64, n, order int) {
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

// quadraticFit takes values at a cubic cell's quadrature points to those of the nearest
// quadratic, at the cell's nodes.
var quadraticFit = func() (fit [len(Nodal{})][cubicPoints]float64) {
	rule, places := NewRule(3, 2, 4), mesh.Places(3, 3)
	atPoints, atNodes, weights := mat.NewDense(cubicPoints, 10, nil), mat.NewDense(len(places), 10, nil), mat.NewDiagDense(cubicPoints, nil)
	for q, shape := range rule.Shapes {
		atPoints.SetRow(q, shape.N)
		weights.SetDiag(q, math.Sqrt(rule.Weights[q]))
	}
	for i, λ := range places {
		atNodes.SetRow(i, ShapeAt(3, 2, λ).N)
	}
	var coefficients, whole mat.Dense
	atPoints.Mul(weights, atPoints)
	_ = coefficients.Solve(atPoints, weights) // the rule is exact for their products, so it has full rank
	whole.Mul(atNodes, &coefficients)
	for i := range fit {
		copy(fit[i][:], whole.RawRowView(i))
	}
	return fit
}()

func fitQuadratic(nodal, values *[len(Nodal{})][9]float64, n int) *[len(Nodal{})][9]float64 {
	for c := 0; c < n; c += 3 { // three at a time keep the adders busy
		for i := range quadraticFit {
			var x, y, z float64
			for q, w := range &quadraticFit[i] {
				v := (*[3]float64)(values[q][c:])
				x, y, z = x+w*v[0], y+w*v[1], z+w*v[2]
			}
			nodal[i][c], nodal[i][c+1], nodal[i][c+2] = x, y, z
		}
	}
	return nodal
}

func (m *metric) det(l int) float64 {
	l &= lane.Count - 1
	return m[0][0][l]*(m[1][1][l]*m[2][2][l]-m[1][2][l]*m[2][1][l]) +
		m[0][1][l]*(m[1][2][l]*m[2][0][l]-m[1][0][l]*m[2][2][l]) +
		m[0][2][l]*(m[1][0][l]*m[2][1][l]-m[1][1][l]*m[2][0][l])
}
