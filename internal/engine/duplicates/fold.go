package duplicates

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// plainLetters spells the letters whose accent Unicode does not take apart.
var plainLetters = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "ı", "i", "æ", "ae", "œ", "oe")

// fold drops case, spacing, punctuation and accents. The marks of other scripts, such as
// Devanagari's vowels, tell words apart, and stay.
func fold(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		// Signs go first, or ™ would come apart into letters.
		text = strings.Map(func(r rune) rune {
			if strings.ContainsRune("™®©", r) {
				return -1
			}
			return r
		}, text)
		text = plainLetters.Replace(cases.Fold().String(norm.NFKD.String(text)))
	}
	return strings.Map(func(r rune) rune {
		accent := r >= 0x300 && r <= 0x36f
		if unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) && !accent || r >= utf8.RuneSelf && unicode.IsSymbol(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
