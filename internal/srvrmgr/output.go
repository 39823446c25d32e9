package srvrmgr

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
)

// Write adds to the output, and to the spool file if there is one.
func (s *session) Write(data []byte) (int, error) {
	copies := []io.Writer{s.Stdout}
	if s.output != nil {
		copies[0] = s.output
	}
	if s.spool != nil {
		copies = append(copies, s.spool)
	}
	if _, err := io.WriteString(io.MultiWriter(copies...), s.Escape(string(data))); s.unwritten == nil {
		s.unwritten = err
	}
	return len(data), nil
}

func (s *session) setSpool(_ context.Context, c command) error {
	err := closeFile(s.spool)
	if s.spool = nil; err == nil && !strings.EqualFold(c.operand, "off") {
		s.spool, err = s.create(c.operand)
	}
	return err
}

// create starts a file that grows with the session, as scripts may watch it.
func (s *session) create(path string) (*os.File, error) {
	if old, err := os.Stat(path); err == nil {
		for _, own := range []string{s.Input, s.DB.Backend().Location} {
			if info, err := os.Stat(own); err == nil && os.SameFile(old, info) {
				return nil, fmt.Errorf("cannot write %s: it is this session's own input", path)
			}
		}
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}

func closeFile(file *os.File) error {
	if file == nil {
		return nil
	}
	return file.Close()
}
