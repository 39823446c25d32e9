package fragment

import (
	"errors"
	"strings"
)

// Embed prepares a variable's value to follow the SQL in before, so that it keeps its place.
// Within quotes it stays text. Outside them it must close what it opens, and nothing else.
func Embed(before, value string) (string, error) {
	_, err := scan(before)
	if ends, quoted := errors.AsType[openQuote](err); quoted {
		for _, quote := range ends {
			once := string(quote)
			// Scripts written for Siebel double the quotes themselves.
			value = strings.NewReplacer(once+once, once+once, once, once+once).Replace(value)
		}
		return value, nil
	} else if err != nil {
		return "", err
	}
	if tokens, err := scan(value); err != nil || !paired(tokens) {
		return "", errors.New("its value is not whole SQL; if it is text, put the variable in single quotes")
	}
	return value, nil
}

// InQuotes reports whether some SQL stops inside quotes.
func InQuotes(sql string) bool {
	_, err := scan(sql)
	_, quoted := errors.AsType[openQuote](err)
	return quoted
}

func paired(tokens []token) bool {
	depth := 0
	for _, t := range tokens {
		switch t.key() {
		case "(":
			depth++
		case ")":
			if depth--; depth < 0 {
				return false
			}
		}
	}
	return depth == 0
}
