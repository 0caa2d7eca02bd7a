package diffusion

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// Joule is a steady current and the temperature that its heat causes. The resistivity
// of each solid is that of Electrical times 1 + α (T − T₀).
type Joule struct {
	Electrical, Thermal    Problem
	Coefficient, Reference []float64 // α and T₀ of each solid
}

// RunawayError says that the heat grows with the temperature faster than it can leave,
// so that there is no steady state below Hottest.
type RunawayError struct{ At geom.Vec }

func (*RunawayError) Error() string { return "thermal runaway" }

// Hottest is a temperature, in K, at which every conductor has melted.
const Hottest = 4000

// leastRatio is where a falling resistivity has left the linear law far behind.
const leastRatio = 0.02

// settled is what the iteration leaves for that on a raised space.
type settled struct {
	trail       *fem.Trail
	mesh        *mesh.Mesh
	temperature []float64
	magnified   float64
}

// pass solves for the current with given resistivities, and then for its heat.
func (j Joule) pass(ctx context.Context, space *fem.Space, options fem.Options) (current, heat *Solution, err error) {
	err = j.Electrical.Solve(ctx, space, options, func(s *Solution) error {
		current, j.Thermal.Nodal = s, s.Dissipation()
		return j.Thermal.Solve(ctx, space, options, func(s *Solution) error { heat = s; return nil })
	})
	return current, heat, err
}

// Solve iterates between the two until the temperature settles. Aitken's relaxation
// makes that quick even near runaway, where a plain iteration crawls.
func (j Joule) Solve(ctx context.Context, space *fem.Space, options fem.Options) (current, heat *Solution, err error) {
	if floats.Norm(j.Coefficient, 1) == 0 {
		return j.pass(ctx, space, options)
	}
	const mostPasses = 60
	m, _ := space.Parted()
	α, reference := make([]float64, len(m.Nodes)), make([]float64, len(m.Nodes))
	for i, solid := range m.Solids {
		for _, node := range m.Cells[solid.First*m.CellSize() : solid.End*m.CellSize()] {
			α[node], reference[node] = j.Coefficient[i], j.Reference[i]
		}
	}
	// A miss understates the error by as much as the feedback magnifies it.
	outer, t, ω, magnified := options.Trail, slices.Clone(reference), 1.0, 1.0
	base, raised := fem.Recall[settled](outer, space)
	if raised {
		t, magnified = fem.Carry(base.mesh, m, base.temperature), base.magnified
	}
	start, before := slices.Clone(t), []float64(nil)
	for pass := range mostPasses {
		j.Electrical.Resistivity = make([]float64, len(t))
		for node := range t {
			j.Electrical.Resistivity[node] = max(leastRatio, 1+α[node]*(t[node]-reference[node]))
		}
		if options.Trail = base.trail.Copy(); outer == nil {
			options.Trail = nil
		}
		if current, heat, err = j.pass(ctx, space, options); err != nil {
			return nil, nil, err
		}
		miss, hottest := floats.SubTo(make([]float64, len(t)), heat.Value(), t), floats.MaxIdx(heat.Value())
		size := floats.Norm(miss, math.Inf(1)) * magnified
		switch done := size <= 2e-5*heat.Span() || raised && pass > 0 && size <= 0.1*floats.Distance(t, start, math.Inf(1)); {
		case t[hottest] > Hottest && (done || miss[hottest] > 0), done && floats.Min(j.Electrical.Resistivity) == leastRatio:
			return nil, nil, &RunawayError{m.Nodes[hottest]}
		case done:
			fem.Keep(outer, space, func() settled { return settled{options.Trail, m, heat.Value(), magnified} })
			return current, heat, nil
		}
		if before != nil {
			// 1/ω estimates one less the gain of a pass. Where that is negative the state is
			// unstable, and the temperature is sent on the way that it is going.
			change := floats.SubTo(make([]float64, len(t)), miss, before)
			if ω *= -floats.Dot(before, change) / floats.Dot(change, change); !(ω > 0) {
				ω = 3
			}
			ω = min(ω, 50)
			magnified = max(magnified, ω)
		}
		if raised && pass == 0 {
			copy(t, heat.Value()) // what the elements themselves change must not be magnified
		} else {
			before = miss
			floats.AddScaled(t, ω, miss)
		}
	}
	return nil, nil, &RunawayError{m.Nodes[floats.MaxIdx(t)]}
}
