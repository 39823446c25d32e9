package srvrmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"eim/internal/suggest"
)

// form is a kind of command.
type form struct {
	// names are the words that it can start with.
	names []string
	usage string
	takes operands
	// lists is set if it prints a table, whose columns "show" can pick.
	lists bool
	do    func(*session, context.Context, command) error
}

type operands uint8

const (
	nothing operands = iota
	aWord
	perhapsANumber
	parameters
	levels
)

func forms() []*form {
	return []*form{
		{[]string{"run task"}, "run task for comp eim [with NAME=VALUE, ...]", parameters, false, (*session).runTask},
		{[]string{"start task"}, "start task for comp eim [with NAME=VALUE, ...]", parameters, false, (*session).startTask},
		{[]string{"list task", "list tasks"}, "list task [NUMBER] [show COLUMN, ...]", perhapsANumber, true, (*session).listTasks},
		{[]string{"list active task", "list active tasks"}, "list active tasks [show COLUMN, ...]", nothing, true, (*session).listActiveTasks},
		{[]string{"stop task", "kill task"}, "stop task NUMBER", aWord, false, (*session).stopTask},
		{[]string{"change evtloglvl"}, "change evtloglvl EVENT=LEVEL, ... for comp eim", levels, false, (*session).changeLevels},
		{[]string{"list evtloglvl"}, "list evtloglvl for comp eim [show COLUMN, ...]", nothing, true, (*session).listLevels},
		{[]string{"set server"}, "set server NAME", aWord, false, (*session).setServer},
		{[]string{"unset server"}, "unset server", nothing, false, (*session).setServer},
		{[]string{"set header"}, "set header true|false", aWord, false, (*session).setHeader},
		{[]string{"set footer"}, "set footer true|false", aWord, false, (*session).setFooter},
		{[]string{"set delimiter"}, "set delimiter TEXT", aWord, false, (*session).setDelimiter},
		{[]string{"unset delimiter"}, "unset delimiter", nothing, false, (*session).setDelimiter},
		{[]string{"show"}, "show", nothing, false, (*session).show},
		{[]string{"spool"}, "spool FILE|off", aWord, false, (*session).setSpool},
		{[]string{"read"}, "read FILE", aWord, false, (*session).read},
		{[]string{"help"}, "help", nothing, false, (*session).help},
		{[]string{"exit", "quit"}, "exit", nothing, false, (*session).exit},
	}
}

// Commands lists the forms of the commands.
func Commands() string {
	lines := []string{"Commands:", ""}
	for _, f := range forms() {
		lines = append(lines, "  "+f.usage)
	}
	return strings.Join(lines, "\n")
}

const longestName = 3

func (s *scanner) form() (*form, error) {
	var names, starts []string
	for _, f := range forms() {
		names = append(names, f.names...)
	}
	for name := ""; len(starts) < longestName && s.rest != ""; {
		name = strings.TrimSpace(name + " " + strings.ToLower(s.word()))
		starts = append(starts, name)
		for _, f := range forms() {
			if slices.Contains(f.names, name) {
				return f, nil
			}
		}
	}
	var hint string
	for _, start := range starts {
		hint = cmp.Or(suggest.Hint(start, names), hint)
	}
	// The line is not quoted, as it may be a password that was meant for another prompt.
	return nil, errors.New("there is no such command" + cmp.Or(hint, "; `help` lists the commands"))
}

func (s *session) help(context.Context, command) error {
	fmt.Fprintln(s, Commands())
	return nil
}

func (s *session) exit(context.Context, command) error {
	s.over = true
	return nil
}

func (s *session) setServer(_ context.Context, c command) error {
	s.Server = c.operand
	return nil
}

func (s *session) setDelimiter(_ context.Context, c command) error {
	s.Delimiter = c.operand
	return nil
}

func (s *session) setHeader(_ context.Context, c command) error { return c.toggle(&s.header) }
func (s *session) setFooter(_ context.Context, c command) error { return c.toggle(&s.footer) }

func (c command) toggle(on *bool) error {
	word := strings.ToLower(c.operand)
	if word != "true" && word != "false" {
		return fmt.Errorf("the form is: %s", c.usage)
	}
	*on = word == "true"
	return nil
}

func (s *session) show(context.Context, command) error {
	fmt.Fprintf(s, "Database:  %s\nServer:    %s\nUser:      %s\nHeader:    %t\nFooter:    %t\nDelimiter: %s\n",
		s.DB, s.Server, s.User, s.header, s.footer, s.Delimiter)
	return nil
}
