package study

import (
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/physics/solid"
	"github.com/proofload/proofload/internal/units"
)

type remoteForce struct {
	force
	At units.Vector `json:"at" unit:"m"`
}

func (c *remoteForce) act(s site, p *structuralProblem) {
	s.doubtPlace(c.At.Vec())
	p.load(s, c.Condition, solid.RemoteForce{Force: c.Force.Vec(), At: c.At.Vec()})
}

// doubtPlace warns of a remote point whose distance suggests a wrong unit.
func (s site) doubtPlace(at geom.Vec) {
	if box := s.model.Bounds(); box.Gap(geom.Bound(at)) > 50*box.Size().Norm() {
		s.warn("implausible_size", s.path+"/at", "The point %s is more than 50 times the part's size away from it. It is in the model's coordinates; check its units.", at.Place())
	}
}

type pointMass struct {
	Condition
	Mass units.Quantity `json:"mass" unit:"kg" range:"(0,)"`
	At   units.Vector   `json:"at" unit:"m"`
}

func (c *pointMass) act(s site, p *structuralProblem) {
	s.doubtPlace(c.At.Vec())
	p.Masses, p.masses = append(p.Masses, solid.PointMass{Region: s.place(c.Condition, adds), Mass: c.Mass.Value, At: c.At.Vec()}), append(p.masses, c.Condition)
}

type elasticSupport struct {
	Condition
	Stiffness PerAxis `json:"stiffness" unit:"N/m3" range:"[0,)"`
}

func (c *elasticSupport) act(s site, p *structuralProblem) {
	k := c.Stiffness
	if k.largest() == 0 {
		s.fail(invalid("The stiffness is zero in every direction. Give one above zero, or use the kind \"free\".").At("%s/stiffness", s.path))
	}
	p.Foundations = append(p.Foundations, solid.Foundation{Region: s.place(c.Condition, adds), Stiffness: k.vec(), Total: [3]bool{k[0].total, k[1].total, k[2].total}})
}

type pin struct{ Condition }

func (c *pin) act(s site, p *structuralProblem) {
	axis := s.axis(c.Condition, "A pin", "a roller")
	p.support(c.Condition, fem.Support{Region: s.place(c.Condition, adds), Normal: true, Along: axis})
}

// axis returns that of a condition's faces, which must be parallel cylinders.
func (s site) axis(c Condition, what, instead string) (axis geom.Vec) {
	var faces []*cad.Entity
	for _, tag := range s.region(s.path, c.Selection, 2).Tags {
		faces = append(faces, s.model.Find(2, tag))
		axis = faces[0].Axis
	}
	if i := slices.IndexFunc(faces, func(f *cad.Entity) bool { return f.Type != "cylinder" || f.Axis.Cross(axis).Norm() > 1e-3 }); i >= 0 {
		s.fail(fault.New(fault.UnsupportedCondition, "%s needs cylinders with parallel axes, and face %v is not one. Select only the bore, or use %s.", what, faces[i], instead).At("%s", s.path))
	}
	return axis
}

type rotation struct {
	Speed units.Quantity `json:"speed" unit:"rad/s" doc:"Such as 3000 rpm."`
	Axis  Direction      `json:"axis" doc:"The direction of the axis."`
	Point units.Vector   `json:"point" unit:"m" doc:"A point on the axis."`
}

// accelerate adds the loads of gravity and rotation on the payloads, and of rotation on the solids.
func (p *structuralProblem) accelerate(r *rotation) {
	var spin solid.Spin
	if r != nil {
		p.demandDensity("rotation")
		spin = solid.Spin{Velocity: geom.Vec(r.Axis).Unit().Scale(r.Speed.Value), Through: r.Point.Vec()}
		p.Loads = append(p.Loads, solid.Load{Region: p.body(), Distribution: solid.Centrifugal{Spin: spin, Densities: p.densities}})
		p.loads = append(p.loads, Condition{Kind: "rotation"})
	}
	for i, m := range p.Masses {
		if r == nil && p.Gravity == (geom.Vec{}) {
			p.fail(invalid("The point mass on %q would have no effect, since the study has neither gravity nor rotation. Add one, or remove the mass.", p.masses[i].Selection).At("%s", p.root))
		}
		weight := p.Gravity.Add(spin.Acceleration(m.At)).Scale(m.Mass)
		p.Loads, p.loads = append(p.Loads, solid.Load{Region: m.Region, Distribution: solid.RemoteForce{Force: weight, At: m.At}}), append(p.loads, p.masses[i])
	}
}
