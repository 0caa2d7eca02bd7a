package cad

import (
	"bufio"
	"context"
	"encoding/gob"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/host"
	"github.com/proofload/proofload/internal/mesh"
)

// KernelCommand is the argument that makes this program serve a Session.
const KernelCommand = "geometry-kernel"

// Request asks the child for one thing. With no field set it only says hello.
type Request struct {
	Recipe  []byte // to build
	STEP    string // a file to describe or, with Sizing, to mesh
	Exclude []int  // solids to leave out of a description
	Model   *Model // to mesh, imprint or fill
	Patches []Patch
	Passage *Passage
	Sizing  *Sizing
	Attempt int    // which of the meshing algorithms to use
	Feet    []Foot // to project onto the file's entities
}

// Attempts is the number of meshing algorithms that the child knows.
const Attempts = 3

// Reply answers a Request. A mesh follows it on the pipe.
type Reply struct {
	Fault   *fault.Error
	Library Library
	STEP    []byte
	Model   *Model
	Feet    []Foot
	Caps    []Entity
}

// Library identifies the Gmsh in use.
type Library struct {
	Path    string `json:"path"`
	Version string `json:"version"`
}

// Session runs Gmsh in a child process, so that a crash or a hang in it cannot
// take this one down. The child starts on first use, and ends when this process
// does. The zero value is ready; it is not safe for concurrent use.
type Session struct {
	Log io.Writer // receives what Gmsh prints, if set

	imprinted *Model // see Follow
	child     *exec.Cmd
	scratch   string
	requests  io.WriteCloser
	encoder   *gob.Encoder
	replies   *bufio.Reader
	pipe      *os.File
}

func (s *Session) start() (err error) {
	if s.scratch, err = os.MkdirTemp("", "proofload-"); err != nil {
		return err
	}
	child, err := host.Self(KernelCommand, s.scratch)
	if err != nil {
		return err
	}
	// OpenCASCADE prints to standard output, so replies have a pipe of their own.
	pipe, childEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childEnd.Close()
	child.Stdout, child.Stderr, child.ExtraFiles = s.Log, s.Log, []*os.File{childEnd}
	if s.requests, err = child.StdinPipe(); err == nil {
		err = child.Start()
	}
	if err != nil {
		return errors.Join(err, pipe.Close())
	}
	s.child, s.pipe, s.encoder, s.replies = child, pipe, gob.NewEncoder(s.requests), bufio.NewReader(pipe)
	return nil
}

// Close ends the child. The session may be used again.
func (s *Session) Close() {
	if s.child != nil {
		// It holds nothing worth a clean exit, and a failure here leaves nothing to do.
		_, _, _ = s.child.Process.Kill(), s.child.Wait(), s.pipe.Close()
	}
	_ = os.RemoveAll(s.scratch)
	s.child, s.scratch = nil, ""
}

// ask sends a request, and reads the reply and then, with rest, what follows it.
func (s *Session) ask(ctx context.Context, doing string, request Request, rest func() error) (Reply, error) {
	if s.child == nil {
		if err := s.start(); err != nil {
			return Reply{}, fault.New(fault.SpawnError, "The geometry process did not start: %v. Run `proofload doctor`.", err)
		}
	}
	child := s.child
	defer context.AfterFunc(ctx, func() { _ = child.Process.Kill() })()
	var reply Reply
	err := s.encoder.Encode(request)
	if err == nil {
		err = gob.NewDecoder(s.replies).Decode(&reply)
	}
	if err == nil && reply.Fault == nil && rest != nil {
		err = rest()
	}
	if err == nil && reply.Fault == nil {
		return reply, nil
	}
	s.Close() // after any failure Gmsh's state is in doubt
	switch {
	case ctx.Err() != nil:
		return reply, context.Cause(ctx)
	case reply.Fault != nil:
		return reply, reply.Fault
	}
	return reply, fault.New(fault.ProcessFailed, "Gmsh crashed while %s (%v). Heal or simplify the part in CAD and export it again.", doing, child.ProcessState)
}

// Library loads Gmsh and says which it is.
func (s *Session) Library(ctx context.Context) (Library, error) {
	reply, err := s.ask(ctx, "loading", Request{}, nil)
	return reply.Library, err
}

// Build carries out a checked recipe and returns a STEP file.
func (s *Session) Build(ctx context.Context, recipe *Recipe) ([]byte, error) {
	text, err := json.Marshal(recipe)
	if err != nil {
		return nil, err
	}
	reply, err := s.ask(ctx, "building the recipe", Request{Recipe: text}, nil)
	return reply.STEP, err
}

// Import describes the solids of a STEP file with the given header, but for those
// whose tags are in exclude.
func (s *Session) Import(ctx context.Context, path string, header Header, exclude ...int) (*Model, error) {
	reply, err := s.ask(ctx, "importing the STEP file", Request{STEP: path, Exclude: exclude}, nil)
	if err != nil {
		return nil, err
	}
	m := reply.Model
	switch solids := len(m.Of(3)) + len(exclude); {
	case solids == 0 && header.External:
		return nil, fault.New(fault.ProcessFailed, "The STEP file has no solid: it is an assembly whose parts are in other files. Export it as a single file.")
	case solids == 0 && header.Solids > 0:
		return nil, fault.New(fault.ProcessFailed, "The STEP file is damaged: its faces do not close into a solid. Repair the part in CAD and export it again.")
	case solids == 0:
		return nil, fault.New(fault.ProcessFailed, "The STEP file has no solid, only surfaces or curves. Thicken or close them in CAD and export the solid.")
	case solids < header.Solids:
		return nil, fault.New(fault.ProcessFailed, "The STEP file is damaged: only %d of its %d solids could be read. Repair the parts in CAD and export them again.", solids, header.Solids)
	case len(header.Units) == 0:
		return nil, fault.New(fault.ProcessFailed, "The STEP file names no unit of length, so its size is unknown. Export it again with units.")
	}
	if m.Unit = header.Units[0]; len(header.Units) > 1 {
		var names []string
		for _, u := range header.Units {
			names = append(names, u.Name)
		}
		m.Diagnostics = append(m.Diagnostics, fmt.Sprintf("The file uses several length units (%s); each shape was read in its own.", strings.Join(names, ", ")))
	}
	m.Diagnostics = append(m.Diagnostics, m.notes()...)
	if header.Sheets > 0 {
		m.Diagnostics = append(m.Diagnostics, fmt.Sprintf("Loose sheets are ignored, and the file has %d. Thicken any that should carry load or block a flow.", header.Sheets))
	}
	if header.External {
		m.Diagnostics = append(m.Diagnostics, "The file refers to other files. Parts that live in those are missing here; if there are any, export the assembly as a single file.")
	}
	return m, nil
}

// Mesh fills the solids of a STEP file with tetrahedra. When one algorithm
// fails or stalls it tries the next.
func (s *Session) Mesh(ctx context.Context, path string, model *Model, sizing Sizing) (m *mesh.Mesh, err error) {
	// The child notices a stall far sooner, unless it has stopped running at all.
	patience := time.Duration(300+model.Cells(sizing)/200+float64(len(model.Of(2)))) * time.Second
	stalled := fault.New(fault.BadMesh, "Meshing stalled for %v. Try another maxSize, or remove tiny features in CAD.", patience)
	for attempt := range Attempts {
		watched, stop := context.WithTimeoutCause(ctx, patience, stalled)
		_, failure := s.ask(watched, "meshing", Request{STEP: path, Model: model, Sizing: &sizing, Attempt: attempt}, func() (err error) {
			m, err = mesh.Decode(s.replies)
			return err
		})
		stop()
		if failure == nil || ctx.Err() != nil || fault.From(failure).Code == fault.SpawnError {
			return m, failure
		}
		if err == nil || fault.From(err).Code != fault.BadMesh {
			err = failure
		}
	}
	return nil, err
}
