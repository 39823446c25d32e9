package bench

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func peakMemory(state *os.ProcessState) int64 {
	return state.SysUsage().(*syscall.Rusage).Maxrss << 10
}

// spentByChildren is the CPU time of a process's children that have ended.
func spentByChildren(pid int) (spent time.Duration) {
	const tick = 10 * time.Millisecond
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := strings.Fields(string(stat)); len(fields) > 16 {
		for _, field := range fields[15:17] { // cutime and cstime in proc(5)
			ticks, _ := strconv.Atoi(field)
			spent += time.Duration(ticks) * tick
		}
	}
	return spent
}
