package tabular

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const blockSize = 256 << 10

// text is a window on a decoded file. Each block is new memory that never changes, so cells
// are cut from it without a copy.
type text struct {
	in io.Reader
	// encoding is empty for UTF-8.
	encoding string
	unread   string
	// ended says that unread is all that is left.
	ended bool
}

func newText(in io.Reader, encoding string) (text, error) {
	var decoder transform.Transformer = transform.Nop
	if encoding != "" {
		named, err := htmlindex.Get(encoding)
		if err != nil {
			return text{}, fmt.Errorf("unknown --encoding %q; use a name such as windows-1252, shift_jis or utf-16le", encoding)
		}
		if named == unicode.UTF8 {
			encoding = ""
		} else {
			decoder = named.NewDecoder()
		}
	}
	t := text{in: transform.NewReader(in, unicode.BOMOverride(decoder)), encoding: encoding}
	return t, t.extend()
}

// extend adds to unread, which is the start of a line. It doubles, so a long line costs linear time.
func (t *text) extend() error {
	if len(t.unread) > MaxLine {
		return errLongLine
	}
	block := make([]byte, min(2*len(t.unread), MaxLine)+blockSize)
	size := copy(block, t.unread)
	for size < len(block) && !t.ended {
		n, err := t.in.Read(block[size:])
		size += n
		if t.ended = errors.Is(err, io.EOF); err != nil && !t.ended {
			return err
		}
	}
	if t.unread = unsafe.String(&block[0], size); t.ended {
		t.unread = strings.TrimRight(t.unread, "\x1a") // DOS programs end a file with Ctrl-Z.
	}
	return nil
}

// check refuses a line with bytes that did not fit the encoding.
func (t *text) check(line string) error {
	switch {
	case t.encoding != "" && strings.Contains(line, string(utf8.RuneError)):
		return fmt.Errorf("the text is not %s; give the file's encoding with --encoding", t.encoding)
	case !utf8.ValidString(line):
		return errors.New("the text is not UTF-8; give the file's encoding, such as --encoding windows-1252")
	}
	return nil
}
