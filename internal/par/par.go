// Package par runs loops on all cores. How work is cut never depends on the
// number of threads, so sums come out the same on any machine.
package par

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// For calls do(i) for each i in [0, n), starting the calls in order. A panic in
// any of them is raised again in the caller.
func For(n int, do func(i int)) {
	threads := min(n, runtime.GOMAXPROCS(0))
	if threads <= 1 {
		for i := range n {
			do(i)
		}
		return
	}
	l := &loop{n: int64(n), do: do}
	l.finished.sleepers.Add(1)
	for range threads - 1 {
		go l.work()
	}
	l.work()
	l.finished.wait()
	if cause := l.panicked.Load(); cause != nil {
		panic(*cause)
	}
}

// event happens once. Its sleepers must be given a count of one first.
type event struct {
	happened atomic.Bool
	sleepers sync.WaitGroup
}

func (e *event) signal() {
	e.happened.Store(true)
	e.sleepers.Done()
}

// wait spins at first, since waking a thread takes longer than most tasks do. Then it
// sleeps, since on a busy machine the thread that it waits for may need its core.
func (e *event) wait() {
	if e.happened.Load() {
		return
	}
	for start := time.Now(); !e.happened.Load() && time.Since(start) < 200*time.Microsecond; {
	}
	e.sleepers.Wait()
}

type loop struct {
	n          int64
	do         func(int)
	next, done atomic.Int64
	finished   event
	panicked   atomic.Pointer[string]
}

func (l *loop) work() {
	for i := l.next.Add(1) - 1; i < l.n; i = l.next.Add(1) - 1 {
		l.run(int(i))
	}
}

func (l *loop) run(i int) {
	defer func() {
		if cause := recover(); cause != nil {
			l.panicked.CompareAndSwap(nil, new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
		}
		if l.done.Add(1) == l.n {
			l.finished.signal()
		}
	}()
	l.do(i)
}

// Do runs the functions side by side.
func Do(tasks ...func()) { For(len(tasks), func(i int) { tasks[i]() }) }

// Range cuts [0, n) into pieces of the given size and calls do on each.
func Range(n, size int, do func(lo, hi int)) {
	For((n+size-1)/size, func(i int) { do(i*size, min(n, (i+1)*size)) })
}

// Map is Range with the pieces' results returned in order.
func Map[T any](n, size int, do func(lo, hi int) T) []T {
	results := make([]T, (n+size-1)/size)
	Range(n, size, func(lo, hi int) { results[lo/size] = do(lo, hi) })
	return results
}

// Sum adds the pieces' results in order.
func Sum(n, size int, do func(lo, hi int) float64) (sum float64) {
	for _, part := range Map(n, size, do) {
		sum += part
	}
	return sum
}

// After calls do(i) for each i, once the calls listed in before[i] have
// returned. Those must all be less than i. Tasks that add into shared places
// thus do so in a fixed order, with no barrier between them.
func After(before [][]int32, do func(i int)) {
	tasks := make([]event, len(before))
	for i := range tasks {
		tasks[i].sleepers.Add(1)
	}
	For(len(before), func(i int) {
		defer tasks[i].signal()
		for _, j := range before[i] {
			tasks[j].wait()
		}
		do(i)
	})
}

// Pool keeps scratch values for the tasks of a loop.
type Pool[T any] struct{ pool sync.Pool }

// Get returns a value that was put back, or else a zero one.
func (p *Pool[T]) Get() *T {
	if v, ok := p.pool.Get().(*T); ok {
		return v
	}
	return new(T)
}

// Put hands a value back.
func (p *Pool[T]) Put(v *T) { p.pool.Put(v) }
