package eim

import (
	"strconv"

	"eim/internal/task"
)

// eventType is one of Siebel's event types. From a level up, it does what some flags do.
type eventType struct {
	preference, description string
	from                    int
	sqlFlags, traceFlags    int
}

var eventTypes = []eventType{
	{preference: "sql-tracing", from: 4, sqlFlags: 8, description: "From 4, task logs hold each statement"},
	{preference: "sql-summary", from: 4, sqlFlags: 8, description: "From 4, task logs hold each statement"},
	{preference: "task-configuration", from: 4, traceFlags: 2 | 4 | 8, description: "From 4, task logs hold variables, keys and mappings"},
	{preference: "component-tracing", from: 3, traceFlags: 1, description: "From 3, task logs hold the time of each step"},
}

func eventPreferences() (all []Preference) {
	for _, e := range eventTypes {
		all = append(all, Preference{Name: e.preference, Default: "1", Choices: logLevels, Description: e.description})
	}
	return all
}

// applyLevel adds what a preference says of logs, if anything.
func (p Preference) applyLevel(log *task.LogOptions) {
	level, err := strconv.Atoi(p.Value)
	if err != nil {
		return
	}
	if p.Name == logLevelPreference {
		log.Level = &level
	}
	for _, e := range eventTypes {
		if e.preference == p.Name && level >= e.from {
			log.SQLFlags |= e.sqlFlags
			log.TraceFlags |= e.traceFlags
		}
	}
}
