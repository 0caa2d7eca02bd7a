package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/study"
)

func (p *page) inventory(inv study.Inventory, entities []study.Queried) {
	p.line("Solids: %d, faces: %d, edges: %d. The file is in %s.", inv.SolidCount, inv.FaceCount, inv.EdgeCount, inv.SourceUnits)
	p.line("From %s to %s.", geom.Vec(inv.Bounds[:3]).Place(), geom.Vec(inv.Bounds[3:]).Place())
	p.table("Id,Type,Centre (mm),Size,Normal or axis,Radius (mm),Label", each(entities, func(e study.Queried) []string {
		direction, radius := "", ""
		if d := cmp.Or(e.Normal, e.Axis); d != (geom.Vec{}) {
			direction = triple(d)
		}
		if e.Radius > 0 {
			radius = fmt.Sprintf("%.5g", 1000*e.Radius)
		}
		size := e.Measure.Value * [4]float64{1, 1e3, 1e6, 1e9}[e.Dimension]
		return []string{e.ID, cmp.Or(e.Type, "solid"), triple(e.Center.Scale(1000)), amount(&size, "m"+e.Measure.Units), direction, radius, e.Label}
	}))
	p.table("Part,Solids", each(inv.Parts, func(part study.Part) []string { return []string{part.Name, strings.Join(part.Solids, " ")} }))
	p.table("Bonded,Area,Faces", each(inv.Interfaces, func(i study.Interface) []string {
		return []string{strings.Join(i.Solids[:], " "), amount(new(1e6*i.Area), "mm2"), strings.Join(i.Faces, " ")}
	}))
	p.table("Overlap,Volume,At (mm)", each(inv.Overlaps, func(o study.Overlap) []string {
		return []string{strings.Join(o.Solids[:], " "), amount(new(1e9*o.Volume), "mm3"), triple(o.At.Scale(1000))}
	}))
	p.table("Near miss,Gap,At (mm)", each(inv.NearMisses, func(m study.NearMiss) []string {
		return []string{strings.Join(m.Solids[:], " "), amount(new(1e3*m.Gap), "mm"), triple(m.At.Scale(1000))}
	}))
	p.notes(inv.Diagnostics)
}
