package task

import (
	"slices"
	"strings"

	"eim/internal/job"
	"eim/internal/model"
)

// logSettings tells the log how a step reads its process: its own SQL, the keys that stand
// in for the user key, and the data that will reach no base table.
func (s *Step) logSettings() {
	p := s.Process
	for _, sql := range []struct {
		name string
		text job.SQL
	}{{"SESSION SQL", p.SessionSQL}, {"TRANSACTION SQL", p.TransactionSQL}, {"FILTER QUERY", p.Filter}, {"MATCHES", p.Matches}} {
		if sql.text != nil {
			s.Log.Printf(Statements, "[%s] %s: %s", p.Name, sql.name, sql.text)
		}
	}
	if p.Interface == nil || s.Batch == nil {
		return
	}
	s.logKey()
	if s.Log.Wants(Mappings) && p.Type == job.Import {
		s.logMappings()
	}
}

func (s *Step) logKey() {
	p, target := s.Process, s.Process.Interface.Target.Table
	override := p.FindBy
	if override == nil {
		override = p.Interface.FindBy
	}
	if override == nil {
		s.Log.Printf(KeyOverrides, "[%s] nothing overrides the user key of %s (%s)", p.Name, target.Name, list(target.Key))
		return
	}
	s.Log.Printf(KeyOverrides, "[%s] %s overrides the user key of %s (%s)", p.Name, strings.Join(model.FieldNames(override), ", "), target.Name, list(target.Key))
}

func (s *Step) logMappings() {
	p, given := s.Process, s.Batch.Fields()
	for _, f := range p.Interface.Fields {
		_, defaulted := p.Defaults[f]
		_, fixed := p.Fixed[f]
		if f.Required && !defaulted && !fixed && !slices.Contains(given, f) {
			s.Log.Printf(Mappings, "[%s] the batch lacks %s, which a new record needs", p.Name, f.Name)
		}
	}
	for _, m := range p.Interface.Mappings() {
		fed := slices.ContainsFunc(m.Fields(), func(f *model.Field) bool { return slices.Contains(given, f) })
		switch {
		case !p.UsesTable(m.Table):
			s.Log.Printf(Mappings, "[%s] %s is left out by ONLY or IGNORE BASE TABLES", p.Name, m.Table.Name)
			continue
		case !fed && m.Owner != nil && m.Implied == nil:
			s.Log.Printf(Mappings, "[%s] no column of the batch feeds %s", p.Name, m.Table.Name)
		}
		for _, b := range m.Values {
			if slices.Contains(given, b.Field) && !p.UsesColumn(b.Column) && !b.Column.InKey() {
				s.Log.Printf(Mappings, "[%s] %s does not reach %s, which ONLY or IGNORE BASE COLUMNS leaves out", p.Name, b.Field.Name, b.Column)
			}
		}
	}
}
