package fem

import (
	"slices"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/linalg"
)

// links is the terms of an operator that join nodes of different cells.
type links struct {
	joints []joint
	dyads  []dyad
}

// joint is ∮ c [u][v] over a seam of a scalar field, where [u] is the jump.
type joint struct {
	nodes  []int32
	matrix *linalg.Sparse // on those
}

// AddJoint adds ∮ c [u][v] over a seam of the operator's space.
func (a *Operator) AddJoint(seam Seam, c float64) {
	facets, size := a.Face(seam.Tag).Facets, a.FacetSize()
	j := joint{nodes: slices.Compact(slices.Sorted(slices.Values(slices.Concat(facets, seam.twins))))}
	var pairs []int32
	for at := 0; at < len(facets); at += size {
		for _, node := range slices.Concat(facets[at:at+size], seam.twins[at:at+size]) {
			local, _ := slices.BinarySearch(j.nodes, node)
			pairs = append(pairs, int32(local))
		}
	}
	j.matrix = linalg.NewSparse(graph.Cliques(len(j.nodes), pairs, 2*size, 2*size), len(j.nodes), 1, 1)
	Walk(a.Mesh, 2, facets, func(p *Point) {
		pair := pairs[2*size*p.Simplex:][:2*size]
		jump := func(k int) float64 { return p.N[k%size] * float64(1-2*(k/size)) }
		for i, row := range pair {
			for k, column := range pair {
				j.matrix.Values[j.matrix.Find(row, column)] += c * p.Weight * jump(i) * jump(k)
			}
		}
	})
	a.joints = append(slices.Clip(a.joints), j)
}

// eachEntry visits the entries of the joints.
func (l *links) eachEntry(visit func(row, column int32, value float64)) {
	for _, j := range l.joints {
		for i, row := range j.nodes {
			for k := j.matrix.Start[i]; k < j.matrix.Start[i+1]; k++ {
				visit(row, j.nodes[j.matrix.To[k]], j.matrix.Values[k])
			}
		}
	}
}

// pattern is that of the space, with the joints.
func (a *Operator) pattern(linear bool) graph.Graph {
	cells := a.Space.pattern(linear)
	if a.joints == nil {
		return cells
	}
	extra := map[int32][]int32{}
	a.eachEntry(func(row, column int32, _ float64) {
		if int(max(row, column)) < cells.Len() {
			extra[row] = append(extra[row], column)
		}
	})
	return graph.Unions(cells.Len(), cells.Len(), func(i int32, row *graph.Set) {
		row.Add(cells.Row(i))
		row.Add(extra[i])
	})
}

// assembleJoints adds the joints to the matrix of all nodes, or to that of the corners.
func (a *Operator) assembleJoints(m *linalg.Sparse) {
	var ends [][2]int32
	if a.joints != nil && m.Len() < len(a.Nodes) {
		ends = a.ends()
	}
	halves := func(node int32) [2]int32 {
		if int(node) < m.Len() {
			return [2]int32{node, node}
		}
		return ends[int(node)-a.Vertices]
	}
	a.eachEntry(func(row, column int32, value float64) {
		for _, i := range halves(row) {
			for _, j := range halves(column) {
				m.Values[m.Find(i, j)] += value / 4
			}
		}
	})
}

// dyad is Σ cᵢⱼ (fᵢ·v)(fⱼ·u), for three functionals f of a vector field.
type dyad struct {
	nodes        []int32
	functionals  []geom.Mat // at each node, by row
	coefficients geom.Mat
}

// AddDyad adds Σ cᵢⱼ (fᵢ·v)(fⱼ·u) with a symmetric c, where each f is a load vector. The
// term is of low rank, so preconditioners do without it.
func (a *Operator) AddDyad(f [3][]float64, c geom.Mat) {
	d := dyad{coefficients: c}
	for node := range int32(len(a.Nodes)) {
		if rows := (geom.Mat{triples(f[0])[node], triples(f[1])[node], triples(f[2])[node]}); rows != (geom.Mat{}) {
			d.nodes, d.functionals = append(d.nodes, node), append(d.functionals, rows)
		}
	}
	a.dyads = append(slices.Clip(a.dyads), d)
}

// addLinks adds their product with x to dst.
func (l *links) addLinks(dst, x []float64) {
	l.eachEntry(func(row, column int32, value float64) { dst[row] += value * x[column] })
	for _, d := range l.dyads {
		var values geom.Vec
		for i, node := range d.nodes {
			values = values.Add(d.functionals[i].Apply(triples(x)[node]))
		}
		values = d.coefficients.Apply(values)
		for i, node := range d.nodes {
			f, to := &d.functionals[i], &triples(dst)[node]
			*to = to.AddScaled(values[0], f[0]).AddScaled(values[1], f[1]).AddScaled(values[2], f[2])
		}
	}
}
