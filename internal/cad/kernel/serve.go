// Package kernel is the child process of a cad.Session: the only code that
// calls Gmsh. It works in millimetres, which OpenCASCADE's tolerances assume,
// and answers in metres.
package kernel

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/host"
	"github.com/proofload/proofload/internal/mesh"
)

const millimetres = 1000 // in a metre

func toMetres(p geom.Vec) geom.Vec {
	return geom.Vec{p[0] / millimetres, p[1] / millimetres, p[2] / millimetres}
}

type kernel struct {
	*gmsh.Gmsh
	library cad.Library
	scratch string
	watch   watchdog
	plain   string // the file whose plain import is the model, if nothing has changed it
	charts  map[gmsh.Entity]*chart
}

// Serve answers requests from standard input until it closes, keeping files in
// the scratch folder.
func Serve(scratch string) error {
	runtime.LockOSThread() // OpenMP keeps its state by thread
	requests := make(chan cad.Request)
	go func() {
		// The input closes when the parent dies, and Gmsh cannot be interrupted.
		for decoder := gob.NewDecoder(os.Stdin); ; {
			var request cad.Request
			if decoder.Decode(&request) != nil {
				_ = os.RemoveAll(scratch) // there is nobody left to tell
				host.Exit()
			}
			requests <- request
		}
	}()
	k, out := kernel{scratch: scratch}, bufio.NewWriter(host.Inherited("replies"))
	go func() {
		// The parent ends this process when it has read a fault.
		_, _ = gob.NewEncoder(out).Encode(cad.Reply{Fault: k.watch.await()}), out.Flush()
	}()
	for request := range requests {
		if err := errors.Join(k.answer(request, out), out.Flush()); err != nil {
			return err
		}
	}
	return nil
}

func (k *kernel) answer(request cad.Request, out io.Writer) error {
	var reply cad.Reply
	var built *mesh.Mesh
	err := k.load()
	switch {
	case err != nil:
	case request.Recipe != nil:
		reply.STEP, err = k.build(request.Recipe)
	case request.Sizing != nil:
		built, err = k.mesh(request)
	case request.Feet != nil:
		reply.Feet, err = request.Feet, k.project(request.STEP, request.Model, request.Feet)
	case request.Patches != nil:
		reply.Model, err = k.imprint(request.STEP, request.Model, request.Patches)
	case request.Passage != nil:
		reply.STEP, reply.Caps, err = k.fill(request.STEP, request.Model, request.Passage)
	case request.STEP != "":
		reply.Model, err = k.describe(request.STEP, request.Exclude)
	}
	reply.Library, reply.Fault = k.library, fault.From(err)
	if err := gob.NewEncoder(out).Encode(reply); err != nil || built == nil {
		return err
	}
	return built.Encode(out)
}

// load opens the first library that works.
func (k *kernel) load() error {
	if k.Gmsh != nil {
		return nil
	}
	paths, err := gmsh.Candidates()
	if err != nil {
		return err
	}
	var reasons []string
	for _, path := range paths {
		g, err := gmsh.Load(path)
		if err != nil {
			reasons = append(reasons, err.Error())
			continue
		}
		k.Gmsh, k.library = g, cad.Library{Path: path, Version: g.Version}
		// Gmsh's threaded meshers do not give the same mesh twice.
		k.Set(gmsh.Options{"General.Terminal": 1, "General.Verbosity": 2, "General.NumThreads": 1, "Mesh.MaxNumThreads1D": 1, "Mesh.MaxNumThreads2D": 1, "Mesh.MaxNumThreads3D": 1})
		return nil
	}
	return fault.New(fault.SpawnError, "Gmsh could not be loaded: %s. Run `proofload setup`, or set %s to a working library.", strings.Join(reasons, "; "), gmsh.Variable)
}

// clear empties the model.
func (k *kernel) clear() {
	k.Clear()
	k.LimitSize(func(gmsh.Entity, geom.Vec) float64 { return math.MaxFloat32 })
	k.plain, k.charts = "", map[gmsh.Entity]*chart{}
}

// openPlain makes a STEP file the model, for a caller that will not change it.
func (k *kernel) openPlain(path string) (err error) {
	if k.plain != path {
		if err = k.open(path, nil); err == nil {
			k.plain = path
		}
	}
	return err
}

// openBonded makes solids that share their interfaces the model.
func (k *kernel) openBonded(brep []byte) {
	path := filepath.Join(k.scratch, "bonded.brep")
	if err := os.WriteFile(path, brep, 0o600); err != nil {
		panic(gmsh.Error(err.Error()))
	}
	k.clear()
	k.Import(path, "brep")
}

// open makes a STEP file the model, without some solids.
func (k *kernel) open(path string, exclude []int) error {
	text, err := os.ReadFile(path)
	// OpenCASCADE stops at a byte-order mark.
	plain, marked := bytes.CutPrefix(text, []byte("\uFEFF"))
	if marked {
		path = filepath.Join(k.scratch, "plain.step")
		err = os.WriteFile(path, plain, 0o600)
	}
	if err != nil {
		return err
	}
	if err := gmsh.Try(func() { k.clear(); k.Import(path, "step") }); err != nil {
		return fault.New(fault.ProcessFailed, "The STEP file is damaged and could not be read. Export it from CAD again.")
	}
	// A closed surface is a solid in all but name, which only some versions see.
	if len(k.Entities(3)) == 0 {
		if solid := cad.AsSolids(plain); solid != nil {
			path = filepath.Join(k.scratch, "solid.step")
			return cmp.Or(os.WriteFile(path, solid, 0o600), k.open(path, exclude))
		}
	}
	if len(exclude) == 0 {
		return nil
	}
	all := k.Entities(3)
	var unwanted []gmsh.Entity
	for i, tag := range exclude {
		if unwanted = append(unwanted, gmsh.Entity{Dim: 3, Tag: int32(tag)}); !slices.Contains(all, unwanted[i]) {
			return fault.New(fault.InvalidStudy, "The model has no solid 3:%d to leave out: it has %d solids. Inspect the model for their ids.", tag, len(all)).At("/model/exclude")
		}
	}
	if len(unwanted) == len(all) {
		return fault.New(fault.InvalidStudy, "Every solid is left out. Keep at least one.").At("/model/exclude")
	}
	return gmsh.Try(func() { k.Remove(unwanted); k.Synchronize() })
}
