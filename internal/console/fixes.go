package console

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"eim"
	"eim/internal/queue"
)

// cellName is that of a form's field for the row at a place on the page.
func cellName(kind string, place int, column string) string {
	return fmt.Sprintf("%s/%d/%s", kind, place, column)
}

// fixCells sets only the cells that were changed, so that it undoes nobody else's fix.
func (v *visit) fixCells() (string, error) {
	p, err := v.findRows()
	if err != nil {
		return "", err
	}
	var fixes []eim.Fix
	for place, id := range v.r.PostForm["row"] {
		fix := eim.Fix{Row: id, Set: eim.Cells{}, LeaveOut: v.checked(cellName("leave", place, ""))}
		for _, f := range p.iface.Fields {
			if now := v.text(cellName("now", place, f.Name)); now != v.text(cellName("was", place, f.Name)) {
				fix.Set[f.Name] = now
			}
		}
		if id != "" && (len(fix.Set) > 0 || fix.LeaveOut || v.checked(cellName("accept", place, ""))) {
			fixes = append(fixes, fix)
		}
	}
	if len(fixes) == 0 {
		return "", invalidf("No cell has been changed.")
	}
	return v.fix(p, fixes...)
}

// fixValue replaces one of a cause's values in every row that has it.
func (v *visit) fixValue() (string, error) {
	p, err := v.findRows()
	if err != nil {
		return "", err
	}
	if p.value == 0 {
		return "", invalidf("Choose a value to replace.")
	}
	f := p.faults[p.value-1]
	set := f.nearest
	if !v.checked("nearest") {
		set = eim.Cells{}
		for _, column := range f.columns {
			set[column] = v.text(cellName("now", 0, column))
		}
	}
	if set == nil || maps.Equal(set, f.filter.Holding) {
		return "", invalidf("Type the value that these rows should have.")
	}
	p.value = 0
	return v.fix(p, eim.Fix{Filter: f.filter, Set: set})
}

func (v *visit) fix(p *rowsView, fixes ...eim.Fix) (string, error) {
	if !p.fixable() {
		return "", invalidf("The rows of task %d cannot be tried again.", p.task)
	}
	fixed, err := v.db.FixRows(v.ctx, p.batch, fixes...)
	return fmt.Sprintf("%s&fixed=%d", p.url("rows"), fixed), err
}

// firstTry returns the options with which the rows were imported, if the queue still has them.
func (p *rowsView) firstTry() (r eim.RetryRequest, known bool) {
	switch w := p.owner.Work; {
	case w != nil && w.Import != nil:
		return eim.RetryRequest{Atomic: w.Import.Atomic, ImportOptions: w.Import.ImportOptions}, true
	case w != nil && w.Retry != nil:
		return *w.Retry, true
	}
	return r, false
}

func (v *visit) retry() (string, error) {
	p, err := v.findRows()
	if err != nil {
		return "", err
	}
	work := queue.Work{}
	r, known := p.firstTry()
	if known {
		work.TaskOptions = p.owner.Work.TaskOptions
	} else {
		r = eim.RetryRequest{Atomic: v.checked("atomic"), ImportOptions: v.importOptions()}
	}
	r.Task, r.Step, work.Retry = p.task, p.step, &r
	return v.submit(work)
}

// rowLabel drops the zeros that make a generated ROW_ID sort.
func rowLabel(id string) string {
	if n, err := strconv.ParseUint(id, 10, 64); err == nil {
		return strconv.FormatUint(n, 10)
	}
	return id
}

func isMultiline(text string) bool { return strings.ContainsAny(text, "\r\n") }
