package srvrmgr

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/suggest"
)

// event is an event type. Its level is a preference of the database, so it holds for every
// later task, however that is started.
type event struct {
	alias, name, preference string
}

var events = []event{
	{"GenericLog", "General Events", "log-level"},
	{"SQL", "SQL Tracing", "sql-tracing"},
	{"SQLSummary", "SQL Summary", "sql-summary"},
	{"TaskConfig", "Task Configuration", "task-configuration"},
	{"Trace", "Component Tracing", "component-tracing"},
	{"EIMSQL", "EIM SQL", "sql-tracing"},
	{"EIMTrace", "EIM Trace", "component-tracing"},
}

// eventsNamed takes % for all.
func eventsNamed(name string) ([]event, error) {
	var aliases []string
	for _, e := range events {
		if folded := suggest.Fold(name); folded == suggest.Fold(e.alias) || folded == suggest.Fold(e.name) {
			return []event{e}, nil
		}
		aliases = append(aliases, e.alias)
	}
	if name == "%" {
		return events, nil
	}
	return nil, fmt.Errorf("there is no event type %s%s", name, cmp.Or(suggest.Hint(name, aliases), "; there are "+strings.Join(aliases, ", ")))
}

// changeLevels changes none if it cannot change all.
func (s *session) changeLevels(ctx context.Context, c command) error {
	changes := map[string]string{}
	for _, given := range c.settings {
		named, err := eventsNamed(given.name)
		if err != nil {
			return err
		}
		for _, e := range named {
			p, err := s.DB.Preference(ctx, e.preference)
			if err != nil {
				return err
			}
			if changes[p.Name] = unquote(given.value); !slices.Contains(p.Choices, changes[p.Name]) {
				return fmt.Errorf("the level of %s is one of %s", e.alias, strings.Join(p.Choices, ", "))
			}
		}
	}
	for preference, level := range changes {
		if _, err := s.DB.SetPreference(ctx, preference, level); err != nil {
			return err
		}
	}
	// A script would take "completed successfully" for the end of its task.
	fmt.Fprintln(s, "\nThe levels hold for the tasks that start from now on.")
	return nil
}

var levelColumns = []column{{"EV_ALIAS", 10}, {"EV_NAME", 18}, {"EV_LOG_LVL", 10}}

func (s *session) listLevels(ctx context.Context, c command) error {
	var rows [][]string
	for _, e := range events {
		p, err := s.DB.Preference(ctx, e.preference)
		if err != nil {
			return err
		}
		rows = append(rows, []string{e.alias, e.name, p.Value})
	}
	return s.printTable(c, levelColumns, rows)
}
