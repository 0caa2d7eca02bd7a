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
	Source  store.Ref   `json:"source"`
	Model   store.Ref   `json:"model"`
	Patches []cad.Patch `json:"patches,omitempty"`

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

// load returns the geometry of a frozen model: a recipe or a stored source, then its fluid,
// then its patches. Those may choose their faces by the solids of selections.
func (w *workshop) load(ctx context.Context, m Model, selections ...Selection) (geometry, error) {
	g, err := w.part(ctx, m)
	if err == nil && m.Fluid != nil {
		g, err = w.fill(ctx, g, m.Fluid)
	}
	if err == nil && len(m.Patches) > 0 {
		g, err = w.imprint(ctx, g, m.Patches, selections)
	}
	return g, err
}

// cached returns the geometry that an entry holds, or else makes and stores it.
func (w *workshop) cached(entry store.Entry, build func() (geometry, error)) (g geometry, err error) {
	if entry.Get(&g) && g.read(w.store) == nil {
		return g, nil
	}
	if g, err = build(); err != nil {
		return g, err
	}
	if g.Model, err = w.store.Put("model.bin", "binary", func(to io.Writer) error { return gob.NewEncoder(to).Encode(g.model) }); err != nil {
		return g, err
	}
	return g, entry.Set(g)
}

// part returns the solids of a model's recipe or source.
func (w *workshop) part(ctx context.Context, m Model) (geometry, error) {
	entry := w.entry("model", m.Recipe, m.excluded())
	if m.Source != nil {
		entry = w.entry("model", m.Source.Revision, m.excluded())
	}
	return w.cached(entry, func() (g geometry, err error) {
		var step []byte
		if m.Source != nil {
			step, err = w.store.ReadRef(store.Inputs{}, store.Ref{Revision: m.Source.Revision, Format: "step"}, "step")
		} else if step, err = w.Build(ctx, m.Recipe); err != nil && fault.From(err).Code == fault.InvalidStudy {
			err = fault.From(err).At("/model/recipe")
		}
		if err != nil {
			return g, err
		}
		return w.admit(ctx, step, m.excluded()...)
	})
}

// admit stores and imports a STEP file.
func (w *workshop) admit(ctx context.Context, step []byte, exclude ...int) (g geometry, err error) {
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
	if g.model, err = w.Import(ctx, path, header, exclude...); err == nil {
		g.Source.Units = g.model.Unit.Name
	}
	return g, err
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
	entry := w.entry("mesh", g.Source.Revision, g.model.Excluded, g.Patches, sizing)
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
