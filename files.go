package eim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"eim/internal/storage"
	"eim/internal/tabular"
)

// Stdio is the file name that stands for standard input or output.
const Stdio = "-"

// openInput opens the file that a request names, by path or storage URL, unless the request
// gave its content.
func openInput(ctx context.Context, name string, given io.Reader) (io.ReadCloser, error) {
	switch {
	case given != nil:
		return io.NopCloser(given), nil
	case name == Stdio:
		return io.NopCloser(os.Stdin), nil
	case name == "":
		return nil, badOption("no input file is named")
	}
	if err := storage.Check(name); err != nil {
		return nil, &OptionError{err}
	}
	path, local := storage.Local(name)
	if !local {
		return storage.Open(ctx, name)
	}
	file, err := os.Open(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", name, failure.Err)
	}
	return file, err
}

// output is a file that appears on Commit. Discard does nothing after that, so it can be deferred.
type output interface {
	io.Writer
	Commit() error
	Discard()
}

// createOutput starts the file that a request names, unless the request gave a writer. It
// refuses to replace one of inputs.
func createOutput(ctx context.Context, name string, given io.Writer, inputs ...string) (output, error) {
	switch {
	case given != nil:
		return stream{given}, nil
	case name == Stdio:
		return stream{os.Stdout}, nil
	case name == "":
		return nil, badOption("no output file is named")
	}
	if err := storage.Check(name); err != nil {
		return nil, &OptionError{err}
	}
	var places []string
	for _, input := range inputs {
		places = append(places, storage.Name(input))
	}
	path, local := storage.Local(name)
	switch {
	case !local && slices.Contains(places, storage.Name(name)):
		return nil, fmt.Errorf("cannot write %s: it is this command's own input; choose another name", storage.Name(name))
	case !local:
		return storage.Create(ctx, name)
	}
	file, err := tabular.Create(path, places...)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// createOutput counts the database's own files among the inputs.
func (db *DB) createOutput(ctx context.Context, name string, given io.Writer, inputs ...string) (output, error) {
	return createOutput(ctx, name, given, append([]string{db.location, db.location + "-wal", db.location + "-shm"}, inputs...)...)
}

// stream is an output that its caller owns.
type stream struct{ io.Writer }

func (stream) Commit() error { return nil }
func (stream) Discard()      {}

// inputName is what messages call an input.
func inputName(name string) string {
	switch name {
	case Stdio:
		return "stdin"
	case "":
		return "the input"
	}
	if storage.IsURL(name) {
		return cmp.Or(storage.Name(name), "the input")
	}
	return name
}

// readInput reads the whole of a small file.
func readInput(ctx context.Context, name string, given io.Reader, limit int64) ([]byte, error) {
	in, err := openInput(ctx, name, given)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	text, err := io.ReadAll(io.LimitReader(in, limit+1))
	if int64(len(text)) > limit {
		return nil, fmt.Errorf("%s is larger than %d MB, the most that such a file can be", inputName(name), limit>>20)
	}
	return text, err
}
