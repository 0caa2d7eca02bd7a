package study

import (
	"fmt"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/host"
	"github.com/proofload/proofload/internal/linalg/eigen"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/units"
)

// firstCells is about the size of an adaptive run's first mesh.
const firstCells = 5000

// order is that of the elements.
func (p *plan) order() int {
	if p.entry.quadratic {
		return 2
	}
	return p.Mesh.Order
}

// size turns the mesh settings into sizes.
func (p *plan) size() *fault.Error {
	m := p.Mesh
	if p.entry.quadratic && m.Order == 1 {
		m.Order = 2
		p.warn("quadratic_elements", "/mesh/elementOrder", "This physics has no stable linear element, so quadratic ones are used.")
	}
	// A linear mesh is the corners of the quadratic one that checks it.
	p.sizing = cad.Sizing{MaxSize: m.metres(m.MaxSize)}
	if p.adaptive() {
		// Curvature can multiply the count, so aim well below the budget.
		p.sizing = p.model.SizingFor(min(firstCells, float64(m.MaxUnknowns)/(8*p.unknownsPerCell(m.Order))))
	}
	if m.MinSize.Value > 0 {
		if p.sizing.MinSize = m.metres(m.MinSize); m.MaxSize.Value > 0 && p.sizing.MinSize > p.sizing.MaxSize {
			return invalid("minSize is larger than maxSize. Lower it or leave it out.").At("/mesh/minSize")
		}
		p.sizing.MaxSize = max(p.sizing.MaxSize, p.sizing.MinSize)
	}
	for i, refinement := range m.Refine {
		r, err := p.regions.get(refinement.Selection)
		if err != nil {
			return err.At("/mesh/refine/%d/selection", i)
		}
		p.sizing.Refine = append(p.sizing.Refine, cad.Refinement{Region: r, Size: m.metres(refinement.Size)})
	}
	for _, solid := range p.model.Of(3) {
		if size := solid.Bounds.Size(); m.MaxSize.Value > 0 && p.sizing.MaxSize > 1.001*slices.Min(size[:]) {
			p.warn("mesh_size_large", "/mesh/maxSize", "maxSize, %.4g mm, is more than the %.4g mm that solid %v measures one way. Check mesh.units.",
				1000*p.sizing.MaxSize, 1000*slices.Min(size[:]), &solid)
			break
		}
	}
	if m.Order == 1 && p.entry.components == 3 {
		p.warn("linear_elements", "/mesh/elementOrder", "Linear elements are far too stiff in bending: deflections and stresses can come out at half their true size. Use elementOrder 2.")
	}
	p.doubtInputs()
	return p.fits(p.model.Cells(p.sizing))
}

func (p *plan) unknownsPerCell(order int) float64 {
	return [2]float64{0.25, 1.8}[order-1] * float64(p.entry.components)
}

// unknowns counts those on a quadratic mesh, at the study's order.
func (p *plan) unknowns(m *mesh.Mesh) int {
	if p.order() == 1 {
		return p.entry.components * m.Vertices
	}
	if p.entry == laminarFlow {
		return p.entry.components*len(m.Nodes) + m.Vertices
	}
	return p.entry.components * len(m.Nodes)
}

// memory is the bytes that a job with so many cells needs.
func (p *plan) memory(cells float64) float64 {
	// The estimate of the error takes more than the solve: it has elements of one order more.
	bytes := float64(p.entry.cellBytes[1]) * [2]float64{1.3, 3}[p.order()-1]
	if p.modes > 0 {
		bytes += 8 * 9 * float64(eigen.Block(p.modes)) * p.unknownsPerCell(2)
	}
	return 200<<20 + cells*bytes
}

// fits refuses a mesh that the machine cannot hold, and names a size that it can.
func (p *plan) fits(cells float64) *fault.Error {
	const gib, mostCells = 1 << 30, 1e8
	room := 0.85 * float64(host.Memory())
	if p.memory(cells) <= room && cells <= mostCells {
		return nil
	}
	factor, excess := 1.0, cells/p.model.Cells(p.sizing)
	for n := cells; (p.memory(1.3*n) > room || 1.3*n > mostCells) && n > 1; n = excess * p.model.Cells(p.sizing.Scaled(factor)) {
		factor *= 1.05
	}
	size := units.Must(p.Mesh.Units).FromSI(factor * p.sizing.MaxSize)
	remedy := fmt.Sprintf("A maxSize of %g %s fits.", units.Round(1.05*size, 2), p.Mesh.Units)
	if plain := (cad.Sizing{MaxSize: p.sizing.MaxSize}); len(p.sizing.Refine) > 0 && p.model.Cells(plain) < cells/2 {
		remedy = fmt.Sprintf("It fits with maxSize and each size in refine %g times as large.", math.Ceil(10*factor)/10)
	}
	return fault.New(fault.TooLarge, "This mesh would have about %.2g elements and need about %.3g GiB of memory, and the machine has %.3g GiB. %s",
		cells, p.memory(cells)/gib, float64(host.Memory())/gib, remedy).At("/mesh/maxSize")
}
