package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/job"
	"github.com/proofload/proofload/internal/ops"
	"github.com/proofload/proofload/internal/store"
	"github.com/proofload/proofload/internal/study"
)

// page is text for people.
type page struct{ bytes.Buffer }

// printable keeps names from CAD files and studies from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text)
}

func (p *page) line(format string, args ...any) {
	p.WriteString(printable(fmt.Sprintf(format, args...)) + "\n")
}

// table prints rows in columns after an empty line, unless there are none. The
// heading's cells are separated by commas.
func (p *page) table(heading string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	if p.Len() > 0 {
		p.line("")
	}
	if heading != "" {
		rows = append([][]string{strings.Split(heading, ",")}, rows...)
	}
	var aligned bytes.Buffer
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = printable(cell)
		}
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t")) // a buffer takes anything
	}
	_ = w.Flush()
	for line := range strings.Lines(aligned.String()) {
		p.line("%s", strings.TrimRight(line, " \n"))
	}
}

func each[T any](items []T, row func(T) []string) (rows [][]string) {
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return rows
}

func amount(value *float64, unit string) string {
	if value == nil {
		return "-"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.5g %s", *value, unit), " 1")
}

func triple(v geom.Vec) string { return fmt.Sprintf("(%.5g, %.5g, %.5g)", v[0], v[1], v[2]) }

func pathOf(ref store.Ref) string {
	if u, err := url.Parse(ref.URI); err == nil {
		return u.Path
	}
	return ref.URI
}

func (p *page) notes(notes []string) {
	p.table("", each(notes, func(note string) []string { return []string{"Note: " + note} }))
}

func (p *page) validation(v study.Validation) {
	p.line("The study is valid.")
	p.table("Selection,Count,Entities", each(v.Selections, func(s study.Resolved) []string {
		if s.Count > len(s.Entities) {
			s.Entities = append(s.Entities, "...")
		}
		return []string{s.Name, fmt.Sprint(s.Count), strings.Join(s.Entities, " ")}
	}))
	p.table("", each(v.Issues, func(i study.Issue) []string { return []string{"Warning: " + i.Path + ": " + i.Message} }))
	p.notes(v.Deferred)
}

func (p *page) jobs(jobs []job.Summary) {
	if len(jobs) == 0 {
		p.line("There are no jobs.")
	}
	p.table("Job,Kind,Status,Created,Error", each(jobs, func(j job.Summary) []string {
		code := ""
		if j.Error != nil {
			code = string(j.Error.Code)
		}
		return []string{j.ID, j.Kind, string(j.Status), string(j.CreatedAt), code}
	}))
}

func (p *page) record(r study.JobRecord) {
	p.jobs([]job.Summary{r.Summary})
	if r.Progress != nil {
		p.line("\nStage: %s (%.0f%%)", r.Progress.Stage, 100*r.Progress.Fraction)
	}
	if r.Error != nil {
		p.line("\n%s", r.Error.Text())
	}
}

// qualification is Markdown, which reads as well in a terminal.
func (p *page) qualification(q study.Qualification, m ops.Machine) {
	p.line("# Verification\n\nThe output of `proofload qualify` for Proofload %s with Gmsh %s. The cases are ordinary studies", m.Version, m.Gmsh.Version)
	p.line("under `examples/verification`. Verdict: **%s**.", q.Verdict)
	rows := each(q.Cases, func(c study.Comparison) []string {
		miss := "-"
		if c.Result != nil {
			miss = fmt.Sprintf("%+.3f%%", 100*(*c.Result/c.Reference-1))
		}
		return []string{c.Case, c.Observation, amount(&c.Reference, c.Units), amount(c.Result, c.Units), margin(c.Error), miss, fmt.Sprintf("%.2g%%", 100*c.Tolerance/math.Abs(c.Reference)), string(c.Status)}
	})
	markdown := func(heading string, rows [][]string) {
		names := strings.Split(heading, ",")
		p.table("", each(slices.Concat([][]string{names, slices.Repeat([]string{"---"}, len(names))}, rows), func(row []string) []string {
			return strings.Split("| "+strings.Join(row, "\t| ")+"\t|", "\t")
		}))
	}
	markdown("Case,Observation,Reference,Result,Bar,Error,Limit,Status", rows)
	markdown("Case,Problem,Source", slices.CompactFunc(each(q.Cases, func(c study.Comparison) []string { return []string{c.Case, c.Title, c.Source} }), slices.Equal))
}

func (p *page) machine(m ops.Machine) {
	gmsh, vectors := "not usable", fmt.Sprintf("%d bits", m.VectorBits)
	if m.Gmsh != nil {
		gmsh = m.Gmsh.Version + " at " + m.Gmsh.Path
	}
	if m.VectorBits == 0 {
		vectors = "emulated, which is several times slower"
	}
	p.table("", [][]string{
		{"Proofload", m.Version}, {"Gmsh", gmsh}, {"Vector width", vectors}, {"Cores", fmt.Sprint(m.Cores)},
		{"Memory", fmt.Sprintf("%.1f GiB", float64(m.MemoryBytes)/(1<<30))}, {"Workspace", cmp.Or(m.Workspace, "not usable")},
	})
}
