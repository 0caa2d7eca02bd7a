package host

import "golang.org/x/sys/unix"

const rusageUnit = 1

// Memory returns the bytes that the machine has.
func Memory() int64 {
	memory, _ := unix.SysctlUint64("hw.memsize") // every macOS has it
	return int64(memory)
}
