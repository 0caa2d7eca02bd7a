package kernel

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/geom"
)

// watchdog answers for a call to Gmsh that does not return. It counts the time that
// the process has run, so a busy machine does not change what is tried.
type watchdog struct {
	sync.Mutex
	deadline time.Duration
	explain  func() *fault.Error // nil while nothing is watched

	seen   sync.Mutex
	entity gmsh.Entity
	point  geom.Vec
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on wrong arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func (w *watchdog) start(patience time.Duration, explain func() *fault.Error) {
	w.Lock()
	defer w.Unlock()
	w.deadline, w.explain = cpuTime()+patience, explain
}

// stop never returns once the time has run out, so there is only one answer.
func (w *watchdog) stop() { w.start(0, nil) }

// await returns the fault of the first call that runs out of time.
func (w *watchdog) await() *fault.Error {
	for {
		time.Sleep(100 * time.Millisecond)
		if w.Lock(); w.explain != nil && cpuTime() > w.deadline {
			return w.explain()
		}
		w.Unlock()
	}
}

// at notes where Gmsh is working.
func (w *watchdog) at(e gmsh.Entity, p geom.Vec) {
	w.seen.Lock()
	defer w.seen.Unlock()
	w.entity, w.point = e, p
}

func (w *watchdog) place() (gmsh.Entity, geom.Vec) {
	w.seen.Lock()
	defer w.seen.Unlock()
	return w.entity, w.point
}

// note writes a line of the job's log.
func note(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "geometry, %.2f s: %s\n", cpuTime().Seconds(), fmt.Sprintf(format, args...))
}
