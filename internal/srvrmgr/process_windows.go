package srvrmgr

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps a process from the console's Ctrl-C and closing.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

func alive(pid int) bool {
	process, err := os.FindProcess(pid)
	if err == nil {
		_ = process.Release()
	}
	return err == nil || errors.Is(err, os.ErrPermission)
}
