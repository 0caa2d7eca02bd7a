package kernel

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/geom"
)

// tessellate covers all faces of a model of some size with OpenCASCADE's display triangles, which Gmsh
// hands out, in every version, only as an STL file.
func (k *kernel) tessellate(faces []cad.Entity, size float64) {
	k.Set(gmsh.Options{"Mesh.StlOneSolidPerSurface": 1, "Mesh.StlAngularDeflection": 0.5, "Mesh.StlLinearDeflection": 5e-4 * millimetres * size})
	_ = gmsh.Try(func() { k.Set(gmsh.Options{"Mesh.StlLinearDeflectionRelative": 0}) }) // older versions know no other way
	path := filepath.Join(k.scratch, "faces.stl")
	k.Write(path)
	file, err := os.Open(path)
	if err != nil {
		panic(gmsh.Error(err.Error()))
	}
	defer file.Close()
	face := -1
	var corners []geom.Vec
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if bytes.HasPrefix(lines.Bytes(), []byte("solid")) {
			face++
		} else if xyz, ok := bytes.CutPrefix(lines.Bytes(), []byte("    vertex ")); ok && face < len(faces) {
			var p geom.Vec
			for i, word := range bytes.Fields(xyz) {
				p[i], _ = strconv.ParseFloat(string(word), 64) // Gmsh printed it
			}
			if corners = append(corners, toMetres(p)); len(corners) == 3 {
				faces[face].Triangles, corners = append(faces[face].Triangles, geom.Triangle(corners)), corners[:0]
			}
		}
	}
	if face+1 != len(faces) {
		panic(gmsh.Error(fmt.Sprintf("%d of %d faces have a tessellation", face+1, len(faces))))
	}
	k.fillGaps(faces, millimetres*size)
	for i, face := range faces {
		for _, t := range face.Triangles {
			faces[i].Bounds = faces[i].Bounds.Union(geom.Bound(t[:]...))
		}
	}
}

// fillGaps meshes the faces that OpenCASCADE failed to cover, as it does with
// some whole cones. A face that defeats Gmsh too is left with its edges' bounds.
func (k *kernel) fillGaps(faces []cad.Entity, size float64) {
	var gaps []gmsh.Entity
	var bare []*cad.Entity
	for i, face := range faces {
		area := 0.0
		for _, t := range face.Triangles {
			area += t.Area().Norm()
		}
		if area < 0.8*face.Measure {
			gaps, bare = append(gaps, gmsh.Entity{Dim: 2, Tag: int32(face.Tag)}), append(bare, &faces[i])
		}
	}
	if gaps == nil {
		return
	}
	defer k.Set(gmsh.Options{"Mesh.MeshOnlyVisible": 0})
	_ = gmsh.Try(func() {
		k.Show(k.Entities(3), false)
		k.Show(gaps, true)
		k.Set(gmsh.Options{
			"Mesh.MeshOnlyVisible": 1, "Mesh.MeshSizeFromCurvature": 20, "Mesh.MeshSizeMax": size / 10, "Mesh.MeshSizeMin": size / 100,
			"Mesh.Algorithm": frontal, "Mesh.AlgorithmSwitchOnFailure": 0, "Mesh.MeshSizeExtendFromBoundary": 1, "Mesh.LcIntegrationPrecision": 1e-3, "Mesh.MeshOnlyEmpty": 0,
		})
		k.Generate(2)
		points := k.points()
		for i, face := range bare {
			face.Triangles = nil
			for nodes := range slices.Chunk(k.Elements(gaps[i], 1), 3) {
				t := geom.Triangle{points[nodes[0]], points[nodes[1]], points[nodes[2]]}
				face.Triangles = append(face.Triangles, t)
			}
		}
	})
}
