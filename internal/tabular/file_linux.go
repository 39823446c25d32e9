package tabular

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback has the disk begin on a file, so that Sync has less to wait for. Sync reports any failure.
func startWriteback(f *os.File) {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
