package host

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const rusageUnit = 1024

// Memory returns the bytes that this process may use: the machine's, or less
// inside a container or a batch job.
func Memory() int64 {
	var info syscall.Sysinfo_t
	_ = syscall.Sysinfo(&info) // it fails only for a bad pointer
	memory := int64(info.Totalram) * int64(info.Unit)
	limits := []string{"/sys/fs/cgroup/memory/memory.limit_in_bytes", "/sys/fs/cgroup/memory.max"}
	groups, _ := os.ReadFile("/proc/self/cgroup") // without it there is no limit to find
	for line := range strings.Lines(string(groups)) {
		group, unified := strings.CutPrefix(strings.TrimSpace(line), "0::")
		for ; unified && len(group) > 1; group = filepath.Dir(group) {
			limits = append(limits, filepath.Join("/sys/fs/cgroup", group, "memory.max"))
		}
	}
	for _, path := range limits {
		text, _ := os.ReadFile(path)
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			memory = min(memory, limit)
		}
	}
	return memory
}
