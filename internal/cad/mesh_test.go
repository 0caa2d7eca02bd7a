package cad_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/cadtest"
	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/near"
)

// assembly takes the operations of each solid, joined by semicolons.
func assembly(t *testing.T, solids ...string) (*cad.Model, string) {
	t.Helper()
	var files []string
	for _, operations := range solids {
		step, err := build(strings.Split(operations, "; ")...)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, string(step))
	}
	m, path, err := load(t, []byte(cadtest.Join(files...)))
	if err != nil {
		t.Fatal(err)
	}
	return m, path
}

const (
	bored  = `box "size":[40,40,10]; cylinder "radius":%g,"height":20; translate "input":"b","offset":[%g,0,-10]; subtract "inputs":["a","c"]`
	turned = `; rotate "input":"%c","axis_start":[0,0,0],"axis_end":[0,0,1],"angle":37`
)

func TestAwkwardParts(t *testing.T) {
	for name, c := range map[string]struct {
		solids []string
		volume float64 // in mm³
		most   int     // cells
	}{
		"thin shell":  {[]string{`sphere "radius":50; sphere "radius":49; subtract "inputs":["a","b"]`}, 4 * π / 3 * (125000 - 117649), 12_000},
		"tiny fillet": {[]string{`cylinder "radius":50,"height":40; fillet "input":"a","radius":0.1,"edges":"all"`}, 1e5 * π, 35_000},
		"needle":      {[]string{`cone "radius1":5,"radius2":0,"height":60`}, 500 * π, 15_000},
		"ligament":    {[]string{fmt.Sprintf(bored, 10.0, 9.99)}, 16000 - 1000*π, 10_000},
		"tiny void":   {[]string{cube + `; sphere "radius":0.005; subtract "inputs":["a","b"]`}, 1000, 8_000},
		"bolt in a clearance": {[]string{fmt.Sprintf(bored, 5.01, 0.0),
			`cylinder "radius":5,"height":25; translate "input":"a","offset":[0,0,-20]; cylinder "radius":8,"height":5; translate "input":"c","offset":[0,0,5]; union "inputs":["b","d"]` + fmt.Sprintf(turned, 'e'),
		}, 16000 + π*(625+320-251.001), 10_000},
	} {
		t.Run(name, func(t *testing.T) {
			m, path := assembly(t, c.solids...)
			built := meshOf(t, m, path, m.SizingFor(5000))
			// Six quadratic elements round a circle miss its area by 0.2%, and fourteen by 0.01%.
			near.Relative(t, "the volume", 1e9*fem.Measure(built, built.Body()), c.volume, 1e-3)
			for cell := range built.CellCount() {
				if !(built.Validity(cell) > 0) {
					t.Fatalf("cell %d may be inverted", cell)
				}
			}
			if built.CellCount() > c.most {
				t.Errorf("there are %d cells", built.CellCount())
			}
		})
	}
}

// A pin fills a bore and stands out at both ends. Their seams do not meet.
func TestBondedFacesKeepTheirTags(t *testing.T) {
	m, path := assembly(t, fmt.Sprintf(bored, 5.0, 0.0), `cylinder "radius":5,"height":30; translate "input":"a","offset":[0,0,-12]`+fmt.Sprintf(turned, 'b'))
	if len(m.Interfaces) != 1 {
		t.Fatal(m.Interfaces, m.Refusal())
	}
	near.Relative(t, "the interface", m.Interfaces[0].Area, 100e-6*π, 1e-6)
	built := meshOf(t, m, path, m.SizingFor(2000))
	bore := mesh.Region{Dimension: 2, Tags: m.Interfaces[0].Faces[:1], Whole: true}
	refined := meshOf(t, m, path, cad.Sizing{MaxSize: 0.005, Refine: []cad.Refinement{{Region: bore, Size: 0.001}}})
	// A facet of that size has an area of √3/4 mm².
	near.Relative(t, "the facets in the bore", float64(len(refined.Simplices(bore))/6), 100*π/0.433, 0.3)
	split, _ := fem.NewSpace(built).Split()
	for _, grid := range []*mesh.Mesh{built, split, refined} {
		for _, e := range slices.Concat(m.Of(1), m.Of(2)) {
			measure, centre := fem.Centroid(grid, mesh.Region{Dimension: e.Dimension, Tags: []int{e.Tag}, Whole: true})
			near.Relative(t, "the measure of "+e.String(), measure, e.Measure, 1e-3)
			near.Absolute(t, "the centre of "+e.String(), centre.Sub(e.Centroid).Norm(), 0, 1e-5)
		}
		// By the divergence theorem, each solid's own facets enclose its volume.
		for _, solid := range m.Of(3) {
			skin := mesh.Region{Dimension: 2, Whole: true}
			for _, face := range m.Skin(solid.Tag) {
				skin.Tags = append(skin.Tags, face.Tag)
				near.Absolute(t, "the exposed area", fem.Measure(grid, mesh.Region{Dimension: 2, Tags: []int{face.Tag}}), m.ExposedArea(face.Tag), 1e-3*face.Measure)
			}
			near.Relative(t, "the volume", fem.Integrate(grid, skin, func(p *fem.Point) geom.Vec { return geom.Vec{p.X.Dot(p.Normal) / 3} })[0], solid.Measure, 1e-3)
		}
	}
}

// Points are put a little off each shape, all the way round and so across its seam.
func TestProject(t *testing.T) {
	ellipse := func(a float64) (on, normal geom.Vec) {
		return geom.Vec{8 * math.Cos(a), 3 * math.Sin(a), 4}, geom.Vec{3 * math.Cos(a), 8 * math.Sin(a)}.Unit()
	}
	for name, c := range map[string]struct {
		operation string
		dimension int
		near      geom.Vec
		at        func(angle float64) (on, normal geom.Vec)
	}{
		"sphere, through the poles": {`sphere "radius":5`, 2, geom.Vec{}, func(a float64) (on, normal geom.Vec) {
			normal = geom.Vec{math.Cos(a) * math.Cos(1e-3), math.Cos(a) * math.Sin(-1e-3), math.Sin(a)}
			return normal.Scale(5), normal
		}},
		"cone": {`cone "radius1":4,"radius2":0,"height":3`, 2, geom.Vec{2: 3}, func(a float64) (on, normal geom.Vec) {
			return geom.Vec{2 * math.Cos(a), 2 * math.Sin(a), 1.5}, geom.Vec{0.6 * math.Cos(a), 0.6 * math.Sin(a), 0.8}
		}},
		"spline face": {`loft "profiles":[{"ellipse":[8,3]},{"origin":[0,0,9],"ellipse":[8,3]}]`, 2, geom.Vec{0, 3, 4}, ellipse},
		"thin leaning blade": {`loft "ruled":true,"profiles":[{"ellipse":[8,0.5]},{"origin":[0,30,90],"ellipse":[8,0.5]}]`, 2, geom.Vec{0, 15.5, 45}, func(a float64) (on, normal geom.Vec) {
			a = math.Floor(a/π)*π + 0.5 + 2*(a/π-math.Floor(a/π)) // clear of the sharp edges
			z := 45 + 40*math.Sin(37*a)
			return geom.Vec{8 * math.Cos(a), 0.5*math.Sin(a) + z/3, z}, geom.Vec{0.5 * math.Cos(a), 8 * math.Sin(a), -8 * math.Sin(a) / 3}.Unit()
		}},
		"closed edge": {`extrude "distance":4,"profile":{"ellipse":[8,3]}`, 1, geom.Vec{0, 3, 4}, ellipse},
	} {
		t.Run(name, func(t *testing.T) {
			m, path := part(t, c.operation)
			entities, _ := m.Select(cad.Filter{Dimension: c.dimension, Near: new(c.near.Scale(1e-3))})
			foot, angles := cad.Foot{Dimension: c.dimension, Tag: entities[0].Tag}, []float64{-1e-3, -1e-7, 1e-7, 1e-3}
			for i := range 100 {
				angles = append(angles, 2*π*float64(i)/100)
			}
			for i, a := range angles {
				on, normal := c.at(a)
				foot.Points = append(foot.Points, on.AddScaled(0.2*math.Sin(float64(i)), normal).Scale(1e-3))
			}
			feet, err := session.Project(t.Context(), path, []cad.Foot{foot})
			if err != nil {
				t.Fatal(err)
			}
			// A loft only approximates its ellipses, to about this many millimetres.
			tolerance := map[bool]float64{false: 1e-6, true: 2e-3}[entities[0].Type == "bspline"]
			for i, a := range angles {
				on, normal := c.at(a)
				near.Absolute(t, fmt.Sprint("the miss at ", a), feet[0].Points[i].Scale(1e3).Sub(on).Norm(), 0, tolerance)
				if c.dimension == 2 {
					near.Absolute(t, fmt.Sprint("the normal's error at ", a), feet[0].Normals[i].Cross(normal).Norm()+1-feet[0].Normals[i].Norm(), 0, 5*tolerance)
				}
			}
		})
	}
}

func TestNotesOnWhatIsLeftOut(t *testing.T) {
	step, err := os.ReadFile("../../../shared/data/step/baffle-solid-and-sheet.step")
	if err != nil {
		t.Skip("the real STEP files are in ../shared, which is absent")
	}
	linked := strings.Replace(string(step), "DATA;", "DATA;\n#99001=DOCUMENT_TYPE('');\n#99002=DOCUMENT_FILE('lid.stp','','',#99001,'',$);", 1)
	m, _, err := load(t, []byte(linked))
	if err != nil {
		t.Fatal(err)
	}
	if notes := strings.Join(m.Diagnostics, " "); !strings.Contains(notes, "Loose sheets are ignored, and the file has 1") || !strings.Contains(notes, "other files") {
		t.Error(notes)
	}
}
