// Package suggest finds the name or value that a person probably meant.
package suggest

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// longest bounds the quadratic cost of comparing two texts.
const longest = 200

// Fold reduces a name to what matters when names are matched: not case, spaces or underscores.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToUpper(r)
	}, name)
}

// Candidates is a list of valid names, prepared for many searches.
type Candidates struct{ names, folded []string }

// Among prepares names for searching.
func Among(names []string) Candidates {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = Fold(name)
	}
	return Candidates{names, folded}
}

// Nearest returns the candidate closest to text, or "" when none is close.
func (c Candidates) Nearest(text string) string {
	want := Fold(text)
	if want == "" || len(want) > longest {
		return ""
	}
	best, bestDistance := "", max(2, len(want)/3)+1
	container := ""
	for i, name := range c.folded {
		if max(len(name)-len(want), len(want)-len(name)) < bestDistance {
			if d := levenshtein.ComputeDistance(want, name); d < bestDistance && d < len(want) {
				best, bestDistance = c.names[i], d
			}
		}
		if len(want) >= 4 && strings.Contains(name, want) && (container == "" || len(c.names[i]) < len(container)) {
			container = c.names[i]
		}
	}
	if best == "" {
		return container
	}
	return best
}

// Hint returns "; did you mean X?" for the name nearest to text, or "" when none is close.
func Hint(text string, names []string) string {
	if nearest := Among(names).Nearest(text); nearest != "" {
		return fmt.Sprintf("; did you mean %s?", nearest)
	}
	return ""
}
