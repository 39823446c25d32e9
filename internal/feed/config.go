package feed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"eim/internal/model"
	"eim/internal/storage"
	"eim/internal/suggest"
	"eim/internal/tabular"
)

// Config is the file that `eim feed apply` reads.
type Config struct {
	Engines []Engine `json:"engines" yaml:"engines"`
}

// Engine is a destination, and what is sent there.
type Engine struct {
	Name string `json:"name" yaml:"name"`
	// URL is a storage location. It holds no secret.
	URL string `json:"url" yaml:"url"`
	// Format is csv, the default, or parquet.
	Format tabular.Format `json:"format,omitempty" yaml:"format"`
	// BatchSize is the most records in a file of a bulk load.
	BatchSize int `json:"batch_size,omitempty" yaml:"batch_size"`
	// Active governs incremental export. When nil, a new engine is active and another stays as it is.
	Active     *bool      `json:"active,omitempty" yaml:"active"`
	Categories []Category `json:"categories" yaml:"categories"`
}

// Category is some fields of some of a table's records.
type Category struct {
	Name  string `json:"name" yaml:"name"`
	Table string `json:"table" yaml:"table"`
	// Fields defaults to those of the main record.
	Fields []string `json:"fields,omitempty" yaml:"fields"`
	// Filter is a condition on the main record.
	Filter string `json:"filter,omitempty" yaml:"filter"`
}

const (
	defaultBatchSize = 100_000
	largestBatchSize = 1_000_000
)

// ParseConfig reads a configuration's YAML.
func ParseConfig(text []byte) (Config, error) {
	var c Config
	if len(bytes.TrimSpace(text)) == 0 {
		return c, errNoEngines
	}
	return c, yaml.Load(text, &c, yaml.WithKnownFields())
}

var errNoEngines = errors.New("no engine is listed under the key engines")

// settled checks an engine, and returns it with its defaults filled in.
func (e Engine) settled(m *model.Model) (Engine, error) {
	if err := checkName(e.Name); err != nil {
		return e, fmt.Errorf("an engine's %w", err)
	}
	e.Format = cmp.Or(tabular.Format(strings.ToLower(string(e.Format))), tabular.Delimited)
	e.BatchSize = cmp.Or(e.BatchSize, defaultBatchSize)
	err := e.check(m)
	if err == nil && !storage.IsURL(e.URL) {
		// Later commands may start in another directory.
		e.URL, err = filepath.Abs(e.URL)
	}
	if err != nil {
		return e, fmt.Errorf("engine %s: %w", e.Name, err)
	}
	return e, nil
}

func (e Engine) check(m *model.Model) error {
	switch {
	case e.URL == "":
		return errors.New("it has no url")
	case e.Format != tabular.Delimited && e.Format != tabular.Parquet:
		return fmt.Errorf("the format is csv or parquet, not %q", e.Format)
	case e.BatchSize < 1 || e.BatchSize > largestBatchSize:
		return fmt.Errorf("batch_size must be from 1 to %d", largestBatchSize)
	case len(e.Categories) == 0:
		return errors.New("it has no categories")
	}
	for i, c := range e.Categories {
		if err := checkName(c.Name); err != nil {
			return fmt.Errorf("a category's %w", err)
		}
		if slices.ContainsFunc(e.Categories[:i], func(other Category) bool { return strings.EqualFold(other.Name, c.Name) }) {
			return fmt.Errorf("it has two categories named %s", c.Name)
		}
		if _, err := compile(m, e, c); err != nil {
			return err
		}
	}
	return storage.Check(e.URL)
}

// checkName admits only what is a plain part of a file's name on every system.
func checkName(name string) error {
	const longest = 100
	switch {
	case name == "":
		return errors.New("name is missing")
	case len(name) > longest || !isPlain(name):
		return fmt.Errorf("name is %.120q; it must start with a letter or digit, go on with those, spaces or _ . - and have at most %d bytes", name, longest)
	}
	return nil
}

func isPlain(name string) bool {
	for at, r := range name {
		if !unicode.In(r, unicode.Letter, unicode.Number) && (at == 0 || !unicode.IsMark(r) && !strings.ContainsRune(" _.-", r)) {
			return false
		}
	}
	return true
}

// checkApart refuses engines that would write among each other's files.
func checkApart(engines []Engine) error {
	for i, a := range engines {
		for _, b := range engines[:i] {
			if storage.Overlap(a.URL, b.URL) {
				return fmt.Errorf("the engines %s and %s share a folder; give each its own", b.Name, a.Name)
			}
		}
	}
	return nil
}

var errNoCategory = errors.New("it has no category")

// category finds a category by name, in any case.
func (e Engine) category(name string) (Category, error) {
	var names []string
	for _, c := range e.Categories {
		if strings.EqualFold(c.Name, name) {
			return c, nil
		}
		names = append(names, c.Name)
	}
	return Category{}, fmt.Errorf("%w %s%s", errNoCategory, name, suggest.Hint(name, names))
}
