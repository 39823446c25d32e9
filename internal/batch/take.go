package batch

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"eim/internal/tabular"
	"eim/internal/value"
)

func (f *File) take(ctx context.Context, next func() (tabular.Record, error)) error {
	t := f.newTaker()
	if err := relay(next, func(line tabular.Record) error { return t.add(ctx, line) }); err != nil {
		return err
	}
	return t.finish()
}

// taker is the state of the first pass over a file.
type taker struct {
	*File
	record record
	// extra and spelling are the places of extraHeader and spellingHeader, or -1.
	extra, spelling int
	digest          *xxh3.Hasher
}

func (f *File) newTaker() *taker {
	return &taker{
		File: f, record: newRecord(len(f.header)), digest: xxh3.New(),
		extra: headerAt(f.header, extraHeader), spelling: headerAt(f.header, spellingHeader),
	}
}

func (t *taker) add(ctx context.Context, line tabular.Record) error {
	if t.Len()%1024 == 0 && ctx.Err() != nil {
		return ctx.Err()
	}
	if t.Len() == math.MaxInt32 {
		return fmt.Errorf("a batch holds at most %d rows; split the file", math.MaxInt32)
	}
	r := t.record
	r.fill(line, t.separator())
	if line.Problem != "" && t.traits.Format == tabular.Excel && len(line.Cells) == len(t.header) && !t.usesErrorCell(r) {
		r[problemAt] = value.Null
	}
	if t.extra >= 0 && r.cell(t.extra).String() != "" && r[problemAt] == value.Null {
		r[extraAt] = r.cell(t.extra)
		r[problemAt] = "the line had more cells than its header; put them in their columns and empty " + extraHeader
	}
	if r[problemAt] == value.Null {
		for _, c := range t.columns {
			c.observe(r, line.Line)
		}
		if t.spelling >= 0 {
			t.assume(r.cell(t.spelling), line.Line)
		}
	}
	t.hasExtra = t.hasExtra || r[extraAt] != value.Null
	ref, err := t.spool.Append(value.Row(r))
	t.refs, t.lines = append(t.refs, ref), append(t.lines, uint32(line.Line))
	_, _ = t.digest.Write(t.spool.Last()) // A hash never fails.
	return err
}

// usesErrorCell is false once --ignore, --null or --replace has dealt with each #N/A and its like.
func (t *taker) usesErrorCell(r record) bool {
	return slices.ContainsFunc(append(slices.Clip(t.columns), t.id, t.mergeID), func(c *column) bool {
		return c != nil && strings.Contains(string(c.text(r)), "#")
	})
}

// finish adds to the digest what gives the cells their meaning.
func (t *taker) finish() error {
	err := json.NewEncoder(t.digest).Encode([]any{t.iface.Name, t.header, t.rules.FileOptions})
	t.fingerprint = fmt.Sprintf("%x", t.digest.Sum128().Bytes())
	return err
}
