package cad

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/proofload/proofload/internal/fault"
)

// LengthUnit is the unit in which a STEP file gives its coordinates.
type LengthUnit struct {
	Name   string
	Metres float64
}

var lengthUnits = []LengthUnit{{"m", 1}, {"mm", 1e-3}, {"cm", 1e-2}, {"um", 1e-6}, {"in", 0.0254}, {"ft", 0.3048}, {"mil", 2.54e-5}, {"dm", 0.1}, {"km", 1e3}, {"nm", 1e-9}}

// Header is what the text of a STEP file (ISO 10303-21) says before any import.
type Header struct {
	Units    []LengthUnit // distinct, in the order of the file
	Solids   int          // defined, whatever the number of their instances
	Sheets   int          // open shells, which bound no solid
	External bool         // it refers to other files
}

var (
	reference = regexp.MustCompile(`#(\d+)`)
	unitList  = regexp.MustCompile(`GLOBAL_UNIT_ASSIGNED_CONTEXT\(\(([^)]*)\)`)
	siLength  = regexp.MustCompile(`SI_UNIT\((?:\*,)?(?:\.(\w+)\.|\$),\.METRE\.\)`)
	converted = regexp.MustCompile(`CONVERSION_BASED_UNIT\([^#]*#(\d+)`)
	measure   = regexp.MustCompile(`LENGTH_MEASURE\(([-+.\dEe]+)\),#(\d+)`)
)

// ReadHeader checks that a file is a whole STEP file. OpenCASCADE would import
// what it can of a damaged one, and take a missing unit for millimetres.
func ReadHeader(file []byte) (Header, error) {
	var h Header
	text := bare(bytes.TrimPrefix(file, []byte("\uFEFF")))
	if !bytes.HasPrefix(text, []byte("ISO-10303-21;")) {
		return h, fault.New(fault.UnsupportedFormat, "The file is not a STEP file: it does not start with ISO-10303-21. Export the part from CAD as uncompressed STEP (AP203, AP214 or AP242).")
	}
	if !bytes.Contains(text, []byte("ENDSEC;END-ISO-10303-21")) {
		return h, fault.New(fault.ProcessFailed, "The STEP file is truncated: it ends before END-ISO-10303-21. Copy or export it again.")
	}
	units := map[string][]byte{}
	var assigned [][]byte
	var defined, used []int
	for record := range bytes.SplitSeq(text, []byte(";")) {
		id, body, _ := bytes.Cut(record, []byte("="))
		if !bytes.HasPrefix(id, []byte("#")) {
			continue
		}
		defined, used = appendReferences(defined, id), appendReferences(used, body)
		switch name, _, _ := bytes.Cut(body, []byte("(")); string(name) {
		case "MANIFOLD_SOLID_BREP", "BREP_WITH_VOIDS", "FACETED_BREP":
			h.Solids++
		case "OPEN_SHELL":
			h.Sheets++
		case "DOCUMENT_FILE":
			h.External = true
		case "", "LENGTH_MEASURE_WITH_UNIT", "MEASURE_WITH_UNIT":
			if bytes.Contains(body, []byte("UNIT")) {
				units[string(id[1:])] = body
				if list := unitList.FindSubmatch(body); list != nil {
					assigned = append(assigned, list[1])
				}
			}
		}
	}
	slices.Sort(defined)
	for _, id := range used {
		if _, found := slices.BinarySearch(defined, id); !found {
			return h, fault.New(fault.ProcessFailed, "The STEP file is damaged: it refers to #%d, which it does not have, so part of the shape may be missing. Copy or export it again.", id)
		}
	}
	for _, list := range assigned {
		for _, ref := range reference.FindAllSubmatch(list, -1) {
			if size := metres(units, ref[1], 0); size > 0 && !slices.Contains(h.Units, named(size)) {
				h.Units = append(h.Units, named(size))
			}
		}
	}
	return h, nil
}

var (
	closedShell  = regexp.MustCompile(`(#\d+)\s*=\s*CLOSED_SHELL\b`)
	surfaceModel = regexp.MustCompile(`SHELL_BASED_SURFACE_MODEL\s*\(\s*('(?:[^']|'')*')\s*,\s*\(\s*(#\d+)\s*\)\s*\)`)
	surfaceShape = regexp.MustCompile(`(NON_)?MANIFOLD_SURFACE_SHAPE_REPRESENTATION`)
)

// AsSolids returns a STEP file in which each surface model of one closed shell has
// become a solid, or nil if there is none.
func AsSolids(file []byte) []byte {
	closed := map[string]bool{}
	for _, shell := range closedShell.FindAllSubmatch(file, -1) {
		closed[string(shell[1])] = true
	}
	solids := surfaceModel.ReplaceAllFunc(file, func(model []byte) []byte {
		if parts := surfaceModel.FindSubmatch(model); closed[string(parts[2])] {
			return fmt.Appendf(nil, "MANIFOLD_SOLID_BREP(%s,%s)", parts[1], parts[2])
		}
		return model
	})
	if bytes.Equal(solids, file) {
		return nil
	}
	return surfaceShape.ReplaceAll(solids, []byte("SHAPE_REPRESENTATION"))
}

// appendReferences appends each number that follows a #.
func appendReferences(ids []int, text []byte) []int {
	var found bool
	for {
		if _, text, found = bytes.Cut(text, []byte("#")); !found {
			return ids
		}
		id := 0
		for ; len(text) > 0 && text[0] >= '0' && text[0] <= '9'; text = text[1:] {
			id = 10*id + int(text[0]-'0')
		}
		ids = append(ids, id)
	}
}

// bare drops white space, comments and the content of strings.
func bare(file []byte) []byte {
	out := make([]byte, 0, len(file))
	for i := 0; i < len(file); i++ {
		closing := ""
		switch c := file[i]; {
		case c == '\'':
			closing = "'"
		case c == '/' && bytes.HasPrefix(file[i:], []byte("/*")):
			closing = "*/"
		case c > ' ':
			out = append(out, c)
		}
		if closing != "" {
			n := bytes.Index(file[i+1:], []byte(closing))
			if n < 0 {
				break
			}
			i += n + len(closing)
		}
	}
	return out
}

// metres returns the size of a unit of length, and zero for anything else.
func metres(records map[string][]byte, id []byte, depth int) float64 {
	body := records[string(id)]
	if depth > 4 {
		return 0
	}
	if si := siLength.FindSubmatch(body); si != nil {
		return map[string]float64{"": 1, "KILO": 1e3, "DECI": 0.1, "CENTI": 1e-2, "MILLI": 1e-3, "MICRO": 1e-6, "NANO": 1e-9}[string(si[1])]
	}
	if conversion := converted.FindSubmatch(body); conversion != nil {
		if m := measure.FindSubmatch(records[string(conversion[1])]); m != nil {
			factor, _ := strconv.ParseFloat(string(m[1]), 64) // zero if malformed
			return factor * metres(records, m[2], depth+1)
		}
	}
	return 0
}

func named(metres float64) LengthUnit {
	for _, u := range lengthUnits {
		if math.Abs(metres/u.Metres-1) < 1e-6 {
			return u
		}
	}
	return LengthUnit{strconv.FormatFloat(metres, 'g', 9, 64) + " m", metres}
}
