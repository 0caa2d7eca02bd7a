package study

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/calculix"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/host"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics/diffusion"
)

// deck states a bound problem for CalculiX.
type deck struct {
	calculix.Deck
	space *fem.Space
	notes []string // where the deck is not quite the problem that was solved
}

func (d *deck) hold(components int, supports []fem.Support, conditions []Condition) error {
	constraints, err := fem.NewConstraints(d.space, components, supports)
	if err != nil {
		return conflict(err, conditions)
	}
	values := make([]float64, components*len(d.Mesh.Nodes))
	constraints.Impose(values)
	constraints.Each(func(node int32, span geom.Mat) {
		h := calculix.Held{Node: node, Span: span}
		copy(h.Value[:components], values[int(node)*components:])
		d.Held = append(d.Held, h)
	})
	for i, set := range d.Sets {
		d.Sets[i].Held = slices.ContainsFunc(conditions, func(c Condition) bool { return c.Selection == set.Name })
	}
	return nil
}

// load keeps the nodes at which a load vector is not zero.
func (d *deck) load(comment string, vector []float64) {
	load, components := calculix.Load{Comment: comment}, len(vector)/len(d.Mesh.Nodes)
	for node := range d.Mesh.Nodes {
		var value geom.Vec
		if copy(value[:components], vector[node*components:]); value != (geom.Vec{}) {
			load.Nodes, load.Values = append(load.Nodes, int32(node)), append(load.Values, value)
		}
	}
	if load.Nodes != nil {
		d.Loads = append(d.Loads, load)
	}
}

func unexportable(what string) error {
	return fault.New(fault.UnsupportedCondition, "The study has %s, which the deck cannot state. Its mesh is the first file of its results, in Gmsh's format.", what)
}

func (d *deck) elastic(p *structuralProblem) error {
	switch {
	case p.Foundations != nil:
		return unexportable("an elastic-support")
	case p.Masses != nil && d.Analysis == calculix.Frequency:
		return unexportable("a point-mass in its modes")
	}
	for _, m := range p.Materials {
		d.Materials = append(d.Materials, calculix.Material{Young: m.Young, Poisson: m.Poisson, Density: m.Density})
	}
	return d.hold(3, p.Supports, p.supports)
}

func (d *deck) static(ctx context.Context, p *structuralProblem) error {
	d.Analysis, d.Gravity = calculix.Static, p.Gravity
	err := p.NodalLoads(d.Mesh, func(i int, forces []float64) { d.load(p.loads[i].Kind+" on "+p.loads[i].Selection, forces) })
	if err != nil {
		return p.explain(err)
	}
	if slices.ContainsFunc(p.Supports, func(s fem.Support) bool {
		return s.Normal && slices.ContainsFunc(s.Tags, func(tag int) bool { return d.Mesh.Face(tag).Normals != nil })
	}) {
		solution, err := p.Solve(ctx, d.space, fem.Options{Memory: host.Memory() / 2})
		if err != nil {
			return p.explain(err)
		}
		slant, _ := solution.Slant()
		d.load("What the pressure of curved rollers adds along the surface, since facets lean a little against it", slant)
		d.notes = append(d.notes, "Curved rollers add a small load that follows from Proofload's own stresses. Remove it from the deck if you change the other loads.")
	}
	return d.elastic(p)
}

func (d *deck) heat(p *conduction) error {
	if d.Analysis = calculix.Heat; p.Joints != nil {
		return unexportable("an interface conductance")
	}
	for _, k := range p.Conductivity {
		d.Materials = append(d.Materials, calculix.Material{Conductivity: k})
	}
	rates := make([]float64, len(d.Mesh.Nodes))
	for i, in := range p.Inflows {
		spread := 1.0
		if in.Total {
			spread /= fem.Measure(d.Mesh, in.Region)
		}
		clear(rates)
		fem.AddLoad(rates, d.Mesh, in.Region, func(at *fem.Point) geom.Vec { return geom.Vec{spread * in.Value.At(at.X, 0)} })
		d.load(p.inflows[i].Kind+" on "+p.inflows[i].Selection, rates)
	}
	clear(rates)
	uneven := false
	for _, film := range p.Films {
		uneven = d.film(film, rates) || uneven
	}
	d.load("What an ambient temperature or a coefficient adds by varying within a facet", rates)
	if uneven {
		d.notes = append(d.notes, "CalculiX takes one convection coefficient for each facet, so the deck has its mean there. The results differ a little, and less on a finer mesh.")
	}
	var supports []fem.Support
	for _, h := range p.Held {
		supports = append(supports, fem.Support{Region: h.Region, Axes: [3]bool{true}, Value: func(x geom.Vec) geom.Vec { return geom.Vec{h.Value.At(x, 0)} }})
	}
	return d.hold(1, supports, p.held)
}

// film gives each facet its mean coefficient and ambient, and adds to rates the heat
// that those means miss. It reports whether the coefficient varies within a facet.
func (d *deck) film(f diffusion.Film, rates []float64) (uneven bool) {
	const rounding = 1e-12
	power, constant := 1.0, 1.0
	if f.Radiates {
		power, constant = 4, calculix.StefanBoltzmann
	}
	for _, tag := range f.Tags {
		face := d.Mesh.Face(tag)
		for k, cell := range face.Owners {
			facet := face.Facets[k*d.Mesh.FacetSize():][:d.Mesh.FacetSize()]
			var area, conductance, drive float64
			fem.Walk(d.Mesh, 2, facet, func(at *fem.Point) {
				h := at.Weight * f.Coefficient.At(at.X, 0)
				area, conductance, drive = area+at.Weight, conductance+h, drive+h*math.Pow(f.Ambient.At(at.X, 0), power)
			})
			mean, ambient := conductance/area, drive/conductance
			d.Films = append(d.Films, calculix.Film{Cell: cell, Corners: [3]int32(facet), Coefficient: mean, Ambient: math.Pow(ambient, 1/power), Radiates: f.Radiates})
			fem.Walk(d.Mesh, 2, facet, func(at *fem.Point) {
				h, excess := f.Coefficient.At(at.X, 0), math.Pow(f.Ambient.At(at.X, 0), power)-ambient
				uneven = uneven || math.Abs(h-mean) > rounding*mean
				for i := 0; i < len(facet) && math.Abs(excess) > rounding*ambient; i++ {
					rates[facet[i]] += constant * h * excess * at.N[i] * at.Weight
				}
			})
		}
	}
	return uneven
}

// newDeck states a prepared study on its mesh. Its physics must be one of exportable.
func newDeck(ctx context.Context, p *prepared, summaries []Summary) (d *deck, err error) {
	d = &deck{space: fem.NewSpace(p.mesh)}
	d.Mesh = d.space.Mesh
	for _, name := range p.names() {
		if r := p.regions[name]; len(d.Mesh.Simplices(r)) > 0 {
			d.Sets = append(d.Sets, calculix.Set{Group: mesh.Group{Name: name, Region: r}})
		}
	}
	switch problem := p.problem.(type) {
	case *structuralProblem:
		err = d.static(ctx, problem)
	case modalProblem:
		d.Analysis, d.Modes = calculix.Frequency, p.modes
		err = d.elastic(problem.structuralProblem)
	case thermalProblem:
		if i := slices.IndexFunc(summaries, func(s Summary) bool { return s.Name == "temperature_mean" }); i >= 0 {
			d.Start = math.Round(summaries[i].Value)
		}
		err = d.heat(problem.conduction)
	default:
		panic(fmt.Sprintf("no deck for %T", problem))
	}
	if d.Analysis == calculix.Frequency && !d.Tied() {
		d.notes = append(d.notes, "CalculiX integrates mass at four points of each element, which is not exact. On a coarse mesh its frequencies can differ by about 0.1%.")
	}
	if d.Tied() {
		d.notes = append(d.notes, "The linear elements are written as C3D10 with their middle nodes tied to the corners, since CalculiX integrates the mass and films of a C3D4 at one point.")
	}
	return d, p.blame(err)
}
