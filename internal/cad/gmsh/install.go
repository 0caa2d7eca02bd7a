package gmsh

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proofload/proofload/internal/fault"
)

// Variable names a library outright.
const Variable = "PROOFLOAD_GMSH"

// prefix is where Installers put a conda environment.
func prefix() string {
	if data := os.Getenv("XDG_DATA_HOME"); data != "" {
		return filepath.Join(data, "proofload", "gmsh")
	}
	home, _ := os.UserHomeDir() // without a home, the installer says that it cannot write there
	return filepath.Join("/", home, ".local", "share", "proofload", "gmsh")
}

// Candidates lists the libraries on this machine, in the order to try them.
func Candidates() ([]string, error) {
	if path := os.Getenv(Variable); path != "" {
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return nil, fault.New(fault.SpawnError, "%s names %s, which is not a file. Give the path of libgmsh, or unset it and run `proofload setup`.", Variable, path)
		}
		return []string{path}, nil
	}
	prefixes := []string{prefix(), os.Getenv("CONDA_PREFIX")}
	if program, err := exec.LookPath("gmsh"); err == nil {
		prefixes = append(prefixes, filepath.Dir(filepath.Dir(program)))
	}
	var found []string
	for _, p := range append(prefixes, "/usr/local", "/opt/homebrew", "/home/linuxbrew/.linuxbrew", "/usr") {
		for _, folder := range []string{"lib", "lib64", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"} {
			files, _ := os.ReadDir(filepath.Join(p, folder)) // most of these do not exist
			for _, file := range files {
				if p == "" || !strings.HasPrefix(file.Name(), "libgmsh.") || strings.HasSuffix(file.Name(), ".a") {
					continue
				}
				if path, err := filepath.EvalSymlinks(filepath.Join(p, folder, file.Name())); err == nil && !slices.Contains(found, path) {
					found = append(found, path)
				}
			}
		}
	}
	if len(found) == 0 {
		return nil, fault.New(fault.SpawnError, "Gmsh was not found. Run `proofload setup` to install it, or set %s to the path of libgmsh.", Variable)
	}
	return found, nil
}

// Installers returns, for each package manager on the PATH and best first, the
// commands that install Gmsh with it.
func Installers() (plans [][][]string) {
	onPath := func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	}
	for _, conda := range []string{"micromamba", "mamba", "conda"} {
		if onPath(conda) {
			plans = append(plans, [][]string{{conda, "create", "--yes", "--quiet", "--prefix", prefix(), "--override-channels", "--channel", "conda-forge", "gmsh=4.15"}})
		}
	}
	if onPath("apt-get") {
		apt := []string{"apt-get"}
		if os.Geteuid() != 0 {
			apt = []string{"sudo", "apt-get"}
		}
		plans = append(plans, [][]string{
			slices.Concat(apt, []string{"update"}),
			slices.Concat(apt, []string{"install", "--yes", "--no-install-recommends", "libgmsh-dev"}),
		})
	}
	if onPath("brew") {
		plans = append(plans, [][]string{{"brew", "install", "gmsh"}})
	}
	return plans
}
