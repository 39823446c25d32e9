package srvrmgr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// command is one line: NAME [OPERAND] [for TARGET...] [with SETTINGS | show COLUMNS].
type command struct {
	*form
	operand string
	// settings follow "with", or are the operand of a command that changes them.
	settings []setting
	// server, component and task follow "for".
	server, component, task string
	columns                 []string
}

// setting is NAME=VALUE. The value keeps its quotes.
type setting struct{ name, value string }

// scanner takes a line apart from the left. Errors name no value, as any may be a password.
type scanner struct{ rest string }

func parse(line string) (c command, err error) {
	s := &scanner{straighten(strings.TrimSpace(line))}
	if c.form, err = s.form(); err != nil {
		return c, err
	}
	switch c.takes {
	case aWord, perhapsANumber:
		if c.takes == aWord || s.rest != "" && unicode.IsDigit(rune(s.rest[0])) {
			c.operand = s.word()
		}
	case levels:
		c.settings, err = s.settings(levelEnd)
	case nothing, parameters:
	}
	if err == nil {
		err = s.clauses(&c)
	}
	if err != nil {
		return c, fmt.Errorf("%w; the form is: %s", err, c.usage)
	}
	return c, nil
}

var (
	escapedQuotes = regexp.MustCompile(`=\s*\\"`)
	curlyQuotes   = regexp.MustCompile(`=\s*\\?[“”]`)
)

// straighten undoes what shells and word processors do to the quotes around values. Other
// lines are left alone, as "C:\logs\" holds no escape.
func straighten(line string) string {
	if curlyQuotes.MatchString(line) {
		line = strings.NewReplacer("“", `"`, "”", `"`).Replace(line)
	}
	if escapedQuotes.MatchString(line) {
		line = strings.ReplaceAll(line, `\"`, `"`)
	}
	return line
}

func (s *scanner) clauses(c *command) (err error) {
	if c.takes == aWord && c.operand == "" {
		return errors.New("the command is incomplete")
	}
	for s.rest != "" {
		var target *string
		switch word := strings.ToLower(s.word()); {
		case word == "for" && s.rest != "":
			continue
		case word == "server":
			target = &c.server
		case word == "comp" || word == "component":
			target = &c.component
		case word == "task" && c.takes == perhapsANumber:
			target = &c.task
		case word == "with" && c.takes == parameters:
			c.settings, err = s.settings(valueEnd)
			return err
		case word == "show" && c.lists && s.rest != "":
			c.columns, s.rest = strings.Split(s.rest, ","), ""
			return nil
		default:
			return errors.New("a word is out of place")
		}
		if *target = s.word(); *target == "" {
			return errors.New("a name is missing")
		}
	}
	return nil
}

var wordPattern = regexp.MustCompile(`^(?:"[^"]*"|'[^']*'|\S+)`)

func (s *scanner) word() string {
	word := wordPattern.FindString(s.rest)
	s.skip(len(word))
	return unquote(word)
}

func (s *scanner) skip(bytes int) { s.rest = strings.TrimSpace(s.rest[bytes:]) }

var settingName = regexp.MustCompile(`^["']?([A-Za-z%][\w %]*?)\s*["']?\s*=`)

// settings reads a list with commas between. End measures the value that a text starts with.
func (s *scanner) settings(end func(string) int) (all []setting, err error) {
	for more := true; more; {
		name := settingName.FindStringSubmatch(s.rest)
		if name == nil {
			return nil, fmt.Errorf("parameter %d is not written NAME=VALUE", len(all)+1)
		}
		s.skip(len(name[0]))
		length := end(s.rest)
		if length < 0 {
			return nil, fmt.Errorf("the quotes of %s do not close before a comma or the end of the line", name[1])
		}
		all = append(all, setting{name[1], strings.TrimSpace(s.rest[:length])})
		if s.skip(length); strings.HasPrefix(s.rest, ",") {
			s.skip(1)
			more = s.rest != ""
		} else {
			more = false
		}
	}
	return all, nil
}

func levelEnd(text string) int {
	return strings.IndexAny(text+",", ", \t")
}

// valueEnd lets a quoted value hold pairs of its own quote, as in 'a='x' ,b=2'. It returns -1
// if the quotes never close.
func valueEnd(text string) int {
	if text == "" || text[0] != '"' && text[0] != '\'' {
		return strings.IndexByte(text+",", ',')
	}
	open := true
	for i := 1; i < len(text); i++ {
		if text[i] != text[0] {
			continue
		}
		open = !open
		if after := strings.TrimLeftFunc(text[i+1:], unicode.IsSpace); !open && (after == "" || after[0] == ',') {
			return i + 1
		}
	}
	return -1
}

func unquote(text string) string {
	if len(text) >= 2 && text[0] == text[len(text)-1] && (text[0] == '"' || text[0] == '\'') {
		return text[1 : len(text)-1]
	}
	return text
}
