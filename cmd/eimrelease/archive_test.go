package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"testing"
	"time"
)

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func TestZipHoldsDocumentsAndLicences(t *testing.T) {
	t.Chdir("../..")
	files := append(must(commonFiles(t.Context(), os.DirFS("."))), must(target{"linux", "amd64"}.notices(t.Context())))
	content := must(archive{"eim_v1", time.Now(), files}.zip())
	unpacked := must(zip.NewReader(bytes.NewReader(content), int64(len(content))))
	for name, want := range map[string]string{
		"LICENSE": "Apache License", "docs/commands.md": "eim import", "completions/_eim": "#compdef eim",
		"THIRD-PARTY-LICENSES.txt": "modernc.org/sqlite: LICENSE",
	} {
		if got, err := fs.ReadFile(unpacked, "eim_v1/"+name); !bytes.Contains(got, []byte(want)) {
			t.Errorf("%s lacks %q: %v", name, want, err)
		}
	}
}

func TestTarKeepsModesAndLinks(t *testing.T) {
	a := archive{"eim_v1", time.Now(), []file{{"eim", 0o755, []byte("code")}, {"srvrmgr", fs.ModeSymlink | 0o777, []byte("eim")}}}
	unpacked := tar.NewReader(must(gzip.NewReader(bytes.NewReader(must(a.tarGzip())))))
	if h := must(unpacked.Next()); h.Name != "eim_v1/eim" || h.FileInfo().Mode() != 0o755 || h.Size != 4 {
		t.Errorf("the program is %+v", h)
	}
	if h := must(unpacked.Next()); h.Typeflag != tar.TypeSymlink || h.Linkname != "eim" {
		t.Errorf("the link is %+v", h)
	}
}
