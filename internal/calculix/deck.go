// Package calculix writes input decks for CalculiX, in SI. The format is that of the
// CalculiX CrunchiX User's Manual, https://www.dhondt.de, as of version 2.20.
//
// Node and element numbers are the mesh's, plus one. Loads are written as their
// integrals against the shape functions, so that any distribution is kept.
package calculix

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// Analysis is the kind of step.
type Analysis int

// The analyses.
const (
	Static Analysis = iota
	Frequency
	Heat
)

// Deck is a problem on a mesh.
type Deck struct {
	Analysis
	Comments  []string
	Mesh      *mesh.Mesh
	Sets      []Set
	Materials []Material // of each solid
	Held      []Held
	Loads     []Load
	Gravity   geom.Vec
	Modes     int
	Films     []Film
	Start     float64 // the temperature that radiation is iterated from
}

// Set is a selection, which becomes a node set.
type Set struct {
	mesh.Group
	Held bool // its reaction is printed
}

// Material is isotropic. What is zero is left out.
type Material struct {
	Young, Poisson, Density float64
	Conductivity            geom.Vec // along each axis
}

// Held is a node with Span·u = Value. A temperature is the first component.
type Held struct {
	Node  int32
	Span  geom.Mat // a projection
	Value geom.Vec
}

// Load is forces, or rates of heat, at nodes.
type Load struct {
	Comment string
	Nodes   []int32
	Values  []geom.Vec
}

// Film is one facet that exchanges heat with its surroundings.
type Film struct {
	Cell                 int32
	Corners              [3]int32
	Coefficient, Ambient float64
	Radiates             bool // Coefficient is an emissivity
}

type writer struct {
	out *bufio.Writer
	*Deck
	nodes int32 // written so far
}

func (w *writer) line(format string, args ...any) {
	_, _ = fmt.Fprintf(w.out, format+"\n", args...) // Flush reports a failure
}

// number fits the 20 characters that CalculiX reads of a field.
func number(v float64) string { return strconv.FormatFloat(v, 'E', 12, 64) }

// comment keeps any text from being read as input, by its line ends or its length.
func (w *writer) comment(text string) {
	const width = 120
	letters := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text))
	for len(letters) > 0 {
		n := min(width, len(letters))
		for n < len(letters) && n > width/2 && letters[n-1] != ' ' {
			n--
		}
		w.line("** %s", string(letters[:n]))
		letters = letters[n:]
	}
}

// numbers writes nodes, as many on a line as fit.
func (w *writer) numbers(prefix string, nodes []int32) {
	for part := range slices.Chunk(nodes, 10) {
		text := []byte(prefix)
		for _, node := range part {
			text = append(strconv.AppendInt(text, int64(node)+1, 10), ',')
		}
		w.line("%s", text[:len(text)-1])
	}
}

// node writes a further node, and returns its index.
func (w *writer) node(x geom.Vec) int32 {
	w.nodes++
	w.line("%d,%s,%s,%s", w.nodes, number(x[0]), number(x[1]), number(x[2]))
	return w.nodes - 1
}

// name is that of set i. CalculiX ignores case, so the number keeps names apart.
func (d *Deck) name(i int) string {
	plain := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '_'
		}
		return unicode.ToUpper(r)
	}, d.Sets[i].Name)
	return fmt.Sprintf("S%d_%.60s", i+1, plain)
}

// Write writes the deck.
func (d *Deck) Write(to io.Writer) error {
	w := &writer{out: bufio.NewWriter(to), Deck: d}
	for _, text := range d.Comments {
		w.comment(text)
	}
	w.mesh()
	for i, set := range d.Sets {
		w.line("*NSET,NSET=%s", d.name(i))
		w.numbers("", d.Mesh.NodesOf(set.Region))
	}
	w.materials()
	w.supports()
	w.step()
	return w.out.Flush()
}

// Tied reports whether linear cells are written as quadratic ones whose middles follow
// their corners. CalculiX integrates the mass and the films of a C3D4 at one point,
// which would make it another discrete problem.
func (d *Deck) Tied() bool {
	return d.Mesh.Order == 1 && (d.Analysis == Frequency || len(d.Films) > 0)
}

func (w *writer) mesh() {
	m := w.Mesh
	w.line("*NODE,NSET=NALL")
	for _, x := range m.Nodes {
		w.node(x)
	}
	cells, size := m.Cells, m.CellSize()
	var edges [][2]int32
	if w.Tied() {
		cells, edges = withMiddles(m)
		size = 10
		w.line("*NODE,NSET=MIDDLES")
		for _, ends := range edges {
			w.node(m.Nodes[ends[0]].Mid(m.Nodes[ends[1]]))
		}
	}
	for _, solid := range m.Solids {
		w.line("*ELEMENT,TYPE=C3D%d,ELSET=SOLID%d", size, solid.Tag) // the order of nodes is VTK's
		for c := solid.First; c < solid.End; c++ {
			w.numbers(fmt.Sprint(c+1, ","), cells[c*size:][:size])
		}
	}
	w.line("*ELSET,ELSET=EALL,GENERATE\n1,%d", m.CellCount())
	for i, ends := range edges {
		for _, dof := range w.freedoms() {
			w.equation([]term{{int32(len(m.Nodes) + i), dof, 2}, {ends[0], dof, -1}, {ends[1], dof, -1}})
		}
	}
}

// withMiddles numbers a node for each edge of a linear mesh, after the corners.
func withMiddles(m *mesh.Mesh) (cells []int32, edges [][2]int32) {
	middles := map[[2]int32]int32{}
	for corners := range slices.Chunk(m.Cells, 4) {
		cells = append(cells, corners...)
		for _, e := range mesh.CellEdges {
			ends := [2]int32{min(corners[e[0]], corners[e[1]]), max(corners[e[0]], corners[e[1]])}
			if middles[ends] == 0 {
				middles[ends], edges = int32(len(m.Nodes)+len(edges)), append(edges, ends)
			}
			cells = append(cells, middles[ends])
		}
	}
	return cells, edges
}

func (w *writer) materials() {
	for i, m := range w.Materials {
		tag := w.Mesh.Solids[i].Tag
		w.line("*MATERIAL,NAME=MATERIAL%d", tag)
		if m.Young > 0 {
			w.line("*ELASTIC\n%s,%s", number(m.Young), number(m.Poisson))
		}
		if m.Density > 0 {
			w.line("*DENSITY\n%s", number(m.Density))
		}
		if k := m.Conductivity; k[0] > 0 {
			w.line("*CONDUCTIVITY,TYPE=ORTHO\n%s,%s,%s", number(k[0]), number(k[1]), number(k[2]))
		}
		w.line("*SOLID SECTION,ELSET=SOLID%d,MATERIAL=MATERIAL%[1]d", tag)
	}
}
