// Package vtk writes meshes and fields for ParaView and other VTK readers.
// See https://docs.vtk.org/en/latest/vtk_file_formats/vtkxml_file_format.html.
package vtk

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"html"
	"io"
	"slices"

	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/raw"
)

// Field is values at the nodes.
type Field struct {
	Name, Units string
	Components  int
	// Values is called when the field's turn comes, so that derived fields are not
	// all in memory at once.
	Values func() []float64
}

// WriteVTU writes an unstructured grid with its data appended in binary. Each
// cell carries the tag of its solid.
func WriteVTU(w io.Writer, m *mesh.Mesh, fields []Field) error {
	const linearCell, quadraticCell = 10, 24
	var head bytes.Buffer
	var blocks []func() []byte
	cells, offset := m.CellCount(), 0
	array := func(kind, name string, components, size int, data func() []byte) {
		shape := ""
		if components > 1 {
			shape = fmt.Sprintf(` NumberOfComponents="%d"`, components)
		}
		fmt.Fprintf(&head, `<DataArray type="%s" Name="%s"%s format="appended" offset="%d"/>`+"\n", kind, html.EscapeString(name), shape, offset)
		blocks, offset = append(blocks, data), offset+8+size
	}
	perCell := func(value func(c int) int) func() []byte {
		return func() []byte {
			values := make([]int32, cells)
			for c := range values {
				values[c] = int32(value(c))
			}
			return raw.Bytes(values)
		}
	}
	fmt.Fprintf(&head, `<?xml version="1.0"?>
<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<UnstructuredGrid>
<Piece NumberOfPoints="%d" NumberOfCells="%d">
<Points>
`, len(m.Nodes), cells)
	array("Float64", "Points", 3, 24*len(m.Nodes), func() []byte { return raw.Bytes(m.Nodes) })
	head.WriteString("</Points>\n<Cells>\n")
	array("Int32", "connectivity", 1, 4*len(m.Cells), func() []byte { return raw.Bytes(m.Cells) })
	array("Int32", "offsets", 1, 4*cells, perCell(func(c int) int { return (c + 1) * m.CellSize() }))
	array("UInt8", "types", 1, cells, func() []byte { return slices.Repeat([]byte{[]byte{linearCell, quadraticCell}[m.Order-1]}, cells) })
	head.WriteString("</Cells>\n<PointData>\n")
	for _, f := range fields {
		array("Float64", f.Name, f.Components, 8*f.Components*len(m.Nodes), func() []byte { return raw.Bytes(f.Values()) })
	}
	head.WriteString("</PointData>\n<CellData>\n")
	array("Int32", "solid", 1, 4*cells, perCell(func(c int) int { return m.Solids[m.SolidOf(c)].Tag }))
	head.WriteString("</CellData>\n</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_")

	_, err := head.WriteTo(w)
	write := func(data []byte) {
		if err == nil {
			_, err = w.Write(data)
		}
	}
	for _, block := range blocks {
		data := block()
		write(raw.Bytes([]uint64{uint64(len(data))}))
		write(data)
	}
	write([]byte("\n</AppendedData>\n</VTKFile>\n"))
	return err
}

// Frame is one file of a series.
type Frame struct {
	Time float64 `xml:"timestep,attr"`
	File string  `xml:"file,attr"` // relative to the series
}

// WritePVD writes a series of files, as ParaView's collection format.
func WritePVD(w io.Writer, frames []Frame) error {
	encoder := xml.NewEncoder(w)
	encoder.Indent("", " ")
	return encoder.Encode(struct {
		XMLName xml.Name `xml:"VTKFile"`
		Type    string   `xml:"type,attr"`
		Version string   `xml:"version,attr"`
		Frames  []Frame  `xml:"Collection>DataSet"`
	}{Type: "Collection", Version: "1.0", Frames: frames})
}
