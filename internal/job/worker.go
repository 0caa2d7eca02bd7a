package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/host"
	"github.com/proofload/proofload/internal/store"
)

// Handler does one kind of job, and returns a result that marshals to JSON.
type Handler func(ctx context.Context, run *Run) (result any, err error)

// Run is a job as its worker sees it.
type Run struct {
	Store *store.Store
	// Queued is how long the job has waited for its turn.
	Queued time.Duration

	supervisor Supervisor
	state      State
	stop       context.CancelCauseFunc
	limit      *time.Timer
	stage      string
	reported   time.Time
	ticket     string
}

// Request reads what the job was asked to do.
func (r *Run) Request(into any) error { return r.supervisor.Request(r.state.ID, into) }

// Stage begins a stage, and with it a new time limit, unless the job is in it already.
func (r *Run) Stage(name string, fraction float64) {
	if name == r.stage {
		return
	}
	r.announce(name, fraction)
	if limit := time.Duration(r.state.Execution.TimeoutMs) * time.Millisecond; limit > 0 {
		r.limit = time.AfterFunc(limit, func() { r.stop(Overdue(name, limit)) })
	}
}

// Overdue is the fault of a stage that ran past the user's limit.
func Overdue(stage string, limit time.Duration) *fault.Error {
	return fault.New(fault.Timeout, "The %s stage ran past the limit of %v. Raise or unset SIMULATION_TIMEOUT_MS, or use a coarser mesh.", stage, limit)
}

func (r *Run) announce(stage string, fraction float64) {
	if r.limit != nil {
		r.limit.Stop()
	}
	fmt.Println(now(), stage)
	r.stage, r.reported = stage, time.Time{}
	r.Advance(fraction)
}

// Advance reports how much of the whole job is done.
func (r *Run) Advance(fraction float64) {
	if time.Since(r.reported) > 100*time.Millisecond {
		r.reported = time.Now()
		_ = r.Store.WriteNote(r.supervisor.path(r.state.ID, progressFile), Progress{r.stage, fraction}) // a job does not fail over its progress
	}
}

// Running moves the job on from Preparing.
func (r *Run) Running() error {
	r.state.Status = Running
	return r.supervisor.save(r.state)
}

// Work is the whole life of a worker process.
func Work(workspace, id string, handlers map[string]Handler) error {
	lock := host.Inherited("lock")
	defer lock.Close()
	// The heap is a few large arrays without pointers, so collecting often costs little.
	debug.SetGCPercent(40)
	s := Supervisor{Store: &store.Store{Dir: workspace}}
	s.Store.Scratch = s.path(id, scratchDir)
	state, err := s.read(id)
	if err != nil {
		return err
	}
	state.Execution.PID = os.Getpid()
	if err := s.Store.WriteNote(s.path(id, recordFile), record{store.Record{Format: store.Format}, state}); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	go s.watch(id, stop)

	run, done := &Run{Store: s.Store, supervisor: s, state: state, stop: stop}, make(chan error, 1)
	go func() { done <- run.do(ctx, handlers[state.Kind]) }()
	stuck := false
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(300 * time.Millisecond):
			err, stuck = ctx.Err(), true
		}
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	state.Execution.PeakMemoryBytes = host.PeakMemory()
	if _, err = s.finish(state, fault.From(err)); stuck {
		return errors.Join(err, host.KillGroup(os.Getpid()))
	}
	return err
}

func (r *Run) do(ctx context.Context, handler Handler) (err error) {
	defer fault.Recover(&err)
	defer r.release()
	result, err := handler(ctx, r)
	if err != nil {
		return err
	}
	return r.Store.WriteRecord(r.supervisor.path(r.state.ID, resultFile), payload[any]{store.Record{Format: store.Format}, result})
}

// watch stops the job when it is cancelled or the process is asked to end.
func (s Supervisor) watch(id string, stop context.CancelCauseFunc) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	for tick := time.Tick(25 * time.Millisecond); !s.cancelled(id); {
		select {
		case <-tick:
		case got := <-signals:
			stop(fault.New(fault.Interrupted, "The worker was stopped by a signal (%v). Run the job again.", got))
			return
		}
	}
	stop(context.Canceled)
}
