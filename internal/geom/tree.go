package geom

import (
	"cmp"
	"math"
	"slices"
)

// Triangle is three corners. One with a repeated corner is a segment.
type Triangle [3]Vec

// Distance returns the distance from p to the nearest point of t.
func (t Triangle) Distance(p Vec) float64 {
	if t[1] == t[2] {
		return segmentDistance(&t[0], &t[1], &p)
	}
	n := t[1].Sub(t[0]).Cross(t[2].Sub(t[0])).Unit()
	above, nearest := true, math.Inf(1)
	for i, a := range t {
		above = above && t[(i+1)%3].Sub(a).Cross(p.Sub(a)).Dot(n) > 0
		nearest = min(nearest, segmentDistance(&a, &t[(i+1)%3], &p))
	}
	if above {
		return math.Abs(p.Sub(t[0]).Dot(n))
	}
	return nearest
}

// segmentDistance is written out, since arrays do not stay in registers.
func segmentDistance(a, b, p *Vec) float64 {
	sx, sy, sz, x, y, z := b[0]-a[0], b[1]-a[1], b[2]-a[2], p[0]-a[0], p[1]-a[1], p[2]-a[2]
	if along, length2 := x*sx+y*sy+z*sz, sx*sx+sy*sy+sz*sz; along > 0 {
		share := min(1, along/length2)
		x, y, z = x-share*sx, y-share*sy, z-share*sz
	}
	return math.Sqrt(x*x + y*y + z*z)
}

// Tree is a hierarchy of boxes over triangles, for distance queries.
type Tree struct {
	box    Box
	halves []*Tree
	leaf   []Triangle
}

// NewTree takes the triangles over and reorders them.
func NewTree(triangles []Triangle) *Tree {
	t := &Tree{box: Bound()}
	for i := range triangles {
		t.box = t.box.Union(Bound(triangles[i][:]...))
	}
	if len(triangles) <= 8 {
		t.leaf = triangles
		return t
	}
	size := t.box.Size()
	d := slices.Index(size[:], slices.Max(size[:]))
	slices.SortFunc(triangles, func(a, b Triangle) int { return cmp.Compare(a[0][d]+a[1][d]+a[2][d], b[0][d]+b[1][d]+b[2][d]) })
	half := len(triangles) / 2
	t.halves = []*Tree{NewTree(triangles[:half]), NewTree(triangles[half:])}
	return t
}

// Distance returns that from p to the nearest triangle, or limit if that is less.
func (t *Tree) Distance(p Vec, limit float64) float64 {
	if t.box.Gap(Box{p, p}) >= limit {
		return limit
	}
	for _, triangle := range t.leaf {
		limit = min(limit, triangle.Distance(p))
	}
	for _, half := range t.halves {
		limit = half.Distance(p, limit)
	}
	return limit
}

// Within reports whether any triangle comes nearer to p than distance.
func (t *Tree) Within(p Vec, distance float64) bool {
	if t.box.Gap(Box{p, p}) >= distance {
		return false
	}
	return slices.ContainsFunc(t.leaf, func(tri Triangle) bool { return tri.Distance(p) < distance }) ||
		slices.ContainsFunc(t.halves, func(half *Tree) bool { return half.Within(p, distance) })
}
