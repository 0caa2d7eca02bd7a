package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/job"
)

// solved returns the evidence of a solve job that has succeeded.
func (s Service) solved(id string) (evidence, error) {
	state, err := s.Jobs.Get(id)
	switch {
	case err != nil:
		return evidence{}, err
	case state.Kind != solveKind:
		return evidence{}, fault.New(fault.InvalidJobKind, "This is a %s job, which has solved nothing. Name a solve job; `proofload job list` shows them.", state.Kind)
	case state.Status.Live():
		return evidence{}, fault.New(fault.InvalidInput, "The job has not finished. Wait for it with `proofload job wait %s`.", state.ID)
	case state.Status != job.Succeeded:
		return evidence{}, fault.New(fault.InvalidInput, "The job ended with the status %q, so it has no result. Run the study again, and name that job.", state.Status)
	}
	return s.evidence(state, request{})
}

// ExportArgs asks for a job's problem as another solver's input.
type ExportArgs struct {
	JobArgs
	Path      string // without it, a name in the working directory
	Overwrite bool
}

// Exported describes the file that was written.
type Exported struct {
	JobID   string   `json:"jobId"`
	Format  string   `json:"format"`
	Path    string   `json:"path"`
	Physics string   `json:"physics"`
	Mesh    MeshSize `json:"mesh"`
	Notes   []string `json:"notes"`
}

var exportable = []*entry{staticStructural, modal, steadyThermal}

// Export writes a solved job, on its final mesh, as an input deck for CalculiX.
func (s Service) Export(ctx context.Context, args ExportArgs) (Exported, error) {
	e, err := s.solved(args.JobID)
	if err != nil {
		return Exported{}, err
	}
	p, err := thaw(s.Jobs.Store, e.Prepared)
	if err != nil {
		return Exported{}, err
	}
	if !slices.Contains(exportable, p.entry) {
		return Exported{}, fault.New(fault.InvalidInput, "The job is a %s study, and only static-structural, modal and steady-thermal ones can be exported. Its mesh is the first file of its results, in Gmsh's format.", p.entry.Name)
	}
	var final meshFile
	if err = s.Jobs.Store.ReadJSON(e.MeshRef, &final); err == nil {
		p.mesh, err = readMesh(s.Jobs.Store, final.Data)
	}
	if err != nil {
		return Exported{}, err
	}
	if final.Order < p.mesh.Order {
		p.mesh = p.mesh.Linear()
	}
	d, err := newDeck(ctx, p, e.Summaries)
	if err != nil {
		return Exported{}, err
	}
	d.Comments = append([]string{p.Name, fmt.Sprintf("A %s study, from job %s of Proofload %s. Units: m, kg, s, K.", p.entry.Name, args.JobID, e.Version)}, d.notes...)
	out := Exported{args.JobID, "calculix", cmp.Or(args.Path, fmt.Sprintf("proofload-%s.inp", args.JobID)), p.entry.Name, *e.Mesh, d.notes}
	if out.Path, err = filepath.Abs(out.Path); err == nil {
		err = d.save(out.Path, args.Overwrite)
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return out, fault.New(fault.InvalidInput, "%s already exists. Choose another name with -o, or replace it with --force.", out.Path)
	case err != nil:
		return out, fault.New(fault.InvalidInput, "The deck could not be written: %v. Choose another file with -o.", err)
	}
	return out, nil
}

// save leaves no part of a deck behind in a file that it made.
func (d *deck) save(path string, overwrite bool) error {
	existing := os.O_EXCL
	if overwrite {
		existing = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|existing, 0o666)
	if err != nil {
		return err
	}
	if err = errors.Join(d.Write(file), file.Close()); err != nil && !overwrite {
		return errors.Join(err, os.Remove(path))
	}
	return err
}
