package cad_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/kernel"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/near"
)

var session cad.Session

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == cad.KernelCommand {
		panic(kernel.Serve(os.Args[2]))
	}
	defer session.Close()
	m.Run()
}

// build takes operations as "op args". Their ids are a, b, c and so on.
func build(operations ...string) ([]byte, error) {
	for i, o := range operations {
		op, args, _ := strings.Cut(o, " ")
		operations[i] = fmt.Sprintf(`{"id":"%c","op":%q,"args":{%s}}`, 'a'+i, op, args)
	}
	var recipe cad.Recipe
	text := fmt.Sprintf(`{"version":1,"unit":"mm","operations":[%s],"output":"%c"}`, strings.Join(operations, ","), 'a'+len(operations)-1)
	if err := cad.Grammar.Decode([]byte(text), &recipe, fault.InvalidStudy); err != nil {
		return nil, err
	}
	if err := recipe.Check(); err != nil {
		return nil, err
	}
	return session.Build(context.Background(), &recipe)
}

func load(t *testing.T, step []byte) (*cad.Model, string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "part.step")
	header, err := cad.ReadHeader(step)
	if err = errors.Join(err, os.WriteFile(path, step, 0o600)); err != nil {
		return nil, "", err
	}
	m, err := session.Import(t.Context(), path, header)
	return m, path, err
}

func part(t *testing.T, operations ...string) (*cad.Model, string) {
	t.Helper()
	step, err := build(operations...)
	if err != nil {
		t.Fatal(err)
	}
	m, path, err := load(t, step)
	if err != nil {
		t.Fatal(err)
	}
	return m, path
}

const (
	cube   = `box "size":[10,10,10]`
	square = `"segments":[{"move":[1,0]},{"line":[3,0]},{"line":[3,2]},{"line":[1,2]}]`
	π      = math.Pi
)

func TestRecipes(t *testing.T) {
	for name, c := range map[string]struct {
		operations []string
		volume     float64
		centre     geom.Vec
	}{
		"box":        {[]string{`box "size":[2,3,4]`}, 24, geom.Vec{}},
		"cylinder":   {[]string{`cylinder "radius":2,"height":6`}, 24 * π, geom.Vec{2: 3}},
		"cone":       {[]string{`cone "radius1":3,"radius2":0,"height":4`}, 12 * π, geom.Vec{2: 1}},
		"sphere":     {[]string{`sphere "radius":3`}, 36 * π, geom.Vec{}},
		"XZ":         {[]string{`extrude "distance":4,"profile":{"plane":"XZ",` + square + `}`}, 16, geom.Vec{2, -2, 1}},
		"YZ":         {[]string{`extrude "distance":4,"profile":{"plane":"YZ","origin":[1,0,0],` + square + `}`}, 16, geom.Vec{3, 2, 1}},
		"ellipse":    {[]string{`extrude "distance":2,"profile":{"plane":"YZ","origin":[0,1,0],"ellipse":[2,5]}`}, 20 * π, geom.Vec{1, 1, 0}},
		"major arc":  {[]string{`extrude "distance":2,"profile":{"plane":"XZ","segments":[{"move":[0,0]},{"line":[0,-1]},{"arc":[1,0],"through":[-1,0]}]}`}, 1.5 * π, geom.Vec{-4 / (9 * π), -1, 4 / (9 * π)}},
		"spline":     {[]string{`extrude "distance":2,"profile":{"segments":[{"move":[0,0]},{"line":[2,0]},{"spline":[[2,1],[2,2]]},{"line":[0,2]}]}`}, 8, geom.Vec{1, 1, 1}},
		"revolve":    {[]string{`revolve "profile":{"plane":"XZ",` + square + `}`}, 16 * π, geom.Vec{2: 1}},
		"half turn":  {[]string{`revolve "angle":180,"profile":{"plane":"XZ",` + square + `}`}, 8 * π, geom.Vec{0, 13 / (3 * π), 1}},
		"loft":       {[]string{`loft "ruled":true,"profiles":[{"circle":2},{"origin":[0,0,7],"circle":1}]`}, 49 * π / 3, geom.Vec{2: 2.75}},
		"sweep":      {[]string{`sweep "profile":{"circle":1},"path":[[0,0,0],[0,0,3],[0,0,8]]`}, 8 * π, geom.Vec{2: 4}},
		"union":      {[]string{cube, `translate "input":"a","offset":[4,0,0]`, `union "inputs":["a","b"]`}, 1400, geom.Vec{2}},
		"subtract":   {[]string{cube, `translate "input":"a","offset":[4,0,0]`, `subtract "inputs":["a","b"]`}, 400, geom.Vec{-3}},
		"intersect":  {[]string{cube, `translate "input":"a","offset":[4,0,0]`, `intersect "inputs":["a","b"]`}, 600, geom.Vec{2}},
		"rotate":     {[]string{cube, `rotate "input":"a","axis_start":[1,0,0],"axis_end":[1,0,1],"angle":90`}, 1000, geom.Vec{1, -1}},
		"scale":      {[]string{`cylinder "radius":2,"height":6`, `scale "input":"a","factor":0.5`, `subtract "inputs":["a","b"]`}, 21 * π, geom.Vec{2: (72 - 4.5) / 21}},
		"fillet":     {[]string{cube, `fillet "input":"a","radius":2,"edges":"parallel_y"`}, 1000 - 10*(16-4*π), geom.Vec{}},
		"fillet all": {[]string{cube, `fillet "input":"a","radius":1,"edges":"all"`}, 512 + 6*64 + 24*π + 4*π/3, geom.Vec{}},
		"chamfer":    {[]string{cube, `chamfer "input":"a","distance":2,"edges":"parallel_z"`}, 920, geom.Vec{}},
	} {
		t.Run(name, func(t *testing.T) {
			m, _ := part(t, c.operations...)
			// OpenCASCADE integrates splines to about this accuracy.
			near.Relative(t, "the volume", 1e9*m.Total(3), c.volume, 1e-3)
			near.Absolute(t, "the centroid's error", m.Of(3)[0].Centroid.Scale(1000).Sub(c.centre).Norm(), 0, 5e-3)
		})
	}
}

func TestBadRecipes(t *testing.T) {
	for cause, operations := range map[string][]string{
		`"b" (fillet) failed`:  {cube, `fillet "input":"a","radius":6,"edges":"all"`},
		`"b" (subtract) faile`: {cube, `subtract "inputs":["a","a"]`},
		"No earlier operation": {`translate "input":"b","offset":[1,0,0]`, cube},
		"crosses itself":       {`extrude "distance":1,"profile":{"segments":[{"move":[0,0]},{"line":[3,2]},{"line":[3,0]},{"line":[0,1]}]}`},
		"no edge matches":      {`cylinder "radius":2,"height":6`, `fillet "input":"a","radius":1,"edges":"parallel_z"`},
		`Did you mean "size"`:  {`box "sise":[1,1,1]`},
	} {
		if _, err := build(operations...); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestLengthUnits(t *testing.T) {
	step, err := build(cube)
	if err != nil {
		t.Fatal(err)
	}
	const milli = "( LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT(.MILLI.,.METRE.) );"
	for name, c := range map[string]struct {
		record string
		metres float64
	}{
		"m":  {"( LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT($,.METRE.) );", 1},
		"um": {"( LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT(.MICRO.,.METRE.) );", 1e-6},
		"in": {"(CONVERSION_BASED_UNIT('INCH; it''s',#9001) LENGTH_UNIT() /* ; */ NAMED_UNIT(#9003));\n#9001=LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE(2.54E1),#9002);\n#9002=" +
			milli + "\n#9003=DIMENSIONAL_EXPONENTS(1.,0.,0.,0.,0.,0.,0.);", 0.0254},
	} {
		m, _, err := load(t, bytes.Replace(step, []byte(milli), []byte(c.record), 1))
		if err != nil || m.Unit.Name != name {
			t.Fatalf("%s: %v, %v", name, m, err)
		}
		near.Relative(t, name, m.Bounds().Size()[0], 10*c.metres, 1e-9)
	}
	for _, saved := range [][]byte{append([]byte("\uFEFF"), step...), bytes.ReplaceAll(step, []byte("\n"), []byte("\r\n"))} {
		if m, _, err := load(t, saved); err != nil || len(m.Of(2)) != 6 {
			t.Errorf("a file as Windows saves it: %v", err)
		}
	}
	if _, _, err := load(t, bytes.Replace(step, []byte(milli), []byte("( NAMED_UNIT(*) );"), 1)); err == nil {
		t.Error("a file without a unit of length was accepted")
	}
}

func TestWhere(t *testing.T) {
	m, _ := part(t, `box "size":[40,20,10]`, `cylinder "radius":3,"height":9`, `sphere "radius":2`, `translate "input":"c","offset":[50,0,0]`,
		`subtract "inputs":["a","b"]`, `union "inputs":["e","d"]`)
	for name, c := range map[string]struct {
		filter cad.Filter
		count  int
		area   float64
	}{
		"normal":   {cad.Filter{Normal: &geom.Vec{2: 1}}, 2, 800},
		"inward":   {cad.Filter{Normal: &geom.Vec{2: -1}}, 1, 800},
		"extreme":  {cad.Filter{Extreme: &geom.Vec{2: 1}}, 1, 800 - 9*π},
		"radius":   {cad.Filter{Radius: new(0.003)}, 1, 30 * π},
		"sphere":   {cad.Filter{Type: "sphere", Radius: new(0.002)}, 1, 16 * π},
		"inside":   {cad.Filter{Inside: new(geom.Bound(geom.Vec{-0.003, -0.003, 0}, geom.Vec{0.003, 0.003, 0.005}))}, 2, 39 * π},
		"near":     {cad.Filter{Near: &geom.Vec{0.019, 0.005, 0.001}}, 1, 200},
		"tie":      {cad.Filter{Near: &geom.Vec{0.02, 0.01, 0}}, 2, 600},
		"of":       {cad.Filter{Of: []int{m.Of(2)[len(m.Of(2))-1].Solids[0]}}, 1, 16 * π},
		"no match": {cad.Filter{Radius: new(0.0031)}, 0, 0},
	} {
		c.filter.Dimension = 2
		matches, closest := m.Select(c.filter)
		area := 0.0
		for _, e := range matches {
			area += 1e6 * e.Measure
		}
		if near.Relative(t, name, area, c.area, 1e-6); len(matches) != c.count || c.count == 0 && closest[0].Type != "cylinder" {
			t.Errorf("%s: %v, closest %v", name, matches, closest)
		}
	}
	if len(m.Interfaces)+len(m.Misses) > 0 {
		t.Error("separate solids are said to touch")
	}
}

func meshOf(t *testing.T, m *cad.Model, path string, sizing cad.Sizing) *mesh.Mesh {
	t.Helper()
	built, err := session.Mesh(t.Context(), path, m, sizing)
	if err != nil {
		t.Fatal(err)
	}
	return built
}

// Gmsh's default algorithm cuts across curved faces that are narrower than a cell.
func TestNarrowCurvedFace(t *testing.T) {
	m, path := part(t, `extrude "distance":100,"profile":{"ellipse":[3250,2750]}`, `box "size":[4000,4000,400]`,
		`translate "input":"b","offset":[2000,2000,0]`, `intersect "inputs":["a","c"]`)
	built := meshOf(t, m, path, cad.Sizing{MaxSize: 0.25})
	near.Relative(t, "the volume", fem.Measure(built, built.Body()), π*3.25*2.75*0.1/4, 1e-5)
}

func TestRefinementAndEstimate(t *testing.T) {
	m, path := part(t, `box "size":[40,30,20]`)
	for dimension := range 4 {
		sizing := cad.Sizing{MaxSize: 0.004}
		region := mesh.Region{Dimension: max(dimension, 1), Tags: []int{1}}
		size := sizing.MaxSize
		if dimension > 0 {
			size = []float64{1: 0.0002, 2: 0.0008, 3: 0.002}[dimension]
			sizing.Refine = []cad.Refinement{{Region: region, Size: size}}
		}
		built := meshOf(t, m, path, sizing)
		near.Absolute(t, "log2 of the estimate over the count", math.Log2(m.Cells(sizing)/float64(built.CellCount())), 0, 1)
		nodes := built.Simplices(region)
		if longest := built.Nodes[nodes[0]].Sub(built.Nodes[nodes[1]]).Norm(); longest > 2.5*size {
			t.Errorf("an edge in dimension %d is %g long", dimension, longest)
		}
	}
}

// The manifest's volumes were measured with another program.
func TestRealFiles(t *testing.T) {
	const folder = "../../../shared/data/step"
	manifest, err := os.ReadFile(filepath.Join(folder, "manifest.tsv"))
	if err != nil {
		t.Skip("the real STEP files are in ../shared, which is absent")
	}
	for _, line := range strings.Split(strings.TrimSpace(string(manifest)), "\n")[1:] {
		row := strings.Split(line, "\t")
		t.Run(row[0], func(t *testing.T) {
			step, err := os.ReadFile(filepath.Join(folder, row[0]))
			if err != nil {
				t.Fatal(err)
			}
			m, _, err := load(t, step)
			if row[7] == "0" {
				if err == nil || !strings.Contains(err.Error(), "no solid") {
					t.Errorf("got %v", err)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			volume, _ := strconv.ParseFloat(row[9], 64)
			switch row[0] {
			case "screw-m6-thread.step":
				// The manifest has OpenCASCADE's integral over the whole thread. Its sum over
				// slabs of 1 mm, each with one turn, is 1.3% more.
				volume = 336.7362e-9
			case "cht-regions.step":
				// The cold plate and its coolant fill 300 × 200 × 20 mm with corners of radius
				// 10 mm. The manifest has OpenCASCADE's integrals of the two, which miss that by 0.1%.
				volume += 1e-9 * (20*(300*200-100*(4-π)) - (1_023_072.97 + 176_421.34))
			}
			near.Relative(t, "the volume", m.Total(3), volume, 1e-4)
			if touch := strings.HasPrefix(row[12], "yes"); strconv.Itoa(len(m.Of(3))) != row[7] || touch != (len(m.Interfaces) > 0) || m.Refusal() != "" {
				t.Errorf("%d solids with interfaces %v: %s", len(m.Of(3)), m.Interfaces, m.Refusal())
			}
			for _, face := range m.Of(2) {
				area := 0.0
				for _, tri := range face.Triangles {
					area += tri[1].Sub(tri[0]).Cross(tri[2].Sub(tri[0])).Norm() / 2
				}
				near.Relative(t, "the tessellated area of "+face.String(), area, face.Measure, 0.2)
			}
		})
	}
}

func FuzzHeader(f *testing.F) {
	f.Add([]byte("ISO-10303-21;#1=(GLOBAL_UNIT_ASSIGNED_CONTEXT((#2)));#2=(CONVERSION_BASED_UNIT('a',#3));#3=MEASURE_WITH_UNIT(LENGTH_MEASURE(2.),#2);/*'*/ENDSEC;END-ISO-10303-21;"))
	f.Fuzz(func(t *testing.T, file []byte) {
		header, _ := cad.ReadHeader(file)
		for _, u := range header.Units {
			if !(u.Metres > 0) {
				t.Errorf("the unit %v has no size", u)
			}
		}
	})
}
