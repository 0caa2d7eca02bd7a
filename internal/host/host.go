//go:build unix

// Package host is what the operating system says about this machine, and how
// it starts and stops processes.
package host

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// Self returns a command that runs this program again.
func Self(args ...string) (*exec.Cmd, error) {
	path, err := os.Executable()
	return exec.Command(path, args...), err
}

// Detach makes a command lead a session of its own, so that it outlives its
// parent and the parent's terminal.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// KillGroup ends a detached process and all its descendants.
func KillGroup(pid int) error {
	if err := syscall.Kill(-pid, syscall.SIGKILL); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

// Lock takes an exclusive lock that lasts until every copy of the open file is
// closed, copies handed to child processes included.
func Lock(f *os.File) error { return syscall.Flock(int(f.Fd()), syscall.LOCK_EX) }

// Inherited returns the first extra file that the parent handed over, and keeps
// it from this process's own children.
func Inherited(name string) *os.File {
	syscall.CloseOnExec(3)
	return os.NewFile(3, name)
}

// Locked reports whether anyone holds Lock on a file.
func Locked(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return errors.Is(syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// PeakMemory returns the most bytes that this process, or any child that has
// ended, held at one time.
func PeakMemory() (peak int64) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if syscall.Getrusage(who, &usage) == nil {
			peak = max(peak, usage.Maxrss*rusageUnit)
		}
	}
	return peak
}

// Exit ends this process at once, without the exit handlers of C libraries,
// which are not safe while another thread is inside one.
func Exit() { syscall.Exit(0) }
