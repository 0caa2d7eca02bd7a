package study

import (
	"context"
	"runtime"
	"time"

	"github.com/proofload/proofload/internal/fem"
	"github.com/proofload/proofload/internal/host"
	"github.com/proofload/proofload/internal/job"
)

func solveJob(ctx context.Context, run *job.Run) (any, error) {
	var r request
	err := run.Request(&r)
	if err != nil {
		return nil, err
	}
	total := stopwatch(run)
	var p *prepared
	if r.Prepared.Revision == "" {
		p, err = prepare(ctx, run, r.Study)
	} else {
		p, err = thaw(run.Store, r.Prepared)
	}
	if err != nil {
		return nil, err
	}
	need := int64(p.memory(float64(p.mesh.CellCount())))
	if err := run.Acquire(ctx, job.Need{Cores: runtime.GOMAXPROCS(0), Memory: need}, 0.4); err != nil {
		return nil, err
	}
	if err := run.Running(); err != nil {
		return nil, err
	}
	run.Stage("solve", 0.4)
	rec := &recorder{prepared: p, store: run.Store, evidence: evidence{Version: host.Version, Source: p.file.Source, Prepared: p.ref, MeshRef: p.file.Mesh, Case: p.file.Case}}
	rec.Mesh, rec.Diagnostics, rec.Timings = new(p.meshSize()), p.file.Diagnostics, &p.timings

	start, post := time.Now(), time.Duration(0)
	space := fem.NewSpace(p.mesh)
	p.mesh = space.Mesh
	options := fem.Options{Memory: max(1, host.Memory()*8/10-need), Progress: func(fraction float64) { run.Advance(0.45 + 0.45*fraction) }}
	err = p.problem.solve(ctx, space, options, func(out *outcome) error {
		if rec.last(out) {
			run.Stage("post", 0.9)
		}
		defer func() { post += time.Since(out.Solved) }()
		return rec.record(out)
	})
	if err = p.blame(err); err != nil {
		return nil, err
	}
	p.timings.Solve, p.timings.Post, p.timings.Total = (time.Since(start) - post).Seconds(), post.Seconds(), total()
	p.timings.round()
	return rec.evidence, nil
}

// blame puts a wrong value of an expression before whatever failure it caused.
func (b *binding) blame(err error) error {
	if wrong := b.wrongValue.Load(); wrong != nil {
		return wrong
	}
	return err
}
