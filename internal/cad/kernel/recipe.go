package kernel

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
)

// maker carries out the operations of one recipe.
type maker struct {
	*gmsh.Gmsh
	operations map[string]cad.Operation
	made       map[result][]gmsh.Entity
}

// result names an operation's solids, made with so many millimetres to its unit.
type result struct {
	id    string
	scale float64
}

var (
	timeStamp   = regexp.MustCompile(`'\d{4}-\d\d-\d\dT[\d:]+'`)
	emptySchema = regexp.MustCompile(`FILE_SCHEMA\(\(''\)\)`)
	counter     = regexp.MustCompile(`'Open CASCADE STEP translator[\d.\s]*'`)
)

// build returns the STEP file of a recipe's output.
func (k *kernel) build(text []byte) ([]byte, error) {
	var recipe cad.Recipe
	if err := cad.Grammar.Decode(text, &recipe, fault.InvalidStudy); err != nil {
		return nil, err
	}
	k.clear()
	m := maker{k.Gmsh, map[string]cad.Operation{}, map[result][]gmsh.Entity{}}
	for _, o := range recipe.Operations {
		id, _, _ := o.Parts()
		m.operations[id] = o
	}
	var output []gmsh.Entity
	if failed, err := m.make(result{recipe.Output, map[string]float64{"m": millimetres, "cm": 10, "mm": 1}[recipe.Unit]}, &output); err != nil {
		id, op, _ := failed.Parts()
		return nil, fault.New(fault.InvalidStudy, "Operation %q (%s) failed: %v. Check its sizes, and that its outlines and inputs meet as intended.", id, op, err).
			At("/operations/%d", slices.Index(recipe.Operations, failed))
	}
	var step []byte
	if err := gmsh.Try(func() { step = k.export(output, recipe.Output) }); err != nil {
		return nil, fault.New(fault.ProcessFailed, "The recipe's part could not be written: %v. Simplify its last operations.", err)
	}
	return step, nil
}

// keep removes all from the open model but some solids and what bounds them.
func (k *kernel) keep(solids []gmsh.Entity) {
	for dim := 3; dim >= 0; dim-- {
		k.Synchronize()
		k.Remove(slices.DeleteFunc(k.Entities(dim), func(e gmsh.Entity) bool {
			users, _ := k.Adjacent(e)
			return len(users) > 0 || slices.Contains(solids, e)
		}))
	}
	k.Synchronize()
	clear(k.charts)
}

// export returns a STEP file of some solids under a name. It spoils the open model.
func (k *kernel) export(solids []gmsh.Entity, name string) []byte {
	k.keep(k.Copy(solids)) // a copy shares no face or edge with what is removed
	path := filepath.Join(k.scratch, "model.step")
	k.Write(path)
	step, err := os.ReadFile(path)
	if err != nil {
		panic(gmsh.Error(err.Error()))
	}
	// The same shapes should give the same bytes, and Gmsh 4.15 names no schema.
	step = timeStamp.ReplaceAll(step, []byte("'1970-01-01T00:00:00'"))
	step = counter.ReplaceAll(step, []byte("'"+name+"'"))
	return emptySchema.ReplaceAll(step, []byte("FILE_SCHEMA(('AUTOMOTIVE_DESIGN { 1 0 10303 214 1 1 1 1 }'))"))
}

// make builds a result after its inputs. Scaling is passed down to the
// primitives, because Gmsh would turn a scaled cylinder into a spline.
func (m *maker) make(r result, solids *[]gmsh.Entity) (failed cad.Operation, err error) {
	const mostResults = 4096
	if made, ok := m.made[r]; ok {
		*solids = made
		return nil, nil
	}
	o := m.operations[r.id]
	if len(m.made) > mostResults {
		return o, gmsh.Error("it is needed at too many different scales")
	}
	_, op, args := o.Parts()
	inner := r.scale
	if s, ok := args.(*cad.Scale); ok {
		inner *= s.Factor
	}
	var inputs [][]gmsh.Entity
	if user, ok := args.(interface{ Uses() []string }); ok {
		inputs = make([][]gmsh.Entity, len(user.Uses()))
		for i, id := range user.Uses() {
			if failed, err := m.make(result{id, inner}, &inputs[i]); err != nil {
				return failed, err
			}
		}
	}
	return o, gmsh.Try(func() {
		for i, input := range inputs {
			inputs[i] = m.Copy(input) // operations use up their inputs
		}
		*solids = m.apply(op, args, inputs, r.scale)
		if len(*solids) == 0 || slices.ContainsFunc(*solids, func(e gmsh.Entity) bool { return !(m.Measure(e) > 0) }) {
			panic(gmsh.Error("it leaves no solid with a volume"))
		}
		if op == "fillet" || op == "chamfer" {
			m.checkBlend(*solids)
		}
		m.made[r] = *solids
	})
}

const degree = math.Pi / 180

func (m *maker) apply(op string, args any, inputs [][]gmsh.Entity, scale float64) []gmsh.Entity {
	switch a := args.(type) {
	case *cad.Box:
		return m.Box(a.Size.Scale(-scale/2), a.Size.Scale(scale))
	case *cad.Cylinder:
		return m.Cone(scale*a.Radius, scale*a.Radius, scale*a.Height)
	case *cad.Cone:
		return m.Cone(scale*a.Bottom, scale*a.Top, scale*a.Height)
	case *cad.Sphere:
		return m.Sphere(scale * a.Radius)
	case *cad.Extrude:
		s := m.sketch(a.Profile, scale)
		return m.Extrude(m.Plane(s.wire()), s.normal().Scale(scale*a.Distance))
	case *cad.Revolve:
		s := m.sketch(a.Profile, scale)
		return m.Revolve(m.Plane(s.wire()), s.place(a.AxisStart), s.place(a.AxisEnd).Sub(s.place(a.AxisStart)), a.Angle*degree)
	case *cad.Loft:
		var wires []int32
		for _, p := range a.Profiles {
			wires = append(wires, m.sketch(p, scale).wire())
		}
		return m.Loft(wires, a.Ruled)
	case *cad.Sweep:
		var path []geom.Vec
		for _, p := range a.Path {
			path = append(path, p.Scale(scale))
		}
		return m.Pipe(m.Plane(m.sketch(a.Profile, scale).wire()), m.Wire([]gmsh.Entity{m.Curve(path...)}, false))
	case *cad.Boolean:
		if op == "assemble" {
			return slices.Concat(inputs...)
		}
		for _, tool := range inputs[1:] {
			if inputs[0], _ = m.Boolean(map[string]string{"union": "Fuse", "subtract": "Cut", "intersect": "Intersect"}[op], inputs[0], tool); len(inputs[0]) == 0 {
				break
			}
		}
	case *cad.Translate:
		m.Translate(inputs[0], a.Offset.Scale(scale))
	case *cad.Rotate:
		m.Rotate(inputs[0], a.AxisStart.Scale(scale), a.AxisEnd.Sub(a.AxisStart), a.Angle*degree)
	case *cad.Fillet:
		return m.blend(inputs[0], a.Edges, func(body gmsh.Entity, edges, _ []int32) []gmsh.Entity { return m.Fillet(body, edges, scale*a.Radius) })
	case *cad.Chamfer:
		return m.blend(inputs[0], a.Edges, func(body gmsh.Entity, edges, faces []int32) []gmsh.Entity {
			return m.Chamfer(body, edges, faces, scale*a.Distance)
		})
	}
	return inputs[0]
}

// checkBlend refuses blends that have run into each other. OpenCASCADE then turns
// the faces between them inside out, and reports no failure.
func (m *maker) checkBlend(solids []gmsh.Entity) {
	m.Synchronize()
	for _, solid := range solids {
		_, faces := m.Adjacent(solid)
		if slices.ContainsFunc(faces, func(tag int32) bool { return !(m.Measure(gmsh.Entity{Dim: 2, Tag: tag}) > 0) }) {
			panic(gmsh.Error("it is too large for the faces beside its edges"))
		}
	}
}

// blend fillets or chamfers the chosen edges of each solid.
func (m *maker) blend(solids []gmsh.Entity, choice string, do func(body gmsh.Entity, edges, faces []int32) []gmsh.Entity) (out []gmsh.Entity) {
	axis := slices.Index([]string{"parallel_x", "parallel_y", "parallel_z"}, choice)
	found := false
	for _, solid := range solids {
		m.Synchronize()
		var edges, faces []int32
		_, skin := m.Adjacent(solid)
		for _, face := range skin {
			_, rim := m.Adjacent(gmsh.Entity{Dim: 2, Tag: face})
			for _, tag := range rim {
				if !slices.Contains(edges, tag) && m.chosen(gmsh.Entity{Dim: 1, Tag: tag}, axis) {
					edges, faces = append(edges, tag), append(faces, face)
				}
			}
		}
		if len(edges) == 0 {
			out = append(out, solid)
		} else {
			found, out = true, append(out, do(solid, edges, faces)...)
		}
	}
	if !found {
		panic(gmsh.Error("no edge matches " + choice))
	}
	return out
}

// chosen reports whether an edge lies between two faces, unlike a seam, and
// runs straight along the axis if one is given.
func (m *maker) chosen(edge gmsh.Entity, axis int) bool {
	if faces, _ := m.Adjacent(edge); len(slices.Compact(faces)) < 2 {
		return false
	}
	lo, hi := m.Domain(edge)
	ends := m.Points(edge, lo[0], hi[0])
	return axis < 0 || math.Abs(ends[1][axis]-ends[0][axis]) > (1-1e-8)*m.Measure(edge)
}
