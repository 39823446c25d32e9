package storage

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"
)

// bucket is a folder in an S3 bucket.
type bucket struct {
	client *minio.Client
	name   string
	// prefix is empty, or ends with a slash.
	prefix string
}

func openBucket(at location) (*bucket, error) {
	client, err := newClient(at)
	return &bucket{client, at.bucket, asPrefix(at.path)}, err
}

func asPrefix(folder string) string { return strings.TrimLeft(path.Clean("/"+folder)+"/", "/") }

func (b *bucket) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	content, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.prefix+name, minio.GetObjectOptions{})
	return content, b.failed("read", name, err)
}

func (b *bucket) List(ctx context.Context, folder string) (entries []Entry, err error) {
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix + asPrefix(folder), Recursive: true}) {
		if object.Err != nil {
			return nil, b.failed("list", folder, object.Err)
		}
		// Consoles show an empty folder by an object whose name ends with a slash.
		if !strings.HasSuffix(object.Key, "/") {
			entries = append(entries, Entry{Name: strings.TrimPrefix(object.Key, b.prefix), Size: object.Size, Modified: object.LastModified})
		}
	}
	return entries, ctx.Err()
}

func (b *bucket) Remove(ctx context.Context, name string) error {
	return unlessMissing(b.failed("delete", name, b.client.RemoveObject(ctx, b.name, b.prefix+name, minio.RemoveObjectOptions{})))
}

func (b *bucket) RemoveFolder(ctx context.Context, folder string) error {
	entries, err := b.List(ctx, folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := b.Remove(ctx, entry.Name); err != nil {
			return err
		}
	}
	return nil
}

func (b *bucket) failed(action, name string, err error) error {
	if err == nil {
		return nil
	}
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		err = fs.ErrNotExist
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		err = fmt.Errorf("%w; name its CA's certificate with ?ca=FILE or AWS_CA_BUNDLE", err)
	}
	return fmt.Errorf("cannot %s s3://%s/%s%s: %w", action, b.name, b.prefix, name, err)
}

// upload gathers an object on disk. With its size known, and the file there to read again, it
// goes out without the chunked encoding that OCI refuses, and a failed request can be repeated.
type upload struct {
	spool *os.File
	send  func(content io.Reader, size int64) error
}

func (b *bucket) Create(ctx context.Context, name string) (File, error) {
	spool, err := os.CreateTemp("", "eim-upload-*")
	if err != nil {
		return nil, err
	}
	// Where the system lets an open file lose its name, a kill then leaves no data behind.
	_ = os.Remove(spool.Name())
	return &upload{spool, func(content io.Reader, size int64) error {
		// Past 16 MiB it goes in parts. MD5 is the one checksum that every service takes.
		_, err := b.client.PutObject(ctx, b.name, b.prefix+name, content, size,
			minio.PutObjectOptions{SendContentMd5: true, DisableContentSha256: true})
		return b.failed("write", name, err)
	}}, nil
}

func (u *upload) Write(data []byte) (int, error) { return u.spool.Write(data) }

func (u *upload) Commit() error {
	defer u.Discard()
	size, err := u.spool.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return u.send(io.NewSectionReader(u.spool, 0, size), size)
}

func (u *upload) Discard() {
	if u.spool.Close() == nil {
		_ = os.Remove(u.spool.Name())
	}
}
