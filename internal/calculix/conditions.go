package calculix

import (
	"math"
	"slices"

	"github.com/proofload/proofload/internal/geom"
)

// StefanBoltzmann is the constant that decks state, in W/(m² K⁴).
const StefanBoltzmann = 5.670374419e-8

// freedoms gives CalculiX's number for each component.
func (d *Deck) freedoms() []int {
	if d.Analysis == Heat {
		return []int{11}
	}
	return []int{1, 2, 3}
}

// term is one of a sum that is zero. The first is eliminated, so it may be first only once.
type term struct {
	node   int32
	dof    int
	factor float64
}

func (w *writer) equation(terms []term) {
	w.line("*EQUATION\n%d", len(terms))
	for _, t := range terms {
		w.line("%d,%d,%s", t.node+1, t.dof, number(t.factor))
	}
}

// negligible is the rounding in an entry of a projection.
const negligible = 1e-9

// reduce brings the conditions to reduced echelon form, and returns the pivots. Row p
// then gives component p in terms of those that are no pivots. The matrix is positive
// semidefinite, so the largest entry that is left always lies on the diagonal.
func (h *Held) reduce() (pivots []int) {
	for range 3 {
		p := -1
		for i := range 3 {
			if !slices.Contains(pivots, i) && h.Span[i][i] > negligible && (p < 0 || h.Span[i][i] > h.Span[p][p]) {
				p = i
			}
		}
		if p < 0 {
			break
		}
		h.Span[p], h.Value[p] = h.Span[p].Scale(1/h.Span[p][p]), h.Value[p]/h.Span[p][p]
		for i := range 3 {
			if factor := h.Span[i][p]; i != p {
				h.Span[i], h.Value[i] = h.Span[i].AddScaled(-factor, h.Span[p]), h.Value[i]-factor*h.Value[p]
			}
		}
		pivots = append(pivots, p)
	}
	slices.Sort(pivots)
	return pivots
}

// supports holds components along the axes as boundaries, and other directions by equations.
func (w *writer) supports() {
	var fixed []term // with the value as the factor
	dofs := w.freedoms()
	for _, h := range w.Held {
		for _, p := range h.reduce() {
			terms := []term{{h.Node, dofs[p], 1}}
			for i, dof := range dofs {
				if i != p && math.Abs(h.Span[p][i]) > negligible {
					terms = append(terms, term{h.Node, dof, h.Span[p][i]})
				}
			}
			if len(terms) == 1 {
				fixed = append(fixed, term{h.Node, dofs[p], h.Value[p]})
				continue
			}
			if h.Value[p] != 0 { // an equation has no right-hand side, so a spare node carries it
				w.line("*NODE")
				spare := w.node(w.Mesh.Nodes[h.Node])
				terms, fixed = append(terms, term{spare, 1, -1}), append(fixed, term{spare, 1, h.Value[p]})
			}
			w.equation(terms)
		}
	}
	if w.Analysis == Heat {
		w.line("*PHYSICAL CONSTANTS,ABSOLUTE ZERO=0,STEFAN BOLTZMANN=%s", number(StefanBoltzmann))
		w.line("*INITIAL CONDITIONS,TYPE=TEMPERATURE\nNALL,%s", number(w.Start))
		if w.Tied() {
			w.line("MIDDLES,%s", number(w.Start))
		}
	}
	if w.line("*STEP"); fixed != nil {
		w.line("*BOUNDARY")
	}
	for _, f := range fixed {
		w.line("%d,%d,%[2]d,%s", f.node+1, f.dof, number(f.factor))
	}
}

// step writes the rest of the step that supports has opened.
func (w *writer) step() {
	keyword, field, reaction, derived := "*CLOAD", "U", "RF", "S"
	switch w.Analysis {
	case Static:
		w.line("*STATIC")
	case Frequency:
		w.line("*FREQUENCY\n%d", w.Modes)
	case Heat:
		keyword, field, reaction, derived = "*CFLUX", "NT", "RFL", "HFL"
		w.line("*CONTROLS,PARAMETERS=FIELD\n1E-7,1E-7")
		w.line("*HEAT TRANSFER,STEADY STATE\n1.,1.")
	}
	for _, load := range w.Loads {
		w.comment(load.Comment)
		w.line("%s", keyword)
		for i, node := range load.Nodes {
			for c, dof := range w.freedoms() {
				if value := load.Values[i][c]; value != 0 {
					w.line("%d,%d,%s", node+1, dof, number(value))
				}
			}
		}
	}
	if down := w.Gravity.Unit(); w.Gravity != (geom.Vec{}) {
		w.line("*DLOAD\nEALL,GRAV,%s,%s,%s,%s", number(w.Gravity.Norm()), number(down[0]), number(down[1]), number(down[2]))
	}
	w.films()
	w.line("*NODE FILE\n%s\n*EL FILE\n%s", field, derived)
	if w.Analysis != Frequency {
		w.line("*NODE PRINT,NSET=NALL\n%s", field)
		for i, set := range w.Sets {
			if set.Held {
				w.line("*NODE PRINT,NSET=%s,TOTALS=ONLY\n%s", w.name(i), reaction)
			}
		}
	}
	w.line("*END STEP")
}

// sideWithout gives CalculiX's number for the side of a cell that lacks each corner.
var sideWithout = [4]int{3, 4, 2, 1}

func (w *writer) films() {
	for i, f := range w.Films {
		keyword, label := "*FILM", 'F'
		if f.Radiates {
			keyword, label = "*RADIATE", 'R'
		}
		if i == 0 || f.Radiates != w.Films[i-1].Radiates {
			w.line("%s", keyword)
		}
		apex := slices.IndexFunc(w.Mesh.Cell(int(f.Cell)), func(node int32) bool { return !slices.Contains(f.Corners[:], node) })
		w.line("%d,%c%d,%s,%s", f.Cell+1, label, sideWithout[apex], number(f.Ambient), number(f.Coefficient))
	}
}
