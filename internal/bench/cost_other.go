//go:build !linux

package bench

import (
	"os"
	"time"
)

// Only on Linux does the benchmark measure memory and the server's CPU time.

func peakMemory(*os.ProcessState) int64 { return 0 }
func spentByChildren(int) time.Duration { return 0 }
