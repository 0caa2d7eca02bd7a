package study

import (
	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/adapt"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/physics/solid"
)

// Elements of any order read an expression only at their own points, so comparing two
// orders cannot show what lies between those. It is looked for here instead.

// given calls visit with a problem's values, each with the faces or solids that it acts on.
type given func(r mesh.Region, values ...physics.Value)

func (p *conduction) data(visit given) {
	for _, h := range p.Held {
		visit(h.Region, h.Value)
	}
	for _, in := range p.Inflows {
		visit(in.Region, in.Value)
	}
	for _, f := range p.Films {
		visit(f.Region, f.Coefficient, f.Ambient)
	}
	if p.Transient != nil {
		visit(p.body(), p.Transient.Initial)
	}
}

func (p *structuralProblem) data(visit given) {
	for _, load := range p.Loads {
		switch d := load.Distribution.(type) {
		case solid.Pressure:
			visit(load.Region, physics.Value(d))
		case solid.Traction:
			visit(load.Region, d[:]...)
		}
	}
}

func (p *thermalStressProblem) data(visit given) {
	p.structuralProblem.data(visit)
	if visit(p.body(), p.given); p.thermal != nil {
		p.thermal.data(visit)
	}
}

func (p jouleProblem) data(visit given) { p.thermal.data(visit) }

func (p *flowProblem) data(visit given) {
	for _, in := range p.Inlets {
		visit(in.Region, in.Velocity[:]...)
	}
	for _, o := range p.Openings {
		visit(o.Region, o.Pressure)
	}
}

// sample returns the worst of how a mesh sees the expressions in space. Its cells are the
// sum of theirs, each as a share. Without such expressions it has none.
func (p *plan) sample(m *mesh.Mesh) (worst adapt.Sampling) {
	p.problem.data(func(r mesh.Region, values ...physics.Value) {
		for _, v := range values {
			if v.Probe == nil {
				continue
			}
			times := []float64{0}
			if v.Timed {
				last := p.stepping.Steps
				times = []float64{p.stepping.at((last + 4) / 5).Value, p.stepping.at((last + 1) / 2).Value, p.stepping.at(last).Value}
			}
			for _, t := range times {
				s := adapt.Sample(m, r, func(x geom.Vec) float64 { return v.Probe.At(x, t) }, func(box geom.Box) (lo, hi float64) { return v.Probe.Over(box, t) })
				if worst.Cells == nil {
					worst.Cells = make([]float64, len(s.Cells))
				}
				if sum := floats.Sum(s.Cells); sum > 0 {
					floats.AddScaled(worst.Cells, s.Gross/sum, s.Cells)
				}
				worst.Net, worst.Gross = max(worst.Net, s.Net), max(worst.Gross, s.Gross)
			}
		}
	})
	return worst
}
