package mcp

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"strings"
)

const secretName = `(?i:secret|token|passw(?:or)?d|credential|authorization|api[_-]?key|private[_-]?key|access[_-]?key)`

// NewLogger writes as MCP_LOG_LEVEL, MCP_LOG_FORMAT and MCP_TRACE_ID say. Error
// messages quote users' input, so whatever looks like a secret is blanked.
func NewLogger(w io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(os.Getenv("MCP_LOG_LEVEL"))) // anything else leaves it at info
	named := regexp.MustCompile(secretName)
	written := regexp.MustCompile(`(` + secretName + `\w*\\?["']?\s*[=:]\s*\\?["']?(?:Bearer |Basic )?|Bearer |://[^/\s:@]*:)[^\s"'&@]+|\b(?:sk-|gh[pousr]_|xox[abp]-|AKIA)[\w-]{12,}`)
	var known []string
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); named.MatchString(name) && len(value) >= 6 {
			known = append(known, value, "[redacted]")
		}
	}
	values := strings.NewReplacer(known...)
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if named.MatchString(a.Key) {
			return slog.String(a.Key, "[redacted]")
		}
		if kind := a.Value.Kind(); a.Key != slog.LevelKey && (kind == slog.KindString || kind == slog.KindAny) {
			return slog.String(a.Key, written.ReplaceAllString(values.Replace(fmt.Sprint(a.Value.Any())), "${1}[redacted]"))
		}
		return a
	}}
	log := slog.New(slog.NewJSONHandler(w, options))
	if os.Getenv("MCP_LOG_FORMAT") == "human" {
		log = slog.New(slog.NewTextHandler(w, options))
	}
	if id := os.Getenv("MCP_TRACE_ID"); id != "" {
		log = log.With("traceId", id)
	}
	return log
}
