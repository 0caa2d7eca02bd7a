// Package job runs work in detached processes and keeps their state in files,
// so that a result outlives whoever asked for it. It knows no kind of work.
//
// A job is a folder in the workspace. Its worker is handed a locked file when it
// is spawned, and the job is alive exactly as long as that lock is held. Only the
// worker writes a live job's record.
package job

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
	"uuid"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/host"
	"github.com/proofload/proofload/internal/store"
)

// Status is where a job stands.
type Status string

// The first two statuses are live; the others are final.
const (
	Preparing   Status = "preparing"
	Running     Status = "running"
	Succeeded   Status = "succeeded"
	Failed      Status = "failed"
	TimedOut    Status = "timeout"
	Cancelled   Status = "cancelled"
	Interrupted Status = "interrupted"
)

// Live reports whether the job may still change.
func (s Status) Live() bool { return s == Preparing || s == Running }

// Time is a moment in ISO 8601 form, in UTC with milliseconds.
type Time string

func now() Time { return Time(time.Now().UTC().Format("2006-01-02T15:04:05.000Z")) }

// Summary is what a list of jobs shows.
type Summary struct {
	ID        string       `json:"jobId"`
	Kind      string       `json:"kind"`
	Status    Status       `json:"status"`
	CreatedAt Time         `json:"createdAt"`
	EndedAt   Time         `json:"endedAt,omitzero"`
	Error     *fault.Error `json:"error,omitzero"`
}

// State is all that is known of a job, but for its request and result.
type State struct {
	Summary
	StartedAt Time      `json:"startedAt"`
	Progress  *Progress `json:"progress,omitzero"`
	Execution Execution `json:"execution"`
}

// Progress is how far a live job has come.
type Progress struct {
	Stage    string  `json:"stage"`
	Fraction float64 `json:"fraction"` // of the whole job, roughly
}

// Execution describes the worker.
type Execution struct {
	ExitCode        *int    `json:"exitCode"`
	Signal          *string `json:"signal"`
	Termination     string  `json:"termination,omitzero"`
	TimeoutMs       int     `json:"timeoutMs"` // for each stage; 0 is none
	PID             int     `json:"pid,omitzero"`
	PeakMemoryBytes int64   `json:"peakMemoryBytes,omitzero"`
}

type record struct {
	store.Record
	State
}

// payload is a job's request or result.
type payload[T any] struct {
	store.Record
	Data T `json:"data"`
}

// The files in a job's folder.
const (
	recordFile   = "job.json"
	requestFile  = "request.json"
	resultFile   = "result.json"
	progressFile = "progress.json"
	lockFile     = "lock"
	cancelFile   = "cancel"
	logFile      = "worker.log"
	scratchDir   = "scratch"
)

// WorkerCommand is the argument that makes this program call Work.
const WorkerCommand = "job-worker"

// Supervisor starts and watches the jobs of a workspace. Any number of them may
// share one.
type Supervisor struct {
	Store   *store.Store
	Timeout time.Duration // for each stage of new jobs; 0 is none
}

func (s Supervisor) path(id, file string) string { return filepath.Join(s.Store.Dir, "jobs", id, file) }

// LogPath is the file that holds what a job's processes printed.
func (s Supervisor) LogPath(id string) string { return s.path(id, logFile) }

func (s Supervisor) save(state State) error {
	return s.Store.WriteRecord(s.path(state.ID, recordFile), record{store.Record{Format: store.Format}, state})
}

// Submit freezes a request and starts a worker for it.
func (s Supervisor) Submit(kind string, request any) (State, error) {
	// Version 7 ids sort by time, so listing the newest jobs reads only those.
	state := State{Summary: Summary{ID: uuid.NewV7().String(), Kind: kind, Status: Preparing, CreatedAt: now()}}
	state.StartedAt, state.Execution.TimeoutMs = state.CreatedAt, int(s.Timeout.Milliseconds())
	if err := os.MkdirAll(s.path(state.ID, scratchDir), 0o700); err != nil {
		return state, err
	}
	lock, err := os.Create(s.path(state.ID, lockFile))
	if err != nil {
		return state, err
	}
	defer lock.Close()
	log, err := os.Create(s.LogPath(state.ID))
	if err != nil {
		return state, err
	}
	defer log.Close()
	if err := errors.Join(host.Lock(lock), s.Store.WriteRecord(s.path(state.ID, requestFile), payload[any]{store.Record{Format: store.Format}, request})); err != nil {
		return state, err
	}
	if err := s.save(state); err != nil {
		return state, err
	}
	worker, err := host.Self(WorkerCommand, s.Store.Dir, state.ID)
	if err == nil {
		worker.Stdout, worker.Stderr, worker.ExtraFiles = log, log, []*os.File{lock}
		worker.Env = append(os.Environ(), "TMPDIR="+s.path(state.ID, scratchDir))
		host.Detach(worker)
		err = worker.Start()
	}
	if err != nil {
		failure := fault.New(fault.SpawnError, "The worker did not start: %v. Check that the program is still in place.", err)
		_, err := s.finish(state, failure)
		return state, errors.Join(failure, err)
	}
	go func() { _ = worker.Wait() }() // only to reap it: the record says how it ended
	return state, nil
}

// finish gives a job its final status.
func (s Supervisor) finish(state State, failure *fault.Error) (State, error) {
	state.Status, state.Error, state.EndedAt, state.Progress = Succeeded, failure, now(), nil
	state.Execution.ExitCode, state.Execution.Termination = new(0), "exited"
	if failure != nil {
		state.Status, state.Execution.ExitCode = Failed, new(1)
		switch failure.Code {
		case fault.Timeout, fault.Cancelled:
			state.Status, state.Execution.Termination, state.Execution.ExitCode = Status(failure.Code), string(failure.Code), nil
		case fault.Interrupted:
			state.Status, state.Execution.ExitCode = Interrupted, nil
		}
	}
	err := s.save(state)
	_, _ = os.RemoveAll(s.path(state.ID, scratchDir)), os.Remove(s.path(state.ID, progressFile)) // leftovers harm nothing
	return state, err
}

func (s Supervisor) read(id string) (State, error) {
	var r record
	err := fs.ErrNotExist
	if parsed, malformed := uuid.Parse(id); malformed == nil {
		err = store.ReadRecord(s.path(parsed.String(), recordFile), &r)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fault.New(fault.FileNotFound, "There is no job %.40q in the workspace %s. List the jobs to find its id.", id, s.Store.Dir)
	}
	return r.State, err
}

func (s Supervisor) alive(id string) bool { return host.Locked(s.path(id, lockFile)) }

func (s Supervisor) cancelled(id string) bool {
	_, err := os.Stat(s.path(id, cancelFile))
	return err == nil
}

// Get returns a job's state. It settles a job whose worker has died.
func (s Supervisor) Get(id string) (State, error) {
	state, err := s.read(id)
	if err != nil || !state.Status.Live() {
		return state, err
	}
	if s.alive(state.ID) {
		_ = store.ReadRecord(s.path(state.ID, progressFile), &state.Progress) // there may be none yet
		return state, nil
	}
	// The worker may have finished between the two looks.
	if state, err = s.read(id); err != nil || !state.Status.Live() {
		return state, err
	}
	if s.cancelled(state.ID) {
		return s.finish(state, fault.From(context.Canceled))
	}
	return s.finish(state, fault.New(fault.Interrupted, "The worker ended without a result: it was killed, ran out of memory, or the machine restarted. Run the job again."))
}

// Wait returns a job's state once it is final or patience has run out. It tells
// watch, if given, of progress.
func (s Supervisor) Wait(ctx context.Context, id string, patience time.Duration, watch func(Progress)) (State, error) {
	var last Progress
	for start := time.Now(); ; {
		state, err := s.Get(id)
		left := patience - time.Since(start)
		if err != nil || !state.Status.Live() || left <= 0 {
			return state, err
		}
		if watch != nil && state.Progress != nil && *state.Progress != last {
			last = *state.Progress
			watch(last)
		}
		if err := pause(ctx, start, left); err != nil {
			return state, err
		}
	}
}

// pause sleeps between two looks at files, for longer as the wait goes on.
func pause(ctx context.Context, start time.Time, most time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(min(most, 2*time.Millisecond+time.Since(start)/100, 100*time.Millisecond)):
		return nil
	}
}

// Cancel stops a job, and returns once its processes have ended.
func (s Supervisor) Cancel(ctx context.Context, id string) (State, error) {
	const patience = 10 * time.Second
	state, err := s.Get(id)
	if err != nil || !state.Status.Live() {
		return state, err
	}
	// A file reaches the worker on any machine, and never another process that has
	// come to have its number.
	if err := os.WriteFile(s.path(state.ID, cancelFile), nil, 0o600); err != nil {
		return state, err
	}
	for start := time.Now(); s.alive(state.ID); {
		if time.Since(start) > patience {
			return state, fault.New(fault.Timeout, "The worker, process %d, does not respond. If it is suspended, resume or kill it.", state.Execution.PID)
		}
		if err := pause(ctx, start, patience); err != nil {
			return state, err
		}
	}
	return s.Get(id)
}

// List returns up to limit jobs, the newest first, without those that cannot be read.
func (s Supervisor) List(limit int) []Summary {
	folders, _ := os.ReadDir(s.path("", "")) // a new workspace has none
	jobs := []Summary{}
	for _, folder := range slices.Backward(folders) {
		if len(jobs) == limit {
			break
		}
		if state, err := s.Get(folder.Name()); err == nil {
			jobs = append(jobs, state.Summary)
		}
	}
	return jobs
}

// Request reads what a job was asked to do.
func (s Supervisor) Request(id string, into any) error {
	return store.ReadRecord(s.path(id, requestFile), &payload[any]{Data: into})
}

// Result reads what a job that succeeded returned.
func (s Supervisor) Result(id string, into any) error {
	return store.ReadRecord(s.path(id, resultFile), &payload[any]{Data: into})
}
