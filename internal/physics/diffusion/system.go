package diffusion

import (
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/raw"
)

// system is a Problem on a space, as it is being solved.
type system struct {
	Problem
	closed, space *fem.Space // the second is opened at the joints
	opening       *fem.Opening
	apart         *system // with every solid on its own
	options       fem.Options
	datum         float64
	spread        []float64 // for each Inflow, what turns its Value into a density

	conduction  *fem.Operator // with the films that never change
	capacity    *fem.Operator
	fixed       []float64 // the loads that never change
	constraints *fem.Constraints
	solver      *fem.Solver

	t      float64
	u, b   []float64 // u is measured from the datum
	report fem.Convergence
	rate   func() []float64 // ∂u/∂t, in a march
	bounds bounds
	span   float64 // the largest size of u so far
}

// system sets up what never changes, on a space or else on an opening of it.
func (p Problem) system(closed *fem.Space, opening *fem.Opening) *system {
	s := &system{Problem: p, closed: closed, space: closed, opening: opening, datum: p.datum(closed)}
	if opening != nil {
		s.space = opening.Space
	}
	n := len(s.space.Nodes)
	s.u, s.b, s.fixed = raw.Make[float64](n), raw.Make[float64](n), raw.Make[float64](n)
	s.conduction = fem.NewOperator(s.space, 1)
	if p.Transient != nil {
		s.capacity = s.conduction.Clone()
		s.capacity.AddMass(p.Transient.Capacity)
	}
	s.setLaws()
	s.eachSeam(s.conduction.AddJoint)
	for _, in := range p.Inflows {
		if s.spread = append(s.spread, 1); in.Total {
			s.spread[len(s.spread)-1] = 1 / fem.Measure(s.space.Mesh, in.Region)
		}
	}
	if parted, _ := closed.Parted(); p.Nodal != nil {
		shared := make([]bool, len(p.Nodal))
		for at, node := range parted.Cells {
			if !shared[node] {
				shared[node], s.fixed[s.space.Cells[at]] = true, s.fixed[s.space.Cells[at]]+p.Nodal[node]
			}
		}
	}
	s.addLoads(s.fixed, false)
	s.addFilms(s.conduction, false)
	return s
}

func (s *system) setLaws() {
	if s.Resistivity == nil {
		laws := make([]fem.Law, len(s.Conductivity))
		for i, k := range s.Conductivity {
			laws[i] = conductor(k)
		}
		s.conduction.SetStiffness(laws)
		return
	}
	laws := make([]weakened, s.space.Batches)
	s.conduction.Sample(s.u, func(cell *fem.Sampled) {
		if cell.Lane == 0 {
			laws[cell.Batch] = weakened{s.Conductivity[cell.Solid], make([]lane.Pack, len(cell.Points))}
		}
		for q := range cell.Points {
			laws[cell.Batch].factors[q][cell.Lane] = s.factor(cell, q)
		}
	})
	s.conduction.SetVaryingStiffness(func(batch int) fem.Law { return &laws[batch] })
}

// factor returns that on the conductivity at a point of a cell.
func (s *system) factor(cell *fem.Sampled, q int) float64 {
	ratio := [1]float64{1}
	if s.Resistivity != nil {
		parted, _ := s.closed.Parted()
		cell.Points[q].Interpolate(ratio[:], s.Resistivity, parted.Cell(cell.Cell))
	}
	return 1 / max(ratio[0], leastRatio/2)
}

func (f Film) changes() bool { return f.Radiates || f.Coefficient.Timed }

// tangent is Film.tangent at a point, about the present solution.
func (s *system) tangent(f Film, at *fem.Point) (h, ambient float64) {
	var u [1]float64
	if f.Radiates {
		at.Interpolate(u[:], s.u, at.Nodes)
	}
	h, ambient = f.tangent(at.X, s.t, u[0]+s.datum)
	return h, ambient - s.datum
}

// addFilms adds the films that change, or else the others.
func (s *system) addFilms(a *fem.Operator, changing bool) {
	for _, f := range s.Films {
		if f.changes() == changing {
			a.AddFilm(f.Tags, func(at *fem.Point) float64 { h, _ := s.tangent(f, at); return h })
		}
	}
}

func (s *system) inflow(i int) func(*fem.Point) geom.Vec {
	return func(at *fem.Point) geom.Vec { return geom.Vec{s.spread[i] * s.Inflows[i].Value.At(at.X, s.t)} }
}

// addLoads adds the loads that change, or else the others.
func (s *system) addLoads(b []float64, changing bool) {
	for i, in := range s.Inflows {
		if in.Value.Timed == changing {
			fem.AddLoad(b, s.space.Mesh, in.Region, s.inflow(i))
		}
	}
	for _, f := range s.Films {
		if (f.changes() || f.Ambient.Timed) == changing {
			fem.AddLoad(b, s.space.Mesh, f.Region, func(at *fem.Point) geom.Vec { h, ambient := s.tangent(f, at); return geom.Vec{h * ambient} })
		}
	}
}

// equations sets b and returns the operator, about the present u. a lacks the films
// that change, and history is what earlier steps add to the load.
func (s *system) equations(a *fem.Operator, history []float64) *fem.Operator {
	if slices.ContainsFunc(s.Films, Film.changes) {
		a = a.Clone()
		s.addFilms(a, true)
	}
	if copy(s.b, s.fixed); history != nil {
		linalg.Combine(s.b, 1, history, 1)
	}
	s.addLoads(s.b, true)
	return a
}
