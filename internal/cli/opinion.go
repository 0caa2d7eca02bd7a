package cli

// The commands that give a second opinion on a job.

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proofload/proofload/internal/ops"
	"github.com/proofload/proofload/internal/study"
)

func (f *front) replay() *cobra.Command {
	return f.command("replay JOB", "Solve a job again from its frozen inputs, and compare", cobra.ExactArgs(1), func(ctx context.Context, env ops.Env, args []string) (answer, error) {
		r, err := ops.Replay.Call(ctx, env, study.JobArgs{JobID: args[0]})
		if err != nil {
			return answer{}, err
		}
		a := answer{data: r, human: func(p *page) { p.replayed(r) }}
		if r.Outcome == study.Differs || r.Outcome == study.Incomparable {
			a.status = exitNotPassed
		}
		return a, nil
	})
}

func (p *page) replayed(r study.Replayed) {
	p.line("Replay: %s", strings.ToUpper(string(r.Outcome)))
	p.table("Value,Original,Replayed,Difference,Allowed,Status", each(slices.Concat(r.Observations, r.Summaries), func(d study.Difference) []string {
		difference := "-"
		if d.Original != nil && d.Replayed != nil {
			difference = fmt.Sprintf("%.2g", math.Abs(*d.Replayed-*d.Original))
		}
		return []string{d.Name, amount(d.Original, d.Units), amount(d.Replayed, d.Units), difference, fmt.Sprintf("%.2g", d.Allowed), string(d.Status)}
	}))
	p.table("Run,Job,Verdict", [][]string{{"Original", r.OriginalID, string(r.Original)}, {"Replayed", r.JobID, string(r.Verdict)}})
	var notes []string
	if !r.SameMesh {
		notes = append(notes, "The runs ended on different meshes, so their two error bars are allowed for, and values without a bar cannot be compared.")
	}
	if r.Outcome != study.Identical {
		notes = append(notes, "The same build, Gmsh and vector width give identical numbers. See whether one has changed, with `proofload doctor`.")
	}
	p.notes(notes)
}

func (f *front) export() *cobra.Command {
	var to string
	var request study.ExportArgs
	arity := cobra.MatchAll(cobra.ExactArgs(1), func(*cobra.Command, []string) error {
		if !strings.EqualFold(to, "calculix") {
			return fmt.Errorf("the format %.40q is not known: give --to calculix", to)
		}
		return nil
	})
	cmd := f.command("export JOB --to calculix", "Write a solved job as an input deck for another solver", arity, func(ctx context.Context, env ops.Env, args []string) (answer, error) {
		request.JobID = args[0]
		e, err := ops.Export.Call(ctx, env, request)
		if err != nil {
			return answer{}, err
		}
		return answer{data: e, human: func(p *page) {
			p.line("Wrote %s: a %s study on %d elements of order %d, in SI.", e.Path, e.Physics, e.Mesh.Elements, e.Mesh.Order)
			p.line("Solve it with `ccx -i NAME`, where NAME is that path without .inp.")
			p.notes(e.Notes)
		}}, nil
	})
	cmd.Flags().StringVar(&to, "to", "calculix", "the solver to write for")
	cmd.Flags().StringVarP(&request.Path, "output", "o", "", "the file to write (default: proofload-JOB.inp)")
	cmd.Flags().BoolVar(&request.Overwrite, "force", false, "replace the file if it exists")
	return cmd
}
