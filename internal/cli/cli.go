// Package cli is the command line. It parses, calls an operation and prints.
package cli

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"os/signal"
	"slices"

	"github.com/spf13/cobra"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/host"
	"github.com/proofload/proofload/internal/ops"
)

// The exit statuses.
const (
	exitDone = iota
	exitFailed
	exitUsage
	exitNotPassed
)

// answer is what a command has to show.
type answer struct {
	data   any
	human  func(*page) // without it, people see the data too
	status int
}

type front struct {
	asJSON bool
	status int
}

// Main runs a command and returns its exit status.
func Main(args []string) int {
	f := &front{}
	root := &cobra.Command{
		Use: "proofload", Short: "From a CAD part to a checked engineering answer", Version: host.Version,
		SilenceErrors: true, SilenceUsage: true,
	}
	root.PersistentFlags().BoolVar(&f.asJSON, "json", false, "print one JSON object and nothing else")
	root.AddCommand(f.run(), f.validate(), f.inspect(), f.call(), f.job(), f.replay(), f.export(), f.qualify(), f.mcp(), f.setup(), f.doctor())
	root.SetArgs(args)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if cmd, err := root.ExecuteContextC(ctx); err != nil {
		f.asJSON = slices.Contains(args, "--json") // parsing may have stopped before it
		f.finish(answer{}, fault.New(fault.InvalidInput, "%v. See `%s --help`.", err, cmd.CommandPath()))
		return exitUsage
	}
	return f.status
}

// action is the body of a command that needs the workspace.
type action func(ctx context.Context, env ops.Env, args []string) (answer, error)

func (f *front) command(use, short string, arity cobra.PositionalArgs, do action) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: arity, Run: func(cmd *cobra.Command, args []string) {
		env, err := ops.Open()
		if err != nil {
			f.finish(answer{}, err)
			return
		}
		bar := newBar(os.Stderr)
		env.Progress = bar.show
		a, err := do(cmd.Context(), env, args)
		bar.clear()
		f.finish(a, err)
	}}
}

type envelope struct {
	OK    bool         `json:"ok"`
	Data  any          `json:"data,omitzero"`
	Error *fault.Error `json:"error,omitzero"`
}

// finish prints an answer or a failure, and sets the exit status.
func (f *front) finish(a answer, err error) {
	failure, out := fault.From(err), new(page)
	if f.status = a.status; failure != nil {
		f.status, a.data = exitFailed, nil
	}
	switch {
	case f.asJSON:
		if failure != nil { // callers that read only the message still get the place
			failure = &fault.Error{Code: failure.Code, Path: failure.Path, Message: failure.Text()}
		}
		out.json(envelope{failure == nil, a.data, failure})
	case a.human != nil:
		a.human(out)
	case a.data != nil:
		out.json(a.data, jsontext.WithIndent("  "))
	}
	if _, err := out.WriteTo(os.Stdout); err != nil {
		f.status = exitFailed
	}
	if failure != nil && !f.asJSON {
		fmt.Fprintln(os.Stderr, "Error:", printable(failure.Error()))
	}
}

func (p *page) json(value any, options ...json.Options) {
	if err := json.MarshalWrite(p, value, append(options, jsontext.AllowInvalidUTF8(true))...); err != nil {
		panic(err) // results hold only finite numbers and plain types
	}
	p.WriteByte('\n')
}
