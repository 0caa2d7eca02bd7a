package flow

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
)

// Solution gives the fields and what crosses the boundary.
type Solution struct {
	physics.Solution
	system *system

	pressure []float64
	forces   fem.Flows
}

// Velocity returns three components at each node.
func (s *Solution) Velocity() []float64 { return s.Spread(s.system.x[:3*len(s.system.space.Nodes)], 3) }

// pressures returns the true pressures: the solver's plus the datum, or in a closed body
// less their mean.
func (s *system) pressures() []float64 {
	p := slices.Clone(s.x[3*len(s.space.Nodes):])
	if len(s.closed) > 0 && s.volumes == nil {
		s.volumes = make([]float64, len(p))
		shapes := fem.NewRule(3, s.space.Order-1, 2*s.space.Order-2).Shapes
		s.geometry.Sample(s.x, func(cell *fem.Sampled) {
			for q, at := range cell.Points {
				for i, n := range shapes[q].N {
					s.volumes[s.quadratic.Cell(cell.Cell)[i]] += at.Weight * n
				}
			}
		})
	}
	s.centre(p, s.volumes)
	for i := range p {
		if _, closed := s.closed[s.bodyOf[i]]; !closed {
			p[i] += s.datum
		}
	}
	return p
}

// Pressure returns the pressure at each node. In a closed body its mean is zero.
func (s *Solution) Pressure() []float64 {
	if y := s.system; s.pressure == nil {
		p := make([]float64, len(y.space.Nodes))
		if y.lower != nil {
			y.space.Prolong(p, y.pressures())
		} else {
			copy(p, y.pressures())
			y.space.FillMiddles(p)
		}
		s.pressure = s.Spread(p, 1)
	}
	return s.pressure
}

// Roughness says where elements of one order less fail to follow the velocity, by the
// power that viscosity takes.
func (s *Solution) Roughness() fem.Roughness {
	y := s.system
	a := y.geometry.Clone()
	a.SetVaryingStiffness(func(batch int) fem.Law { return friction(y.fluids[batch].Viscosity) })
	return a.Roughness(y.x)
}

func (s *system) velocityAt(node int32) geom.Vec { return geom.Vec(s.x[3*node:]) }

// Outflow returns the volume that leaves through faces in a unit of time. None
// passes a slip face, by the equations of mass.
func (s *Solution) Outflow(r mesh.Region) float64 {
	r.Tags = slices.DeleteFunc(slices.Clone(r.Tags), func(tag int) bool { return slices.Contains(s.system.Slip.Tags, tag) })
	net, _ := outflow(s.system.space.Mesh, r, s.system.velocityAt)
	return net
}

// ports returns the faces that fluid may cross.
func (s *system) ports() (tags []int) {
	for _, in := range s.Inlets {
		tags = append(tags, in.Tags...)
	}
	for _, o := range s.Openings {
		tags = append(tags, o.Tags...)
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

// Balance returns the net outflow, over half of ∮ |u| on the faces that fluid may cross.
func (s *Solution) Balance() float64 {
	net, gross := outflow(s.system.space.Mesh, mesh.Region{Dimension: 2, Tags: s.system.ports()}, s.system.velocityAt)
	return physics.Imbalance(math.Abs(net), gross/2, 1e-6*s.system.throughput)
}

// bent reports whether a face is a curved slip face. The mends take the pressure out of
// its residual.
func (b *boundary) bent(tag int) bool {
	return slices.Contains(b.Slip.Tags, tag) && b.space.Face(tag).Normals != nil
}

// Forces returns what the fluid exerts on each face. It comes from the residual,
// which is far more accurate than the stress at a wall.
func (s *Solution) Forces() fem.Flows {
	if s.forces != nil {
		return s.forces
	}
	y := s.system
	n, pressure := 3*len(y.space.Nodes), s.Pressure()
	// The residual knows the solver's pressure, which differs by a constant in each body.
	offset := func(p *fem.Point) float64 {
		corner := min(int(p.Nodes[0]), y.space.Vertices-1)
		return pressure[corner] - y.x[n+corner]
	}
	viscous := y.geometry.Recover(s.Mesh, y.x, 9, func(dst []float64, cell *fem.Sampled, q int) {
		for i := range dst {
			dst[i] = y.Fluids[cell.Solid].Viscosity * cell.Points[q].Gradient[i/3][i%3]
		}
	})
	s.forces = y.constraints.Reactions(y.imbalance[:n], s.Mesh, func(tag int, p *fem.Point) geom.Vec {
		var g [10]float64
		p.Interpolate(g[:9], viscous, p.Nodes)
		traction := geom.Mat{geom.Vec(g[0:]), geom.Vec(g[3:]), geom.Vec(g[6:])}.Apply(p.Normal)
		if y.bent(tag) { // the bends cancel its tangential part
			return p.Normal.Scale(traction.Dot(p.Normal))
		}
		p.Interpolate(g[9:], pressure, p.Nodes)
		return traction.AddScaled(offset(p)-g[9], p.Normal)
	})
	on := func(tag int, pressure func(*fem.Point) float64) geom.Vec {
		return fem.Integrate(y.space.Mesh, mesh.Region{Dimension: 2, Tags: []int{tag}}, func(p *fem.Point) geom.Vec { return p.Normal.Scale(pressure(p)) })
	}
	for i, f := range s.forces {
		level := offset
		if y.bent(f.Tag) {
			level = func(p *fem.Point) float64 {
				var whole [1]float64
				p.Interpolate(whole[:], pressure, p.Nodes)
				return whole[0]
			}
		}
		s.forces[i].Resultant = fem.Resultant{Force: on(f.Tag, level).Sub(f.Force)}
	}
	// The residual lacks μ ∇uᵀ n. By continuity that needs only the slopes along the face,
	// so it vanishes on a wall at rest.
	for _, in := range y.Inlets {
		for _, tag := range in.Tags {
			face, size, force := y.space.Face(tag), y.space.FacetSize(), geom.Vec{}
			for i, owner := range face.Owners {
				viscosity := y.Fluids[y.space.SolidOf(int(owner))].Viscosity
				fem.Walk(y.space.Mesh, 2, face.Facets[size*i:][:size], func(p *fem.Point) {
					for k, slope := range p.SurfaceSlopes(y.space.Mesh) {
						u := y.velocityAt(p.Nodes[k]).Scale(viscosity * p.Weight)
						force = force.AddScaled(u.Dot(slope), p.Normal).AddScaled(-u.Dot(p.Normal), slope)
					}
				})
			}
			s.forces = append(s.forces, fem.Flow{Dimension: 2, Tag: tag, Resultant: fem.Resultant{Force: force}})
		}
	}
	for _, o := range y.Openings {
		for _, tag := range o.Tags {
			s.forces = append(s.forces, fem.Flow{Dimension: 2, Tag: tag, Resultant: fem.Resultant{Force: on(tag, func(p *fem.Point) float64 { return o.Pressure.At(p.X, y.t) })}})
		}
	}
	return s.forces
}

// Reynolds returns the larger of two kinds of Reynolds number: each port's, from its
// mean speed and hydraulic diameter, and each solid's, from its mean speed and
// four times its volume over the area of its walls, or its cube root if that is less.
// On a raised space it is that of the ordinary flow.
func (s *Solution) Reynolds() float64 { return cmp.Or(s.system.lower, s.system).reynolds() }

func (s *system) reynolds() (largest float64) {
	m := s.space.Mesh
	speeds, volumes := make([]float64, m.CellCount()), make([]float64, m.CellCount())
	s.geometry.Sample(s.x, func(cell *fem.Sampled) {
		for _, p := range cell.Points {
			var u geom.Vec
			p.Interpolate(u[:], s.x, m.Cell(cell.Cell))
			speeds[cell.Cell], volumes[cell.Cell] = speeds[cell.Cell]+p.Weight*u.Norm(), volumes[cell.Cell]+p.Weight
		}
	})
	wetted, ports := make([]float64, len(m.Solids)), s.ports()
	for _, face := range m.Faces {
		r, solid := mesh.Region{Dimension: 2, Tags: []int{face.Tag}}, m.SolidOf(int(face.Owners[0]))
		if slices.Contains(s.Walls.Tags, face.Tag) {
			wetted[solid] += fem.Measure(m, r)
		}
		if !slices.Contains(ports, face.Tag) {
			continue
		}
		// A port's rim counts where it is a wall; without one, it is as wide as a square.
		rim := 0.0
		for nodes := range slices.Chunk(face.Facets, 6) {
			for e, ends := range mesh.CellEdges[:3] {
				if s.onWall[nodes[3+e]] {
					rim += m.Nodes[nodes[ends[0]]].Sub(m.Nodes[nodes[ends[1]]]).Norm()
				}
			}
		}
		if rim == 0 {
			rim = 4 * math.Sqrt(fem.Measure(m, r))
		}
		_, gross := outflow(m, r, s.velocityAt)
		largest = max(largest, s.Fluids[solid].Density*4*gross/rim/s.Fluids[solid].Viscosity)
	}
	for i, solid := range m.Solids {
		volume := floats.Sum(volumes[solid.First:solid.End])
		width := min(4*volume/wetted[i], math.Cbrt(volume))
		largest = max(largest, s.Fluids[i].Density*floats.Sum(speeds[solid.First:solid.End])/volume*width/s.Fluids[i].Viscosity)
	}
	return largest
}
