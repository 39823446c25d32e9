package srvrmgr

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Flags are the arguments of one call.
type Flags struct {
	Server, User string
	// Command, or else the file Input, stands in for the prompt.
	Command, Input string
	Output         string
	Delimiter      string
	// Break stops at the first command that fails.
	Break bool
	Help  bool
	// Location and Schema are --db and --schema, as in every eim command.
	Location, Schema string
}

// Usage describes the flags.
const Usage = `Flags start with / or -:

  /c COMMAND   run one command
  /i FILE      run the commands in a file
  /b           stop at the first command that fails, with exit status 1
  /o FILE      write the output to a file
  /k TEXT      put this between the columns of a list, in place of padding
  /s NAME      the server's name in the prompt and in lists
  /u NAME      the user of the tasks
  /g /e /p /l /m   accepted and not used, as the database has its own login`

var flagPattern = regexp.MustCompile(`^(?:[/–-]([A-Za-z?])|--(db|schema|help))$`)

// ParseFlags reads the arguments. Its errors repeat no value, as any may be a password.
func ParseFlags(args []string) (f Flags, err error) {
	var unused string
	switches := map[string]*bool{"b": &f.Break, "h": &f.Help, "?": &f.Help, "help": &f.Help, "m": new(bool)}
	values := map[string]*string{
		"c": &f.Command, "i": &f.Input, "o": &f.Output, "k": &f.Delimiter, "s": &f.Server, "u": &f.User,
		"g": &unused, "e": &unused, "p": &unused, "l": &unused, "db": &f.Location, "schema": &f.Schema,
	}
	for i := 0; i < len(args); i++ {
		flag, text, joined := strings.Cut(args[i], "=")
		parts := flagPattern.FindStringSubmatch(flag)
		if parts == nil || joined && values[parts[2]] == nil {
			return f, fmt.Errorf("argument %d is not a flag; the command after /c needs quotes around it", i+1)
		}
		name := strings.ToLower(cmp.Or(parts[1], parts[2]))
		switch {
		case switches[name] != nil:
			*switches[name] = true
		case values[name] == nil:
			return f, fmt.Errorf("there is no flag %s", flag)
		case joined:
			*values[name] = text
		case i+1 == len(args), args[i+1] == "" && values[name] != &unused:
			return f, fmt.Errorf("%s needs a value", flag)
		default:
			i++
			*values[name] = args[i]
		}
	}
	if f.Command != "" && f.Input != "" {
		return f, errors.New("/c and /i exclude each other")
	}
	return f, nil
}
