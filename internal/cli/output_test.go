package cli

import (
	"strings"
	"testing"
	"time"
)

func TestControlCharactersAreSpelledOut(t *testing.T) {
	const text, want = "é\x1b[2J\u009b\u202e\x9b\a\t€\n", `é\u001b[2J\u009b\u202e` + "\ufffd" + `\u0007` + "\t€\n"
	for size := 1; size <= len(text); size++ {
		var out strings.Builder
		w := &safeWriter{out: &out}
		for rest := text; rest != ""; rest = rest[min(size, len(rest)):] {
			if _, err := w.Write([]byte(rest[:min(size, len(rest))])); err != nil {
				t.Fatal(err)
			}
		}
		if out.String() != want {
			t.Errorf("in writes of %d bytes: got %q, want %q", size, out.String(), want)
		}
	}
}

func TestPace(t *testing.T) {
	for _, c := range []struct {
		first, done, total int
		want               string
	}{
		{0, 0, 0, ""},
		{1000, 1000, 9000, "1,000 of 9,000 rows"},
		{1000, 5000, 25_000, "5,000 of 25,000 rows, 2,000 a second, 10s left"},
		{0, 5000, 0, "5,000 rows, 2,500 a second"},
	} {
		if got := pace(c.first, c.done, c.total, 2*time.Second); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestShellWords(t *testing.T) {
	const want = `read 'my db' 'it'\''s' '$HOME' ''`
	if got := shellWords([]string{"read", "my db", "it's", "$HOME", ""}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
