package cad

import (
	"slices"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/schema"
)

// Recipe builds a part from operations. It is data, and runs no code.
type Recipe struct {
	Version          int         `json:"version" range:"[1,1]" doc:"The format's version."`
	Unit             string      `json:"unit" default:"m" enum:"m cm mm" doc:"The unit of every length in the recipe."`
	Operations       []Operation `json:"operations" len:"[1,256]" doc:"Each is {id, op, args}, and uses only earlier ones."`
	Output           string      `json:"output" doc:"The id of the operation that gives the part."`
	Tolerance        float64     `json:"tolerance,omitzero" range:"[1e-6,)" doc:"Accepted; a study meshes the exact shape."`
	AngularTolerance float64     `json:"angular_tolerance,omitzero" range:"[0.01,1]" doc:"Accepted; a study meshes the exact shape."`
}

// Operation is one step of a recipe.
type Operation interface {
	// Parts returns the id, the name of the operation and a pointer to its arguments.
	Parts() (id, op string, args any)
}

type operation[A any] struct {
	ID   string `json:"id" pattern:"^[A-Za-z][A-Za-z0-9_-]{0,63}$" doc:"A name of its own."`
	Op   string `json:"op"`
	Args A      `json:"args"`
}

func (o *operation[A]) Parts() (id, op string, args any) { return o.ID, o.Op, &o.Args }

// Grammar reads recipes.
var Grammar = schema.Grammar{schema.OneOf[Operation]("op",
	schema.Case[operation[Box]]("box", "A box centred on the origin."),
	schema.Case[operation[Cylinder]]("cylinder", "A cylinder from z = 0 along +z."),
	schema.Case[operation[Cone]]("cone", "A cone from z = 0 along +z."),
	schema.Case[operation[Sphere]]("sphere", "A sphere centred on the origin."),
	schema.Case[operation[Extrude]]("extrude", "A profile moved along its plane's normal."),
	schema.Case[operation[Revolve]]("revolve", "A profile turned about an axis in its plane."),
	schema.Case[operation[Loft]]("loft", "A solid through several profiles."),
	schema.Case[operation[Sweep]]("sweep", "A profile moved along a spline."),
	schema.Case[operation[Boolean]]("union", "All that lies in any input."),
	schema.Case[operation[Boolean]]("subtract", "The first input without the others."),
	schema.Case[operation[Boolean]]("intersect", "What lies in every input."),
	schema.Case[operation[Boolean]]("assemble", "The inputs side by side, as solids of their own that are bonded where they touch."),
	schema.Case[operation[Translate]]("translate", "A moved copy."),
	schema.Case[operation[Rotate]]("rotate", "A copy turned by the right-hand rule."),
	schema.Case[operation[Scale]]("scale", "A copy scaled about the origin."),
	schema.Case[operation[Fillet]]("fillet", "A copy with rounded edges."),
	schema.Case[operation[Chamfer]]("chamfer", "A copy with bevelled edges."),
)}

// Point is a place in a profile's plane.
type Point [2]float64

// Box holds the arguments of box.
type Box struct {
	Size geom.Vec `json:"size" range:"(0,1e9]"`
}

// Cylinder holds the arguments of cylinder.
type Cylinder struct {
	Radius float64 `json:"radius" range:"(0,1e9]"`
	Height float64 `json:"height" range:"(0,1e9]"`
}

// Cone holds the arguments of cone.
type Cone struct {
	Bottom float64 `json:"radius1" range:"[0,1e9]" doc:"At the bottom."`
	Top    float64 `json:"radius2" range:"[0,1e9]" doc:"At the top."`
	Height float64 `json:"height" range:"(0,1e9]"`
}

// Sphere holds the arguments of sphere.
type Sphere struct {
	Radius float64 `json:"radius" range:"(0,1e9]"`
}

// Extrude holds the arguments of extrude.
type Extrude struct {
	Profile  Profile `json:"profile"`
	Distance float64 `json:"distance" range:"(0,1e9]"`
}

// Revolve holds the arguments of revolve.
type Revolve struct {
	Profile   Profile `json:"profile"`
	Angle     float64 `json:"angle" default:"360" range:"(0,360]" doc:"In degrees."`
	AxisStart Point   `json:"axis_start" default:"[0,0]" range:"[-1e9,1e9]"`
	AxisEnd   Point   `json:"axis_end" default:"[0,1]" range:"[-1e9,1e9]"`
}

// Loft holds the arguments of loft.
type Loft struct {
	Profiles []Profile `json:"profiles" len:"[2,64]"`
	Ruled    bool      `json:"ruled" default:"false" doc:"Straight between profiles, with an edge at each."`
}

// Sweep holds the arguments of sweep.
type Sweep struct {
	Profile Profile    `json:"profile"`
	Path    []geom.Vec `json:"path" len:"[2,256]" range:"[-1e9,1e9]"`
}

// Boolean holds the arguments of union, subtract, intersect and assemble.
type Boolean struct {
	Inputs []string `json:"inputs" len:"[2,64]"`
}

// Translate holds the arguments of translate.
type Translate struct {
	Source
	Offset geom.Vec `json:"offset" range:"[-1e9,1e9]"`
}

// Rotate holds the arguments of rotate.
type Rotate struct {
	Source
	AxisStart geom.Vec `json:"axis_start" range:"[-1e9,1e9]"`
	AxisEnd   geom.Vec `json:"axis_end" range:"[-1e9,1e9]"`
	Angle     float64  `json:"angle" range:"[-1e9,1e9]" doc:"In degrees."`
}

// Scale holds the arguments of scale.
type Scale struct {
	Source
	Factor float64 `json:"factor" range:"(0,1e9]"`
}

// Fillet holds the arguments of fillet.
type Fillet struct {
	Source
	Radius float64 `json:"radius" range:"(0,1e9]"`
	Edges  string  `json:"edges" enum:"all parallel_x parallel_y parallel_z"`
}

// Chamfer holds the arguments of chamfer.
type Chamfer struct {
	Source
	Distance float64 `json:"distance" range:"(0,1e9]"`
	Edges    string  `json:"edges" enum:"all parallel_x parallel_y parallel_z"`
}

// Source names the one solid that an operation works on.
type Source struct {
	Input string `json:"input"`
}

// Uses lists the operations whose results are needed.
func (s *Source) Uses() []string { return []string{s.Input} }

// Uses lists the operations whose results are needed.
func (b *Boolean) Uses() []string { return b.Inputs }

// Profile is a closed outline in a plane.
type Profile struct {
	Plane    string    `json:"plane" default:"XY" enum:"XY XZ YZ" doc:"The normals are +z, -y and +x."`
	Origin   geom.Vec  `json:"origin" default:"[0,0,0]" range:"[-1e9,1e9]"`
	Circle   float64   `json:"circle,omitzero" range:"(0,1e9]" doc:"The radius. Give one of circle, ellipse and segments."`
	Ellipse  Point     `json:"ellipse,omitzero" range:"(0,1e9]" doc:"The semi-axes along the plane's first and second axis."`
	Segments []Segment `json:"segments,omitempty" len:"[3,2048]" doc:"A move, then lines, arcs and splines. A line closes the outline."`
}

// Segment is one piece of an outline, which starts where the last one ended.
type Segment struct {
	Move    *Point  `json:"move,omitzero" range:"[-1e9,1e9]" doc:"Where the outline starts."`
	Line    *Point  `json:"line,omitzero" range:"[-1e9,1e9]" doc:"The end of a line."`
	Arc     *Point  `json:"arc,omitzero" range:"[-1e9,1e9]" doc:"The end of a circular arc."`
	Through *Point  `json:"through,omitzero" range:"[-1e9,1e9]" doc:"A point on that arc."`
	Spline  []Point `json:"spline,omitempty" len:"[2,256]" range:"[-1e9,1e9]" doc:"Further points of a spline."`
}

// Check finds the faults that the field tags cannot express.
func (r *Recipe) Check() *fault.Error {
	var ids []string
	for i, o := range r.Operations {
		id, _, args := o.Parts()
		if slices.Contains(ids, id) {
			return fault.New(fault.InvalidStudy, "The id %q is used twice. Rename one.", id).At("/operations/%d/id", i)
		}
		if err := checkArguments(args, ids); err != nil {
			return err.At("/operations/%d/args", i)
		}
		ids = append(ids, id)
	}
	if !slices.Contains(ids, r.Output) {
		return fault.New(fault.InvalidStudy, "No operation has the id %q. %s", r.Output, fault.Choices(r.Output, ids)).At("/output")
	}
	return nil
}

func checkArguments(args any, earlier []string) *fault.Error {
	if user, ok := args.(interface{ Uses() []string }); ok {
		for _, id := range user.Uses() {
			if !slices.Contains(earlier, id) {
				return fault.New(fault.InvalidStudy, "No earlier operation has the id %q. %s", id, fault.Choices(id, earlier))
			}
		}
	}
	var profiles []Profile
	pointlike := false
	switch a := args.(type) {
	case *Cone:
		if a.Bottom == 0 && a.Top == 0 {
			return fault.New(fault.InvalidStudy, "Both radii are zero. Make one positive.")
		}
	case *Rotate:
		pointlike = a.AxisStart == a.AxisEnd
	case *Revolve:
		profiles, pointlike = []Profile{a.Profile}, a.AxisStart == a.AxisEnd
	case *Extrude:
		profiles = []Profile{a.Profile}
	case *Sweep:
		profiles = []Profile{a.Profile}
	case *Loft:
		profiles = a.Profiles
	}
	if pointlike {
		return fault.New(fault.InvalidStudy, "The axis starts and ends at one point. Give two different ones.")
	}
	for _, p := range profiles {
		if count(p.Circle > 0, p.Ellipse != Point{}, p.Segments != nil) != 1 {
			return fault.New(fault.InvalidStudy, "A profile has none or several of circle, ellipse and segments. Give exactly one.")
		}
		for k, s := range p.Segments {
			if count(s.Move != nil, s.Line != nil, s.Arc != nil, s.Spline != nil) != 1 || (s.Move != nil) != (k == 0) || (s.Arc != nil) != (s.Through != nil) {
				return fault.New(fault.InvalidStudy, "Segment %d of a profile is malformed. Start with {move}, and go on with {line}, {arc, through} or {spline}.", k)
			}
		}
	}
	return nil
}

func count(flags ...bool) int { return len(slices.DeleteFunc(flags, func(b bool) bool { return !b })) }
