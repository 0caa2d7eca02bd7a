package job

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/proofload/proofload/internal/host"
	"github.com/proofload/proofload/internal/store"
)

// Need is the share of the machine that a stage takes.
type Need struct {
	Cores  int   `json:"cores"`
	Memory int64 `json:"memory"`
}

// Acquire gives up what the job holds, and waits until the need fits beside
// those of all jobs that asked earlier. The first in line always runs.
//
// A ticket is a file named by its number in line and its job. One whose job has
// died counts for nothing, so no crash can block the queue.
func (r *Run) Acquire(ctx context.Context, need Need, fraction float64) error {
	r.release()
	queue := filepath.Join(r.Store.Dir, "queue")
	if err := r.enqueue(queue, need); err != nil {
		return err
	}
	start := time.Now()
	defer func() { r.Queued += time.Since(start) }()
	for {
		tickets, err := os.ReadDir(queue)
		if err != nil {
			return err
		}
		total := need
		for _, ticket := range tickets {
			path := filepath.Join(queue, ticket.Name())
			if path >= r.ticket {
				break
			}
			var other Need
			if _, id, _ := strings.Cut(ticket.Name(), "_"); !r.supervisor.alive(id) {
				_ = os.Remove(path) // another waiter may have been quicker
			} else if store.ReadRecord(path, &other) == nil {
				total = Need{total.Cores + other.Cores, total.Memory + other.Memory}
			}
		}
		if total == need || total.Cores <= runtime.GOMAXPROCS(0) && total.Memory <= host.Memory() {
			return nil
		}
		if r.stage != "queued" {
			r.announce("queued", fraction)
		}
		if err := pause(ctx, start, time.Second); err != nil {
			return err
		}
	}
}

func (r *Run) enqueue(queue string, need Need) error {
	if err := os.MkdirAll(queue, 0o700); err != nil {
		return err
	}
	door, err := os.Create(queue + ".lock")
	if err != nil {
		return err
	}
	defer door.Close()
	if err := host.Lock(door); err != nil {
		return err
	}
	tickets, err := os.ReadDir(queue)
	if err != nil {
		return err
	}
	var last int64
	if len(tickets) > 0 {
		_, _ = fmt.Sscanf(tickets[len(tickets)-1].Name(), "%18d", &last) // a stray file has no number
	}
	r.ticket = filepath.Join(queue, fmt.Sprintf("%018d_%s", last+1, r.state.ID))
	return r.Store.WriteNote(r.ticket, need)
}

func (r *Run) release() {
	_ = os.Remove(r.ticket) // at worst it is cleared when this worker has ended
	r.ticket = ""
}
