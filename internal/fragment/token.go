package fragment

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenWord
	tokenNumber
	tokenString
	// tokenQuoted is text in double quotes: a name or, in some scopes, a string.
	tokenQuoted
	tokenSymbol
)

type token struct {
	kind tokenKind
	text string
}

// key is what a keyword or symbol is compared by. It is empty for other tokens.
func (t token) key() string {
	if t.kind == tokenWord || t.kind == tokenSymbol {
		return strings.ToUpper(t.text)
	}
	return ""
}

// String names the token in a message. A string may be a secret, so it is not shown.
func (t token) String() string {
	switch t.kind {
	case tokenEnd:
		return "the end"
	case tokenString, tokenQuoted:
		return "quoted text"
	default:
		return fmt.Sprintf("%.70s", t.text)
	}
}

var plainTokens = []struct {
	kind    tokenKind
	pattern *regexp.Regexp
}{
	{tokenWord, regexp.MustCompile(`^[\pL_][\pL\pN_]*`)},
	{tokenNumber, regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?`)},
	{tokenSymbol, regexp.MustCompile(`^(<>|!=|\^=|<=|>=|\|\||::|[-+*/%=<>(),.;])`)},
}

// closers lists, for each opening quote, the quotes that end it. Word processors curl them,
// and not always in pairs.
var closers = map[rune]string{'\'': `'`, '‘': `'’`, '’': `'’`, '"': `"”`, '“': `"”`, '”': `"”`}

// openQuote is the error of a text that stops inside quotes. It holds those that would end them.
type openQuote string

func (q openQuote) Error() string {
	return fmt.Sprintf("a %c is not closed; inside quotes, write it twice", q[0])
}

func scan(text string) ([]token, error) {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return nil, errors.New("the SQL holds bytes that are not text")
	}
	var tokens []token
	for {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
		switch {
		case text == "":
			return tokens, nil
		case strings.HasPrefix(text, "--"):
			return nil, errors.New("a -- comment could hide the rest of the SQL; write /* ... */ instead")
		case strings.HasPrefix(text, "/*"):
			var closed bool
			if _, text, closed = strings.Cut(text[2:], "*/"); !closed {
				return nil, errors.New("a /* comment is not closed")
			}
		default:
			t, rest, err := scanToken(text)
			if err != nil {
				return nil, err
			}
			tokens, text = append(tokens, t), rest
		}
	}
}

func scanToken(text string) (t token, rest string, err error) {
	first, size := utf8.DecodeRuneInString(text)
	if ends, ok := closers[first]; ok {
		return scanQuoted(text[size:], ends)
	}
	for _, plain := range plainTokens {
		if match := plain.pattern.FindString(text); match != "" {
			return token{plain.kind, match}, text[len(match):], nil
		}
	}
	return token{}, "", fmt.Errorf("%q has no meaning in SQL outside quotes", first)
}

func scanQuoted(text, ends string) (t token, rest string, err error) {
	t.kind = tokenString
	if ends[0] == '"' {
		t.kind = tokenQuoted
	}
	var content strings.Builder
	for {
		at := strings.IndexAny(text, ends)
		if at < 0 {
			return t, "", openQuote(ends)
		}
		content.WriteString(text[:at])
		quote, size := utf8.DecodeRuneInString(text[at:])
		text = text[at+size:]
		switch next, _ := utf8.DecodeRuneInString(text); {
		case next == quote:
			text = text[size:]
		case quote == '’' && unicode.IsLetter(next):
			quote = '\'' // An apostrophe that was curled too: ‘O’Brien’.
		default:
			t.text = content.String()
			return t, text, nil
		}
		content.WriteRune(quote)
	}
}

// casedLetters lists the letters beyond ASCII in a fragment's strings, in lower case.
func casedLetters(tokens []token) []rune {
	var letters []rune
	for _, t := range tokens {
		for _, r := range strings.ToLower(t.text) {
			if t.kind != tokenWord && r > unicode.MaxASCII && unicode.ToUpper(r) != r && !slices.Contains(letters, r) {
				letters = append(letters, r)
			}
		}
	}
	return letters
}
