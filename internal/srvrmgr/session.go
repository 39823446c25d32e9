// Package srvrmgr speaks the part of Siebel's Server Manager that concerns EIM, so that the
// scripts which start and watch its tasks go on working.
//
// Tasks go through the queue, where any session can follow or stop them. When no worker is
// there to run them, the session starts one that outlives it and ends with the last task.
package srvrmgr

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"eim"
	"eim/internal/queue"
)

// Host is what the program lends a session.
type Host struct {
	DB *eim.DB
	// DefaultDB is set if the user named no database, so that a job's CONNECT may mean another.
	DefaultDB      bool
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Escape makes text safe for a terminal, and keeps its line breaks.
	Escape func(string) string
	// PrintReport tells what a task did.
	PrintReport func(io.Writer, *eim.Report)
	// Worker returns the command that runs the queued tasks and then ends.
	Worker func() (*exec.Cmd, error)
}

// ErrFailed ends a session at a command that failed, and has said why.
var ErrFailed = errors.New("a command failed")

type session struct {
	Host
	Flags
	header, footer bool
	output, spool  *os.File
	// unwritten is the first failure to write the output.
	unwritten error
	// depth counts the command files that are open.
	depth int
	over  bool

	queue *queue.Queue
	// workerEnded is closed when the worker that this session started has ended.
	workerEnded chan struct{}
}

// Run runs the commands that the flags name, or else those of the prompt. As in Siebel, a
// command that fails is an error only under /c or /b.
func Run(ctx context.Context, host Host, flags Flags) (err error) {
	s := &session{Host: host, Flags: flags, header: true, footer: true}
	if s.Output != "" {
		if s.output, err = s.create(s.Output); err != nil {
			return err
		}
	}
	switch {
	case s.Command != "":
		s.Break = true
		err = s.execute(ctx, s.Command)
	case s.Input != "":
		err = s.read(ctx, command{operand: s.Input})
	default:
		err = s.executeAll(ctx, s.Stdin, s.prompt)
	}
	return errors.Join(err, s.leaveQueue(ctx), closeFile(s.spool), closeFile(s.output), s.unwritten)
}

func (s *session) prompt() {
	fmt.Fprint(s.Stdout, strings.TrimSuffix("srvrmgr:"+s.Server, ":"), "> ")
}

const (
	longestLine = 1 << 20
	deepestRead = 10
)

func (s *session) read(ctx context.Context, c command) error {
	if s.depth == deepestRead {
		return fmt.Errorf("command files nest more than %d deep", deepestRead)
	}
	file, err := os.Open(c.operand)
	if err != nil {
		return err
	}
	defer file.Close()
	s.depth++
	defer func() { s.depth-- }()
	return s.executeAll(ctx, transform.NewReader(file, unicode.BOMOverride(transform.Nop)), func() {})
}

func (s *session) executeAll(ctx context.Context, in io.Reader, prompt func()) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, longestLine)
	for !s.over {
		prompt()
		// A read cannot be interrupted, so Ctrl-C leaves it behind.
		scanned := make(chan bool, 1)
		go func() { scanned <- lines.Scan() }()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case more := <-scanned:
			if errors.Is(lines.Err(), bufio.ErrTooLong) {
				return fmt.Errorf("a command is longer than %d MB", longestLine>>20)
			} else if !more || lines.Err() != nil {
				return lines.Err()
			}
		}
		if err := s.execute(ctx, lines.Text()); err != nil {
			return err
		}
	}
	return nil
}

// execute returns an error only if the session must end.
func (s *session) execute(ctx context.Context, line string) error {
	if line = strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == ';' {
		return nil
	}
	c, err := parse(line)
	if err == nil {
		err = c.checkComponent()
	}
	if err == nil {
		err = c.do(s, ctx, c)
	}
	if err == nil || errors.Is(err, ErrFailed) || ctx.Err() != nil {
		return err
	}
	// Scripts look for errors in the output, by this prefix.
	message := fmt.Sprintf("\nSBL-EIM-%05d: %v\n", codeOf(err), err)
	if fmt.Fprint(s, message); s.output != nil {
		fmt.Fprint(s.Stderr, message)
	}
	if s.Break {
		return ErrFailed
	}
	return nil
}

// Siebel's numbers for the ways in which a task fails.
const (
	badCommand    = 201
	badConfigName = 204
	processFailed = 206
)

type codedError struct {
	code int
	error
}

func codeOf(err error) int {
	if coded, ok := errors.AsType[codedError](err); ok {
		return coded.code
	}
	return badCommand
}
