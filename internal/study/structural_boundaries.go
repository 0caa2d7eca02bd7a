package study

import (
	"fmt"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/physics/solid"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/units"
)

var structuralBoundaries = schema.OneOf[structuralBoundary]("kind",
	schema.Case[fixed]("fixed-displacement", "No motion, on faces or edges."),
	schema.Case[prescribed]("prescribed-displacement", "A given motion, on faces or edges. A null component is free."),
	schema.Case[roller]("roller", "No motion along the normal: a symmetry plane, or a frictionless guide that also holds in tension."),
	schema.Case[pin]("pin", "Holds cylinders across and along their axis, and leaves them free to turn about it."),
	schema.Case[elasticSupport]("elastic-support", "Springs to the ground, spread evenly: in N/m3 for each unit of area, or in N/m for the whole. One value acts in every direction."),
	schema.Case[traction]("uniform-traction", "A force for each unit of area."),
	schema.Case[pressure]("pressure", "Pushes on the face; a negative one pulls."),
	schema.Case[force]("force", "A total, spread evenly over the area."),
	schema.Case[moment]("moment", "A pure couple, as a traction that grows linearly from the centroid."),
	schema.Case[bearing]("bearing", "A pin's force on cylinders: a cosine pressure on the loaded half. A part along the axis is spread evenly."),
	schema.Case[remoteForce]("remote-force", "A force at a point that the faces carry without being stiffened: the force and its moment."),
	schema.Case[pointMass]("point-mass", "A payload at such a point. It counts under gravity, in rotation and in modes, but not in mass."),
	schema.Case[free]("free", "No load and no support."),
)

type structuralBoundary interface {
	act(s site, p *structuralProblem)
}

func (p *structuralProblem) support(c Condition, s fem.Support) {
	p.Supports, p.supports = append(p.Supports, s), append(p.supports, c)
}

func (p *structuralProblem) load(s site, c Condition, d solid.Distribution) {
	p.Loads, p.loads = append(p.Loads, solid.Load{Region: s.place(c, adds), Distribution: d}), append(p.loads, c)
}

type fixed struct{ Condition }

func (c *fixed) act(s site, p *structuralProblem) {
	p.support(c.Condition, fem.Support{Region: s.place(c.Condition, sole(nil), 1), Axes: [3]bool{true, true, true}})
}

type prescribed struct {
	Condition
	Displacement [3]*Varying `json:"displacement" unit:"m"`
}

func (c *prescribed) act(s site, p *structuralProblem) {
	support, how, value := fem.Support{}, adds, physics.Uniform(geom.Vec{})
	for i, v := range c.Displacement {
		if v != nil {
			support.Axes[i], value[i] = true, s.value(fmt.Sprint("displacement/", i), *v)
		}
	}
	support.Value = func(x geom.Vec) geom.Vec { return value.At(x, 0) }
	switch support.Axes {
	case [3]bool{}:
		s.fail(invalid("Every component is null, so nothing is prescribed. Give at least one, or use the kind \"free\".").At("%s/displacement", s.path))
	case [3]bool{true, true, true}:
		how = sole(c.Displacement)
	}
	support.Region = s.place(c.Condition, how, 1)
	p.support(c.Condition, support)
}

type roller struct{ Condition }

func (c *roller) act(s site, p *structuralProblem) {
	p.support(c.Condition, fem.Support{Region: s.place(c.Condition, adds), Normal: true})
}

type free struct{ Condition }

func (c *free) act(s site, _ *structuralProblem) { s.place(c.Condition, sole(nil)) }

type traction struct {
	Condition
	Traction [3]Varying `json:"traction" unit:"Pa"`
}

func (c *traction) act(s site, p *structuralProblem) {
	p.load(s, c.Condition, solid.Traction(s.vector("traction", c.Traction)))
}

type pressure struct {
	Condition
	Pressure Varying `json:"pressure" unit:"Pa"`
}

func (c *pressure) act(s site, p *structuralProblem) {
	p.load(s, c.Condition, solid.Pressure(s.value("pressure", c.Pressure)))
}

type force struct {
	Condition
	Force units.Vector `json:"force" unit:"N"`
}

func (c *force) act(s site, p *structuralProblem) { p.load(s, c.Condition, solid.Force(c.Force.Vec())) }

type moment struct {
	Condition
	Moment units.Vector `json:"moment" unit:"N.m"`
}

func (c *moment) act(s site, p *structuralProblem) {
	p.load(s, c.Condition, solid.Moment(c.Moment.Vec()))
}

type bearing force

func (c *bearing) act(s site, p *structuralProblem) {
	p.load(s, c.Condition, solid.Bearing{Force: c.Force.Vec(), Axis: s.axis(c.Condition, "A bearing load", "a force")})
}
