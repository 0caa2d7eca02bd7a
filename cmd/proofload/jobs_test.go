package main

import (
	"errors"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/job"
	"github.com/proofload/proofload/internal/study"
)

// slow takes long enough in each stage for a test to step in.
var slow = edit(cantilever, `"maxSize":5`, `"maxSize":0.9`)

// reach returns a job's record once it is in a stage.
func (a *agent) reach(id, stage string) study.JobRecord {
	a.Helper()
	for {
		r := use[study.JobRecord](a.T, a.call, "inspect_job", `{"jobId":%q,"waitMs":5}`, id)
		if !r.Status.Live() {
			a.Fatalf("the job ended before the %s stage: %v", stage, r.Error)
		}
		if r.Progress != nil && r.Progress.Stage == stage {
			return r
		}
	}
}

func (a *agent) start(document string) string {
	return use[study.Results](a.T, a.call, "solve_study", `{"study":%s,"waitMs":0}`, document).JobID
}

// awaitGone returns once a worker and all its children have ended.
func awaitGone(t *testing.T, pid int) {
	t.Helper()
	for range 3000 {
		if errors.Is(syscall.Kill(-pid, 0), syscall.ESRCH) {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Errorf("processes of worker %d are still there", pid)
}

func TestJobOutlivesItsServer(t *testing.T) {
	u := newUser(t)
	first := u.connect("")
	id := first.start(slow)
	first.reach(id, "solve")
	if r := use[study.Results](t, first.call, "query_results", `{"jobId":%q}`, id); r.Status.Live() && (r.Verdict != study.Inconclusive || r.Observations[0].Value != nil) {
		t.Errorf("a live job shows %s", mustJSON(r))
	}
	u.must(first.server.Process.Kill())

	second := u.connect("")
	if r := use[study.Results](t, second.call, "solve_study", `{"study":%s,"waitMs":600000}`, slow); r.JobID != id || r.Verdict != study.Pass {
		t.Errorf("%s", mustJSON(r))
	}
	if jobs := use[study.JobList](t, second.call, "list_jobs", `{}`).Jobs; len(jobs) != 1 {
		t.Errorf("%v", jobs)
	}
}

func TestCancelEndsEveryProcess(t *testing.T) {
	for _, stage := range []string{"mesh", "solve"} {
		a := newUser(t).connect("")
		id := a.start(slow)
		pid := a.reach(id, stage).Execution.PID
		if r := use[study.JobRecord](t, a.call, "cancel_job", `{"jobId":%q}`, id); r.Status != job.Cancelled || len(r.Outputs) > 0 {
			t.Errorf("%s", mustJSON(r))
		}
		awaitGone(t, pid)
	}
}

func TestQueueSurvivesAKilledWorker(t *testing.T) {
	a := newUser(t).connect("")
	first := a.start(slow)
	pid := a.reach(first, "solve").Execution.PID
	a.must(syscall.Kill(pid, syscall.SIGSTOP)) // it holds every core
	second := a.start(cantilever)
	a.reach(second, "queued")
	a.must(syscall.Kill(pid, syscall.SIGKILL))
	for id, want := range map[string]job.Status{first: job.Interrupted, second: job.Succeeded} {
		if r := use[study.JobRecord](t, a.call, "inspect_job", `{"jobId":%q,"waitMs":60000}`, id); r.Status != want {
			t.Errorf("%s, want %s", r.Status, want)
		}
	}
}

func TestTimeLimit(t *testing.T) {
	u := newUser(t)
	u.env = []string{"SIMULATION_TIMEOUT_MS=1"}
	if r := u.run(slow); r.OK || r.Error.Code != fault.Timeout || ask[study.JobList](u, "job", "list").Data.Jobs[0].Status != job.TimedOut {
		t.Errorf("%v", r.Error)
	}
}

func TestCtrlCCancels(t *testing.T) {
	u := newUser(t)
	a, foreground := u.connect(""), u.command("run", u.write("slow.json", slow))
	u.must(foreground.Start())
	var jobs []job.Summary
	for len(jobs) == 0 {
		jobs = use[study.JobList](t, a.call, "list_jobs", `{}`).Jobs
	}
	a.reach(jobs[0].ID, "mesh")
	u.must(foreground.Process.Signal(os.Interrupt))
	if foreground.Wait() == nil || use[study.JobList](t, a.call, "list_jobs", `{}`).Jobs[0].Status != job.Cancelled {
		t.Error("the job was not cancelled")
	}
}

func TestNewerWorkspaceIsRefused(t *testing.T) {
	u := newUser(t)
	u.workspace = u.dir
	u.write("workspace.json", `{"format":99}`)
	if r := ask[study.JobList](u, "job", "list"); r.OK || r.Error.Code != fault.UnsupportedFormat {
		t.Errorf("%v", r.Error)
	}
}
