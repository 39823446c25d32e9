package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"

	"eim"
)

// print shows a command's result: as JSON under --json, and otherwise as forPeople writes it.
func (a *app) print(result any, forPeople func(io.Writer)) error {
	if !a.json {
		forPeople(a.stdout)
		return nil
	}
	a.printed = true
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// dataOut returns the writer for an output file named "-", and nil for any other name. What
// the command has to tell people then goes to stderr.
func (a *app) dataOut(name string) io.Writer {
	if name != eim.Stdio {
		return nil
	}
	a.stdout = a.stderr
	if isTerminal(a.rawOut) {
		return &safeWriter{out: a.rawOut}
	}
	return a.rawOut
}

// dataIn returns the reader for an input file named "-", and nil for any other name.
func (a *app) dataIn(name string) io.Reader {
	if name != eim.Stdio {
		return nil
	}
	// A read of stdin cannot be interrupted, and one of a pipe can.
	r, w := io.Pipe()
	ctx := a.running.Context()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(w, a.stdin)
		w.CloseWithError(err)
	}()
	return r
}

// isTerminal reports whether a reader or writer is a terminal.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// number spells a count with thousands separators.
func number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// plural spells a count of things: "1 row", "1,200 rows".
func plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if strings.HasSuffix(noun, "ch") || strings.HasSuffix(noun, "x") || strings.HasSuffix(noun, "s") {
		noun += "e"
	}
	return number(n) + " " + noun + "s"
}

// printTable aligns rows under a header, which may be nil. The columns listed in right,
// counted from 0, hold numbers.
func printTable(w io.Writer, header []string, rows [][]string, right ...int) {
	t := table.NewWriter()
	t.Style().Options = table.OptionsNoBordersAndSeparators
	t.Style().Box.PaddingLeft, t.Style().Box.PaddingRight = "  ", ""
	t.Style().Format.Header = text.FormatDefault
	t.SuppressTrailingSpaces()
	cells := func(row []string) (cells table.Row) {
		for _, cell := range row {
			cells = append(cells, oneLine(cell))
		}
		return cells
	}
	if header != nil {
		t.AppendHeader(cells(header))
	}
	for _, row := range rows {
		t.AppendRow(cells(row))
	}
	var configs []table.ColumnConfig
	for _, column := range right {
		configs = append(configs, table.ColumnConfig{Number: column + 1, Align: text.AlignRight, AlignHeader: text.AlignRight})
	}
	t.SetColumnConfigs(configs)
	if rendered := t.Render(); rendered != "" {
		fmt.Fprintln(w, rendered)
	}
}
