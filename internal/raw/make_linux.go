package raw

import (
	"syscall"
	"unsafe"
)

// prefer asks for huge pages. Touching fresh memory one small page at a time
// costs more than most passes over it, above all in a virtual machine.
func prefer(memory unsafe.Pointer, bytes uintptr) {
	const hugePage = 2 << 20
	if bytes < hugePage/32 {
		return
	}
	// Go reserves its heap in aligned blocks of 4 MiB, so this stays inside it.
	from := uintptr(memory) &^ (hugePage - 1)
	to := (uintptr(memory) + bytes + hugePage - 1) &^ (hugePage - 1)
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, from, to-from, syscall.MADV_HUGEPAGE) // it is only a hint
}
