// Package connect opens the store that a location names.
package connect

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"eim/internal/store"
	"eim/internal/store/postgres"
	"eim/internal/store/sqlite"
)

// Options qualify a location.
type Options struct {
	// Schema picks a PostgreSQL schema. SQLite has none, and ignores it.
	Schema string
	// Create makes a SQLite database where there is none.
	Create bool
}

const advice = "give a postgres:// URL or the path of a SQLite file"

var (
	// A URL is known by its scheme, even where a slash was lost. One letter is a drive.
	urlPattern     = regexp.MustCompile(`(?i)^([a-z][a-z0-9+.:-]+:/|postgres(ql)?:)`)
	keywordPattern = regexp.MustCompile(`(?i)(^|[\s;])(host|hostaddr|port|dbname|database|server|user|password|pwd|service|sslmode)\s*=`)

	// People leave @, / and & unescaped in passwords, so each pattern takes all that may be one.
	userPassword  = regexp.MustCompile(`(?s)^(\s*(?:[^/@]{2,}:/+|(?i:postgres(?:ql)?):)[^:/]*:).*@`)
	namedPassword = regexp.MustCompile(`(?is)((?:^[^:]*?|=.*?\s\w*|[?&;]\w*)(?:password|pwd)\s*=).*`)
)

// Open opens a PostgreSQL database by its URL, or a SQLite database by its path.
func Open(ctx context.Context, location string, options Options) (store.DB, error) {
	db, err := open(ctx, location, options)
	if wrap, ok := ctx.Value(wrapperKey{}).(func(store.DB) store.DB); ok && err == nil {
		db = wrap(db)
	}
	return db, err
}

type wrapperKey struct{}

// WithWrapper returns a context in which Open passes each database through wrap, so that a test
// can make any of a command's calls fail.
func WithWrapper(ctx context.Context, wrap func(store.DB) store.DB) context.Context {
	return context.WithValue(ctx, wrapperKey{}, wrap)
}

func open(ctx context.Context, location string, options Options) (store.DB, error) {
	url, err := postgresURL(location)
	switch {
	case err != nil:
		return nil, err
	case url != "":
		return postgres.Open(ctx, url, options.Schema)
	default:
		return sqlite.Open(ctx, location, options.Create)
	}
}

// Absolute spells a location so that it means the same from any folder.
func Absolute(location string) (string, error) {
	if url, err := postgresURL(location); err != nil || url != "" {
		return url, err
	}
	return filepath.Abs(location)
}

// postgresURL returns nothing for a path, and an error for what is neither that nor such a URL.
func postgresURL(location string) (string, error) {
	trimmed := strings.TrimSpace(location)
	switch scheme, rest, isURL := strings.Cut(trimmed, "://"); {
	case isURL && (strings.EqualFold(scheme, "postgres") || strings.EqualFold(scheme, "postgresql")):
		return "postgres://" + rest, nil
	case trimmed == "":
		return "", errors.New("no database is named; " + advice)
	case isURL, urlPattern.MatchString(trimmed), keywordPattern.MatchString(trimmed), trimmed == ":memory:":
		return "", fmt.Errorf("cannot open %s; %s", Mask(trimmed), advice)
	default:
		return "", nil
	}
}

// Mask returns the location with its passwords hidden, even where it is malformed.
func Mask(location string) string {
	return userPassword.ReplaceAllString(namedPassword.ReplaceAllString(location, "${1}xxxxx"), "${1}xxxxx@")
}
