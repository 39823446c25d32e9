package suggest

import (
	"slices"
	"strings"
	"unicode"
)

// Words splits a header or a name at all but its letters and digits, in upper case.
func Words(text string) []string {
	return strings.FieldsFunc(strings.ToUpper(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Abbreviating returns the first of the names with fewest parts that has a part for each of
// words, as MAIN_PH_NUM has for PHONE, or ZIPCODE for ZIP. It returns "" when there is none.
func Abbreviating(words, names []string) (best string) {
	for _, name := range names {
		parts := Words(name)
		lacking := func(word string) bool {
			return !slices.ContainsFunc(parts, func(part string) bool {
				return abbreviates(part, word) || len(word) >= 3 && strings.HasPrefix(part, word)
			})
		}
		if len(words) > 0 && !slices.ContainsFunc(words, lacking) && (best == "" || len(parts) < len(Words(best))) {
			best = name
		}
	}
	return best
}

// abbreviates reports whether short is the start of word, or else three or more of its
// letters in order, from the first.
func abbreviates(short, word string) bool {
	if len(short) < 3 || short[0] != word[0] {
		return len(short) > 1 && strings.HasPrefix(word, short)
	}
	for _, letter := range short {
		var found bool
		if _, word, found = strings.Cut(word, string(letter)); !found {
			return false
		}
	}
	return true
}
