package pages

import (
	"math"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// physical returns the machine's memory, or the limit of the process's control group or of its addresses, if that is lower.
func physical() uint64 {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return 0
	}
	total := uint64(info.Totalram) * uint64(info.Unit) //nolint:unconvert // narrower on 32-bit systems
	files := []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}
	groups, _ := os.ReadFile("/proc/self/cgroup") // without it there is no group to ask
	for line := range strings.Lines(string(groups)) {
		if group, ok := strings.CutPrefix(strings.TrimSpace(line), "0::"); ok {
			for ; len(group) > 1; group = path.Dir(group) {
				files = append(files, path.Join("/sys/fs/cgroup", group, "memory.max"))
			}
		}
	}
	for _, file := range files {
		text, _ := os.ReadFile(file) // a missing file, like "max", is no limit
		if limit, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
			total = min(total, limit)
		}
	}
	return min(total, spareAddresses())
}

// spareAddresses returns what "ulimit -v" leaves of them, at least 1. Go reserves about a gigabyte from the start.
func spareAddresses() uint64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil {
		return math.MaxUint64
	}
	text, _ := os.ReadFile("/proc/self/statm") // without it, none are known to be taken
	first, _, _ := strings.Cut(string(text), " ")
	taken, _ := strconv.ParseUint(first, 10, 64)
	return limit.Cur - min(taken*uint64(Size), limit.Cur-1)
}
