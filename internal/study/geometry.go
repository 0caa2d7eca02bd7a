package study

import (
	"bufio"
	"context"
	"encoding/gob"
	"io"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/mesh"
	"github.com/proofload/proofload/internal/store"
)

// workshop makes models and meshes, through the workspace's cache.
type workshop struct {
	store *store.Store
	cad.Session
}

// geometry is an imported STEP file.
type geometry struct {
	Source store.Ref `json:"source"`
	Model  store.Ref `json:"model"`

	model *cad.Model
}

// entry is the cache's place for what the installed Gmsh makes of some inputs.
func (w *workshop) entry(inputs ...any) store.Entry {
	libraries, _ := gmsh.Candidates() // the session reports that there is none
	for _, path := range libraries {
		inputs = append(inputs, store.Fingerprint(path))
	}
	return w.store.Entry(inputs...)
}

// load returns the geometry of a frozen model: a recipe or a stored source.
func (w *workshop) load(ctx context.Context, m Model) (geometry, error) {
	var g geometry
	entry := w.entry("model", m.Recipe, m.excluded())
	if m.Source != nil {
		entry = w.entry("model", m.Source.Revision, m.excluded())
	}
	if entry.Get(&g) && g.read(w.store) == nil {
		return g, nil
	}
	var step []byte
	var err error
	if m.Source != nil {
		step, err = w.store.ReadRef(store.Inputs{}, store.Ref{Revision: m.Source.Revision, Format: "step"}, "step")
	} else if step, err = w.Build(ctx, m.Recipe); err != nil && fault.From(err).Code == fault.InvalidStudy {
		err = fault.From(err).At("/model/recipe")
	}
	if err != nil {
		return g, err
	}
	header, err := cad.ReadHeader(step)
	if err != nil {
		return g, err
	}
	if g.Source, err = w.store.PutBytes(sourceName, "step", step); err != nil {
		return g, err
	}
	path, err := w.store.Path(g.Source)
	if err != nil {
		return g, err
	}
	if g.model, err = w.Import(ctx, path, header, m.excluded()...); err != nil {
		return g, err
	}
	g.Source.Units = g.model.Unit.Name
	if g.Model, err = w.store.Put("model.bin", "binary", func(to io.Writer) error { return gob.NewEncoder(to).Encode(g.model) }); err != nil {
		return g, err
	}
	return g, entry.Set(g)
}

const sourceName = "source.step"

// read checks the source and reads the model.
func (g *geometry) read(s *store.Store) error {
	path, err := s.Path(g.Source)
	if err != nil {
		return err
	}
	g.Source.URI, g.model = store.URI(path), new(cad.Model)
	return s.Read(g.Model, func(r *bufio.Reader) error { return gob.NewDecoder(r).Decode(g.model) })
}

func readMesh(s *store.Store, ref store.Ref) (m *mesh.Mesh, err error) {
	err = s.Read(ref, func(r *bufio.Reader) error {
		m, err = mesh.Decode(r)
		return err
	})
	return m, err
}

// mesh returns a geometry's mesh and its stored form. before is called if it has
// to be made.
func (w *workshop) mesh(ctx context.Context, g geometry, sizing cad.Sizing, before func() error) (m *mesh.Mesh, ref store.Ref, err error) {
	entry := w.entry("mesh", g.Source.Revision, g.model.Excluded, sizing)
	if entry.Get(&ref) {
		if m, err = readMesh(w.store, ref); err == nil {
			return m, ref, nil
		}
	}
	path, err := w.store.Path(g.Source)
	if err == nil {
		err = before()
	}
	if err == nil {
		m, err = w.Mesh(ctx, path, g.model, sizing)
	}
	if err == nil {
		ref, err = w.store.Put("mesh.bin", "binary", m.Encode)
	}
	if err != nil {
		return nil, ref, err
	}
	return m, ref, entry.Set(ref)
}
