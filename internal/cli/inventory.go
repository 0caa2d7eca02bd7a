package cli

import (
	"cmp"
	"fmt"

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
	p.notes(inv.Diagnostics)
}
