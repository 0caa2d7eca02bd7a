// Package adapt is the geometry and the arithmetic of trusting a mesh: where a field
// may be singular, how two solutions differ, which cells to cut, and cutting them.
package adapt

import (
	"math"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// Cuts says how many times to halve each cell. Three cuts halve its size.
type Cuts []int8

const (
	// mostCuts is how many one round may make: an estimate says little about cells far
	// smaller than its own.
	mostCuts = 6
	// Each cut leaves about this share of a cell's error: between the 0.4 of a smooth
	// solution and the 0.8 at a sharp edge.
	remainder = 0.6
)

// Reduce adds the fewest cuts that should shrink the sum of the cells' errors by a
// factor. Those leave the same error in every part.
func (cuts Cuts) Reduce(errors []float64, factor float64) {
	const levels, steps = 60, 16
	largest, perCut := slices.Max(errors), math.Log(2/remainder)
	if !(largest > 0) {
		return
	}
	// A cell's rank is how many sixteenths of a cut its error lies below the largest.
	rank := func(e float64) int { return int(min(steps*math.Log(largest/max(e, 0))/perCut, levels*steps-1)) }
	var sums [levels * steps]float64
	whole := 0.0
	for _, e := range errors {
		sums[rank(e)] += e
		whole += e
	}
	wanted := func(rank, reach int) int { return min(mostCuts, max(0, reach-rank+steps-1)/steps) }
	reach := 0
	for left := whole; left > whole/factor && reach < len(sums)-1; {
		reach, left = reach+1, 0
		for rank, sum := range sums {
			left += sum * math.Pow(remainder, float64(wanted(rank, reach)))
		}
	}
	for c, e := range errors {
		cuts[c] = max(cuts[c], int8(wanted(rank(e), reach)))
	}
}

// Shrink adds the cuts that should shrink the error in one cell by a factor.
func (cuts Cuts) Shrink(cell int, factor float64) {
	if factor > 1 {
		cuts[cell] = max(cuts[cell], int8(min(mostCuts/2, math.Ceil(math.Log(factor)/-math.Log(remainder)))))
	}
}

// Spare drops the cuts that would make cells smaller than a size.
func (cuts Cuts) Spare(m *mesh.Mesh, size float64) {
	for c, n := range cuts {
		if n > 0 {
			cuts[c] = int8(min(float64(n), max(0, 3*math.Log2(Diameter(m, c)/size))))
		}
	}
}

// Parts returns the number of cells that the cuts make, without those of their neighbours.
func (cuts Cuts) Parts() (parts float64) {
	for _, n := range cuts {
		parts += float64(int(1) << n)
	}
	return parts
}

// Centre returns the mean of a cell's corners.
func Centre(m *mesh.Mesh, cell int) geom.Vec {
	nodes := m.Cell(cell)
	return m.Nodes[nodes[0]].Mid(m.Nodes[nodes[1]]).Mid(m.Nodes[nodes[2]].Mid(m.Nodes[nodes[3]]))
}

// Diameter returns the longest edge of a cell.
func Diameter(m *mesh.Mesh, cell int) (length float64) {
	nodes := m.Cell(cell)
	for _, ends := range mesh.CellEdges {
		length = max(length, m.Nodes[nodes[ends[0]]].Sub(m.Nodes[nodes[ends[1]]]).Norm())
	}
	return length
}

// Projector is cad.Session.Project for one model.
type Projector func([]cad.Foot) ([]cad.Foot, error)

// Refine cuts a quadratic mesh and moves its new boundary nodes onto the model. With
// linear, the cells are also sound when their edges are straight.
func Refine(m *mesh.Mesh, cuts Cuts, linear bool, model *cad.Model, project Projector) (*mesh.Mesh, error) {
	if linear {
		m = m.Bisected(nil) // a copy
		m.Straighten()
	}
	m = m.Bisected(cuts)
	var feet []cad.Foot
	var lists [][]int32 // the nodes of each foot
	add := func(dimension, tag int, nodes []int32) {
		slices.Sort(nodes)
		foot := cad.Foot{Dimension: dimension, Tag: tag}
		lists = append(lists, slices.Compact(nodes))
		for _, n := range lists[len(lists)-1] {
			foot.Points = append(foot.Points, m.Nodes[n])
		}
		feet = append(feet, foot)
	}
	faces := slices.Concat(m.Faces, m.Covered)
	for _, f := range faces {
		var nodes []int32
		for i, normal := range f.Normals {
			if normal == (geom.Vec{}) {
				nodes = append(nodes, f.Facets[i])
			}
		}
		add(2, f.Tag, nodes)
	}
	onLine := map[int32]bool{}
	for _, e := range m.Edges {
		if entity := model.Find(1, e.Tag); entity != nil && entity.Type != "line" {
			add(1, e.Tag, slices.Clone(e.Segments))
			continue
		}
		for _, n := range e.Segments {
			onLine[n] = true
		}
	}
	asked := slices.DeleteFunc(slices.Clone(feet), func(f cad.Foot) bool { return f.Points == nil })
	if len(asked) == 0 {
		return m, nil
	}
	landed, err := project(asked)
	if err != nil {
		return nil, err
	}
	// Edges come last, and so overrule their faces.
	targets := map[int32]geom.Vec{}
	for i, nodes := range lists {
		if len(nodes) == 0 {
			continue
		}
		feet[i], landed = landed[0], landed[1:]
		for k, n := range nodes {
			if !onLine[n] {
				targets[n] = feet[i].Points[k]
			}
		}
	}
	m.Approach(targets)
	for i, f := range faces {
		for at, normal := range f.Normals {
			if normal == (geom.Vec{}) {
				k, _ := slices.BinarySearch(lists[i], f.Facets[at])
				f.Normals[at] = mesh.Outward(feet[i].Normals[k], m.Normal(f.Facets[at/6*6:]))
			}
		}
	}
	return m, nil
}
