package study

import (
	"errors"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/physics/diffusion"
)

// conduction is what heat and current share: a diffusion problem, with the
// entries that its parts came from.
type conduction struct {
	diffusion.Problem
	*binder
	held, inflows []Condition
	joined        []cad.Interface // that have a conductance
	complaint     string          // about a body with nothing to fix its level
}

// insulated is a face that nothing crosses.
type insulated struct{ Condition }

func (c *insulated) heat(s site, _ *conduction)    { s.place(c.Condition, sole(nil)) }
func (c *insulated) conduct(s site, _ *conduction) { s.place(c.Condition, sole(nil)) }

func (p *conduction) hold(c Condition, h diffusion.Held) {
	p.Held, p.held = append(p.Held, h), append(p.held, c)
}

func (p *conduction) feed(c Condition, in diffusion.Inflow) {
	p.Inflows, p.inflows = append(p.Inflows, in), append(p.inflows, c)
}

// close makes the checks that follow the last entry.
func (p *conduction) close(defaultBoundary string) {
	p.cover(defaultBoundary, "insulated")
	var anchors []mesh.Region
	for _, h := range p.Held {
		// A terminal may join a body to another that is held; the mesh will tell.
		if !h.Terminal || len(p.Conductivity) > 1 {
			anchors = append(anchors, h.Region)
		}
	}
	for _, f := range p.Films {
		anchors = append(anchors, f.Region)
	}
	if p.Transient == nil {
		p.anchor(anchors, p.complaint)
	}
}

func (p *conduction) explain(err error) error {
	if loose, ok := errors.AsType[*physics.LooseError](err); ok {
		return p.loose(loose.Solid, p.complaint)
	}
	return conflict(err, p.held)
}

func (p *conduction) check(s *fem.Space) error { return p.explain(p.Check(s)) }

// outcome names the results: the potential and its flux, the balance, and the unit
// of what flows.
func (p *conduction) outcome(s *diffusion.Solution, value, flux, balance, unit string) *outcome {
	return &outcome{
		Solution:  &s.Solution,
		arrays:    []array{{name: value, components: 1, values: s.Value, span: s.Span}, {name: flux, components: 3, values: s.Flux}},
		roughness: func(int) fem.Roughness { return s.Roughness() },
		review: func() review {
			r := review{checks: []Check{numerical(balance, s.Balance(), balanceLimit)}}
			for i, c := range p.inflows {
				r.loads = append(r.loads, newLoad(c, s.Mesh, p.Inflows[i].Region, unit, s.Inflow(i)))
			}
			for i, h := range p.Held {
				if h.Terminal {
					r.loads = append(r.loads, newLoad(p.held[i], s.Mesh, h.Region, unit, s.Entering().Over(h.Region).Force[0]))
				}
			}
			return r
		},
	}
}

// outflow reads the rate that leaves through an observation's faces, or across its interface.
func outflow(s *diffusion.Solution) func(*observation) (reading, error) {
	return func(o *observation) (reading, error) {
		if o.crosses() {
			entering, _ := o.crossing(s.Crossings())
			return reading{value: 0 - entering.Force[0], method: "from the residual of one side, positive out of it"}, nil
		}
		return reading{value: 0 - s.Entering().Over(o.region).Force[0], method: "from the residual and the conditions, positive outward"}, nil
	}
}
