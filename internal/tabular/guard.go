package tabular

import (
	"strconv"
	"strings"
)

// needsGuard reports whether delimited text must put an apostrophe before a cell, lest a
// spreadsheet run it as a formula. It looks past apostrophes, so that text which only seems
// guarded is guarded too, and unguard never takes a character of the text itself.
func needsGuard(cell string) bool {
	for i := range len(cell) {
		switch cell[i] {
		case '\'', ' ':
		case '=', '+', '@', '\t', '\r':
			return true
		case '-':
			return !plainNumber(cell[i:])
		default:
			return false
		}
	}
	return false
}

func unguard(cell string) string {
	if cell != "" && cell[0] == '\'' && needsGuard(cell[1:]) {
		return cell[1:]
	}
	return cell
}

func plainNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.Trim(text, "0123456789.eE+-") == ""
}
