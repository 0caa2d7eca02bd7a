// Proofload takes a CAD part to a checked engineering answer. The one program is
// the command line, the MCP server, the job worker and the geometry process.
package main

import (
	"fmt"
	"os"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/kernel"
	"github.com/proofload/proofload/internal/cli"
	"github.com/proofload/proofload/internal/job"
	"github.com/proofload/proofload/internal/study"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == job.WorkerCommand:
		err = job.Work(args[1], args[2], study.Handlers)
	case len(args) == 2 && args[0] == cad.KernelCommand:
		err = kernel.Serve(args[1])
	default:
		os.Exit(cli.Main(args))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
