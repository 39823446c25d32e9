package tabular

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// listing shows each file of a directory with its content.
func listing(t *testing.T, dir string) (text string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		text += fmt.Sprintf("%s=%s;", entry.Name(), data)
	}
	return text
}

func created(t *testing.T, path, text string) *File {
	t.Helper()
	f, err := Create(path)
	must(t, err)
	_, err = io.WriteString(f, text)
	must(t, err)
	return f
}

func TestFileAppearsWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	must(t, created(t, path, "old").Commit())
	created(t, path, "half").Discard()
	expect(t, listing(t, dir), "out=old;")

	f := created(t, path, "new")
	must(t, f.Commit())
	f.Discard()
	expect(t, listing(t, dir), "out=new;")

	_, err := Create(dir)
	expectPart(t, fmt.Sprint(err), "is a directory")
}

func TestFileIsPrivateAndSparesItsInput(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and Unix permissions")
	}
	dir := t.TempDir()
	input, link, twin := filepath.Join(dir, "in"), filepath.Join(dir, "link"), filepath.Join(dir, "twin")
	must(t, os.WriteFile(input, []byte("old"), 0o644))
	must(t, os.Symlink(input, link))
	must(t, os.Link(input, twin))
	for _, path := range []string{input, link, twin} {
		_, err := Create(path, "missing", input)
		expectPart(t, fmt.Sprint(err), "own input")
	}
	must(t, created(t, link, "new").Commit())
	expect(t, listing(t, dir), "in=new;link=new;twin=old;")
	info, err := os.Stat(input)
	must(t, err)
	expect(t, info.Mode().String(), "-rw-------")
}

func TestPipeIsWrittenDirectly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs /dev/fd")
	}
	r, w, err := os.Pipe()
	must(t, err)
	defer r.Close()
	must(t, created(t, fmt.Sprint("/dev/fd/", w.Fd()), "rows").Commit())
	must(t, w.Close())
	data, err := io.ReadAll(r)
	must(t, err)
	expect(t, string(data), "rows")
}
