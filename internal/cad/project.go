package cad

import (
	"context"

	"github.com/proofload/proofload/internal/geom"
)

// Foot is points that lie near one CAD face or edge.
type Foot struct {
	Dimension, Tag int
	Points         []geom.Vec
	Normals        []geom.Vec // of a face, after Project; they point either way
}

// Project moves points to the nearest places on their entities of a STEP file. A
// point for which none is found stays, with a normal of zero.
func (s *Session) Project(ctx context.Context, path string, feet []Foot) ([]Foot, error) {
	reply, err := s.ask(ctx, "following the curved faces", Request{STEP: path, Feet: feet}, nil)
	return reply.Feet, err
}
