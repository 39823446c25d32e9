package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"eim/internal/pgserver"
	"eim/internal/store"
)

// Site is a database, and the folder in which programs run against it.
type Site struct {
	Product  store.Product
	Location string
	Dir      string
	// Rows is the size of the job.
	Rows int

	lab  *lab
	drop func() error

	mu sync.Mutex
	// spent adds up the programs that have run here.
	spent Cost
	// inPlace has the sides run on this very database, and check their own results.
	inPlace bool
	// rowsFail lets eim finish with rows that need attention.
	rowsFail bool
	// outputs lists the CSV files on which the sides must agree.
	outputs []string
}

// newSite makes an empty database, or a copy of origin's.
func (l *lab) newSite(ctx context.Context, product store.Product, origin *Site) (s *Site, err error) {
	s = &Site{Product: product, Dir: l.dir, Rows: l.Rows, lab: l}
	if product == store.PostgreSQL {
		if origin == nil {
			s.Location, s.drop, err = pgserver.NewDatabase(ctx, l.Postgres)
		} else {
			s.Location, s.drop, err = pgserver.CopyDatabase(ctx, l.Postgres, origin.Location)
		}
		return s, err
	}
	dir, err := os.MkdirTemp(l.dir, "")
	if err != nil {
		return nil, err
	}
	s.Location, s.drop = filepath.Join(dir, "eim.db"), func() error { return os.RemoveAll(dir) }
	if origin != nil {
		err = copyFile(s.Location, origin.Location)
	}
	return s, err
}

// copyFile waits for the disk, or else the first commit in a timed run would.
func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	defer target.Close()
	if _, err := io.Copy(target, source); err != nil {
		return err
	}
	return target.Sync()
}

// settle leaves the database with fresh statistics and nothing still to write.
func (s *Site) settle(ctx context.Context) error {
	if s.Product == store.PostgreSQL {
		return pgserver.Exec(ctx, s.Location, "VACUUM ANALYZE", "CHECKPOINT")
	}
	return s.SQL(ctx, "ANALYZE; PRAGMA wal_checkpoint(TRUNCATE);")
}

// Eim runs eim, which must succeed on every row unless they are meant to fail.
func (s *Site) Eim(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, s.lab.Eim, args...)
	cmd.Env = append(os.Environ(), "EIM_DB="+s.Location)
	return s.run(cmd)
}

// SQL runs a script in the database's own shell.
func (s *Site) SQL(ctx context.Context, script string) error {
	cmd := exec.CommandContext(ctx, "sqlite3", "-bail", "-batch", "-init", os.DevNull, s.Location)
	if s.Product == store.PostgreSQL {
		// Other users of the machine can see a command line, so the password stays off it.
		u, err := url.Parse(s.Location)
		if err != nil {
			return err
		}
		password, _ := u.User.Password()
		u.User = url.User(u.User.Username())
		cmd = exec.CommandContext(ctx, "psql", "--no-psqlrc", "--quiet", "--set", "ON_ERROR_STOP=1", u.String())
		cmd.Env = append(os.Environ(), "PGPASSWORD="+cmp.Or(password, os.Getenv("PGPASSWORD")))
	}
	cmd.Stdin = strings.NewReader(script)
	return s.run(cmd)
}

func (s *Site) run(cmd *exec.Cmd) error {
	cmd.Dir = s.Dir
	if out, err := cmd.CombinedOutput(); err != nil && (!s.rowsFail || cmd.ProcessState.ExitCode() != 3) {
		return fmt.Errorf("%s %s: %w\n%s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, out)
	}
	s.count(cmd.ProcessState)
	return nil
}

// count adds a program that has ended to the cost.
func (s *Site) count(ended *os.ProcessState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spent.ClientCPU += ended.UserTime() + ended.SystemTime()
	s.spent.Peak = max(s.spent.Peak, peakMemory(ended))
}
