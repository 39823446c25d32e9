package storage_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"eim/internal/storage"
	"eim/internal/storage/storagetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func open(t *testing.T, location string) *storage.Folder {
	t.Helper()
	folder, err := storage.OpenFolder(location)
	must(t, err)
	return folder
}

func wantNames(t *testing.T, folder *storage.Folder, under string, want ...string) {
	t.Helper()
	entries, err := folder.List(t.Context(), under)
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("under %q: got %q, want %q", under, got, want)
	}
}

// exercise is what every kind of folder must do. The large file needs two parts.
func exercise(t *testing.T, location string) {
	ctx, folder := t.Context(), open(t, location)
	large := make([]byte, 17<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	wantNames(t, folder, "")
	must(t, folder.Put(ctx, "1/a b+ü%.csv", strings.NewReader("old")))
	for name, want := range map[string][]byte{"1/a b+ü%.csv": []byte("new"), "1/empty": {}, "10/large": large} {
		must(t, folder.Put(ctx, name, bytes.NewReader(want)))
		content, err := folder.Open(ctx, name)
		must(t, err)
		got, err := io.ReadAll(content)
		must(t, errors.Join(err, content.Close()))
		if !bytes.Equal(got, want) {
			t.Errorf("%s: read back %d other bytes", name, len(got))
		}
	}

	unfinished, err := folder.Create(ctx, "1/unfinished")
	must(t, err)
	_, err = unfinished.Write([]byte("half"))
	must(t, err)
	wantNames(t, folder, "1", "1/a b+ü%.csv", "1/empty")
	unfinished.Discard()
	if _, err := folder.Open(ctx, "1/unfinished"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a discarded file: got %v, want it missing", err)
	}

	for _, name := range []string{"../out", "/out", "a/../../out", `..\out`, "", "."} {
		wantError(t, folder.Put(ctx, name, strings.NewReader("x")), "inside the folder")
		wantError(t, folder.DeleteFolder(ctx, name), "inside the folder")
	}

	must(t, folder.DeleteFolder(ctx, "1"))
	wantNames(t, folder, "", "10/large")
	must(t, folder.Delete(ctx, "10/large"))
	must(t, folder.Delete(ctx, "10/large"))
	wantNames(t, folder, "")
}

func TestDirectory(t *testing.T) {
	exercise(t, "file:///"+strings.TrimPrefix(filepath.ToSlash(t.TempDir()), "/")+"/new/lake")
}

func TestBucket(t *testing.T) {
	server := storagetest.Start(t, "eu-frankfurt-1")
	t.Run("S3", func(t *testing.T) { exercise(t, server.URL("crm/feeds")) })
	t.Run("OCI", func(t *testing.T) { testOCI(t, server) })
	t.Run("keys", func(t *testing.T) {
		_, err := storage.OpenFolder(server.URL("") + "&credentials=EIM_TEST_LAKE")
		wantError(t, err, "set EIM_TEST_LAKE_ACCESS_KEY_ID and EIM_TEST_LAKE_SECRET_ACCESS_KEY")
		t.Setenv("EIM_TEST_LAKE_ACCESS_KEY_ID", storagetest.AccessKey)
		t.Setenv("EIM_TEST_LAKE_SECRET_ACCESS_KEY", "wrong")
		err = open(t, server.URL("")+"&credentials=EIM_TEST_LAKE").Put(t.Context(), "a", strings.NewReader("x"))
		wantError(t, err, "cannot write s3://lake/a: The request signature")
	})
}

func TestRefusedLocations(t *testing.T) {
	for location, want := range map[string]string{
		"s3://id:hunter2@lake/a":                               "cannot hold a user",
		"s3://id:hun/ter2@lake/a":                              "cannot hold a user",
		"s3://lake/a?endpoint=http://id:hunter2@127.0.0.1:1":   "cannot hold a user",
		"s3://lake/a?secret_key=hunter2":                       "belong in the environment",
		"s3://lake/a?credentials=hunter2":                      "not a key",
		"s3://lake/a?endpoint=http://127.0.0.1:1/?key=hunter2": "nothing after it",
		"s3://lake/a/../b":                                     "cannot have ..",
		"s3:///a":                                              "s3://BUCKET/FOLDER",
		"file://srv/lake":                                      "file:///FOLDER",
		"gs://lake":                                            "cannot use a gs:// URL",
	} {
		err := storage.Check(location)
		wantError(t, err, want)
		if err != nil && strings.Contains(err.Error(), "ter2") {
			t.Errorf("%s: the error shows the secret: %v", location, err)
		}
	}
}
