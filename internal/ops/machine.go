package ops

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/host"
	"github.com/proofload/proofload/internal/lane"
)

// Machine is what Proofload has to work with here.
type Machine struct {
	Version     string       `json:"version"`
	Gmsh        *cad.Library `json:"gmsh,omitzero"`
	VectorBits  int          `json:"vectorBits"` // 0 where vectors are emulated
	Cores       int          `json:"cores"`
	MemoryBytes int64        `json:"memoryBytes"`
	Workspace   string       `json:"workspace,omitzero"`
}

func library(ctx context.Context) (cad.Library, error) {
	var session cad.Session
	defer session.Close()
	return session.Library(ctx)
}

// Doctor describes the machine, as far as it can even when it finds a fault.
func Doctor(ctx context.Context) (Machine, error) {
	m := Machine{Version: host.Version, VectorBits: lane.Bits(), Cores: runtime.GOMAXPROCS(0), MemoryBytes: host.Memory()}
	env, unusable := Open()
	if unusable == nil {
		m.Workspace = env.Jobs.Store.Dir
	}
	found, err := library(ctx)
	if err != nil {
		return m, err
	}
	m.Gmsh = &found
	return m, unusable
}

// Setup finds Gmsh, or installs it with the first package manager that can. It
// writes each command, and what that prints, to log.
func Setup(ctx context.Context, log io.Writer) (cad.Library, error) {
	found, err := library(ctx)
	if err == nil || os.Getenv(gmsh.Variable) != "" {
		return found, err
	}
	last := "No package manager is on the PATH"
	for _, commands := range gmsh.Installers() {
		if err = runAll(ctx, commands, log); err == nil {
			if found, err = library(ctx); err == nil {
				return found, nil
			}
		}
		last = fmt.Sprintf("%s did not give a working Gmsh (%v)", strings.Join(commands[0][:2], " "), err)
	}
	return found, fault.New(fault.SpawnError, "%s. Install micromamba and run this again, or get the Gmsh SDK from https://gmsh.info and set %s to its library.", last, gmsh.Variable)
}

func runAll(ctx context.Context, commands [][]string, log io.Writer) error {
	for _, words := range commands {
		if _, err := fmt.Fprintln(log, "Running:", strings.Join(words, " ")); err != nil {
			return err
		}
		cmd := exec.CommandContext(ctx, words[0], words[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, log, log
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	return nil
}
