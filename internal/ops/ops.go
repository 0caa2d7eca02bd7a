// Package ops is the table of operations. Every front calls these, and adds only
// its own way of reading arguments and printing results.
package ops

import (
	"bytes"
	"context"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/study"
)

// Effect is what an operation does to the workspace.
type Effect int

// The effects.
const (
	Reads Effect = iota
	Writes
	Destroys
)

// Info describes an operation.
type Info struct {
	Name, Toolset string
	Effect        Effect
	Description   string
}

// Op is an operation with its types.
type Op[In, Out any] struct {
	Info
	handle func(study.Service, context.Context, In) (Out, error)
}

func define[In, Out any](toolset, name string, effect Effect, handle func(study.Service, context.Context, In) (Out, error), description string) Op[In, Out] {
	return Op[In, Out]{Info{name, toolset, effect, description}, handle}
}

// The operations of the study toolset.
var (
	GetCapabilities = define("study", "get_capabilities", Reads, study.Service.Capabilities,
		"List the physics that can be solved, with their boundary kinds and quantities, and show the shape of a study. Start here.")
	InspectModel = define("study", "inspect_model", Writes, study.Service.Inspect,
		"Import a STEP file and list its solids and faces, with ids, types, normals, radii, bounds and areas, all in metres.")
	QueryModel = define("study", "query_model", Reads, study.Service.Query,
		"Page through the faces, solids or edges of an inspected model.")
	ValidateStudy = define("study", "validate_study", Reads, study.Service.Validate,
		"Check a study without meshing it. Lists each fault with its place and remedy, and the entities that each selection holds.")
	SolveStudy = define("study", "solve_study", Writes, study.Service.Solve,
		"Take a study from its STEP file or recipe to a verdict in one call: import, check, mesh, solve. Returns what query_results does. "+
			"If status is still preparing or running, the job goes on: call again with the same study, or wait with inspect_job.")
	PrepareStudy = define("study", "prepare_study", Writes, study.Service.Prepare,
		"Start a job that checks and meshes a study and freezes it. Wait with inspect_job, then pass its prepared reference to run_study.")
	RunStudy = define("study", "run_study", Writes, study.Service.Run,
		"Start a job that solves a prepared study. Wait with inspect_job, then call query_results.")
	InspectJob = define("study", "inspect_job", Reads, study.Service.InspectJob,
		"Return a job's status, progress and error, after waiting up to waitMs for it to end.")
	ListJobs = define("study", "list_jobs", Reads, study.Service.ListJobs,
		"List the workspace's jobs, newest first. Jobs outlive the server that started them.")
	QueryResults = define("study", "query_results", Reads, study.Service.Results,
		"Return a solve job's verdict, observations, checks, applied loads, timings and files.")
	CancelJob = define("study", "cancel_job", Destroys, study.Service.CancelJob,
		"Stop a job and its child processes.")
)

// The operations that wait without limit or write the user's files, and so are no tools.
var (
	RunForeground = define("", "run", Writes, study.Service.Foreground, "Solve a study and wait for it.")
	Qualify       = define("", "qualify", Writes, study.Service.Qualify, "Solve the verification cases.")
	Replay        = define("", "replay", Writes, study.Service.Replay, "Solve a job again, and compare.")
	Export        = define("", "export", Writes, study.Service.Export, "Write a job as an input deck for CalculiX.")
)

// Operation is an Op of any types.
type Operation interface {
	Describe() Info
	Schema() *jsonschema.Schema
	// CallJSON checks arguments given as JSON, and calls the operation.
	CallJSON(ctx context.Context, env Env, arguments []byte) (any, error)
}

// Table lists every operation.
var Table = []Operation{GetCapabilities, InspectModel, QueryModel, ValidateStudy, SolveStudy, PrepareStudy, RunStudy, InspectJob, ListJobs, QueryResults, CancelJob}

// Describe implements Operation.
func (i Info) Describe() Info { return i }

// Schema describes the arguments.
func (Op[In, Out]) Schema() *jsonschema.Schema {
	return schema.Grammar{}.JSONSchema(reflect.TypeFor[In]())
}

// Call runs the operation. A panic ends only this call.
func (op Op[In, Out]) Call(ctx context.Context, env Env, in In) (out Out, err error) {
	defer fault.Recover(&err)
	return op.handle(env, ctx, in)
}

// CallJSON implements Operation.
func (op Op[In, Out]) CallJSON(ctx context.Context, env Env, arguments []byte) (any, error) {
	if text := string(bytes.TrimSpace(arguments)); text == "" || text == "null" {
		arguments = []byte("{}")
	}
	var in In
	if err := (schema.Grammar{}).Decode(arguments, &in, fault.InvalidInput); err != nil {
		return nil, err
	}
	return op.Call(ctx, env, in)
}

// Find returns an operation by name.
func Find(name string) (Operation, error) {
	var names []string
	for _, op := range Table {
		if names = append(names, op.Describe().Name); op.Describe().Name == name {
			return op, nil
		}
	}
	return nil, fault.New(fault.InvalidInput, "There is no tool named %.60q. %s", name, fault.Choices(name, names))
}

// Select returns the operations of some toolsets. "all" stands for every one.
func Select(toolsets []string) (selected []Operation, err error) {
	known := []string{"all"}
	for _, op := range Table {
		toolset := op.Describe().Toolset
		if known = slices.Compact(append(known, toolset)); slices.Contains(toolsets, toolset) || slices.Contains(toolsets, "all") {
			selected = append(selected, op)
		}
	}
	for _, name := range toolsets {
		if !slices.Contains(known, name) {
			return nil, fault.New(fault.InvalidInput, "There is no toolset named %.60q. %s", name, fault.Choices(name, known))
		}
	}
	return selected, nil
}
