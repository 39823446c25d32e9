package tabular

import (
	"regexp"

	"eim/internal/value"
)

var likeThousands = regexp.MustCompile(`^-?[1-9]\d{0,2}\.\d{3}$`)

// fractionWriter writes 1.234 as 1.2340. Outside comma-separated text a reader could not tell
// it from a thousand and more.
type fractionWriter struct {
	Writer
	places []int
	row    value.Row
}

func clearFractions(w Writer, columns []Column) Writer {
	f := &fractionWriter{Writer: w}
	for i, c := range columns {
		if c.Type.Kind == value.KindDecimal || c.Type.Kind == value.KindFloat {
			f.places = append(f.places, i)
		}
	}
	return f
}

func (w *fractionWriter) Write(row value.Row) error {
	w.row = append(w.row[:0], row...)
	for _, i := range w.places {
		if likeThousands.MatchString(string(row[i])) {
			w.row[i] += "0"
		}
	}
	return w.Writer.Write(w.row)
}
