package main

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/proofload/proofload/internal/job"
	"github.com/proofload/proofload/internal/near"
	"github.com/proofload/proofload/internal/store"
	"github.com/proofload/proofload/internal/study"
)

// caller calls a tool with JSON arguments, and returns its text and whether it failed.
type caller func(tool, arguments string) (text string, failed bool)

type agent struct {
	*user
	*sdk.ClientSession
	server   *exec.Cmd
	log      bytes.Buffer
	progress atomic.Int32
}

func (u *user) connect(protocol string) *agent {
	a := &agent{user: u, server: u.command("mcp")}
	a.server.Stderr = &a.log
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *sdk.ProgressNotificationClientRequest) { a.progress.Add(1) },
	})
	var err error
	a.ClientSession, err = client.Connect(u.Context(), &sdk.CommandTransport{Command: a.server}, &sdk.ClientSessionOptions{ProtocolVersion: protocol})
	u.must(err)
	u.Cleanup(func() { _ = a.Close() })
	return a
}

func (a *agent) call(tool, arguments string) (string, bool) {
	a.Helper()
	params := &sdk.CallToolParams{Name: tool}
	a.must(json.Unmarshal([]byte(arguments), &params.Arguments))
	params.SetProgressToken("token")
	result, err := a.CallTool(a.Context(), params)
	a.must(err)
	text := result.Content[0].(*sdk.TextContent).Text
	if len(text) > 10_000 || result.IsError == (result.StructuredContent != nil) {
		a.Errorf("%s gave %d bytes, structured: %v", tool, len(text), result.StructuredContent != nil)
	}
	return text, result.IsError
}

func use[T any](t *testing.T, call caller, tool, format string, args ...any) (out T) {
	t.Helper()
	text, failed := call(tool, fmt.Sprintf(format, args...))
	if failed || json.Unmarshal([]byte(text), &out) != nil {
		t.Fatalf("%s: %s", tool, text)
	}
	return out
}

func refused(t *testing.T, call caller, code, tool, format string, args ...any) {
	t.Helper()
	if text, failed := call(tool, fmt.Sprintf(format, args...)); !failed || !strings.HasPrefix(text, code+": ") {
		t.Errorf("%s gave %.200s, want %s", tool, text, code)
	}
}

// ottosimStudy uses nothing that Ottosim lacks.
const ottosimStudy = `{"schemaVersion":"1","name":"Bar","objective":"Peak temperature","model":{"source":%s,"inspection":%s},
"selections":[{"name":"body","entities":["3:1"]},{"name":"a","entities":["2:1"]},{"name":"b","entities":["2:2"]},{"name":"rest","entities":["2:3","2:4","2:5","2:6"]}],
"mesh":{"minSize":2,"maxSize":5,"units":"mm","elementOrder":1},
"physics":{"kind":"steady-thermal","defaultBoundary":"insulated",
"materials":[{"selection":"body","conductivity":{"value":200,"units":"W/(m.K)"},"reference":{"designation":"Al","source":{"name":"table","revision":"A"},"basis":"typical"}}],
"boundaries":[{"selection":"a","kind":"temperature","temperature":{"value":20,"units":"degC"}},{"selection":"b","kind":"inward-heat-flux","flux":{"value":0.02,"units":"W/mm2"}}]},
"observations":[{"id":"peak","quantity":"temperature_max"}],
"acceptanceCriteria":[{"observationId":"peak","operator":"<=","threshold":{"value":95,"units":"degF"}}],
"assumptions":[{"statement":"Still air takes nothing","provenance":"test"}],"displayUnits":{"temperature":"degC"}}`

// stepByStep goes from inspect_model to query_results.
func stepByStep(u *user, call caller) (document string, prepared store.Ref, results study.Results) {
	t := u.T
	u.step("bar.step")
	in := use[study.Inspection](t, call, "inspect_model", `{"uri":%q}`, store.URI(filepath.Join(u.dir, "bar.step")))
	page := use[study.EntityPage](t, call, "query_model", `{"model":%s,"dimension":2,"limit":4}`, mustJSON(in.Inspection))
	if face := page.Entities[1]; in.Source.Units != "mm" || page.NextCursor != "4" || face.ID != "2:2" || face.Normal[0] != 1 || face.Measure.Value != 2e-4 {
		t.Errorf("%s", mustJSON(page))
	}
	document = fmt.Sprintf(ottosimStudy, mustJSON(in.Source), mustJSON(in.Inspection))
	if v := use[study.Validation](t, call, "validate_study", `{"study":%s}`, document); !v.Valid || len(v.Issues) > 0 {
		t.Errorf("%v", v.Issues)
	}
	record := use[study.JobRecord](t, call, "prepare_study", `{"study":%s}`, document)
	prepared = use[study.JobRecord](t, call, "inspect_job", `{"jobId":%q,"waitMs":60000}`, record.ID).Prepared
	refused(t, call, "invalid_job_kind", "query_results", `{"jobId":%q}`, record.ID)
	record = use[study.JobRecord](t, call, "run_study", `{"prepared":%s}`, mustJSON(prepared))
	if record = use[study.JobRecord](t, call, "inspect_job", `{"jobId":%q,"waitMs":60000}`, record.ID); record.Status != job.Succeeded {
		t.Fatal(record.Error)
	}
	results = use[study.Results](t, call, "query_results", `{"jobId":%q,"include":["summaries"]}`, record.ID)
	near.Relative(t, "the peak", *results.Observations[0].Value, 20+20000*0.1/200, 1e-8)
	if a := results.Acceptance[0]; a.Status != study.Pass || *a.Threshold != 35 || len(results.Summaries) != 4 || !strings.HasPrefix(results.Convergence, "Exit 0") {
		t.Errorf("%s", mustJSON(results))
	}
	return document, prepared, results
}

func TestBothProtocolEras(t *testing.T) {
	for _, protocol := range []string{"2025-11-25", "2026-07-28"} {
		a := newUser(t).connect(protocol)
		if got := a.InitializeResult().ProtocolVersion; got != protocol {
			t.Errorf("the session speaks %s, want %s", got, protocol)
		}
		tools, err := a.ListTools(t.Context(), nil)
		a.must(err)
		for _, tool := range tools.Tools {
			if text := mustJSON(tool.InputSchema); len(text) > 4000 || strings.Contains(text, "$ref") || strings.Contains(text, "Of\"") || strings.Contains(text, `"type":[`) {
				t.Errorf("%s has a schema that hosts refuse: %s", tool.Name, text)
			}
		}
		if c := use[study.Capabilities](t, a.call, "get_capabilities", `{}`); len(tools.Tools) != len(c.Workflow)+1 {
			t.Errorf("%d tools, and a workflow of %v", len(tools.Tools), c.Workflow)
		}
		if stepByStep(a.user, a.call); a.progress.Load() == 0 {
			t.Error("no progress was sent")
		}
	}
}

func TestInspector(t *testing.T) {
	inspector := os.Getenv("MCP_INSPECTOR")
	if inspector == "" {
		t.Skip("MCP_INSPECTOR does not name the official MCP Inspector")
	}
	u := newUser(t)
	server := u.command("mcp")
	script := u.write("server", fmt.Sprintf("#!/bin/sh\ncd %q && %s=1 SIMULATION_WORKSPACE=%q PROOFLOAD_GMSH=%q exec %q mcp\n", u.dir, asProgram, u.workspace, os.Getenv("PROOFLOAD_GMSH"), server.Path))
	u.must(os.Chmod(script, 0o700))
	inspect := func(into any, args ...string) {
		out, _ := exec.Command(inspector, append([]string{"--cli", script, "--method"}, args...)...).Output() // it also fails when a tool does
		if err := json.Unmarshal(out, into); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	var list sdk.ListToolsResult
	if inspect(&list, "tools/list", "--strict"); len(list.Tools) < 11 {
		t.Errorf("it lists %d tools", len(list.Tools))
	}
	stepByStep(u, func(tool, arguments string) (string, bool) {
		var result sdk.CallToolResult
		inspect(&result, "tools/call", "--tool-name", tool, "--tool-args-json", arguments)
		return result.Content[0].(*sdk.TextContent).Text, result.IsError
	})
}

// The published schema must accept what the product does, and its examples must run.
func TestHelp(t *testing.T) {
	a := newUser(t).connect("")
	resource, err := a.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: "simulation://help"})
	a.must(err)
	var help struct {
		Study struct {
			Schema *jsonschema.Schema `json:"schema"`
		} `json:"study"`
		Physics []struct {
			Kind     string           `json:"kind"`
			Examples []jsontext.Value `json:"examples"`
		} `json:"physics"`
	}
	a.must(json.Unmarshal([]byte(resource.Contents[0].Text), &help))
	schema, err := help.Study.Schema.Resolve(nil)
	a.must(err)
	check := func(document string) error {
		var tree any
		a.must(json.Unmarshal([]byte(document), &tree))
		return schema.Validate(tree)
	}
	paths, _ := filepath.Glob("../../examples/*/*.json")
	for _, path := range append(paths, "../../examples/bracket.json") {
		if err := check(a.read(path)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	if check(edit(cantilever, "poissonRatio", "nu")) == nil {
		t.Error("the schema takes an unknown key")
	}
	a.step("part.step")
	c := use[study.Capabilities](t, a.call, "get_capabilities", `{}`)
	use[study.Results](t, a.call, "solve_study", `{"study":%s}`, c.Study.Example)
	for _, p := range help.Physics {
		r := use[study.Results](t, a.call, "solve_study", `{"study":{"model":%s,"mesh":{"maxSize":"5 mm"},"selections":[%s],"physics":%s}}`, bar, edit(ends, "left", "a", "right", "b"), p.Examples[0])
		use[study.JobRecord](t, a.call, "inspect_job", `{"jobId":%q}`, r.JobID)
		if len(r.Summaries) == 0 || slices.ContainsFunc(r.Checks, func(c study.Check) bool { return c.Status != study.Pass }) {
			t.Errorf("%s: %s", p.Kind, mustJSON(r))
		}
	}
}

func TestRoots(t *testing.T) {
	u, outside := newUser(t), newUser(t)
	outside.step("secret.step")
	secret := filepath.Join(outside.dir, "secret.step")
	u.must(os.Symlink(secret, filepath.Join(u.dir, "link.step")))
	u.must(os.Symlink(outside.dir, filepath.Join(u.dir, "folder")))
	a := u.connect("")
	for _, name := range []string{
		secret, store.URI(secret), "link.step", "folder/secret.step", "folder/absent.step", "../absent.step", u.dir,
		"file://" + u.dir + "/a/../b.step", "file://" + u.dir + "/a%2Fb", "file://" + u.dir + "/b.step?x", "https://example.invalid/b.step",
	} {
		refused(t, a.call, "path_policy", "inspect_model", `{"uri":%q}`, name)
	}
	refused(t, a.call, "path_policy", "solve_study", `{"study":%s}`, edit(cantilever, bar, fmt.Sprintf(`{"path":%q}`, secret)))
	refused(t, a.call, "file_not_found", "inspect_model", `{"uri":"absent.step"}`)

	u.env = []string{fmt.Sprintf(`SIMULATION_INPUT_ROOTS=[%q]`, outside.dir)}
	use[study.Inspection](t, u.connect("").call, "inspect_model", `{"uri":"secret.step"}`)
	u.env, u.dir = nil, "/"
	refused(t, u.connect("").call, "path_policy", "inspect_model", `{"uri":%q}`, secret)
}

func TestStaleArtifacts(t *testing.T) {
	a := newUser(t).connect("")
	document, prepared, results := stepByStep(a.user, a.call)
	spoil := func(ref store.Ref) {
		a.must(os.WriteFile(a.path(ref), []byte(strings.Replace(a.read(a.path(ref)), "1", "2", 1)), 0o600))
	}
	spoil(results.Artifacts[1])
	refused(t, a.call, "stale_artifact", "query_results", `{"jobId":%q}`, results.JobID)
	refused(t, a.call, "stale_artifact", "inspect_job", `{"jobId":%q}`, results.JobID)
	spoil(results.Source)
	refused(t, a.call, "stale_artifact", "run_study", `{"prepared":%s}`, mustJSON(prepared))
	if v := use[study.Validation](t, a.call, "validate_study", `{"study":%s}`, document); v.Valid || v.Issues[0].Code != "stale_artifact" || v.Issues[0].Path != "/model" {
		t.Errorf("%v", v.Issues)
	}
	use[study.Inspection](t, a.call, "inspect_model", `{"uri":"bar.step"}`)
	if r := use[study.Results](t, a.call, "solve_study", `{"study":%s}`, document); r.Verdict != study.Pass {
		t.Errorf("inspecting again did not mend the source: %s", mustJSON(r))
	}
}

func TestLogsHideSecrets(t *testing.T) {
	u := newUser(t)
	u.env = []string{"VENDOR_API_KEY=opensesame42", "MCP_TRACE_ID=trace7"}
	a := u.connect("")
	for _, name := range []string{"opensesame42.step", "https://me:hunter22@example.invalid/a", "file:///a?token=hunter22"} {
		a.call("inspect_model", fmt.Sprintf(`{"uri":%q}`, name))
	}
	a.must(a.Close())
	if log := a.log.String(); strings.Contains(log, "opensesame") || strings.Contains(log, "hunter") || strings.Count(log, "[redacted]") < 3 || !strings.Contains(log, `"traceId":"trace7"`) {
		t.Error(log)
	}
}
