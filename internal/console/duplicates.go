package console

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"eim"
	"eim/internal/model"
	"eim/internal/queue"
	"eim/internal/server"
)

const (
	groupsPerPage = 20
	widestGroup   = 8
)

type duplicatesView struct {
	tables []*model.Interface
	iface  *model.Interface
	by     []string
	skip   int
	// review is nil until columns are chosen.
	review *eim.Review
}

func (v *visit) duplicates() (_ templ.Component, err error) {
	p := &duplicatesView{skip: v.number("skip")}
	p.tables = slices.DeleteFunc(slices.Clone(v.db.Model().Interfaces), func(i *model.Interface) bool {
		return i.KeyOnly || i.UpdateOnly || len(i.Target.Table.Key) == 0
	})
	if v.text("table") == "" {
		return duplicatesPage(p), nil
	}
	if p.iface, err = v.iface(v.text("table")); err != nil {
		return nil, err
	}
	if p.by = slices.DeleteFunc(v.r.Form["by"], func(name string) bool { return name == "" }); len(p.by) > 0 {
		if err := v.turns.Acquire(v.ctx, 1); err != nil {
			return nil, err
		}
		defer v.turns.Release(1)
		p.review, err = v.db.ReviewDuplicates(v.ctx, eim.ReviewRequest{Table: p.iface.Name, By: p.by, Skip: p.skip, Limit: groupsPerPage, Widest: widestGroup})
	}
	return duplicatesPage(p), err
}

func duplicatesURL(table string) string { return "/duplicates?table=" + url.QueryEscape(table) }

func (p *duplicatesView) from(skip int) string {
	return duplicatesURL(p.iface.Name) + "&" + url.Values{"by": p.by, "skip": {strconv.Itoa(skip)}}.Encode()
}

// compared is the nth column to compare. The first defaults to the main record's first.
func (p *duplicatesView) compared(n int) string {
	if n < len(p.by) {
		return p.by[n]
	}
	if groups := fieldGroups(p.iface); n == 0 && len(groups) > 0 {
		return groups[0].fields[0].Name
	}
	return ""
}

// comparison is one column across the records of a group.
type comparison struct {
	column  string
	values  []string
	differs bool
}

// compare puts the columns that differ first, and leaves out those that no record fills.
func compare(columns []string, records []eim.DuplicateRecord) (differing, same []comparison) {
	for i, column := range columns {
		c := comparison{column: column}
		for _, record := range records {
			c.values, c.differs = append(c.values, record.Values[i]), c.differs || record.Values[i] != records[0].Values[i]
		}
		if c.differs {
			differing = append(differing, c)
		} else if c.values[0] != "" {
			same = append(same, c)
		}
	}
	return differing, same
}

func groupField(name string, group int) string { return fmt.Sprint(name, "-", group) }

// merge starts with a dry run, on a file that is made of the choices.
func (v *visit) merge() (string, error) {
	var groups [][]string
	for i := range groupsPerPage {
		survivor, apart := v.text(groupField("keep", i)), v.r.PostForm[groupField("apart", i)]
		if slices.Contains(apart, survivor) {
			return "", invalidf("In one group, the record to keep is also marked as no duplicate. Choose another to keep.")
		}
		losers := slices.DeleteFunc(v.r.PostForm[groupField("record", i)], func(id string) bool { return id == survivor || slices.Contains(apart, id) })
		if v.checked(groupField("merge", i)) && len(losers) > 0 {
			groups = append(groups, append([]string{survivor}, losers...))
		}
	}
	if len(groups) == 0 {
		return "", invalidf("Tick at least one group to merge.")
	}
	// JSON Lines carries keys exactly.
	const name = "duplicates.jsonl"
	var content bytes.Buffer
	r := eim.MergeRequest{Table: v.text("table"), MergeOptions: eim.MergeOptions{FillBlanks: v.checked("fill_blanks")}}
	if err := v.db.WriteMergeFile(v.ctx, r.Table, groups, name, &content); err != nil {
		return "", err
	}
	file, err := v.Queue.Upload(v.ctx, server.UserOf(v.ctx), name, &content)
	if err != nil {
		return "", err
	}
	r.File = file.ID
	return v.submit(queue.Work{Merge: &r, TaskOptions: eim.TaskOptions{DryRun: true}})
}
