package kernel

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
)

// imprint divides the faces of a file's model along the rims of patches.
func (k *kernel) imprint(path string, m *cad.Model, patches []cad.Patch) (*cad.Model, error) {
	if err := k.open(path, m.Excluded); err != nil {
		return nil, err
	}
	defer k.limit("Imprinting the patches", m)()
	var refusal *fault.Error
	err := gmsh.Try(func() {
		stamps := make([]stamp, len(patches))
		for i := range stamps {
			stamps[i].Patch = &patches[i]
			if refusal = k.shape(&stamps[i], m); refusal != nil {
				refusal = refusal.At("/model/patches/%d", i)
				return
			}
		}
		k.press(path, m, stamps)
	})
	switch {
	case err != nil:
		return nil, fault.New(fault.ProcessFailed, "The patches could not be imprinted (%v). Move or resize any whose rim grazes an edge, or divide the face in CAD.", err).At("/model/patches")
	case refusal != nil:
		return nil, refusal
	}
	return m, nil
}

// press cuts the open solids with stamps, and gives the model the faces and edges that
// come of it.
func (k *kernel) press(path string, m *cad.Model, stamps []stamp) {
	size := m.Bounds().Size().Norm()
	var tools []gmsh.Entity
	var owners []int
	for i, s := range stamps {
		tools, owners = append(tools, s.faces...), append(owners, slices.Repeat([]int{i}, len(s.faces))...)
	}
	solids, marks, brep := k.fragment(m, size, tools)
	under := map[int][]int{} // the stamps on each piece of a face
	for i, tags := range marks {
		for _, tag := range tags {
			under[tag] = slices.Compact(append(under[tag], owners[i]))
		}
	}
	pieces, rims := k.pieces(solids, size), map[int]cad.Entity{}
	for _, p := range pieces[1] {
		edge := gmsh.Entity{Dim: 1, Tag: int32(p.Tag)}
		faces, _ := k.Adjacent(edge)
		faces = slices.Compact(slices.Sorted(slices.Values(faces)))
		for i := range stamps {
			s, sides := &stamps[i], 0
			for _, face := range faces {
				if slices.Contains(under[int(face)], i) {
					sides++
				}
			}
			if sides == 0 {
				continue
			}
			rim := k.entity(edge)
			rim.Label, rim.Solids, rim.Width = s.Name, p.Solids, rim.Measure
			rims[p.Tag] = rim
			// A seam has one face, and ends nothing.
			s.clipped = s.clipped || sides == 1 && len(faces) > 1 && slices.ContainsFunc(p.probes, s.surrounds)
		}
	}
	m.Bonded = k.relate(m, path, pieces, brep, size)
	interfaces(m, pieces[2]) // for its checks
	m.Undivided = slices.Clone(m.Entities)

	// The solids that are left out have tags too.
	last := func(dim int) int { return int(slices.Max(gmsh.Tags(k.Entities(dim)))) }
	added := divide(m, pieces[2], under, stamps, last(2))
	next := last(1)
	for _, p := range pieces[1] {
		if rim, ok := rims[p.Tag]; ok && p.origins == nil && p.Measure > 0 {
			next++
			rim.Tag = next
			for _, solid := range p.Solids {
				m.Bonded.Origins[1][p.Tag] = append(m.Bonded.Origins[1][p.Tag], cad.Origin{Tag: next, Solid: solid})
			}
			added = append(added, rim)
		}
	}
	m.Entities = append(m.Entities, added...)
	slices.SortFunc(m.Entities, func(a, b cad.Entity) int { return cmp.Or(a.Dimension-b.Dimension, a.Tag-b.Tag) })
	m.Interfaces = interfaces(m, pieces[2])

	for _, s := range stamps {
		area := 0.0
		for _, p := range pieces[2] {
			if slices.ContainsFunc(p.origins, func(o cad.Origin) bool { return slices.Contains(s.parts, o.Tag) }) {
				area += p.Measure
			}
		}
		if math.Abs(area/s.area-1) > 0.01 {
			panic(gmsh.Error(fmt.Sprintf("%q should cover %.4g mm² and covers %.4g mm²", s.Name, 1e6*s.area, 1e6*area)))
		}
		if m.Footprints = append(m.Footprints, cad.Footprint{Name: s.Name, Faces: s.parts}); s.clipped {
			m.Diagnostics = append(m.Diagnostics, fmt.Sprintf("Patch %q hangs over an edge or a hole of its face and is clipped: it covers %.5g mm², where its outline has %.5g mm².", s.Name, 1e6*area, 1e6*s.Area()))
		}
	}
}

// divide makes one face of the pieces that lie on the same face and under the same stamps,
// and renames their origins. It returns the new faces, with tags after last.
func divide(m *cad.Model, pieces []piece, under map[int][]int, stamps []stamp, last int) (added []cad.Entity) {
	for i := range m.Of(2) {
		host := &m.Of(2)[i]
		var groups [][]*piece
		for j := range pieces {
			if p := &pieces[j]; slices.ContainsFunc(p.origins, func(o cad.Origin) bool { return o.Tag == host.Tag }) {
				g := slices.IndexFunc(groups, func(g []*piece) bool { return slices.Equal(under[g[0].Tag], under[p.Tag]) })
				if g < 0 {
					g, groups = len(groups), append(groups, nil)
				}
				groups[g] = append(groups[g], p)
			}
		}
		// The first group keeps the tag, and is the bare one if there is any.
		slices.SortFunc(groups, func(a, b []*piece) int { return slices.Compare(under[a[0].Tag], under[b[0].Tag]) })
		whole := *host
		for g, group := range groups {
			face := whole
			if len(groups) > 1 {
				face = portion(&whole, group)
			}
			if g > 0 {
				last++
				face.Tag, face.Host, face.Tiles = last, whole.Tag, nil
				for _, t := range face.Triangles {
					face.Tiles = append(face.Tiles, cad.Tile{Triangle: t, Radius: math.Inf(1), Wall: math.Inf(1)})
				}
			}
			var names []string
			for _, j := range under[group[0].Tag] {
				s := &stamps[j]
				if slices.Contains(s.On, whole.Tag) {
					s.parts, names = append(s.parts, face.Tag), append(names, s.Name)
				}
				// Four elements across, unless that takes very many along a strip.
				if size := max(s.Inradius()/2, math.Sqrt(s.area/300)); g > 0 {
					face.Resolution, face.Width = min(size, cmp.Or(face.Resolution, size)), s.Inradius()
				}
			}
			if g == 0 {
				*host = face
				continue
			}
			face.Label = strings.Join(names, "+")
			added = append(added, face)
			for _, p := range group {
				for j, o := range p.origins { // the model's list is the same slice
					if o.Tag == whole.Tag {
						p.origins[j].Tag = face.Tag
					}
				}
			}
		}
	}
	return added
}

// portion returns a face cut down to some of its pieces.
func portion(whole *cad.Entity, pieces []*piece) cad.Entity {
	face, moment := *whole, geom.Vec{}
	face.Measure, face.Bounds, face.Triangles = 0, geom.Bound(), nil
	for _, p := range pieces {
		face.Measure, face.Bounds, moment = face.Measure+p.Measure, face.Bounds.Union(p.Bounds), moment.AddScaled(p.Measure, p.Centroid)
		// An interface faces out of only one of its solids.
		turned := len(p.Triangles) > 0 && p.Triangles[0].Area().Dot(roughNormal(whole, p.Triangles[0].Centre())) < 0
		for _, t := range p.Triangles {
			if turned {
				t[1], t[2] = t[2], t[1]
			}
			face.Triangles = append(face.Triangles, t)
		}
	}
	face.Centroid = moment.Scale(1 / face.Measure)
	return face
}
