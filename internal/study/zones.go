package study

import (
	"math"
	"slices"

	"github.com/proofload/proofload/internal/adapt"
	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics/diffusion"
	"github.com/proofload/proofload/internal/physics/flow"
	"github.com/proofload/proofload/internal/physics/solid"
	"github.com/proofload/proofload/internal/units"
)

// A gradient near an edge grows as r^(λ−1), where λ depends on the wedge's angle and
// on the conditions on its two faces (Williams 1952). The rules here say when λ is
// below one, or the data jump so that a logarithm appears.

// cause is why a field may grow without limit at an edge. It is empty if it cannot.
type cause string

const (
	innerCorner  cause = "a sharp inner corner"
	coneTip      cause = "the tip of a conical hole"
	supportEdge  cause = "the edge of a support"
	lineSupport  cause = "a support on a line"
	heldEdge     cause = "the edge of a face that is held at a value"
	loadEdge     cause = "the edge of a load"
	junction     cause = "a junction of materials"
	velocityJump cause = "a jump in the given velocity"
	openingEdge  cause = "the edge of an opening or a slip face"
)

// causes gives the cause, for each array that can be singular.
type causes map[string]func(adapt.Wedge) cause

// zone is the surroundings of an edge at which a field may be singular.
type zone struct {
	edge     *cad.Entity // or the face of a tip
	nodes    []int32     // there, on the first mesh
	cause    cause
	distance float64
	tree     *geom.Tree
}

// zoneAt returns the zone that holds a point, or of several that with the nearest edge.
func zoneAt(zones []*zone, x geom.Vec) (found *zone) {
	nearest := math.Inf(1)
	for _, z := range zones {
		if d := z.tree.Distance(x, min(nearest, z.distance)); d < min(nearest, z.distance) {
			found, nearest = z, d
		}
	}
	return found
}

// survey finds the singular zones on the first mesh, and those that each observation sees.
func (p *plan) survey(m *mesh.Mesh) map[string][]*zone {
	all := map[string][]*zone{}
	wedges := adapt.Wedges(m)
	for array, rule := range p.problem.singular() {
		for _, w := range wedges {
			zones, edge := all[array], p.model.Find(1, w.Edge)
			if why := rule(w); why != "" && edge != nil && (len(zones) == 0 || zones[len(zones)-1].edge != edge) {
				all[array] = append(zones, p.newZone(edge, why, w, m.Simplices(mesh.Region{Dimension: 1, Tags: []int{w.Edge}}), edge.Triangles))
			}
		}
		for _, face := range m.Faces {
			cone := p.model.Find(2, face.Tag)
			if cone.Type == "cone" {
				if tip := adapt.Pit(m, face, cone.Axis, cone.Origin); tip >= 0 {
					x, w := m.Nodes[tip], adapt.Wedge{Faces: []int{face.Tag}, Solids: []int{m.SolidOf(int(face.Owners[0]))}}
					all[array] = append(all[array], p.newZone(cone, coneTip, w, []int32{tip}, []geom.Triangle{{x, x, x}}))
				}
			}
		}
	}
	for _, o := range p.observations {
		if o.Exclude != nil {
			o.fence = geom.NewTree(m.Triangles(o.excluded))
		}
		if o.field != nil {
			o.see(m, all[o.field.source()])
		}
	}
	return all
}

// newZone reaches half the wall's mean thickness, half the width of the narrower face, or
// halfway to a curved face that may have a peak of its own, whichever is least. That does
// not depend on the mesh.
func (p *plan) newZone(edge *cad.Entity, why cause, w adapt.Wedge, nodes []int32, shape []geom.Triangle) *zone {
	distance, tree := math.Inf(1), geom.NewTree(slices.Clone(shape))
	for _, i := range w.Solids {
		solid, area := p.model.Of(3)[i], 0.0
		for _, face := range p.model.Skin(solid.Tag) {
			area += face.Measure
		}
		distance = min(distance, solid.Measure/area)
	}
	for _, tag := range w.Faces {
		face := p.model.Find(2, tag)
		distance = min(distance, face.Measure/face.Bounds.Size().Norm()/2)
	}
	full := distance
	for _, face := range p.model.Of(2) {
		if face.Type == "plane" || slices.Contains(w.Faces, face.Tag) || face.Bounds.Gap(edge.Bounds) > 2*full {
			continue
		}
		gap := 2 * full
		for _, t := range face.Triangles {
			gap = tree.Distance(t[0], tree.Distance(t[1], tree.Distance(t[2], gap)))
		}
		if gap > full/10 { // else it meets the edge, and shares in its peak
			distance = min(distance, gap/2)
		}
	}
	return &zone{edge, nodes, why, units.Round(distance, 1), tree}
}

// see keeps the zones whose edges an observation reaches. Short of the edge itself, a
// field is finite and converges.
func (o *observation) see(m *mesh.Mesh, zones []*zone) {
	selected := make([]bool, len(m.Nodes))
	if o.Selection != "" {
		for _, node := range m.Simplices(o.region) {
			selected[node] = true
		}
	}
	var seen []*zone
	for _, z := range zones {
		switch o.reduce {
		case "":
			// A curved edge's tessellation misses it by half a percent of its radius.
			if slices.ContainsFunc(o.points(), func(x geom.Vec) bool { return z.tree.Within(x, 1e-3*z.distance+5e-3*z.edge.Radius) }) {
				seen = append(seen, z)
			}
		case "mean":
			if o.region.Dimension == 1 && z.edge.Dimension == 1 && slices.Contains(o.region.Tags, z.edge.Tag) {
				seen = append(seen, z)
			}
		default:
			nodes := slices.DeleteFunc(slices.Clone(z.nodes), func(node int32) bool { return o.Selection != "" && !selected[node] })
			if slices.ContainsFunc(nodes, func(node int32) bool { return o.at(m.Nodes[node]) != fenced }) {
				seen = append(seen, z)
			} else if len(nodes) > 0 {
				o.silenced = append(o.silenced, z)
			}
		}
	}
	o.zones = seen
}

// touching counts the faces of a wedge that lie in any of some regions.
func touching[T any](w adapt.Wedge, items []T, region func(T) mesh.Region) (faces int) {
	for _, tag := range w.Faces {
		if slices.ContainsFunc(items, func(item T) bool { r := region(item); return r.Dimension == 2 && slices.Contains(r.Tags, tag) }) {
			faces++
		}
	}
	return faces
}

// ends reports whether any of some regions holds one face of a wedge and not the other.
func ends[T any](w adapt.Wedge, items []T, region func(T) mesh.Region) bool {
	return slices.ContainsFunc(items, func(item T) bool { return touching(w, []T{item}, region) == 1 })
}

// mixed reports whether the solids of a wedge differ in their materials.
func mixed[T comparable](w adapt.Wedge, materials func(solid int) T) bool {
	return slices.ContainsFunc(w.Solids, func(s int) bool { return materials(s) != materials(w.Solids[0]) })
}

const flatAngle = 180 - 2*adapt.AngleTolerance

func (p *conduction) cause(w adapt.Wedge) cause {
	w = w.Conducting(p.Conductivity[w.Solids[0]])
	held := touching(w, p.Held, func(h diffusion.Held) mesh.Region { return h.Region })
	fed := ends(w, p.Inflows, func(in diffusion.Inflow) mesh.Region { return in.Region }) || ends(w, p.Films, func(f diffusion.Film) mesh.Region { return f.Region })
	switch {
	case len(w.Faces) > 0 && w.Beyond(180):
		return innerCorner
	case held == 1 && (w.Beyond(90) || fed && w.Beyond(90-2*adapt.AngleTolerance)):
		return heldEdge
	case mixed(w, func(s int) geom.Vec { return p.Conductivity[s] }) && (!w.Square || len(w.Solids) > 2):
		return junction
	case fed && w.Beyond(flatAngle):
		return loadEdge
	}
	return ""
}

func (p thermalProblem) singular() causes     { return causes{"temperature flux": p.cause} }
func (p electricalProblem) singular() causes  { return causes{"current_density": p.cause} }
func (p *structuralProblem) singular() causes { return causes{"stress": p.cause} }
func (modalProblem) singular() causes         { return nil }

func (p jouleProblem) singular() causes {
	return causes{"temperature flux": p.thermal.cause, "current_density": p.cause}
}

func (p *thermalStressProblem) singular() causes {
	r := p.structuralProblem.singular()
	if p.thermal != nil {
		r["temperature flux"] = p.thermal.cause
	}
	return r
}

func (p *structuralProblem) cause(w adapt.Wedge) cause {
	region := func(s fem.Support) mesh.Region { return s.Region }
	clamps := slices.DeleteFunc(slices.Clone(p.Supports), func(s fem.Support) bool { return s.Axes != [3]bool{true, true, true} && s.Along == geom.Vec{} })
	shears := slices.DeleteFunc(slices.Clone(p.Loads), func(l solid.Load) bool {
		force, even := l.Distribution.(solid.Force)
		_, normal := l.Distribution.(solid.Pressure)
		return normal || even && geom.Vec(force).Unit().Cross(w.Normals[0]).Norm() < 1e-3
	})
	held, clamped := touching(w, p.Supports, region), touching(w, clamps, region)
	// A wedge that is clamped on one side and free on the other is singular once sin² of
	// its angle passes 1 − ν.
	critical := 90.0 + adapt.AngleTolerance
	if ν := p.Materials[w.Solids[0]].Poisson; ν > 0 {
		critical = math.Asin(math.Sqrt(1-ν)) * 180 / math.Pi
	}
	switch {
	case slices.ContainsFunc(p.Supports, func(s fem.Support) bool { return s.Dimension == 1 && slices.Contains(s.Tags, w.Edge) }):
		return lineSupport
	case len(w.Faces) > 0 && w.Beyond(180):
		return innerCorner
	case held == 1 && clamped == 1 && w.Angle > critical:
		return supportEdge
	// A roller is a mirror, and so doubles the angle. Two that run on smoothly have no edge.
	case held > 0 && clamped < 2 && w.Beyond(90) && (!w.Beyond(flatAngle) || held == 1 || clamped == 1):
		return supportEdge
	case mixed(w, func(s int) [3]float64 { m := p.Materials[s]; return [3]float64{m.Young, m.Poisson, m.Expansion} }) && (len(w.Faces) > held || !w.Square || len(w.Solids) > 2):
		return junction
	case w.Beyond(flatAngle) && (ends(w, shears, func(l solid.Load) mesh.Region { return l.Region }) || ends(w, p.Foundations, func(f solid.Foundation) mesh.Region { return f.Region })):
		return loadEdge
	}
	return ""
}

func (p *flowProblem) singular() causes {
	return causes{"pressure": func(w adapt.Wedge) cause {
		given := slices.DeleteFunc(slices.Clone(p.Inlets), func(in flow.Inlet) bool { return !in.Uniform })
		region := func(r mesh.Region) mesh.Region { return r }
		inlets := func(in flow.Inlet) mesh.Region { return in.Region }
		walls, slip := touching(w, []mesh.Region{p.Walls}, region), touching(w, []mesh.Region{p.Slip}, region)
		switch {
		case len(w.Faces) > 0 && w.Beyond(180):
			return innerCorner
		case touching(w, given, inlets) == 1 && (walls == 1 || touching(w, p.Inlets, inlets) == 2):
			return velocityJump
		case walls == 1 && touching(w, p.Openings, func(o flow.Opening) mesh.Region { return o.Region }) == 1, slip == 1 && w.Beyond(90):
			return openingEdge
		}
		return ""
	}}
}

// peakOutside returns the greatest of the cells' values outside some zones.
func peakOutside(m *mesh.Mesh, zones []*zone, values []float64) (peak float64) {
	for c, v := range values {
		if v > peak && zoneAt(zones, adapt.Centre(m, c)) == nil {
			peak = v
		}
	}
	return peak
}
