package ifb

import (
	"fmt"
	"path/filepath"
	"slices"

	"eim/internal/job"
	"eim/internal/model"
)

// draft is a process while its parameters are applied. Its Interface is nil when there is no
// model or no valid TABLE, and only syntax is then judged.
type draft struct {
	*judge
	job.Process
	own *section
	// tables are all that its section names.
	tables []*model.Interface

	// These hold the entries that are in force, or nil.
	exact, allRows, matches, clear *given
	inserts, updates, deletes      []rule
	// primariesAt holds the level of the section that last named each primary.
	primariesAt map[*model.Primary]int
}

// build makes a process for each TABLE of a section.
func (j *judge) build(s *section, kind job.Type) {
	tables := j.tablesOf(s)
	if tables == nil {
		j.draft(s, kind, nil, nil)
	}
	for i, iface := range tables {
		j.visits += min(i, 1)
		j.processes = append(j.processes, j.draft(s, kind, iface, tables))
	}
}

func (j *judge) tablesOf(s *section) (tables []*model.Interface) {
	entries := s.all(keyTable)
	if len(entries) == 0 {
		j.fail(s.line, "[%s] has no TABLE; add TABLE = and an interface table's name", s.name)
	}
	for _, e := range entries {
		v, ok := j.value(e)
		if !ok || j.model == nil {
			continue
		}
		for _, name := range splitList(v.text) {
			if iface, err := j.interfaceNamed(name); err != nil {
				j.refuse(v, name, err)
			} else if !slices.Contains(tables, iface) {
				tables = append(tables, iface)
			}
		}
		if tables == nil && len(splitList(v.text)) == 0 {
			j.fail(e.line(), "TABLE names no table")
		}
	}
	return tables
}

// interfaceNamed refuses a child table's name, for which a delete would take the parents.
func (j *judge) interfaceNamed(name string) (*model.Interface, error) {
	iface, err := j.model.Interface(name)
	if base := j.model.Table(name); err == nil && base != nil && base != iface.Target.Table {
		return nil, fmt.Errorf("%s is a base table; did you mean %s?", base.Name, iface.Name)
	}
	return iface, err
}

func (j *judge) draft(s *section, kind job.Type, iface *model.Interface, tables []*model.Interface) *job.Process {
	d := &draft{judge: j, own: s, tables: tables}
	d.Process = job.Process{Name: s.name, Type: kind, Interface: iface, InShell: len(j.chain) > 2}
	if _, final, _ := j.lookUp("LANGUAGE"); !final || j.options.Language != "" {
		d.Language = j.setting("LANGUAGE")
	}
	if folder := map[job.Type]string{job.Import: "input", job.Export: "output"}[kind]; folder != "" {
		d.AttachmentDirectory = filepath.Join(j.setting("ROOT_DIR"), folder)
	}

	// last holds the entry that wins, for each parameter that does not add up.
	last := map[*parameter]*entry{}
	for _, outer := range j.chain {
		for _, e := range outer.entries {
			j.spend(0)
			last[e.parameter] = e
		}
	}
	for _, outer := range j.chain {
		for _, e := range outer.entries {
			if !j.stopped && (e.parameter.repeats || last[e.parameter] == e) {
				d.apply(e)
			}
		}
	}
	d.finish(func(name string) bool { return last[parameterNamed(name)] != nil })
	process := d.Process
	return &process
}

func (d *draft) apply(e *entry) {
	p := e.parameter
	applies := p.types == nil || slices.Contains(p.types, d.Type)
	switch {
	case p.set == nil && p.flag == nil, p.name == keyBatch && d.options.Batch != nil:
		return
	case e.section != d.own && p.place&(inHeader|inShell) == 0:
		return // reported where it stands
	case !applies && e.section == d.own && p.narrows:
		d.fail(e.line(), "%s does not apply to TYPE = %s, which would take other rows than it says; remove it", p.name, d.Type)
	case !applies && e.section == d.own:
		d.note(e.line(), "%s has no effect: it does not apply to TYPE = %s", p.name, d.Type)
	}
	if !applies && p.flag == nil {
		return
	}
	v, ok := d.value(e)
	if !ok {
		return
	}
	var err error
	if p.flag == nil {
		err = p.set(d, v)
	} else if on, problem := parseBool(v.text); problem != nil {
		err = problem
	} else if applies {
		p.flag(d, v, on)
	}
	if err != nil {
		d.refuse(v, "", err)
	}
}

// finish judges what depends on several parameters. has tells one that is missing from one
// that was refused.
func (d *draft) finish(has func(name string) bool) {
	if d.options.Batch != nil {
		d.Batches = d.options.Batch
	} else if !has(keyBatch) {
		d.fail(d.own.line, "[%s] has no BATCH; add BATCH = and a number, or pass --batch", d.Name)
	}
	d.Inserts, d.Updates, d.Deletes = permission(d.inserts), permission(d.updates), permission(d.deletes)
	if d.OnlyTables != nil && !slices.ContainsFunc(d.OnlyTables, func(t *model.Table) bool { return fills(d.Interface, t) }) {
		d.fail(d.own.line, "ONLY BASE TABLES names no table of %s", d.Interface.Name)
	}
	switch d.Type {
	case job.Export:
		d.selectForExport()
	case job.Delete:
		d.selectForDelete()
	}
}

func (d *draft) selectForExport() {
	switch {
	case d.matches != nil && (d.allRows == nil || d.allRows.level < d.matches.level):
		d.Selection = job.SelectMatches
	case d.allRows != nil:
		if d.matches != nil {
			d.note(d.matches.line(), "EXPORT MATCHES has no effect: EXPORT ALL ROWS is TRUE")
		}
		d.Selection, d.Matches = job.SelectAll, nil
	default:
		d.fail(d.own.line, "[%s] does not say what to export; add EXPORT ALL ROWS = TRUE or EXPORT MATCHES = (condition)", d.Name)
	}
}

func (d *draft) selectForDelete() {
	chosen := slices.DeleteFunc([]*given{d.exact, d.matches, d.allRows}, func(v *given) bool { return v == nil })
	switch {
	case len(chosen) == 0:
		d.fail(d.own.line, "[%s] does not say what to delete; add DELETE EXACT = TRUE, DELETE MATCHES = (condition) or DELETE ALL ROWS = TRUE", d.Name)
	case len(chosen) > 1:
		d.fail(chosen[1].line(), "[%s] has both %s and %s; keep one of them", d.Name, chosen[0].parameter.name, chosen[1].parameter.name)
	case d.matches != nil:
		d.Selection = job.SelectMatches
	case d.allRows != nil:
		d.Selection = job.SelectAll
	case d.clear != nil:
		d.fail(d.clear.line(), "CLEAR INTERFACE TABLE = TRUE would remove the rows that DELETE EXACT reads; set it to FALSE in [%s]", d.Name)
	default:
		d.KeepInterfaceRows = true
	}
}
