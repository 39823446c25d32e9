package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// safeWriter spells out the characters that a terminal would obey, but for line breaks and
// tabs. It is safe for concurrent use.
type safeWriter struct {
	out io.Writer
	mu  sync.Mutex
	// partial is the start of a character that the next write will finish.
	partial string
}

func (w *safeWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := w.partial + string(data)
	whole := len(text)
	for at := max(0, whole-utf8.UTFMax+1); at < whole; at++ {
		if !utf8.FullRuneInString(text[at:]) {
			whole = at
		}
	}
	w.partial = text[whole:]
	_, err := io.WriteString(w.out, escape(strings.ReplaceAll(text[:whole], "\r\n", "\n"), "\n\t"))
	return len(data), err
}

// oneLine makes a user's text fit in a line or a cell.
func oneLine(s string) string { return escape(s, "") }

// escape spells control characters, but for those in keep, as JSON does, so that JSON stays valid.
func escape(s, keep string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case !unicode.IsControl(r) && !unicode.Is(unicode.Bidi_Control, r) || strings.ContainsRune(keep, r):
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\t':
			b.WriteString(`\t`)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}
