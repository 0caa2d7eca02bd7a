// Package fault describes failures as data: a code from a closed set, a place
// in the input, the cause in the user's terms, and a remedy.
package fault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// Code classifies a failure.
type Code string

// The closed set of codes.
const (
	InvalidInput         Code = "invalid_input"
	InvalidStudy         Code = "invalid_study"
	InvalidPhysics       Code = "invalid_physics"
	InvalidSelection     Code = "invalid_selection"
	InvalidJobKind       Code = "invalid_job_kind"
	UnsupportedCondition Code = "unsupported_condition"
	UnsupportedPhysics   Code = "unsupported_physics"
	UnsupportedFormat    Code = "unsupported_format"
	StaleArtifact        Code = "stale_artifact"
	PathPolicy           Code = "path_policy"
	FileNotFound         Code = "file_not_found"
	TooLarge             Code = "too_large"
	BadMesh              Code = "bad_mesh"
	BadGroups            Code = "bad_groups"
	MalformedResults     Code = "malformed_results"
	SolverFailed         Code = "solver_failed"
	WorkerFailed         Code = "worker_failed"
	ConversionFailed     Code = "conversion_failed"
	ProcessFailed        Code = "process_failed"
	SpawnError           Code = "spawn_error"
	OutputLimit          Code = "output_limit"
	PersistenceFailed    Code = "persistence_failed"
	Cancelled            Code = "cancelled"
	Timeout              Code = "timeout"
	Interrupted          Code = "interrupted"
	WorkerProtocol       Code = "worker_protocol"
	Internal             Code = "internal_error"
)

// Codes lists the closed set.
var Codes = []Code{
	InvalidInput, InvalidStudy, InvalidPhysics, InvalidSelection, InvalidJobKind, UnsupportedCondition,
	UnsupportedPhysics, UnsupportedFormat, StaleArtifact, PathPolicy, FileNotFound, TooLarge, BadMesh, BadGroups,
	MalformedResults, SolverFailed, WorkerFailed, ConversionFailed, ProcessFailed, SpawnError, OutputLimit,
	PersistenceFailed, Cancelled, Timeout, Interrupted, WorkerProtocol, Internal,
}

// Error is a failure that a user can act on. Message gives the cause and then
// the remedy, so that a host which shows nothing else still shows both.
type Error struct {
	Code    Code   `json:"code"`
	Path    string `json:"path,omitempty"` // JSON pointer into the input
	Message string `json:"message"`
}

// New returns an Error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// At returns a copy of e whose place lies under the given path.
func (e *Error) At(format string, args ...any) *Error {
	placed := *e
	placed.Path = fmt.Sprintf(format, args...) + e.Path
	return &placed
}

// Text is the message with its place.
func (e *Error) Text() string {
	if e.Path == "" {
		return e.Message
	}
	return e.Path + ": " + e.Message
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Text() }

// List is several faults found in one pass over an input.
type List []*Error

func (l List) Error() string { return l.joined().Error() }

func (l List) joined() *Error {
	if len(l) == 1 {
		return l[0]
	}
	texts := make([]string, len(l))
	for i, e := range l {
		texts[i] = e.Text()
	}
	return New(l[0].Code, "%d faults:\n%s", len(l), strings.Join(texts, "\n"))
}

// From gives any error a code. It returns nil for nil.
func From(err error) *Error {
	if err == nil {
		return nil
	}
	if list, ok := errors.AsType[List](err); ok {
		return list.joined()
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, context.Canceled) {
		return New(Cancelled, "Stopped on request.")
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return New(PersistenceFailed, "%v. Check the folder's permissions and free space.", err)
	}
	return New(Internal, "%v. This is a fault in Proofload; please report it with the input.", err)
}

// Recover turns a panic into an internal error. Use it as: defer fault.Recover(&err).
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
	}
}
