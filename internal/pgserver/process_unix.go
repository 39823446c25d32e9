//go:build unix

package pgserver

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// account is the user that runs the server, or nil for our own.
type account = *syscall.Credential

// watchdog runs the server until its own input ends, which also happens when our process is
// killed, and then removes the folder in $0. Each line of input restarts the server.
const watchdog = `"$@" & while read -r _; do kill -QUIT $!; wait; "$@" & done; kill -QUIT $!; wait; rm -rf "$0"`

// handOver gives files to an ordinary user if we are root, as whom the server refuses to run.
func handOver(paths ...string) (account, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	for _, path := range paths {
		if err := os.Chown(path, uid, gid); err != nil {
			return nil, err
		}
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.dir
	// In a group of its own, the watchdog outlives a Ctrl-C and can clean up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.account, Setpgid: true}
	return cmd
}

func (s *Server) supervised(args []string) (server *exec.Cmd, stop func(), err error) {
	server = s.command("/bin/sh", append([]string{"-c", watchdog, s.dir, filepath.Join(s.bin, "postgres")}, args...)...)
	lifeline, err := server.StdinPipe()
	s.lifeline = lifeline
	return server, func() { _ = lifeline.Close() }, err
}

// Restart ends the server as a crash would, and waits until it has recovered.
func (s *Server) Restart(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	old := s.PID()
	if _, err := s.lifeline.Write([]byte("\n")); err != nil {
		return err
	}
	for s.PID() == old || Exec(ctx, s.URL) != nil {
		if ctx.Err() != nil {
			return fmt.Errorf("PostgreSQL did not restart: %w", ctx.Err())
		}
		time.Sleep(20 * time.Millisecond)
	}
	return nil
}
