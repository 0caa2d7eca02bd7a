package kernel

import (
	"math"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/geom"
)

// skin is the tessellation of some faces.
type skin struct {
	*geom.Hierarchy
	triangles []geom.Triangle
	faces     []*cad.Entity // of each triangle
}

func newSkin(faces []*cad.Entity) (s skin) {
	for _, face := range faces {
		s.triangles, s.faces = append(s.triangles, face.Triangles...), append(s.faces, slices.Repeat([]*cad.Entity{face}, len(face.Triangles))...)
	}
	s.Hierarchy = geom.Nest(s.triangles, nil)
	return s
}

// findMisses measures the gaps between those pairs of solids that neither overlap
// nor have an interface.
func (k *kernel) findMisses(m *cad.Model, pairs [][2]int, pieces [4][]piece, size float64) {
	met, touching, skins := map[[2]int]bool{}, map[[2]int]geom.Vec{}, map[int]skin{}
	for _, i := range m.Interfaces {
		met[i.Solids] = true
	}
	for _, o := range m.Overlaps {
		met[o.Solids] = true
	}
	for _, p := range slices.Concat(pieces[0], pieces[1]) {
		for i, a := range p.Solids {
			for _, b := range p.Solids[i+1:] {
				touching[[2]int{a, b}] = p.Centroid
			}
		}
	}
	for _, pair := range pairs {
		if met[pair] {
			continue
		}
		at, touches := touching[pair]
		miss := cad.Meeting{Solids: pair, At: at}
		if !touches {
			for _, solid := range pair {
				if skins[solid].Hierarchy == nil {
					skins[solid] = newSkin(m.Skin(solid))
				}
			}
			miss.Size, miss.At = k.gap(skins[pair[0]], skins[pair[1]], cad.NearMiss*size)
		}
		if miss.Size < cad.TouchTolerance*size {
			miss.Size = 0
		}
		if miss.Size < cad.NearMiss*size {
			m.Misses = append(m.Misses, miss)
		}
	}
}

// gap returns the distance between two skins of the open model, up to a limit, and
// where it is least.
func (k *kernel) gap(a, b skin, limit float64) (gap float64, at geom.Vec) {
	var faces [2]*cad.Entity
	gap = limit
	for i, t := range a.triangles {
		j, least := b.Least(gap*(1-1e-9), geom.Bound(t[:]...).Gap, func(j int) float64 {
			d, _ := t.Gap(b.triangles[j])
			for _, face := range []*cad.Entity{a.faces[i], b.faces[j]} {
				if face.Type == "plane" { // at a rim, the curved face is the one to measure
					d *= 1 + 1e-8
				}
			}
			return d
		})
		if j >= 0 {
			_, at = t.Gap(b.triangles[j])
			gap, faces = least, [2]*cad.Entity{a.faces[i], b.faces[j]}
		}
	}
	if faces[0] == nil || faces[0].Type == "plane" && faces[1].Type == "plane" {
		return gap, at
	}
	// Triangles stray from curved faces by as much as a gap, so go back and forth
	// between the surfaces. That knows no rims, and is believed only if it agrees.
	onto := func(side int, p geom.Vec) geom.Vec {
		foot := cad.Foot{Dimension: 2, Tag: faces[side].Tag, Points: []geom.Vec{p}}
		k.land(&foot)
		return foot.Points[0]
	}
	x := onto(0, at)
	y, stride := onto(1, x), 1.0
	for range 40 {
		// Nearly parallel surfaces make the steps short, so lengthen those that help.
		p := onto(0, x.AddScaled(stride, onto(0, y).Sub(x)))
		if q := onto(1, p); p.Sub(q).Norm() < x.Sub(y).Norm() {
			x, y, stride = p, q, 4*stride
		} else if stride /= 3; stride < 1 {
			break
		}
	}
	if exact := x.Sub(y).Norm(); math.Abs(exact-gap) < limit/2 && within(faces[0], x, limit/2) && within(faces[1], y, limit/2) {
		return exact, x
	}
	return gap, at
}

func within(face *cad.Entity, p geom.Vec, distance float64) bool {
	return slices.ContainsFunc(face.Triangles, func(t geom.Triangle) bool { return t.Distance(p) < distance })
}
