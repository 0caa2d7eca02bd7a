package cli

import (
	"context"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/mcp"
	"github.com/proofload/proofload/internal/ops"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/store"
	"github.com/proofload/proofload/internal/study"
)

// readDocument reads a file, or standard input for "-".
func readDocument(env ops.Env, name string) ([]byte, error) {
	if name == "-" {
		return io.ReadAll(io.LimitReader(os.Stdin, schema.MaxBytes+1))
	}
	return env.Jobs.Store.ReadInput(env.Inputs, name)
}

// readStudy also makes the study's paths start at its folder.
func readStudy(env *ops.Env, name string) (study.DocumentArgs, error) {
	text, err := readDocument(*env, name)
	if name != "-" && err == nil {
		env.Inputs.Base, err = filepath.Abs(filepath.Dir(name))
	}
	return study.DocumentArgs{Study: text}, err
}

func resultAnswer(r study.Results, err error) (answer, error) {
	if err != nil {
		return answer{}, err
	}
	a := answer{data: r, human: func(p *page) { p.results(r) }}
	switch {
	case r.Error != nil:
		return answer{}, r.Error
	case !r.Status.Live() && (r.Verdict == study.Fail || r.Verdict == study.Inconclusive):
		a.status = exitNotPassed
	}
	return a, nil
}

func (f *front) run() *cobra.Command {
	var detach bool
	cmd := f.command("run FILE", "Solve a study and print its verdict", cobra.ExactArgs(1), func(ctx context.Context, env ops.Env, args []string) (answer, error) {
		document, err := readStudy(&env, args[0])
		if err != nil {
			return answer{}, err
		}
		if detach {
			return resultAnswer(ops.SolveStudy.Call(ctx, env, study.SolveArgs{DocumentArgs: document}))
		}
		return resultAnswer(ops.RunForeground.Call(ctx, env, document))
	})
	cmd.Flags().BoolVar(&detach, "detach", false, "print the job's id and return at once")
	return cmd
}

func (f *front) validate() *cobra.Command {
	return f.command("validate FILE", "Check a study without meshing it", cobra.ExactArgs(1), func(ctx context.Context, env ops.Env, args []string) (answer, error) {
		document, err := readStudy(&env, args[0])
		if err != nil {
			return answer{}, err
		}
		v, err := ops.ValidateStudy.Call(ctx, env, document)
		if err != nil {
			return answer{}, err
		}
		var faults fault.List
		for _, issue := range v.Issues {
			if issue.Severity == "error" {
				faults = append(faults, &fault.Error{Code: fault.Code(issue.Code), Path: issue.Path, Message: issue.Message})
			}
		}
		if faults != nil {
			return answer{}, faults
		}
		return answer{data: v, human: func(p *page) { p.validation(v); p.notes(v.Diagnostics) }}, nil
	})
}

func (f *front) inspect() *cobra.Command {
	var edges bool
	var seed, openings []string
	cmd := f.command("inspect FILE.step", "List the solids and faces of a STEP file", cobra.ExactArgs(1), func(ctx context.Context, env ops.Env, args []string) (answer, error) {
		file := study.InspectArgs{URI: args[0], Openings: openings, All: true}
		if len(seed) == 3 {
			file.Seed = (*[3]string)(seed)
		} else if seed != nil {
			return answer{}, fault.New(fault.InvalidInput, "The seed is not a point. Give three lengths, as in --seed=0mm,5mm,2mm.")
		}
		in, err := ops.InspectModel.Call(ctx, env, file)
		var list study.EntityPage
		if err == nil {
			query := study.QueryArgs{Model: in.Inspection, Limit: math.MaxInt32}
			if edges {
				query.Dimension = 1
			}
			list, err = ops.QueryModel.Call(ctx, env, query)
		}
		if err != nil {
			return answer{}, err
		}
		a := answer{data: in, human: func(p *page) { p.inventory(in.Inventory, list.Entities) }}
		if edges {
			a.data = list
		}
		return a, nil
	})
	cmd.Flags().BoolVar(&edges, "edges", false, "list the edges instead")
	cmd.Flags().StringSliceVar(&seed, "seed", nil, "list the fluid around this point and its caps, as in --seed=0mm,5mm,2mm")
	cmd.Flags().StringSliceVar(&openings, "openings", nil, "with --seed, the ids of the faces whose holes are capped")
	return cmd
}

func (f *front) qualify() *cobra.Command {
	var quick bool
	cmd := f.command("qualify [CASE]...", "Solve analytic and published cases here, and compare with their known values", cobra.ArbitraryArgs, func(ctx context.Context, env ops.Env, args []string) (answer, error) {
		q, err := ops.Qualify.Call(ctx, env, study.QualifyArgs{Quick: quick, Names: args})
		if err != nil {
			return answer{}, err
		}
		machine, err := ops.Doctor(ctx)
		a := answer{data: q, human: func(p *page) { p.qualification(q, machine) }}
		if q.Verdict != study.Pass {
			a.status = exitNotPassed
		}
		return a, err
	})
	cmd.Flags().BoolVar(&quick, "quick", false, "leave out the long cases")
	return cmd
}

func (f *front) call() *cobra.Command {
	cmd := f.command("call TOOL [FILE]", "Call any MCP tool, with JSON arguments from a file or standard input", cobra.RangeArgs(1, 2), func(ctx context.Context, env ops.Env, args []string) (answer, error) {
		op, err := ops.Find(args[0])
		if err != nil {
			return answer{}, err
		}
		var arguments []byte
		if len(args) == 2 || !isTerminal(os.Stdin) {
			if arguments, err = readDocument(env, append(args, "-")[1]); err != nil {
				return answer{}, err
			}
		}
		// The tool behaves as it would in a server with this environment.
		roots, err := ops.Roots(nil)
		if err == nil && roots != nil {
			env.Inputs, err = store.Confine(roots)
		}
		if err != nil {
			return answer{}, err
		}
		env.Rejoin = true
		data, err := op.CallJSON(ctx, env, arguments)
		return answer{data: data}, err
	})
	cmd.Long = cmd.Short + ".\n\nTools:"
	for _, op := range ops.Table {
		cmd.Long += "\n  " + op.Describe().Name
	}
	return cmd
}

func (f *front) job() *cobra.Command {
	onJob := func(use, short string, do func(context.Context, ops.Env, study.JobArgs) (answer, error)) *cobra.Command {
		return f.command(use+" ID", short, cobra.ExactArgs(1), func(ctx context.Context, env ops.Env, args []string) (answer, error) {
			return do(ctx, env, study.JobArgs{JobID: args[0]})
		})
	}
	recordAnswer := func(r study.JobRecord, err error) (answer, error) {
		if err != nil {
			return answer{}, err
		}
		return answer{data: r, human: func(p *page) { p.record(r) }}, nil
	}
	cmd := &cobra.Command{Use: "job", Short: "List, follow and cancel jobs", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(
		f.command("list", "List the newest jobs", cobra.NoArgs, func(ctx context.Context, env ops.Env, _ []string) (answer, error) {
			list, err := ops.ListJobs.Call(ctx, env, study.ListArgs{Limit: 100})
			return answer{data: list, human: func(p *page) { p.jobs(list.Jobs) }}, err
		}),
		onJob("status", "Show where a job stands", func(ctx context.Context, env ops.Env, id study.JobArgs) (answer, error) {
			return recordAnswer(ops.InspectJob.Call(ctx, env, study.WaitArgs{JobArgs: id}))
		}),
		onJob("wait", "Wait for a solve job and print its results", func(ctx context.Context, env ops.Env, id study.JobArgs) (answer, error) {
			return resultAnswer(env.Await(ctx, id.JobID, math.MaxInt64))
		}),
		onJob("results", "Print a solve job's results", func(ctx context.Context, env ops.Env, id study.JobArgs) (answer, error) {
			return resultAnswer(ops.QueryResults.Call(ctx, env, study.ResultArgs{JobArgs: id}))
		}),
		onJob("cancel", "Stop a job", func(ctx context.Context, env ops.Env, id study.JobArgs) (answer, error) {
			return recordAnswer(ops.CancelJob.Call(ctx, env, id))
		}),
	)
	return cmd
}

func (f *front) mcp() *cobra.Command {
	var toolsets, folders []string
	cmd := f.command("mcp", "Serve the tools to an AI agent over standard input and output", cobra.NoArgs, func(ctx context.Context, env ops.Env, _ []string) (answer, error) {
		operations, err := ops.Select(toolsets)
		if err != nil {
			return answer{}, err
		}
		roots, err := ops.Roots(folders)
		if err != nil {
			return answer{}, err
		}
		// Some hosts start servers in /, which would open the whole disk.
		if here := env.Inputs.Base; roots == nil && here != filepath.Dir(here) {
			roots = []string{here}
		}
		if env.Inputs, err = store.Confine(roots); err != nil {
			return answer{}, err
		}
		env.Rejoin, f.asJSON = true, false
		return answer{}, mcp.Serve(ctx, env, operations, mcp.NewLogger(os.Stderr))
	})
	cmd.Flags().StringSliceVar(&toolsets, "toolsets", []string{"study"}, "the toolsets to serve, or all")
	cmd.Flags().StringArrayVar(&folders, "root", nil, "a folder whose files may be read (default: the working directory)")
	return cmd
}

func (f *front) setup() *cobra.Command {
	return &cobra.Command{Use: "setup", Short: "Find Gmsh, or install it with a package manager on the PATH", Args: cobra.NoArgs, Run: func(cmd *cobra.Command, _ []string) {
		library, err := ops.Setup(cmd.Context(), os.Stderr)
		a := answer{data: library}
		if err == nil {
			a.human = func(p *page) { p.line("Gmsh %s is ready: %s", library.Version, library.Path) }
		}
		f.finish(a, err)
	}}
}

func (f *front) doctor() *cobra.Command {
	return &cobra.Command{Use: "doctor", Short: "Report Gmsh, the vector width, cores and workspace", Args: cobra.NoArgs, Run: func(cmd *cobra.Command, _ []string) {
		machine, err := ops.Doctor(cmd.Context())
		f.finish(answer{data: machine, human: func(p *page) { p.machine(machine) }}, err)
	}}
}
