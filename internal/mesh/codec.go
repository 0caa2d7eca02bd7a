package mesh

import (
	"encoding/gob"
	"io"
	"slices"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/raw"
)

// outline is a mesh without its arrays, and their lengths.
type outline struct {
	Format  int
	Mesh    Mesh
	Lengths []int
}

// arrays calls one of the functions on each of the mesh's large slices.
func (m *Mesh) arrays(indices func(*[]int32), points func(*[]geom.Vec)) {
	points(&m.Nodes)
	indices(&m.Cells)
	for _, faces := range [][]Face{m.Faces, m.Covered} {
		for i := range faces {
			indices(&faces[i].Facets)
			indices(&faces[i].Owners)
			points(&faces[i].Normals)
		}
	}
}

// Encode writes the mesh whole, in the form that Decode reads.
func (m *Mesh) Encode(w io.Writer) error {
	o := outline{Format: 1, Mesh: *m}
	o.Mesh.Faces, o.Mesh.Covered = slices.Clone(m.Faces), slices.Clone(m.Covered)
	var blocks [][]byte
	o.Mesh.arrays(
		func(a *[]int32) {
			o.Lengths, blocks, *a = append(o.Lengths, len(*a)), append(blocks, raw.Bytes(*a)), nil
		},
		func(a *[]geom.Vec) {
			o.Lengths, blocks, *a = append(o.Lengths, len(*a)), append(blocks, raw.Bytes(*a)), nil
		},
	)
	err := gob.NewEncoder(w).Encode(o)
	for _, block := range blocks {
		if err == nil {
			_, err = w.Write(block)
		}
	}
	return err
}

// Reader is what Decode needs: gob would read ahead on a plain io.Reader.
type Reader interface {
	io.Reader
	io.ByteReader
}

// Decode reads what Encode wrote. It trusts the bytes.
func Decode(r Reader) (*Mesh, error) {
	var o outline
	if err := gob.NewDecoder(r).Decode(&o); err != nil {
		return nil, err
	}
	var blocks [][]byte
	o.Mesh.arrays(
		func(a *[]int32) { blocks = append(blocks, allocate(a, o.Lengths[len(blocks)])) },
		func(a *[]geom.Vec) { blocks = append(blocks, allocate(a, o.Lengths[len(blocks)])) },
	)
	for _, block := range blocks {
		if _, err := io.ReadFull(r, block); err != nil {
			return nil, err
		}
	}
	return &o.Mesh, nil
}

func allocate[T raw.Number](a *[]T, n int) []byte {
	if n > 0 {
		*a = raw.Make[T](n)
	}
	return raw.Bytes(*a)
}
