package eim

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"eim/internal/adopt"
	"eim/internal/store"
	"eim/internal/store/connect"
)

// AdoptRequest says where the model of an existing database goes.
type AdoptRequest struct {
	// Output names the model file. Writer, when set, receives it instead.
	Output string    `json:"output" yaml:"output"`
	Writer io.Writer `json:"-" yaml:"-"`
	// Keys gives user keys, each as TABLE=COLUMN,COLUMN.
	Keys []string `json:"keys,omitempty" yaml:"keys"`
}

// AdoptReport lists the tables that [Adopt] put in the model, and those that it left out.
type AdoptReport = adopt.Result

// Adopt writes a model file for an application's database, which it only reads. [Init] then
// takes that file.
func Adopt(ctx context.Context, location string, o Options, r AdoptRequest) (*AdoptReport, error) {
	keys, err := parseKeys(r.Keys)
	if err != nil {
		return nil, err
	}
	s, err := connect.Open(ctx, location, connect.Options{Schema: o.Schema})
	if _, missing := os.Stat(location); errors.Is(err, store.ErrNoTable) && errors.Is(missing, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no database at %s; name the application's with --db", connect.Mask(location))
	} else if err != nil {
		return nil, err
	}
	db := &DB{store: s, location: location}
	defer db.Close()
	out, err := db.createOutput(ctx, r.Output, r.Writer)
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	report, err := adopt.Read(ctx, s, keys)
	if err != nil {
		return nil, err
	}
	if _, err := out.Write(report.Source.Text); err != nil {
		return nil, err
	}
	if r.Writer == nil {
		if report.Saved, err = saveReplaced(r.Output, report.Source.Text); err != nil {
			return nil, fmt.Errorf("cannot save the model file that is there: %w", err)
		}
	}
	return report, out.Commit()
}

// saveReplaced copies a file that is about to get another text, as it may hold someone's edits.
func saveReplaced(path string, text []byte) (saved string, err error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", nil //nolint:nilerr // There is no file to save.
	}
	old, err := os.ReadFile(path)
	if err != nil || len(old) == 0 || bytes.Equal(old, text) {
		return "", err
	}
	for n := 1; ; n++ {
		saved = fmt.Sprintf("%s.%d", path, n)
		if _, err := os.Lstat(saved); err != nil {
			return saved, os.WriteFile(saved, old, 0o600)
		}
	}
}

func parseKeys(texts []string) (keys []adopt.Key, err error) {
	for _, text := range texts {
		key, err := adopt.ParseKey(text)
		if err != nil {
			return nil, &OptionError{err}
		}
		keys = append(keys, key)
	}
	return keys, nil
}
