package console

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"eim"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/task"
)

const rowsPerPage = 25

// rowsAddress is a place among the open rows of a task. Cause and value count from 1, and
// are 0 for all.
type rowsAddress struct {
	task               int64
	step, cause, value int
	// after is the ROW_ID that the page before ended with.
	after string
}

func (a rowsAddress) url(path string) string {
	query := url.Values{"step": {strconv.Itoa(a.step)}}
	for name, text := range map[string]string{"cause": strconv.Itoa(a.cause), "value": strconv.Itoa(a.value)} {
		if text != "0" {
			query.Set(name, text)
		}
	}
	if a.after != "" {
		query.Set("after", a.after)
	}
	return taskURL(a.task) + "/" + path + "?" + query.Encode()
}

// at is the address of another page of the same step.
func (a rowsAddress) at(cause, value int, after string) string {
	a.cause, a.value, a.after = cause, value, after
	return a.url("rows")
}

// rowsView is one page of open rows.
type rowsView struct {
	rowsAddress
	owner  taskView
	report *eim.StepReport
	iface  *model.Interface
	batch  eim.StagedBatch
	causes []eim.Cause
	// faults are the commonest values of the chosen cause.
	faults []fault

	tally eim.RowTally
	rows  []eim.OpenRow
	more  bool
	// fixed counts the rows of the fix that led here.
	fixed int
}

// fault is a value that some rows have in the columns of a cause.
type fault struct {
	task.CauseValue
	columns []string
	// filter finds the rows that still have it.
	filter eim.RowFilter
	// nearest is nil unless there is a valid value close by.
	nearest eim.Cells
}

// findRows reads the task's report, but not yet the rows.
func (v *visit) findRows() (*rowsView, error) {
	t, err := v.viewTask()
	if err != nil {
		return nil, err
	}
	p := &rowsView{owner: t, rowsAddress: rowsAddress{t.id(), v.number("step"), v.number("cause"), v.number("value"), v.text("after")}}
	if p.step >= len(t.Steps) || !t.hasOpenRows(t.Steps[p.step]) {
		return nil, invalidf("Task %d left no rows that need attention.", t.id())
	}
	p.report = t.Steps[p.step]
	p.batch, p.causes = eim.StagedBatch{Table: p.report.Table, Batch: p.report.Batch}, p.report.Causes
	if p.iface, err = v.iface(p.report.Table); err != nil {
		return nil, err
	}
	if p.cause > len(p.causes) {
		p.cause = 0
	}
	if p.cause > 0 {
		p.faults = faultsOf(p.iface, p.causes[p.cause-1])
	}
	if p.value > len(p.faults) {
		p.value = 0
	}
	return p, nil
}

func causeFilter(c eim.Cause, holding eim.Cells) eim.RowFilter {
	return eim.RowFilter{Table: c.Table, Column: c.Column, Cause: c.Cause, Holding: holding}
}

// faultsOf leaves out the values that cannot be told apart into their columns.
func faultsOf(iface *model.Interface, c eim.Cause) (faults []fault) {
	const joint = ", "
	columns, values := strings.Split(c.Column, joint), c.Values
	if strings.Contains(c.Cause, job.EarlierRow) ||
		slices.ContainsFunc(columns, func(name string) bool { return iface.Field(name) == nil }) {
		return nil
	}
	if len(values) == 0 {
		values = []task.CauseValue{{Rows: c.Rows}}
	}
	split := func(text string) eim.Cells {
		cells := eim.Cells{}
		for i, part := range strings.SplitN(text, joint, len(columns)) {
			cells[columns[i]] = part
		}
		return cells
	}
	for _, v := range values {
		if len(columns) > 1 && strings.Count(v.Value, joint) != len(columns)-1 {
			continue
		}
		f := fault{CauseValue: v, columns: columns, filter: causeFilter(c, split(v.Value))}
		if v.Nearest != "" {
			f.nearest = maps.Clone(f.filter.Holding)
			maps.Copy(f.nearest, split(v.Nearest))
		}
		faults = append(faults, f)
	}
	return faults
}

func (v *visit) rows() (templ.Component, error) {
	p, err := v.findRows()
	if err != nil {
		return nil, err
	}
	var filters []eim.RowFilter
	for _, f := range p.faults {
		filters = append(filters, f.filter)
	}
	var filter eim.RowFilter
	if p.value > 0 {
		filter = filters[p.value-1]
	} else if p.cause > 0 {
		filter = causeFilter(p.causes[p.cause-1], nil)
	}
	if p.tally, err = v.db.TallyRows(v.ctx, p.batch, filters...); err != nil {
		return nil, err
	}
	rows, err := v.db.OpenRows(v.ctx, p.batch, filter, p.after, rowsPerPage+1)
	p.rows, p.more, p.fixed = rows[:min(len(rows), rowsPerPage)], len(rows) > rowsPerPage, v.number("fixed")
	return rowsPage(p), err
}

// fixable reports whether a fix would be of any use, as the rows can be tried again.
func (p *rowsView) fixable() bool {
	return p.owner.UndoneBy == 0 && (eim.CanRetry(p.report) || p.isJob())
}

func (p *rowsView) isJob() bool { return p.owner.Work != nil && p.owner.Work.Run != nil }

func (p *rowsView) lead() string {
	const calm = " No record changes until they are tried again."
	switch {
	case p.tally.Partial:
		return count(p.report.Attention(), "row") + " of " + p.batch.Table + " had a problem." + calm
	case p.tally.Open > 0:
		return count(p.tally.Open, "row") + " of " + p.batch.Table + ", " + number(p.tally.Fixed) + " fixed so far." + calm
	}
	return ""
}

// counted spells one of the tally's counts, unless the batch is too large for them to be whole.
func (p *rowsView) counted(rows int, otherwise string) string {
	if p.tally.Partial {
		return otherwise
	}
	return count(rows, "row")
}

// columns lists those that the page's rows have or lack, with the first of them, which
// usually names the record, and then those of the chosen cause in front.
func (p *rowsView) columns() (names []string) {
	var chosen []string
	if p.cause > 0 {
		chosen = strings.Split(p.causes[p.cause-1].Column, ", ")
	}
	for _, group := range fieldGroups(p.iface) {
		for _, f := range group.fields {
			if slices.ContainsFunc(p.rows, func(row eim.OpenRow) bool {
				_, has := row.Cells[f.Name]
				return has || blames(row, f.Name)
			}) {
				names = append(names, f.Name)
			}
		}
	}
	rank := func(name string) int { return -min(slices.Index(chosen, name), 0) }
	slices.SortStableFunc(names[min(len(names), 1):], func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	return names
}

// blames reports whether a row's message names a column.
func blames(row eim.OpenRow, column string) bool {
	return strings.Contains(" "+row.Message, " "+column+" ") || strings.Contains(" "+row.Message, " "+column+",")
}

func (v *visit) downloadRows(file *attachment) error {
	p, err := v.findRows()
	if err != nil {
		return err
	}
	file.name = fmt.Sprintf("task-%d-rows.csv", p.task)
	_, err = v.db.Read(v.ctx, eim.ReadRequest{
		Table: p.batch.Table, Batch: strconv.FormatInt(p.batch.Batch, 10), Status: "errors," + string(job.ForImport),
		Destination: eim.Destination{Output: file.name, Writer: file},
	})
	return err
}
