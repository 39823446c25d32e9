package ifb

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"eim/internal/fragment"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
)

// compile checks a fragment in a scope, to which it adds what the file knows.
func (d *draft) compile(x expansion, scope fragment.Scope, read func(string, fragment.Scope) (job.SQL, error)) (job.SQL, error) {
	if d.Interface != nil {
		scope.Model, scope.Extra, scope.Owner = d.model, d.extraColumns, d.setting("TABLE_OWNER")
	}
	scope.QuotedStrings = d.model == nil || d.model.CRM
	sql, err := read(x.text, scope)
	return fragment.ShownAs(sql, x.shown), err
}

func (j *judge) extraColumns(t *model.Table) []store.ColumnInfo {
	if _, asked := j.extra[t]; !asked && j.options.ExtraColumns != nil {
		j.extra[t] = j.options.ExtraColumns(t)
	}
	return j.extra[t]
}

func (d *draft) statement(v given, target *job.SQL) (err error) {
	if *target, err = d.compile(v.expansion, fragment.Scope{}, fragment.Statement); fragment.IsIdle(*target) {
		d.note(v.line(), "%s has no effect: ALTER SESSION is Oracle's", v.parameter.name)
		*target = nil
	}
	return err
}

func (d *draft) filter(v given) (err error) {
	var scope fragment.Scope
	if d.Interface != nil {
		scope.Tables = []*model.Table{d.Interface.Staging.Table}
	}
	d.Filter, err = d.compile(v.expansion, scope, fragment.Condition)
	return err
}

var leadingTable = regexp.MustCompile(`^\s*["“]?([\pL\pN_. ]+?)["”]?\s*,\s*`)

// match reads EXPORT MATCHES or DELETE MATCHES. A section with several tables can have one for
// each, told apart by the table that leads it.
func (d *draft) match(v given) (err error) {
	var scope fragment.Scope
	if d.Interface != nil {
		scope = fragment.RecordScope(d.model, d.Interface)
	}
	condition, mine := v.expansion, true
	if lead := leadingTable.FindStringSubmatch(v.text); lead != nil {
		condition = expansion{v.text[len(lead[0]):], strings.TrimPrefix(v.shown, lead[0])}
		if mine, err = d.leads(v, lead[1], &scope); !mine && err == nil {
			return nil
		}
	}
	if d.matches != nil && d.matches.level == v.level && d.Interface != nil {
		return fmt.Errorf("there is another on line %d; join them with AND or OR", d.matches.line())
	}
	if d.matches = &v; !mine {
		return err
	}
	d.Matches, err = d.compile(condition, scope, fragment.Condition)
	return err
}

// leads reports whether a table's name is that of the draft's main record, and then gives that
// table's columns preference.
func (d *draft) leads(v given, name string, scope *fragment.Scope) (bool, error) {
	if d.Interface == nil {
		return true, nil
	}
	t := d.model.Table(name)
	if at := slices.Index(scope.Tables, t); at >= 0 {
		scope.Tables = slices.Insert(slices.Delete(scope.Tables, at, at+1), 0, t)
		return true, nil
	}
	var named *model.Interface
	if t == nil {
		var err error
		if named, err = d.model.Interface(name); err != nil || named == d.Interface {
			return err == nil, err
		}
	}
	if slices.ContainsFunc(d.meantFor(v), func(i *model.Interface) bool { return i == named || i.Target.Table == t }) {
		return false, nil
	}
	return false, fmt.Errorf("%s selects from %s, not %s; reach another table with a subquery", d.Interface.Name, d.Interface.Target.Table.Name, name)
}
