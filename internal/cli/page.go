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

func (p *page) results(r study.Results) {
	if r.Status.Live() {
		p.line("Job %s is %s. Follow it with: proofload job wait %[1]s", r.JobID, r.Status)
		return
	}
	p.line("Verdict: %s", strings.Replace(strings.ToUpper(string(r.Verdict)), "NONE", "none (the study has no acceptance criteria)", 1))
	p.table("Criterion,Value,Limit,Status", each(r.Acceptance, func(a study.Acceptance) []string {
		return []string{a.Observation, amount(a.Value, a.Units), a.Operator + " " + amount(a.Threshold, a.Units), string(a.Status)}
	}))
	p.table("Observation,Quantity,Value,At", each(r.Observations, func(o study.Observed) []string {
		place := o.Reason
		if o.Location != nil {
			place = o.Location.Place()
		}
		switch {
		case o.Rigid:
			place = fmt.Sprintf("mode %d (rigid)", o.Mode)
		case o.Mode > 0 && o.Value != nil:
			place = fmt.Sprint("mode ", o.Mode)
		case o.Time != nil:
			place = strings.TrimSpace(fmt.Sprintf("%s t = %g s; greatest %s at %g s", place, o.Time.Value, amount(&o.Greatest.Value, o.Units), o.Greatest.Time))
		}
		return []string{o.ID, o.Quantity, amount(o.Value, o.Units), place}
	}))
	p.table("Mode,Value,Residual,Effective mass (kg)", each(r.Modes, func(m study.Mode) []string {
		row := []string{fmt.Sprint(m.Mode), amount(m.Factor, "1"), fmt.Sprintf("%.0e", m.Residual), ""}
		if m.Frequency != nil {
			row[1], row[3] = amount(m.Frequency, "Hz")+map[bool]string{true: " (rigid)"}[m.Rigid], triple(*m.EffectiveMass)
		}
		return row
	}))
	if len(r.Modes) > 0 {
		r.Summaries = nil
	}
	p.table("Summary,Value", each(r.Summaries, func(s study.Summary) []string { return []string{s.Name, amount(&s.Value, s.Units)} }))
	p.table("Load,On,Spread over,Total", each(r.Loads, func(l study.Load) []string {
		var totals []string
		if l.Total != nil {
			totals = append(totals, amount(&l.Total.Value, l.Total.Units))
		}
		for _, v := range []*study.VectorValue{l.Force, l.Moment} {
			if v != nil && v.Value != (geom.Vec{}) {
				totals = append(totals, triple(v.Value)+" "+v.Units)
			}
		}
		over := cmp.Or(l.Area, l.Volume)
		return []string{l.Kind, cmp.Or(l.Selection, "all"), amount(&over.Value, over.Units), cmp.Or(strings.Join(totals, " and "), "0")}
	}))
	p.table("Check,Value,Limit,Status", each(r.Checks, func(c study.Check) []string {
		return []string{c.Name, fmt.Sprintf("%.3g", c.Value), fmt.Sprintf("%.3g", c.Limit), string(c.Status)}
	}))
	m, t := r.Mesh, r.Timings
	p.table("", append([][]string{
		{"Mesh", fmt.Sprintf("%d elements of order %d and size %.3g mm, %d unknowns", m.Elements, m.Order, 1000*m.MaxSize, m.Unknowns)},
		{"Time", fmt.Sprintf("%.2f s: import %.2f, mesh %.2f, solve %.2f, post %.2f", t.Total, t.Import, t.Mesh, t.Solve, t.Post)},
		{"Job", r.JobID},
	}, each(r.Artifacts, func(ref store.Ref) []string { return []string{"File", pathOf(ref)} })...))
	p.notes(r.Diagnostics)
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

func (p *page) inventory(inv study.Inventory, entities []study.Queried) {
	p.line("Solids: %d, faces: %d, edges: %d. The file is in %s.", inv.SolidCount, inv.FaceCount, inv.EdgeCount, inv.SourceUnits)
	p.line("From %s to %s.", geom.Vec(inv.Bounds[:3]).Place(), geom.Vec(inv.Bounds[3:]).Place())
	p.table("Id,Type,Centre (mm),Size,Normal or axis,Radius (mm),Label", each(entities, func(e study.Queried) []string {
		direction, radius := "", ""
		if d := cmp.Or(e.Normal, e.Axis); d != (geom.Vec{}) {
			direction = triple(d)
		}
		if e.Radius > 0 {
			radius = fmt.Sprintf("%.5g", 1000*e.Radius)
		}
		size := e.Measure.Value * [4]float64{1, 1e3, 1e6, 1e9}[e.Dimension]
		return []string{e.ID, cmp.Or(e.Type, "solid"), triple(e.Center.Scale(1000)), amount(&size, "m"+e.Measure.Units), direction, radius, e.Label}
	}))
	p.notes(inv.Diagnostics)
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
		return []string{c.Case, c.Observation, amount(&c.Reference, c.Units), amount(c.Result, c.Units), miss, fmt.Sprintf("%.2g%%", 100*c.Tolerance/math.Abs(c.Reference)), string(c.Status)}
	})
	markdown := func(heading string, rows [][]string) {
		names := strings.Split(heading, ",")
		p.table("", each(slices.Concat([][]string{names, slices.Repeat([]string{"---"}, len(names))}, rows), func(row []string) []string {
			return strings.Split("| "+strings.Join(row, "\t| ")+"\t|", "\t")
		}))
	}
	markdown("Case,Observation,Reference,Result,Error,Limit,Status", rows)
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
