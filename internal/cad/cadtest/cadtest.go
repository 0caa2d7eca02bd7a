// Package cadtest makes STEP files for tests.
package cadtest

import (
	"regexp"
	"strconv"
	"strings"
)

var reference = regexp.MustCompile(`#\d+`)

// Join returns one STEP file with the solids of several that recipes made.
func Join(files ...string) string {
	var joined strings.Builder
	for i, file := range files {
		header, data, _ := strings.Cut(file, "DATA;")
		data, _, _ = strings.Cut(data, "ENDSEC;")
		if i == 0 {
			joined.WriteString(header + "DATA;")
		}
		joined.WriteString(reference.ReplaceAllStringFunc(data, func(id string) string {
			number, _ := strconv.Atoi(id[1:]) // the pattern has vouched for it
			return "#" + strconv.Itoa(100_000*i+number)
		}))
	}
	return joined.String() + "ENDSEC;\nEND-ISO-10303-21;\n"
}
