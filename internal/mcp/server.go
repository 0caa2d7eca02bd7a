// Package mcp serves the operations over the Model Context Protocol, with the
// handshake of 2025-11-25 and earlier and without it as in 2026-07-28.
package mcp

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"log/slog"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/host"
	"github.com/proofload/proofload/internal/job"
	"github.com/proofload/proofload/internal/ops"
	"github.com/proofload/proofload/internal/study"
)

// Serve answers on standard input and output until the input ends. Jobs go on
// after it returns.
func Serve(ctx context.Context, env ops.Env, operations []ops.Operation, log *slog.Logger) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "proofload", Title: "Proofload", Version: host.Version}, &sdk.ServerOptions{
		Instructions: study.Workflow,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Resources: &sdk.ResourceCapabilities{}},
		// The lists and both resources are fixed for the life of the program.
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.TTLMs = int(time.Hour.Milliseconds()) },
	})
	for _, op := range operations {
		info := op.Describe()
		// The SDK's own validation names no remedy, so the raw handler is used.
		server.AddTool(&sdk.Tool{
			Name: info.Name, Description: info.Description, InputSchema: op.Schema(),
			Annotations: &sdk.ToolAnnotations{
				ReadOnlyHint: info.Effect == ops.Reads, IdempotentHint: info.Effect == ops.Reads,
				DestructiveHint: new(info.Effect == ops.Destroys), OpenWorldHint: new(true),
			},
		}, handler(env, op, log))
	}
	addResource(server, "workflow", "text/plain", "The order in which to call the tools.", func() ([]byte, error) { return []byte(study.Workflow), nil })
	addResource(server, "help", "application/json", "Every physics, and the full schema of a study.", func() ([]byte, error) { return json.Marshal(study.NewHelp()) })
	log.Info("serving", "workspace", env.Jobs.Store.Dir, "roots", env.Inputs.Roots, "version", host.Version)
	if err := server.Run(ctx, &sdk.StdioTransport{}); err != nil && ctx.Err() == nil {
		log.Warn("the connection ended", "error", err)
	}
	return nil
}

func addResource(server *sdk.Server, name, mime, description string, content func() ([]byte, error)) {
	uri := "simulation://" + name
	server.AddResource(&sdk.Resource{URI: uri, Name: name, MIMEType: mime, Description: description}, func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		text, err := content()
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: uri, MIMEType: mime, Text: string(text)}}}, err
	})
}

func handler(env ops.Env, op ops.Operation, log *slog.Logger) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		env, start := env, time.Now()
		env.Progress = notifier(ctx, request, log)
		result, err := op.CallJSON(ctx, env, request.Params.Arguments)
		var text jsontext.Value
		if err == nil {
			text, err = json.Marshal(result)
		}
		log := log.With("tool", op.Describe().Name, "ms", time.Since(start).Milliseconds())
		if f := fault.From(err); f != nil {
			log.Warn("call failed", "code", f.Code, "error", f.Text())
			return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: f.Error()}}}, nil
		}
		log.Info("call")
		// Hosts show the model one form or the other, so both carry everything.
		return &sdk.CallToolResult{StructuredContent: text, Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}}, nil
	}
}

// notifier passes a job's progress on, if the client asked for that.
func notifier(ctx context.Context, request *sdk.CallToolRequest, log *slog.Logger) func(job.Progress) {
	token, last := request.Params.GetProgressToken(), -1.0
	if token == nil {
		return nil
	}
	return func(p job.Progress) {
		last = max(100*p.Fraction, last+0.01) // the protocol wants it to rise every time
		err := request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: max(last, 0), Total: 100, Message: p.Stage})
		if err != nil {
			log.Debug("progress was not sent", "error", err)
		}
	}
}
