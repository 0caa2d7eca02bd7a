package kernel

import (
	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/geom"
)

// project moves points onto entities of a file's plain import.
func (k *kernel) project(path string, feet []cad.Foot) error {
	if k.plain != path {
		if err := k.open(path); err != nil {
			return err
		}
		k.plain = path
	}
	for i := range feet {
		foot := &feet[i]
		e := gmsh.Entity{Dim: int32(foot.Dimension), Tag: int32(foot.Tag)}
		foot.Normals = make([]geom.Vec, len(foot.Points))
		var move func(points, normals []geom.Vec)
		move = func(points, normals []geom.Vec) {
			// One point that fails takes its whole call with it, so halve until it is alone.
			if half := len(points) / 2; gmsh.Try(func() { k.land(e, points, normals) }) != nil && half > 0 {
				move(points[:half], normals[:half])
				move(points[half:], normals[half:])
			}
		}
		move(foot.Points, foot.Normals)
	}
	return nil
}

func (k *kernel) land(e gmsh.Entity, points, normals []geom.Vec) {
	var coordinates []float64
	for _, p := range points {
		coordinates = append(coordinates, millimetres*p[0], millimetres*p[1], millimetres*p[2])
	}
	nearest, parameters := k.Closest(e, coordinates)
	if e.Dim == 2 {
		copy(normals, k.Normals(e, parameters...))
	}
	for i, p := range nearest {
		points[i] = toMetres(p)
	}
}
