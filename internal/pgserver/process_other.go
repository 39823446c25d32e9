//go:build !unix

package pgserver

import (
	"os/exec"
	"path/filepath"
)

// account is empty here, as the server runs as our own user.
type account struct{}

func handOver(...string) (account, error) { return account{}, nil }

func (s *Server) command(program string, args ...string) *exec.Cmd {
	return exec.Command(program, args...)
}

func (s *Server) supervised(args []string) (server *exec.Cmd, stop func(), err error) {
	stop = func() {
		_ = s.command(filepath.Join(s.bin, "pg_ctl"), "stop", "--pgdata", s.data(), "--mode", "immediate").Run()
	}
	return s.command(filepath.Join(s.bin, "postgres"), args...), stop, nil
}
