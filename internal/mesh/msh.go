package mesh

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/raw"
)

// Group is a named region, written as a physical group.
type Group struct {
	Name string // letters, digits and underscores
	Region
}

// WriteMSH writes the mesh in Gmsh's binary format 4.1, with the elements of
// every entity that is in a group.
// See https://gmsh.info/doc/texinfo/gmsh.html#MSH-file-format.
func (m *Mesh) WriteMSH(to io.Writer, groups []Group) error {
	w := bufio.NewWriterSize(to, 1<<16)
	// A bufio.Writer keeps its first error for Flush.
	text := func(format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }
	put := func(values ...any) {
		for _, v := range values {
			_ = binary.Write(w, binary.NativeEndian, v)
		}
	}
	text("$MeshFormat\n4.1 1 8\n")
	put(int32(1))
	text("\n$EndMeshFormat\n$PhysicalNames\n%d\n", len(groups))
	for i, g := range groups {
		text("%d %d \"%s\"\n", g.Dimension, i+1, g.Name)
	}

	entities := m.entities(groups)
	var counts [4]uint64
	var elements uint64
	for _, e := range entities {
		counts[e.dimension]++
		elements += uint64(len(e.nodes) / m.Size(int(e.dimension)))
	}
	text("$EndPhysicalNames\n$Entities\n")
	put(counts)
	box := geom.Bound(m.Nodes...)
	for _, e := range entities {
		put(e.tag, box, uint64(len(e.groups)), e.groups, uint64(0))
	}

	text("\n$EndEntities\n$Nodes\n")
	nodes := uint64(len(m.Nodes))
	put([]uint64{1, nodes, 1, nodes}, []int32{3, int32(m.Solids[0].Tag), 0}, nodes)
	row := make([]uint64, 11)
	for row[0] = 1; row[0] <= nodes; row[0]++ {
		_, _ = w.Write(raw.Bytes(row[:1]))
	}
	_, _ = w.Write(raw.Bytes(m.Nodes))

	text("\n$EndNodes\n$Elements\n")
	put([]uint64{uint64(len(entities)), elements, 1, elements})
	row[0] = 0
	for _, e := range entities {
		size := m.Size(int(e.dimension))
		kind := [2][3]int32{{1, 2, 4}, {8, 9, 11}}[m.Order-1][e.dimension-1]
		put(e.dimension, e.tag, kind, uint64(len(e.nodes)/size))
		for element := range slices.Chunk(e.nodes, size) {
			row[0]++
			for i, n := range element {
				row[1+i] = uint64(n) + 1
			}
			row[9], row[10] = row[10], row[9] // Gmsh lists a cell's last two edges the other way round
			_, _ = w.Write(raw.Bytes(row[:1+size]))
		}
	}
	text("\n$EndElements\n")
	return w.Flush()
}

type mshEntity struct {
	dimension, tag int32
	groups, nodes  []int32
}

// entities lists what the groups hold, by dimension and then by tag.
func (m *Mesh) entities(groups []Group) (entities []mshEntity) {
	for dimension := 1; dimension <= 3; dimension++ {
		var tags []int
		holders, whole := map[int][]int32{}, map[int]bool{}
		for i, g := range groups {
			if g.Dimension != dimension {
				continue
			}
			tags = append(tags, g.Tags...)
			for _, tag := range g.Tags {
				holders[tag], whole[tag] = append(holders[tag], int32(i+1)), whole[tag] || g.Whole
			}
		}
		slices.Sort(tags)
		for _, tag := range slices.Compact(tags) {
			if nodes := m.Simplices(Region{Dimension: dimension, Tags: []int{tag}, Whole: whole[tag]}); len(nodes) > 0 {
				entities = append(entities, mshEntity{int32(dimension), int32(tag), holders[tag], nodes})
			}
		}
	}
	return entities
}
