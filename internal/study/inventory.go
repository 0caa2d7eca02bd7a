package study

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/store"
	"github.com/proofload/proofload/internal/units"
)

// Inventory lists a model's faces and solids, in metres.
type Inventory struct {
	Protocol      int     `json:"protocol"`
	GmshVersion   string  `json:"gmshVersion"`
	SourceUnits   string  `json:"sourceUnits"`
	ScaleToMeters float64 `json:"scaleToMeters"`
	IDScheme      string  `json:"idScheme"`
	Frame         struct {
		ID         string   `json:"id"`
		Units      string   `json:"units"`
		Origin     geom.Vec `json:"origin"`
		Axes       geom.Mat `json:"axes"`
		Handedness string   `json:"handedness"`
	} `json:"frame"`
	Bounds      [6]float64 `json:"bounds"`
	SolidCount  int        `json:"solidCount"`
	FaceCount   int        `json:"faceCount"`
	EdgeCount   int        `json:"edgeCount"`
	Diagnostics []string   `json:"diagnostics"`
	Caps        []string   `json:"caps,omitempty"` // the faces that close a fluid's openings
	Assembly
	Entities []Listed `json:"entities"`
}

// Shape is what both forms of an entity have.
type Shape struct {
	ID        string     `json:"id"`
	Dimension int        `json:"dimension"`
	Label     string     `json:"label"`
	Type      string     `json:"type,omitzero"`
	Normal    geom.Vec   `json:"normal,omitzero"`
	Axis      geom.Vec   `json:"axis,omitzero"`
	Radius    float64    `json:"radius,omitzero"`
	Bounds    [6]float64 `json:"bounds"`
	Center    geom.Vec   `json:"center"`
	Solids    []int      `json:"adjacentVolumes"`
}

// Listed is an entity of an inventory.
type Listed struct {
	Shape
	Tag          int     `json:"tag"`
	Measure      float64 `json:"measure"`
	MeasureUnits string  `json:"measureUnits"`
}

// Queried is an entity of a page.
type Queried struct {
	Shape
	Measure units.Quantity `json:"measure"`
}

type inspectionFile struct {
	store.Record
	Source    store.Ref `json:"source"`
	Fluid     bool      `json:"fluid,omitzero"` // it lists a passage of the source
	Inventory Inventory `json:"inventory"`
	Edges     []Listed  `json:"edges"`
}

func boundsOf(b geom.Box, size float64) [6]float64 {
	lo, hi := rounded(b.Min, size), rounded(b.Max, size)
	return [6]float64{lo[0], lo[1], lo[2], hi[0], hi[1], hi[2]}
}

func newInspection(g geometry) inspectionFile {
	m, size := g.model, g.model.Bounds().Size().Norm()
	inv := Inventory{
		Protocol: 1, GmshVersion: m.GmshVersion, SourceUnits: m.Unit.Name, ScaleToMeters: m.Unit.Metres, IDScheme: "gmsh-occ-import-v1",
		Bounds: boundsOf(m.Bounds(), size), SolidCount: len(m.Of(3)), FaceCount: len(m.Of(2)), EdgeCount: len(m.Of(1)), Diagnostics: m.Diagnostics,
		Assembly: newAssembly(m),
	}
	for _, tag := range m.Caps {
		inv.Caps = append(inv.Caps, m.Find(2, tag).ID())
	}
	inv.Frame.ID, inv.Frame.Units, inv.Frame.Axes, inv.Frame.Handedness = "step-world-si", "m", geom.Identity, "right"
	listed := func(e cad.Entity) Listed {
		return Listed{
			Shape{e.ID(), e.Dimension, e.Label, e.Type, rounded(e.Normal, 1), rounded(e.Axis, 1), units.Round(e.Radius, 9), boundsOf(e.Bounds, size), rounded(e.Centroid, size), e.Solids},
			e.Tag, units.Round(e.Measure, 12), [4]string{1: "m", 2: "m2", 3: "m3"}[e.Dimension],
		}
	}
	file := inspectionFile{Record: store.Record{Format: store.Format}, Source: g.Source, Inventory: inv}
	for _, e := range m.Entities {
		if e.Dimension == 1 {
			file.Edges = append(file.Edges, listed(e))
		} else {
			file.Inventory.Entities = append(file.Inventory.Entities, listed(e))
		}
	}
	return file
}

// InspectArgs names a STEP file.
type InspectArgs struct {
	URI      string     `json:"uri,omitzero" doc:"A STEP file, as a path or a file: URI. Give this or source."`
	Source   *store.Ref `json:"source,omitzero" doc:"A STEP file that was inspected before."`
	Seed     *[3]string `json:"seed,omitzero" doc:"A point in a passage, such as [\"0 mm\", \"5 mm\", \"2 mm\"]: list the fluid there and its caps, as model.fluid makes them."`
	Openings []string   `json:"openings,omitzero" pattern:"^2:[1-9][0-9]{0,8}$" doc:"With seed, ids of the part's faces whose holes are capped."`
	All      bool       `json:"all,omitzero" doc:"List every face and solid, however long the result gets."`
}

// Inspection describes a STEP file.
type Inspection struct {
	Source     store.Ref   `json:"source"`
	Inspection store.Ref   `json:"inspection"`
	NextCursor string      `json:"nextCursor,omitzero"` // for query_model, if faces were left out
	Inventory  Inventory   `json:"inventory"`
	Logs       []store.Ref `json:"logs"`
}

// Inspect imports a STEP file and lists its faces and solids.
func (s Service) Inspect(ctx context.Context, args InspectArgs) (Inspection, error) {
	if (args.URI == "") == (args.Source == nil) {
		return Inspection{}, fault.New(fault.InvalidInput, "Neither or both of uri and source are given. Give exactly one.")
	}
	model, err := s.freeze(Model{Path: args.URI, Source: args.Source})
	if err != nil {
		return Inspection{}, err
	}
	if model.Fluid, err = args.fluid(); err != nil {
		return Inspection{}, err
	}
	g, err := s.load(ctx, model)
	if err != nil {
		return Inspection{}, err
	}
	file := newInspection(g)
	if file.Fluid = model.Fluid != nil; file.Fluid {
		file.Source = *model.Source
	}
	out := Inspection{Source: file.Source, Inventory: file.Inventory}
	if out.Inspection, err = s.Jobs.Store.PutJSON("inspection.json", file); err != nil || args.All || sizeOf(out) <= budget {
		return out, err
	}
	inv := &out.Inventory
	faces, solids := inv.Entities[:inv.FaceCount], inv.Entities[inv.FaceCount:]
	var notes []string
	inv.Assembly, notes = inv.within(budget / 2)
	inv.Entities, inv.Diagnostics = nil, append(inv.Diagnostics, notes...)
	room := budget - sizeOf(out) - 250
	solids = solids[:fitting(solids, room/2)]
	faces = faces[:fitting(faces, room-sizeOf(solids))]
	inv.Entities, out.NextCursor = slices.Concat(faces, solids), strconv.Itoa(len(faces))
	inv.Diagnostics = append(inv.Diagnostics, fmt.Sprintf("Only %d of %d faces and %d of %d solids are listed here. Page on with query_model and nextCursor, select with where, or set all.",
		len(faces), inv.FaceCount, len(solids), inv.SolidCount))
	return out, nil
}

// fitting returns how many of the first items fit in some bytes, and at least one.
func fitting[T any](items []T, room int) int {
	for i, item := range items {
		if room -= sizeOf(item) + 1; room < 0 {
			return max(i, 1)
		}
	}
	return len(items)
}

// page returns the items from a cursor on, and the cursor of the rest. Without a
// limit it gives up to 50, as far as the budget allows.
func page[T any](items []T, cursor string, limit int) ([]T, string, error) {
	first, err := strconv.Atoi(cursor)
	if cursor != "" && (err != nil || first < 0 || first > len(items)) {
		return nil, "", fault.New(fault.InvalidInput, "The cursor %.20q is not one of this list. Give the nextCursor of the last page, or none.", cursor).At("/cursor")
	}
	if items = items[first:]; limit == 0 {
		limit = min(50, fitting(items, budget))
	}
	if limit >= len(items) {
		return items, "", nil
	}
	return items[:limit], strconv.Itoa(first + limit), nil
}

// QueryArgs asks for a page of entities.
type QueryArgs struct {
	Model     store.Ref `json:"model" doc:"The inspection reference from inspect_model."`
	Dimension int       `json:"dimension,omitzero" range:"[1,3]" doc:"1 edges, 2 faces, 3 solids. Without it, faces and then solids."`
	Cursor    string    `json:"cursor,omitzero" doc:"The nextCursor of the last page."`
	Limit     int       `json:"limit,omitzero" range:"[1,200]" doc:"Without it, up to 50 that fit in 10 KB."`
}

// EntityPage is part of a model's entities.
type EntityPage struct {
	Entities   []Queried `json:"entities"`
	NextCursor string    `json:"nextCursor,omitzero"`
}

// Query pages through an inspection.
func (s Service) Query(_ context.Context, args QueryArgs) (out EntityPage, err error) {
	var file inspectionFile
	if err := s.Jobs.Store.ReadRefJSON(s.Inputs, args.Model, &file); err != nil {
		return out, err
	}
	if file.Inventory.Protocol == 0 {
		return out, fault.New(fault.InvalidInput, "The reference is not an inspection. Give the \"inspection\" that inspect_model returned.").At("/model")
	}
	for _, e := range slices.Concat(file.Edges, file.Inventory.Entities) {
		if e.Dimension == args.Dimension || args.Dimension == 0 && e.Dimension > 1 {
			out.Entities = append(out.Entities, Queried{e.Shape, units.Quantity{Value: e.Measure, Units: e.MeasureUnits}})
		}
	}
	out.Entities, out.NextCursor, err = page(out.Entities, args.Cursor, args.Limit)
	return out, err
}
