package study

import (
	"context"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/proofload/proofload/examples"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/job"
	"github.com/proofload/proofload/internal/units"
)

// QualifyArgs chooses the cases.
type QualifyArgs struct {
	Quick bool     // leave out the long ones
	Names []string // of files without their ending; none is all
}

// Qualification compares results with known values.
type Qualification struct {
	Verdict Judgement    `json:"verdict"`
	Cases   []Comparison `json:"cases"`
}

// Comparison is one observation of one case.
type Comparison struct {
	Case        string    `json:"case"`
	Title       string    `json:"title"`
	Observation string    `json:"observation"`
	Reference   float64   `json:"reference"`
	Result      *float64  `json:"result,omitzero"`
	Error       *float64  `json:"error,omitzero"` // as estimated
	Tolerance   float64   `json:"tolerance"`      // in the same units
	Units       string    `json:"units"`
	Status      Judgement `json:"status"`
	Source      string    `json:"source"`
	JobID       string    `json:"jobId"`
}

// Qualify solves the verification cases, each afresh as an ordinary job.
func (s Service) Qualify(ctx context.Context, args QualifyArgs) (Qualification, error) {
	files, _ := fs.Glob(examples.Verification, "verification/*.json") // the patterns are well formed
	if long, _ := fs.Glob(examples.Verification, "verification/long/*.json"); !args.Quick {
		files = append(files, long...)
	}
	var names []string
	for _, file := range files {
		names = append(names, strings.TrimSuffix(path.Base(file), ".json"))
	}
	for _, name := range args.Names {
		if !slices.Contains(names, name) {
			return Qualification{}, fault.New(fault.InvalidInput, "There is no case named %.60q. %s", name, fault.Choices(name, names))
		}
	}
	var q Qualification
	q.Verdict = Pass
	for i, file := range files {
		if len(args.Names) > 0 && !slices.Contains(args.Names, names[i]) {
			continue
		}
		if s.Progress != nil {
			s.Progress(job.Progress{Stage: names[i], Fraction: float64(i) / float64(len(files))})
		}
		text, err := fs.ReadFile(examples.Verification, file)
		if err != nil {
			return q, err
		}
		study, err := Decode(text)
		if err != nil {
			return q, err
		}
		r, err := Service{Jobs: s.Jobs}.Foreground(ctx, DocumentArgs{text})
		if err != nil {
			return q, fault.From(err).At("%s", names[i])
		}
		for bounds := range slices.Chunk(r.Acceptance, 2) {
			lo, hi := *bounds[0].Threshold, *bounds[1].Threshold
			// It is the value that is on trial here, and not its bar.
			status := Pass
			if v := bounds[0].Value; v == nil || (*v-lo)*(*v-hi) > 0 || slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Status == Fail }) {
				status, q.Verdict = Fail, Fail
			}
			q.Cases = append(q.Cases, Comparison{
				names[i], study.Name, bounds[0].Observation, units.Round((lo+hi)/2, 8), bounds[0].Value, bounds[0].Error, units.Round(math.Abs(hi-lo)/2, 6),
				bounds[0].Units, status, study.Assumptions[0].Provenance, r.JobID,
			})
		}
	}
	return q, nil
}
