package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// problem is a study whose answers are known for the solid as it is posed. It is
// written as JSON text, so that Proofload reads it as it would a user's.
type problem struct {
	name, kind string
	about      string // the solution, for the page
	shape      shape
	size       float64 // of the coarse quadratic mesh, in metres
	physics    string  // the members of the block, beside its kind
	probes     []probe
}

// probe is an observation and its true value, in SI.
type probe struct {
	quantity string
	where    string // further members of the observation
	value    float64
	unit     string
	span     float64 // the field's range, for those whose tolerance is relative to it
}

// scale is what the tolerance is relative to.
func (p probe) scale() float64 {
	if p.span > 0 {
		return p.span
	}
	return math.Abs(p.value)
}

func at(x, y, z float64) string  { return `,"point":` + vector("m", x, y, z) }
func on(selection string) string { return fmt.Sprintf(`,"selection":%q`, selection) }
func mode(n int) string          { return fmt.Sprintf(`,"mode":%d`, n) }

func vector(unit string, x, y, z float64) string {
	return fmt.Sprintf(`["%g %[4]s","%[2]g %[4]s","%[3]g %[4]s"]`, x, y, z, unit)
}

func expression(unit, format string, args ...any) string {
	return fmt.Sprintf(`{"expression":%q,"units":%q}`, fmt.Sprintf(format, args...), unit)
}

// boundary puts one condition on each of some selections.
func boundary(selections, kind, format string, args ...any) string {
	members := strings.TrimSuffix(fmt.Sprintf(`"kind":%q,`, kind)+fmt.Sprintf(format, args...), ",")
	var entries []string
	for name := range strings.FieldsSeq(selections) {
		entries = append(entries, fmt.Sprintf(`{"selection":%q,%s}`, name, members))
	}
	return strings.Join(entries, ",")
}

// block gives the members that every physics has.
func block(natural, material string, boundaries ...string) string {
	return fmt.Sprintf(`"defaultBoundary":%q,"materials":[{"selection":"body",%s}],"boundaries":[%s]`, natural, material, strings.Join(boundaries, ","))
}

func (p problem) document(s setting) string {
	var observations, criteria []string
	for i, known := range p.probes {
		observations = append(observations, fmt.Sprintf(`{"id":"o%d","quantity":%q%s}`, i, known.quantity, known.where))
		for _, margin := range s.margins() {
			for _, side := range []float64{-1, 1} {
				threshold := strconv.Quote(strings.TrimSpace(fmt.Sprintf("%g %s", known.value+side*margin*known.scale(), known.unit)))
				for _, operator := range []string{"<=", ">="} {
					criteria = append(criteria, fmt.Sprintf(`{"observationId":"o%d","operator":%q,"threshold":%s}`, i, operator, threshold))
				}
			}
		}
	}
	mesh := ""
	if s.factor > 0 {
		// Without minSize the mesher's own upper limit would make the coarser meshes alike.
		mesh = fmt.Sprintf(`"mesh":{"maxSize":%g,"minSize":%g,"elementOrder":%d},`, s.factor*p.size, 0.8*s.factor*p.size, s.order)
	}
	rest := fmt.Sprintf(`"physics":{"kind":%q,%s},"observations":[%s]`, p.kind, p.physics, strings.Join(observations, ","))
	return fmt.Sprintf(`{"model":{"recipe":{"version":1,"output":"part","operations":[%s{"id":"part",%s}]}},"selections":[%s],%s%s,"acceptanceCriteria":[%s]}`,
		p.shape.parts, p.shape.operation, p.shape.selections(rest), mesh, rest, strings.Join(criteria, ","))
}

// shape is one operation of a recipe.
type shape struct {
	operation    string
	inner, outer float64 // the radii of the faces with those names
	parts        string  // the operations that it uses, each with a comma after it
}

// selections defines the names that a text uses. x0 and x1 are the two ends along x,
// and so on.
func (s shape) selections(text string) string {
	known := [][2]string{
		{"body", `"where":{"dimension":3}`},
		{"inner", fmt.Sprintf(`"where":{"radius":"%g m"}`, s.inner)},
		{"outer", fmt.Sprintf(`"where":{"radius":"%g m"}`, s.outer)},
		{"first", `"entities":["3:1"]`},
		{"second", `"entities":["3:2"]`},
		{"rest", `"rest":true`},
	}
	for _, axis := range "xyz" {
		for end, sign := range "-+" {
			known = append(known, [2]string{fmt.Sprintf("%c%d", axis, end), fmt.Sprintf(`"where":{"extreme":"%c%c"}`, sign, axis)})
		}
	}
	var used []string
	for _, k := range known {
		if strings.Contains(text, on(k[0])[1:]) {
			used = append(used, fmt.Sprintf(`{"name":%q,%s}`, k[0], k[1]))
		}
	}
	return strings.Join(used, ",")
}

// polygon gives the segments through pairs of coordinates.
func polygon(xy ...float64) string {
	text := fmt.Sprintf(`{"move":[%g,%g]}`, xy[0], xy[1])
	for i := 2; i < len(xy); i += 2 {
		text += fmt.Sprintf(`,{"line":[%g,%g]}`, xy[i], xy[i+1])
	}
	return text
}

// arc goes round the origin between two angles, given in degrees.
func arc(radius, from, to float64) string {
	x, y := polar(radius, to)
	u, v := polar(radius, (from+to)/2)
	return fmt.Sprintf(`,{"arc":[%g,%g],"through":[%g,%g]}`, x, y, u, v)
}

func polar(radius, degrees float64) (x, y float64) {
	return radius * math.Sin((90-degrees)*π/180), radius * math.Sin(degrees*π/180)
}

func prism(segments string, height float64) string {
	return fmt.Sprintf(`"op":"extrude","args":{"profile":{"segments":[%s]},"distance":%g}`, segments, height)
}

func turned(segments string, degrees float64) string {
	return fmt.Sprintf(`"op":"revolve","args":{"profile":{"plane":"XZ","segments":[%s]},"angle":%g}`, segments, degrees)
}

// box has a corner at the origin.
func box(a, b, c float64) shape { return shape{operation: prism(polygon(0, 0, a, 0, a, b, 0, b), c)} }

// tube is a sector of a tube along z, from the x axis on.
func tube(a, b, height, degrees float64) shape {
	return shape{turned(polygon(a, 0, b, 0, b, height, a, height), degrees), a, b, ""}
}

// shell is the part of a hollow sphere within an angle of latitude and of longitude.
func shell(a, b, degrees float64) shape {
	outline := polygon(a, 0, b, 0) + arc(b, 0, degrees)
	x, y := polar(a, degrees)
	if outline += fmt.Sprintf(`,{"line":[%g,%g]}`, x, y); a > 0 {
		outline += arc(a, degrees, 0)
	}
	return shape{turned(outline, degrees), a, b, ""}
}
