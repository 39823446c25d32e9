package pgserver

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

var errBadURL = errors.New("the server's URL is not valid")

// NewDatabase creates an empty database on the server at serverURL, and returns its URL.
func NewDatabase(ctx context.Context, serverURL string) (location string, drop func() error, err error) {
	return createDatabase(ctx, serverURL, "template0")
}

// CopyDatabase is NewDatabase for a copy of one that NewDatabase made, and that is not in use.
func CopyDatabase(ctx context.Context, serverURL, original string) (location string, drop func() error, err error) {
	u, err := url.Parse(original)
	if err != nil {
		return "", nil, errBadURL
	}
	return createDatabase(ctx, serverURL, strings.TrimPrefix(u.Path, "/")+" STRATEGY FILE_COPY")
}

func createDatabase(ctx context.Context, serverURL, template string) (location string, drop func() error, err error) {
	u, err := url.Parse(serverURL)
	if err != nil {
		return "", nil, errBadURL
	}
	name := "eim_" + strings.ToLower(rand.Text())
	if err := Exec(ctx, serverURL, "CREATE DATABASE "+name+" TEMPLATE "+template); err != nil {
		return "", nil, err
	}
	u.Path = "/" + name
	return u.String(), func() error {
		return Exec(context.WithoutCancel(ctx), serverURL, "DROP DATABASE "+name+" WITH (FORCE)")
	}, nil
}

// Exec runs scripts one after another on a connection of their own, outside any transaction.
func Exec(ctx context.Context, location string, scripts ...string) error {
	conn, err := pgconn.Connect(ctx, location)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, script := range scripts {
		if err := conn.Exec(ctx, script).Close(); err != nil {
			return err
		}
	}
	return nil
}
