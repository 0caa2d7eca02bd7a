package flow

import (
	"slices"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/par"
	"github.com/proofload/proofload/internal/raw"
)

// system is a Problem as it is being solved. Its unknowns are the velocities and
// then the pressures, which are measured from a datum.
type system struct {
	*boundary
	options  fem.Options
	geometry *fem.Operator
	solver   *fem.MixedSolver
	winds    []wind  // of each batch, unless the space is raised
	fluids   []Fluid // of each batch
	fixes    corrections
	mouths   []*mouth
	volumes  []float64 // ∫ q for each pressure, once it is needed
	raised

	rate             float64 // the weight of the present velocity in its rate of change
	base             *fem.Operator
	picard, jacobian linalg.Operator
	prepared         bool
	slow             bool // even a new preconditioner needs many iterations, and there is no better one
	factored         bool // the preconditioner is a factor of the whole system

	t, datum        float64
	x, b, imbalance []float64
	r, step, trial  []float64
	tolerance       float64 // on the residual, over scale
	scale           float64 // the largest residual that the data have caused
	throughput      float64 // the largest flow of the steps so far, which sets the noise of a decayed one
	report          fem.Convergence
}

func (p Problem) system(space *fem.Space, options fem.Options) (s *system, err error) {
	s = &system{options: options, tolerance: max(fem.Tolerance, options.Tolerance), geometry: fem.NewOperator(space, 3), fluids: make([]Fluid, space.Batches)}
	s.lower, _ = fem.Recall[*system](options.Trail, space)
	fem.Keep(options.Trail, space, func() *system { return s })
	if s.boundary, err = p.boundary(space); err != nil {
		return s, err
	}
	s.base, s.report.Method = s.geometry, "a block preconditioner"
	n := 3 * len(space.Nodes)
	for _, v := range []*[]float64{&s.x, &s.b, &s.imbalance, &s.r, &s.step, &s.trial} {
		*v = raw.Make[float64](n + space.Pressures())
	}
	if s.lower != nil {
		s.raise()
	} else {
		if s.solver, err = fem.NewMixedSolver(s.constraints, options); err != nil {
			return s, err
		}
		s.winds = raw.Make[wind](space.Batches)
		s.geometry.Sample(s.x, func(cell *fem.Sampled) { s.fluids[cell.Batch] = p.Fluids[cell.Solid] })
	}
	copy(s.trial[n:], slices.Repeat([]float64{1}, space.Pressures()))
	s.operator(terms{}).Apply(s.r, s.trial)
	s.fixes, s.mouths = s.mends(s.r[:n]), s.boundary.mouths()
	return s, nil
}

func (s *system) operator(t terms) *fem.Operator {
	a := s.base.Clone()
	if s.lower != nil {
		a.SetCubicMixed(func(batch int) fem.CubicLaw { return cubicLaw{&s.cubicWinds[batch], t, s.fluids[batch].Viscosity} })
	} else {
		a.SetMixed(func(batch int) fem.MixedLaw { return law{&s.winds[batch], t, s.fluids[batch].Viscosity} })
	}
	return a
}

// whole returns the left side of the equations, or with Newton's terms its derivative.
func (s *system) whole(t terms) linalg.Operator {
	a := mended(s.operator(t), s.fixes)
	return linalg.Func(func(dst, x []float64) {
		a.Apply(dst, x)
		for _, o := range s.mouths {
			o.add(dst, x, t.newton)
		}
	})
}

func (s *system) densities(factor float64) (list []float64) {
	for _, f := range s.Fluids {
		list = append(list, factor*f.Density)
	}
	return list
}

// pose sets the time, the weights of the rate of change, the loads and the held values.
func (s *system) pose(t, rate, last, older float64) error {
	if s.t = t; s.picard == nil || rate != s.rate {
		if s.rate, s.prepared, s.base = rate, false, s.geometry.Clone(); rate > 0 {
			s.base.AddMass(s.densities(rate))
		}
		s.picard, s.jacobian = s.whole(terms{}), s.whole(terms{newton: true})
	}
	n := 3 * len(s.space.Nodes)
	clear(s.b)
	for i, o := range s.Openings {
		if i == 0 {
			s.datum = o.Pressure.At(s.space.Nodes[s.space.Simplices(o.Region)[0]], t)
		}
		fem.AddLoad(s.b[:n], s.space.Mesh, o.Region, func(p *fem.Point) geom.Vec { return p.Normal.Scale(s.datum - o.Pressure.At(p.X, t)) })
	}
	err := s.impose(s.x[:n], t)
	for _, o := range s.mouths {
		o.pose(s.x, rate, last, older)
	}
	return err
}

// linearise takes the wind from x, with the given share of the true inertia.
func (s *system) linearise(x []float64, inertia float64) {
	for _, o := range s.mouths {
		o.linearise(x, inertia)
	}
	if s.lower != nil {
		s.lineariseRaised(x)
		return
	}
	s.geometry.Sample(x, func(cell *fem.Sampled) {
		s.winds[cell.Batch].set(cell, s.space.Cell(cell.Cell), x, s.Fluids[cell.Solid], inertia, s.rate)
	})
	par.Range(len(s.winds), 64, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			s.winds[i].finish()
		}
	})
}

// residual linearises about x, sets r to what is left of the equations there, and
// returns its weighted length.
func (s *system) residual(x []float64, inertia float64) float64 {
	s.linearise(x, inertia)
	s.picard.Apply(s.imbalance, x)
	linalg.Combine(s.imbalance, -1, s.b, 1)
	linalg.Combine(s.r, -1, s.imbalance, 0)
	s.solver.Project(s.r)
	// The equations of a closed body's mass sum to its net inflow, which is zero but
	// for the mesh's error. No velocity can change that sum.
	s.centre(s.r[3*len(s.space.Nodes):], nil)
	return linalg.Weigh(s.step, s.r, s.solver.Weights)
}

// centre takes from pressures, or their equations, the mean over each closed body, by
// the given weights or else by count.
func (s *system) centre(values, weights []float64) {
	if len(s.closed) == 0 {
		return
	}
	sums, totals := make([]float64, len(s.space.Solids)), make([]float64, len(s.space.Solids))
	for v, value := range values {
		weight := 1.0
		if weights != nil {
			weight = weights[v]
		}
		sums[s.bodyOf[v]] += weight * value
		totals[s.bodyOf[v]] += weight
	}
	for v := range values {
		if _, closed := s.closed[s.bodyOf[v]]; closed {
			values[v] -= sums[s.bodyOf[v]] / totals[s.bodyOf[v]]
		}
	}
}
