package kernel

import (
	"testing"
	"time"

	"github.com/proofload/proofload/internal/fault"
)

// Waiting uses no processor time, so only work runs the patience out.
func TestWatchdogCountsWork(t *testing.T) {
	var w watchdog
	stalled, answers := fault.New(fault.BadMesh, "stalled"), make(chan *fault.Error, 1)
	w.start(200*time.Millisecond, func() *fault.Error { return stalled })
	go func() { answers <- w.await() }()
	if time.Sleep(500 * time.Millisecond); len(answers) > 0 {
		t.Fatal("an idle process was taken to have stalled")
	}
	for start := cpuTime(); len(answers) == 0; {
		if cpuTime()-start > time.Minute {
			t.Fatal("a stall went unnoticed")
		}
	}
	if got := <-answers; got != stalled {
		t.Errorf("got %v", got)
	}
}
