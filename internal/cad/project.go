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

// Follow tells Project which model its points lie on.
func (s *Session) Follow(m *Model) {
	if s.imprinted = nil; m.Undivided != nil {
		s.imprinted = m
	}
}

// Project moves points to the nearest places on their entities of a STEP file. A
// point for which none is found stays, with a normal of zero. What patches have added is
// known only to the model that the session follows.
func (s *Session) Project(ctx context.Context, path string, feet []Foot) ([]Foot, error) {
	reply, err := s.ask(ctx, "following the curved faces", Request{STEP: path, Feet: feet, Model: s.imprinted}, nil)
	return reply.Feet, err
}
