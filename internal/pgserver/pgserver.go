// Package pgserver runs a throwaway PostgreSQL from the installed binaries, for tests and
// benchmarks. It listens on the loopback address only, behind a random password.
package pgserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrNotInstalled reports that there are no binaries to run.
var ErrNotInstalled = errors.New("PostgreSQL is not installed; install it with `apt-get install postgresql` or `brew install postgresql`")

const startLimit = 2 * time.Minute

// Server is a running server.
type Server struct {
	// URL reaches its database postgres as a superuser.
	URL string

	bin, dir string
	account  account
	lifeline io.Writer
	stop     func()
	exited   chan struct{}
}

// Start creates a cluster in a temporary folder and runs it with settings such as "fsync=off".
func Start(ctx context.Context, settings ...string) (*Server, error) {
	bin, err := Binaries()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "eim-postgres-")
	if err != nil {
		return nil, err
	}
	s := &Server{bin: bin, dir: dir}
	password := rand.Text()
	if err = s.create(password); err == nil {
		err = s.run(password, settings)
	}
	if err == nil {
		err = s.await(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start PostgreSQL: %w", err), s.Stop())
	}
	return s, nil
}

// Binaries finds the folder that holds the server's programs.
func Binaries() (string, error) {
	var folders []string
	if path, err := exec.LookPath("initdb"); err == nil {
		folders = append(folders, filepath.Dir(path))
	}
	if out, err := exec.Command("pg_config", "--bindir").Output(); err == nil {
		folders = append(folders, strings.TrimSpace(string(out)))
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	for _, folder := range append(folders, debian...) {
		if _, err := exec.LookPath(filepath.Join(folder, "postgres")); err == nil {
			return folder, nil
		}
	}
	return "", ErrNotInstalled
}

func (s *Server) data() string { return filepath.Join(s.dir, "data") }
func (s *Server) log() string  { return filepath.Join(s.dir, "log") }

func (s *Server) create(password string) error {
	secret := filepath.Join(s.dir, "password")
	err := os.WriteFile(secret, []byte(password), 0o600)
	if err != nil {
		return err
	}
	if s.account, err = handOver(s.dir, secret); err != nil {
		return err
	}
	initdb := s.command(filepath.Join(s.bin, "initdb"), "--pgdata", s.data(), "--username", "postgres",
		"--auth", "scram-sha-256", "--pwfile", secret, "--encoding", "UTF8", "--locale", "C", "--no-sync")
	if out, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w: %s", err, out)
	}
	return nil
}

func (s *Server) run(password string, settings []string) error {
	port, err := freePort()
	if err != nil {
		return err
	}
	s.URL = fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/postgres?sslmode=disable", password, port)
	args := []string{"-D", s.data(), "-p", strconv.Itoa(port), "-h", "127.0.0.1", "-c", "unix_socket_directories="}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	log, err := os.Create(s.log())
	if err != nil {
		return err
	}
	defer log.Close()
	server, stop, err := s.supervised(args)
	if err != nil {
		return err
	}
	server.Stdout, server.Stderr = log, log
	if err := server.Start(); err != nil {
		return err
	}
	s.stop, s.exited = stop, make(chan struct{})
	go func() {
		_ = server.Wait() // Its log says more than its exit status.
		close(s.exited)
	}()
	return nil
}

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (s *Server) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	for {
		conn, err := pgconn.Connect(ctx, s.URL)
		if err == nil {
			return conn.Close(ctx)
		}
		if log, _ := os.ReadFile(s.log()); ctx.Err() != nil || strings.Contains(string(log), "database system is shut down") {
			return fmt.Errorf("%w: %s", err, log)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// PID is the id of the server's main process, or zero if it has gone.
func (s *Server) PID() int {
	text, _ := os.ReadFile(filepath.Join(s.data(), "postmaster.pid"))
	line, _, _ := strings.Cut(string(text), "\n")
	pid, _ := strconv.Atoi(line)
	return pid
}

// Stop ends the server and removes its data.
func (s *Server) Stop() error {
	if s.stop != nil {
		s.stop()
		<-s.exited
	}
	return os.RemoveAll(s.dir)
}
