package cli

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/proofload/proofload/internal/job"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// bar draws progress on one line of a terminal, and nothing anywhere else.
type bar struct {
	out             *os.File
	terminal, drawn bool
}

func newBar(out *os.File) *bar { return &bar{out: out, terminal: isTerminal(out)} }

func (b *bar) draw(text string) {
	_, _ = fmt.Fprint(b.out, "\r\x1b[K"+text) // progress is not worth failing over
}

func (b *bar) show(p job.Progress) {
	const width = 30
	if filled := min(max(int(width*p.Fraction), 0), width); b.terminal {
		b.drawn = true
		b.draw(fmt.Sprintf("[%s%s] %3.0f%% %s", strings.Repeat("#", filled), strings.Repeat(".", width-filled), 100*p.Fraction, p.Stage))
	}
}

func (b *bar) clear() {
	if b.drawn {
		b.draw("")
	}
}
