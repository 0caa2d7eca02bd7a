package ops

import (
	"encoding/json/v2"
	"os"
	"strconv"
	"time"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/job"
	"github.com/proofload/proofload/internal/store"
	"github.com/proofload/proofload/internal/study"
)

// Env is what an operation works with: the workspace, the files that it may read,
// and where progress goes.
type Env = study.Service

// Open returns the Env that the environment variables describe. It may read any
// of the user's files.
func Open() (env Env, err error) {
	if text := os.Getenv("SIMULATION_TIMEOUT_MS"); text != "" {
		ms, err := strconv.ParseInt(text, 10, 32)
		if err != nil || ms < 1 {
			return env, fault.New(fault.InvalidInput, "SIMULATION_TIMEOUT_MS is %.40q. Set it to a whole number of milliseconds above 0, or unset it for no limit.", text)
		}
		env.Jobs = job.Supervisor{Timeout: time.Duration(ms) * time.Millisecond}
	}
	dir, err := store.Dir()
	if err != nil {
		return env, err
	}
	env.Inputs.Base, _ = os.Getwd() // without one, only absolute paths work
	env.Jobs.Store, err = store.Open(dir)
	return env, err
}

// Roots returns the given folders, followed by those of SIMULATION_INPUT_ROOTS.
func Roots(folders []string) ([]string, error) {
	var listed []string
	if text := os.Getenv("SIMULATION_INPUT_ROOTS"); text != "" && (json.Unmarshal([]byte(text), &listed) != nil || len(listed) == 0) {
		return nil, fault.New(fault.InvalidInput, `SIMULATION_INPUT_ROOTS is not a JSON array of folders. Write it as ["/home/me/parts"].`)
	}
	return append(folders, listed...), nil
}
