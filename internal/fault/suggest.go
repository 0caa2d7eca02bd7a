package fault

import (
	"fmt"
	"strings"
)

// Choices words the remedy for a name that is not among the known ones: the
// closest if the name looks like a slip, and otherwise the list.
func Choices(name string, known []string) string {
	const longestName, longestList = 64, 40
	best, least := "", len(name)/3+2
	for _, candidate := range known {
		if len(name) > longestName {
			break
		}
		if d := editDistance(strings.ToLower(name), strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("Did you mean %q?", best)
	case len(known) == 0:
		return "Remove it."
	case len(known) > longestList:
		return "Use one of: " + strings.Join(known[:longestList], ", ") + ", ..."
	}
	return "Use one of: " + strings.Join(known, ", ") + "."
}

// editDistance is Levenshtein's distance.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
