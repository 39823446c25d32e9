package ifb

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"eim/internal/job"
)

// MaxBatchItems bounds the numbers and ranges in one list of batches.
const MaxBatchItems = 1000

var (
	batchItem = regexp.MustCompile(`^(\d{1,15})(?:[\s\pZ]*[-‐‑–—−][\s\pZ]*(\d{1,15}))?$`)
	thousands = regexp.MustCompile(`(^|[^\d])[1-9]\d{0,2}(,\d{3})*,0\d\d($|[^\d])`)
)

// ParseBatches reads a number, a range or a list of both, and keeps their order.
func ParseBatches(text string) ([]job.Range, error) {
	items := splitList(text)
	switch {
	case len(items) == 0:
		return nil, errors.New("give a batch number, such as 100, 100-120 or 100,103")
	case len(items) > MaxBatchItems:
		return nil, fmt.Errorf("there are more than %d batch numbers; use a range", MaxBatchItems)
	case thousands.MatchString(text):
		return nil, errors.New("a comma separates batch numbers; write thousands without one")
	}
	ranges := make([]job.Range, len(items))
	for i, item := range items {
		ends := batchItem.FindStringSubmatch(item)
		if ends == nil {
			return nil, fmt.Errorf("%.60q is not a batch number of up to 15 digits, or a range such as 100-120", item)
		}
		first, _ := strconv.ParseInt(ends[1], 10, 64)
		last, err := strconv.ParseInt(ends[2], 10, 64)
		if err != nil {
			last = first
		}
		if last < first {
			return nil, fmt.Errorf("the range %s runs backwards; write %d-%d", item, last, first)
		}
		if at := slices.IndexFunc(ranges[:i], func(r job.Range) bool { return r.First <= last && first <= r.Last }); at >= 0 {
			return nil, fmt.Errorf("batch %d is named twice, and would run twice", max(first, ranges[at].First))
		}
		ranges[i] = job.Range{First: first, Last: last}
	}
	return ranges, nil
}

var (
	paramStart   = regexp.MustCompile(`^\s*\$?(\w+)\s*=`)
	escapedQuote = regexp.MustCompile(`\\["“”]`)
)

// ParseExtendedParams reads srvrmgr's a=1,b='x, y'. A value keeps its single quotes, as it may
// be meant for SQL. A comma ends a value only outside quotes and parentheses, and before the
// next name, so batches=1,2,3 is one value.
func ParseExtendedParams(text string) (map[string]string, error) {
	params := map[string]string{}
	text = unquote(escapedQuote.ReplaceAllString(strings.TrimSpace(text), `"`))
	for text != "" {
		start := paramStart.FindStringSubmatch(text)
		if start == nil {
			return nil, errors.New("extended parameters are written name=value,name=value")
		}
		text = text[len(start[0]):]
		end := valueEnd(text)
		params[start[1]] = strings.TrimSpace(text[:end])
		text = strings.TrimSpace(strings.TrimPrefix(text[end:], ","))
	}
	return params, nil
}

// enclosed matches a value that starts with quotes or parentheses, and so may hold anything.
var enclosed = regexp.MustCompile(`^\s*('(?:[^']|'')*'|"[^"]*"|[‘“][^’”]*[’”]|\((?:'[^']*'|\([^()]*\)|[^()'])*\))`)

var nextParam = regexp.MustCompile(`,\s*(\$?\w+\s*=|$)`)

func valueEnd(text string) int {
	start := len(enclosed.FindString(text))
	if at := nextParam.FindStringIndex(text[start:]); at != nil {
		return start + at[0]
	}
	return len(text)
}

const singleQuotes, doubleQuotes = `'‘’`, `"“”`

// unquote removes the quotes around a value, straight or curly.
func unquote(text string) string {
	first, opening := utf8.DecodeRuneInString(text)
	last, closing := utf8.DecodeLastRuneInString(text[opening:])
	for _, quotes := range []string{singleQuotes, doubleQuotes} {
		if strings.ContainsRune(quotes, first) && strings.ContainsRune(quotes, last) {
			return text[opening : len(text)-closing]
		}
	}
	return text
}

func splitList(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.Trim(strings.TrimSpace(item), singleQuotes+doubleQuotes); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func parseBool(text string) (bool, error) {
	switch strings.ToUpper(unquote(strings.TrimSpace(text))) {
	case "TRUE", "YES", "Y", "1":
		return true, nil
	case "FALSE", "NO", "N", "0":
		return false, nil
	}
	return false, fmt.Errorf("%.60q is neither TRUE nor FALSE", strings.TrimSpace(text))
}

func parseCount(text string, most int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > most {
		return 0, fmt.Errorf("%.60q is not a whole number from 0 to %d", text, most)
	}
	return n, nil
}
