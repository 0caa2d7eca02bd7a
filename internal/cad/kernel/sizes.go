package kernel

import (
	"math"
	"slices"
	"strconv"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/geom"
)

// sizes is the field h(x) = min over sources of size + growth × distance, in metres.
type sizes struct {
	largest float64
	tips    []tip
	sources []geom.Triangle
	wanted  []float64
	last    int             // the source that last decided
	nest    *geom.Hierarchy // of the sources, once asked for
}

// newSizes takes the sources from a model's features.
func newSizes(m *cad.Model, s cad.Sizing) *sizes {
	f := &sizes{largest: s.MaxSize}
	for i := range m.Entities {
		e := &m.Entities[i]
		f.sharpen(e)
		wanted := make([]float64, len(e.Tiles))
		for k := range e.Tiles {
			wanted[k] = s.On(e, &e.Tiles[k])
		}
		if len(wanted) > 0 && slices.Max(wanted) < 1.1*slices.Min(wanted) {
			for _, t := range e.Triangles { // these are fewer
				f.add(t, slices.Min(wanted))
			}
			continue
		}
		for k, size := range wanted {
			f.add(e.Tiles[k].Triangle, size)
		}
	}
	for _, r := range s.Refine {
		for _, tag := range r.Tags {
			parts := []*cad.Entity{m.Find(r.Dimension, tag)}
			if r.Dimension == 3 {
				parts = m.Skin(tag)
			}
			for _, part := range parts {
				for _, t := range part.Triangles {
					if s.PerCircle > 0 { // otherwise Gmsh grades the inside by itself
						f.add(t, r.Size)
					}
				}
			}
		}
	}
	return f
}

// tip is the end of a slender cone. Whatever the size, near enough to the apex fewer than
// three elements fit round it, and they fold flat. So it is left as one fan of needles.
type tip struct {
	apex  geom.Vec
	reach float64
}

// sharpen notes the tip of a face, if it has one, and puts enough elements round the rest.
func (f *sizes) sharpen(e *cad.Entity) {
	if e.Type != "cone" || len(e.Triangles) == 0 || math.Abs(e.Triangles[0].Area().Unit().Dot(e.Axis)) > 0.5 {
		return
	}
	size := e.Bounds.Size().Norm()
	for _, t := range e.Triangles {
		for _, p := range t {
			if p.Sub(e.Origin).Across(e.Axis).Norm() < 1e-6*size {
				f.tips = append(f.tips, tip{p, min(f.largest/2, size/4)})
				for _, tile := range e.Tiles {
					f.add(tile.Triangle, 0.7*tile.Radius)
				}
				return
			}
		}
	}
}

func (f *sizes) add(source geom.Triangle, size float64) {
	if size < f.largest && f.tipAt(source.Centre()) == nil {
		f.sources, f.wanted, f.nest = append(f.sources, source), append(f.wanted, size), nil
	}
}

func (f *sizes) tipAt(p geom.Vec) *tip {
	for i, t := range f.tips {
		if p.Sub(t.apex).Norm() < t.reach {
			return &f.tips[i]
		}
	}
	return nil
}

func (f *sizes) at(p geom.Vec) float64 {
	if f.tipAt(p) != nil {
		return f.largest
	}
	if f.nest == nil {
		f.nest = geom.Nest(f.sources, f.wanted)
	}
	// A source that lowers the size by a fiftieth or less is not worth finding.
	least := f.largest
	if len(f.sources) > 0 { // the mesher asks about one neighbourhood after another
		least = min(least, f.wanted[f.last]+cad.FeatureGrowth*f.sources[f.last].Distance(p))
	}
	f.nest.Least(least, func(b geom.Box) float64 { return cad.FeatureGrowth*b.Distance(p) + 0.02*least }, func(i int) float64 {
		if f.wanted[i] < 0.98*least {
			if size := f.wanted[i] + cad.FeatureGrowth*f.sources[i].Distance(p); size < least {
				least, f.last = size, i
			}
		}
		return least
	})
	return least
}

// refine holds each refinement's size on its entities and lets it grow with the
// distance from their edges. Away from edges Gmsh grades the inside by itself.
func (k *kernel) refine(s cad.Sizing, o origins) {
	var fields []float64
	for _, r := range s.Refine {
		size := r.Size * millimetres
		var tags [4][]float64
		longest := 0.0
		var collect func(e gmsh.Entity)
		collect = func(e gmsh.Entity) {
			if slices.Contains(tags[e.Dim], float64(e.Tag)) {
				return
			}
			tags[e.Dim] = append(tags[e.Dim], float64(e.Tag))
			if e.Dim == 1 {
				longest = max(longest, k.Measure(e))
				return
			}
			_, boundary := k.Adjacent(e)
			for _, tag := range boundary {
				collect(gmsh.Entity{Dim: e.Dim - 1, Tag: tag})
			}
		}
		for _, e := range k.Entities(r.Dimension) {
			if slices.ContainsFunc(o.of(e), func(o cad.Origin) bool { return slices.Contains(r.Tags, o.Tag) }) {
				collect(e)
			}
		}
		samples := "NumPointsPerCurve"
		if k.Since(9) {
			samples = "Sampling"
		}
		distance := k.AddField(gmsh.Field{Type: "Distance", Numbers: gmsh.Options{samples: math.Ceil(2*longest/size) + 3}, Lists: map[string][]float64{"CurvesList": tags[1]}})
		constant := k.AddField(gmsh.Field{Type: "MathEval", Formula: strconv.FormatFloat(size, 'f', -1, 64)})
		largest := max(size, s.MaxSize*millimetres)
		fields = append(fields,
			k.AddField(gmsh.Field{Type: "Threshold", Numbers: gmsh.Options{
				"InField": distance, "SizeMin": size, "SizeMax": largest, "DistMin": size, "DistMax": 2*size + (largest-size)/cad.Growth,
			}}),
			k.AddField(gmsh.Field{Type: "Restrict", Numbers: gmsh.Options{"InField": constant}, Lists: map[string][]float64{
				"CurvesList": tags[1], "SurfacesList": tags[2], "VolumesList": tags[3],
			}}))
	}
	if fields != nil {
		k.UseField(k.AddField(gmsh.Field{Type: "Min", Lists: map[string][]float64{"FieldsList": fields}}))
	}
}
