package eim

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/suggest"
	"eim/internal/task"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// Preference is a setting that a database keeps for everyone who works on it.
type Preference struct {
	// Name is also its name among the database's settings.
	Name    string `json:"name"`
	Value   string `json:"value"`
	Default string `json:"default"`
	// Choices is empty for a preference that takes any whole number from 1.
	Choices     []string `json:"choices"`
	Description string   `json:"description"`
}

const logLevelPreference = "log-level"

var logLevels = []string{"0", "1", "2", "3", "4", "5"}

var preferences = append([]Preference{
	{Name: logLevelPreference, Default: "3", Choices: logLevels,
		Description: "What task logs hold: 0 fatal, 1 errors, 2 warnings, 3 summaries, 4 rows and timings, 5 all"},
	{Name: task.RetentionSetting, Default: strconv.Itoa(task.DefaultRetention),
		Description: "The days for which a task can be undone; its journal is then purged"},
	{Name: txnlog.Preference, Default: "false", Choices: []string{"true", "false"},
		Description: "Whether tasks log their changes, for feeds and remote copies"},
}, eventPreferences()...)

func findPreference(name string) (Preference, error) {
	var names []string
	for _, p := range preferences {
		if strings.EqualFold(strings.NewReplacer("_", "-", " ", "-").Replace(name), p.Name) {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Preference{}, badOption("there is no preference %q%s", name, cmp.Or(suggest.Hint(name, names), "; `eim pref list` shows them"))
}

// Preferences lists every preference with its value.
func (db *DB) Preferences(ctx context.Context) ([]Preference, error) {
	all := slices.Clone(preferences)
	return all, db.read(ctx, func(tx store.Tx) error {
		for i := range all {
			if err := all[i].load(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
}

// Preference returns one preference with its value.
func (db *DB) Preference(ctx context.Context, name string) (Preference, error) {
	p, err := findPreference(name)
	if err == nil {
		err = db.read(ctx, func(tx store.Tx) error { return p.load(ctx, tx) })
	}
	return p, err
}

func (p *Preference) load(ctx context.Context, tx store.Tx) error {
	stored, err := schema.Get(ctx, tx, p.Name)
	p.Value = cmp.Or(stored.String(), p.Default)
	return err
}

// SetPreference changes a preference for the tasks that start from now on.
func (db *DB) SetPreference(ctx context.Context, name, choice string) (Preference, error) {
	p, err := findPreference(name)
	if err != nil {
		return p, err
	}
	p.Value = strings.ToLower(choice)
	if len(p.Choices) == 0 {
		if n, err := strconv.Atoi(choice); err != nil || n < 1 {
			return p, badOption("%s cannot be %q; give a whole number from 1", p.Name, choice)
		}
	} else if !slices.Contains(p.Choices, p.Value) {
		return p, badOption("%s cannot be %q; choose one of %s", p.Name, choice, strings.Join(p.Choices, ", "))
	}
	return p, db.write(ctx, func(tx store.Tx) error { return schema.Set(ctx, tx, p.Name, value.Value(p.Value)) })
}

func (db *DB) logOptions(ctx context.Context, o TaskOptions) (task.LogOptions, error) {
	log := task.LogOptions{Level: o.LogLevel, ErrorFlags: o.ErrorFlags, SQLFlags: o.SQLFlags, TraceFlags: o.TraceFlags}
	if log.Level != nil {
		return log, nil
	}
	all, err := db.Preferences(ctx)
	for _, p := range all {
		p.applyLevel(&log)
	}
	return log, err
}
