package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v4"

	"eim"
	"eim/internal/store/connect"
)

// settings is the user's own file: $EIM_SETTINGS, or eim/settings.yaml in their configuration directory.
type settings struct {
	// Connections gives a database's location for each name that CONNECT can use.
	Connections map[string]string `yaml:"connections"`
}

func settingsPath() (string, error) {
	if path := os.Getenv("EIM_SETTINGS"); path != "" {
		return path, nil
	}
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "eim", "settings.yaml"), err
}

// connection returns the location that the user's settings give a name.
func connection(name string) (string, error) {
	path, err := settingsPath()
	if err != nil {
		return "", fmt.Errorf("CONNECT needs a settings file, but %w; set EIM_SETTINGS, or give --db", err)
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	var s settings
	// The parser's own message may quote a password.
	if yaml.Unmarshal(text, &s) != nil {
		return "", fmt.Errorf(`%s is not valid; it must hold "connections:" and then an indented "NAME: URL" for each`, path)
	}
	for known, location := range s.Connections {
		if !strings.EqualFold(known, name) || location == "" {
			continue
		}
		if filepath.IsAbs(location) || strings.ContainsAny(location, ":=") {
			return location, nil
		}
		return filepath.Join(filepath.Dir(path), location), nil
	}
	return "", fmt.Errorf("CONNECT = %s names no connection in %s; add it there, or give --db", connect.Mask(name), path)
}

// useJobDatabase makes a job's CONNECT and TABLEOWNER the database, unless the user named one.
func (a *app) useJobDatabase(ctx context.Context, r *eim.RunRequest) error {
	if a.namedLocation() != "" {
		return nil
	}
	header, err := r.Header(ctx)
	if err != nil || header.Connect == "" {
		return err
	}
	// As in SQL, the owner's name is the same in any case.
	a.options.Schema = cmp.Or(a.options.Schema, strings.ToLower(header.TableOwner))
	a.db, err = connection(header.Connect)
	return err
}

// hasDatabase reports whether the user named a database, or the default one exists.
func (a *app) hasDatabase() bool {
	_, err := os.Stat(defaultDatabase)
	return a.namedLocation() != "" || !errors.Is(err, fs.ErrNotExist)
}
