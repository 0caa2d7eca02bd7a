// Package diffusion solves steady conduction, of heat or of charge:
//
//	−∇·(k ∇u) = s         in the body
//	u = g                 on held faces
//	k ∂u/∂n = q           on faces with an inflow q
//	k ∂u/∂n = h (u∞ − u)  on faces with a film
//	u is uniform and ∫ k ∂u/∂n = I on each terminal
//
// In weak form, ∫ k ∇u·∇v + ∮ h u v = ∫ s v + ∮ (q + h u∞) v. For heat, u is in
// K and k in W/(m K); for current, u is in V and k in S/m. The flux is −k ∇u, and
// n points out of the body. See Zienkiewicz and Taylor, The Finite Element
// Method, volume 1, on field problems.
package diffusion

import (
	"context"
	"math"
	"simd"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/graph"
	"github.com/proofload/proofload/internal/lane"
	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/raw"
)

// Problem is conduction on a mesh. Faces with no condition are insulated.
type Problem struct {
	Conductivity []float64 // of each solid
	Held         []Held
	Inflows      []Inflow
	Films        []Film
}

// Held is faces at one value of u.
type Held struct {
	mesh.Region
	Value float64
	// Terminal makes Value the rate that flows in instead, and u there unknown.
	Terminal bool
}

// Inflow is a source on faces or in solids.
type Inflow struct {
	mesh.Region
	Value float64 // for each unit of area or volume
	Total bool    // Value is the whole, to be spread evenly
}

// Film is faces that exchange with their surroundings.
type Film struct {
	mesh.Region
	Coefficient, Ambient float64
}

// Solution is the fields and what crosses the boundary.
type Solution struct {
	physics.Solution
	Value       []float64 // u at each node
	Flux        []float64 // −k ∇u at each node
	Entering    fem.Flows // the rate into the body through each face with a condition
	Inflows     []float64 // the integral of each Inflow
	Levels      []float64 // u on each Held
	Dissipation float64   // ∫ k |∇u|²
}

// conductor is Fourier's or Ohm's law, without the sign.
type conductor float64

func (k conductor) Flux(points []fem.Gradient) { scale(points, float64(k)) }

func scale(points []fem.Gradient, by float64) {
	k := simd.BroadcastFloat64s(by)
	for q := range points {
		g := &points[q][0]
		for l := 0; l <= lane.Count-k.Len(); l += k.Len() {
			lane.Store(&g[0], l, lane.Load(&g[0], l).Mul(k))
			lane.Store(&g[1], l, lane.Load(&g[1], l).Mul(k))
			lane.Store(&g[2], l, lane.Load(&g[2], l).Mul(k))
		}
	}
}

// datum is a value that u takes or tends to somewhere. The solver works with
// differences from it, so that a millikelvin at 300 K keeps its digits.
func (p Problem) datum() float64 {
	if i := slices.IndexFunc(p.Held, func(h Held) bool { return !h.Terminal }); i >= 0 {
		return p.Held[i].Value
	}
	if len(p.Films) > 0 {
		return p.Films[0].Ambient
	}
	return 0
}

// Check finds the faults that only a mesh shows: a *fem.ConflictError between two
// Held, or a *physics.LooseError.
func (p Problem) Check(s *fem.Space) error {
	_, err := p.constraints(s)
	return err
}

func (p Problem) constraints(s *fem.Space) (*fem.Constraints, error) {
	bodyOf, solids := s.Bodies()
	ground := int32(len(solids))
	linked := graph.NewForest(len(solids) + 1)
	link := func(r mesh.Region, to int32) {
		for _, tag := range r.Tags {
			if facets := s.Face(tag).Facets; len(facets) > 0 {
				if to < 0 {
					to = bodyOf[facets[0]]
				}
				linked.Join(bodyOf[facets[0]], to)
			}
		}
	}
	var supports []fem.Support
	for i, h := range p.Held {
		value := h.Value - p.datum()
		if h.Terminal {
			// A value of its own makes a terminal conflict with whatever it touches.
			value = 1e100 * float64(i+1)
			link(h.Region, -1)
		} else {
			link(h.Region, ground)
		}
		supports = append(supports, fem.Support{Region: h.Region, Axes: [3]bool{true}, Value: geom.Vec{value}})
	}
	for _, f := range p.Films {
		link(f.Region, ground)
	}
	for body, solid := range solids {
		if linked.Root(int32(body)) != linked.Root(ground) {
			return nil, &physics.LooseError{Solid: s.Solids[solid].Tag}
		}
	}
	return fem.NewConstraints(s, 1, supports)
}

// Solve solves the problem.
func (p Problem) Solve(ctx context.Context, s *fem.Space, options fem.Options) (*Solution, error) {
	constraints, err := p.constraints(s)
	if err != nil {
		return nil, err
	}
	laws := make([]fem.Law, len(p.Conductivity))
	for i, k := range p.Conductivity {
		laws[i] = conductor(k)
	}
	a, out, datum := fem.NewOperator(s, 1), &Solution{}, p.datum()
	a.AddStiffness(laws)
	b, sources := p.load(s, out)
	for _, f := range p.Films {
		a.AddFilm(f.Tags, func(*fem.Point) float64 { return f.Coefficient })
		if f.Ambient != datum {
			fem.AddLoad(b, s.Mesh, f.Region, func(*fem.Point) geom.Vec { return geom.Vec{f.Coefficient * (f.Ambient - datum)} })
		}
	}
	solver, err := fem.NewSolver(ctx, a, constraints, options)
	if err != nil {
		return nil, err
	}
	u := raw.Make[float64](len(b))
	constraints.Impose(u)
	convergence, err := p.solveTerminals(ctx, s, solver, u, b)
	if err != nil {
		return nil, err
	}
	out.Solution = physics.NewSolution(a, convergence)

	out.Flux = a.Recover(out.Mesh, u, 3, func(dst []float64, _ int, _, flux *geom.Mat) {
		dst[0], dst[1], dst[2] = -flux[0][0], -flux[0][1], -flux[0][2]
	})
	out.Entering = append(out.Entering, constraints.Reactions(solver.Imbalance, out.Mesh, func(at *fem.Point) geom.Vec {
		var flux geom.Vec
		at.Interpolate(flux[:], out.Flux, at.Nodes)
		return geom.Vec{-flux.Dot(at.Normal)}
	})...)
	out.Dissipation = linalg.Dot(u, solver.Imbalance) + linalg.Dot(u, b)
	for _, f := range p.Films {
		for _, tag := range f.Tags {
			rate := fem.Integrate(s.Mesh, mesh.Region{Dimension: 2, Tags: []int{tag}}, func(at *fem.Point) geom.Vec {
				var value [1]float64
				at.Interpolate(value[:], u, at.Nodes)
				return geom.Vec{f.Coefficient * (f.Ambient - datum - value[0]), f.Coefficient * value[0] * value[0]}
			})
			out.Entering = append(out.Entering, fem.Flow{Dimension: 2, Tag: tag, Resultant: fem.Resultant{Force: geom.Vec{rate[0]}}})
			out.Dissipation -= rate[1]
		}
	}
	var sum, size float64
	for _, f := range slices.Concat(out.Entering, sources) {
		sum, size = sum+f.Force[0], size+math.Abs(f.Force[0])/2
	}
	out.Balance = physics.Imbalance(math.Abs(sum), size, convergence.Noise)
	for i := range u {
		u[i] += datum
	}
	for _, h := range p.Held {
		out.Levels = append(out.Levels, u[s.Simplices(h.Region)[0]])
	}
	out.Value = out.Spread(u, 1)
	return out, nil
}

// load returns the load vector of the inflows and what enters in solids. It
// notes in out what enters through faces.
func (p Problem) load(s *fem.Space, out *Solution) (b []float64, sources fem.Flows) {
	b = raw.Make[float64](len(s.Nodes))
	for _, in := range p.Inflows {
		density, total := geom.Vec{in.Value}, 0.0
		if in.Total {
			density[0] /= fem.Measure(s.Mesh, in.Region)
		}
		for _, tag := range in.Tags {
			flow := fem.Flow{Dimension: in.Dimension, Tag: tag}
			flow.Resultant = fem.AddLoad(b, s.Mesh, mesh.Region{Dimension: in.Dimension, Tags: []int{tag}}, func(*fem.Point) geom.Vec { return density })
			if total += flow.Force[0]; in.Dimension == 2 {
				out.Entering = append(out.Entering, flow)
			} else {
				sources = append(sources, flow)
			}
		}
		out.Inflows = append(out.Inflows, total)
	}
	return b, sources
}

// solveTerminals solves for u by superposition: once with every terminal at the
// datum, and once for each at a unit above it. The rates that those draw give the
// terminals' true levels.
func (p Problem) solveTerminals(ctx context.Context, s *fem.Space, solver *fem.Solver, u, b []float64) (fem.Convergence, error) {
	var terminals [][]int32
	var wanted []float64
	for _, h := range p.Held {
		if h.Terminal {
			terminals, wanted = append(terminals, s.NodesOf(h.Region)), append(wanted, h.Value)
		}
	}
	raise := func(field []float64, terminal int, to float64) {
		for _, node := range terminals[terminal] {
			field[node] = to
		}
	}
	drawn := func(imbalance []float64) []float64 {
		rates := make([]float64, len(terminals))
		for t, nodes := range terminals {
			for _, node := range nodes {
				rates[t] += imbalance[node]
			}
		}
		return rates
	}
	for t := range terminals {
		raise(u, t, 0)
	}
	report, err := solver.Solve(ctx, u, b)
	if err != nil || terminals == nil {
		return report, err
	}
	imbalance, none := slices.Clone(solver.Imbalance), raw.Make[float64](len(b))
	fields, imbalances := make([][]float64, len(terminals)), make([][]float64, len(terminals))
	conductance, reports := mat.NewDense(len(terminals), len(terminals), nil), make([]fem.Convergence, len(terminals))
	for t := range terminals {
		fields[t] = raw.Make[float64](len(b))
		raise(fields[t], t, 1)
		if reports[t], err = solver.Solve(ctx, fields[t], none); err != nil {
			return report, err
		}
		imbalances[t] = slices.Clone(solver.Imbalance)
		conductance.SetCol(t, drawn(solver.Imbalance))
	}
	linalg.Combine(wanted, -1, drawn(imbalance), 1)
	var levels mat.VecDense
	if levels.SolveVec(conductance, mat.NewVecDense(len(wanted), wanted)) != nil {
		return report, fault.New(fault.SolverFailed, "The terminals are joined to the fixed potential too weakly to carry their currents. Check the conductivities.")
	}
	for t := range terminals {
		linalg.Combine(u, levels.AtVec(t), fields[t], 1)
		linalg.Combine(imbalance, levels.AtVec(t), imbalances[t], 1)
		reports[t].Noise *= math.Abs(levels.AtVec(t))
		report = report.Worst(reports[t])
	}
	copy(solver.Imbalance, imbalance)
	return report, nil
}
