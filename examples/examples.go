// Package examples holds ordinary studies. Those under verification are built into
// the program, for qualify.
package examples

import "embed"

// Verification holds studies whose criteria bound a known value from both sides,
// and whose first assumption gives its source. Those under long take some seconds each.
//
//go:embed verification
var Verification embed.FS
