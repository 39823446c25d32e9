package importer_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"eim/internal/job"
)

// This file states the rules of an import plainly, for accounts with parents and addresses.

// line is one row of a batch. Only an empty organization names one that exists.
type line struct{ uid, name, loc, organization, url, status, parent, address, city, primary string }

type account struct {
	uid, name, loc, url, status string
	parent                      *account
	cities                      map[string]string
	primary                     string
}

type accounts []*account

func (all accounts) byKey(name, loc string) *account {
	return all.find(func(a *account) bool { return a.name == name && a.loc == loc })
}

func (all accounts) find(is func(*account) bool) *account {
	if at := slices.IndexFunc(all, is); at >= 0 {
		return all[at]
	}
	return nil
}

func (all accounts) lines() (lines []string) {
	for _, a := range all {
		parent := cmp.Or(a.parent, &account{})
		lines = append(lines, fmt.Sprint([]string{a.uid, a.name, a.loc, a.url, a.status, parent.name, parent.loc, a.primary}))
		for name, city := range a.cities {
			lines = append(lines, fmt.Sprint([]string{a.name, a.loc, name, city}))
		}
	}
	slices.Sort(lines)
	return lines
}

// reference is one batch on its way into the accounts.
type reference struct {
	now   accounts
	was   map[*account]account
	batch []line
	// records has each row's account, and first each account's first row.
	records          []*account
	first            map[*account]int
	statuses         []job.Status
	changed, partial []bool
}

func importPlainly(all accounts, batch []line) (accounts, []job.Status) {
	n := len(batch)
	r := &reference{
		now: all, was: map[*account]account{}, batch: batch, records: make([]*account, n), first: map[*account]int{},
		statuses: make([]job.Status, n), changed: make([]bool, n), partial: make([]bool, n),
	}
	for _, a := range all {
		was := *a
		was.cities = maps.Clone(a.cities)
		r.was[a] = was
	}
	for i := range batch {
		r.statuses[i] = r.takeAccount(i)
	}
	r.takeParents()
	for a := range r.first {
		r.takeAddresses(a)
	}
	for i := range batch {
		switch {
		case r.statuses[i] != "":
		case r.partial[i]:
			r.statuses[i] = job.PartiallyImported
		case r.changed[i]:
			r.statuses[i] = job.Imported
		default:
			r.statuses[i] = job.DupRecordExists
		}
	}
	return r.now, r.statuses
}

// named finds an account by the key that it had before the batch, or has now.
func (r *reference) named(name, loc string) *account {
	before := r.now.find(func(a *account) bool { return r.was[a].name == name && r.was[a].loc == loc })
	if name == "" {
		return nil
	}
	return cmp.Or(before, r.now.byKey(name, loc))
}

func listed(status string) bool { return status == "Active" || status == "Inactive" }

func (r *reference) takeAccount(i int) job.Status {
	l := r.batch[i]
	a := r.now.find(func(a *account) bool { return a.uid == l.uid })
	switch {
	case l.uid != "":
	case l.name == "":
		return job.RequiredColumns
	case l.organization != "":
		return job.ForeignKey
	default:
		a = r.named(l.name, l.loc)
	}
	if _, repeat := r.first[a]; repeat {
		r.records[i] = a
		return ""
	}
	next := account{uid: l.uid, name: l.name, loc: l.loc, cities: map[string]string{}}
	if a != nil {
		next = *a
		next.name, next.loc = cmp.Or(l.name, a.name), cmp.Or(l.loc, a.loc)
	}
	switch other := r.named(next.name, next.loc); {
	case l.organization != "":
		return job.ForeignKey
	case next.name == "":
		return job.RequiredColumns
	case other != nil && other != a:
		return job.NonUniqueKeys
	}
	if next.url = cmp.Or(l.url, next.url); listed(l.status) {
		next.status = l.status
	}
	r.partial[i] = l.status != "" && !listed(l.status)
	r.changed[i] = a == nil || next.name != a.name || next.loc != a.loc || next.url != a.url || next.status != a.status
	if a == nil {
		a = &account{}
		r.now = append(r.now, a)
	}
	*a, r.records[i], r.first[a] = next, a, i
	return ""
}

func (r *reference) takeParents() {
	for a, i := range r.first {
		parent := r.named(r.batch[i].parent, "")
		a.parent, r.partial[i] = cmp.Or(parent, a.parent), r.partial[i] || parent == nil && r.batch[i].parent != ""
	}
	// The last line of a circle loses its parent, which may bring back another circle.
	for i := len(r.batch) - 1; i >= 0; i-- {
		if a := r.records[i]; a != nil && r.first[a] == i && a.parent != r.was[a].parent && r.inCircle(a) {
			a.parent, r.partial[i], i = r.was[a].parent, true, len(r.batch)
		}
	}
	for a, i := range r.first {
		r.changed[i] = r.changed[i] || a.parent != r.was[a].parent
	}
}

func (r *reference) inCircle(a *account) bool {
	for up, steps := a.parent, 0; up != nil && steps <= len(r.now); up, steps = up.parent, steps+1 {
		if up == a {
			return true
		}
	}
	return false
}

func (r *reference) disagrees(l line, a *account) bool {
	differs := func(said, has string) bool { return said != "" && said != has }
	return l.uid != "" && (differs(l.name, a.name) || differs(l.loc, a.loc)) || l.organization != "" ||
		differs(l.url, a.url) || differs(l.status, a.status) || l.parent != "" && (a.parent == nil || r.named(l.parent, "") != a.parent)
}

func (r *reference) takeAddresses(a *account) {
	var flagged, unflagged []int
	seen := map[string]bool{}
	for i, l := range r.batch {
		if r.records[i] != a {
			continue
		}
		name := cmp.Or(l.address, l.city)
		if name == "" || seen[name] {
			if r.first[a] != i {
				r.statuses[i] = job.DupRecordInBatch
			}
			continue
		}
		r.partial[i] = r.partial[i] || r.first[a] != i && r.disagrees(l, a)
		city, existed := a.cities[name]
		a.cities[name], seen[name] = cmp.Or(l.city, city), true
		r.changed[i] = r.changed[i] || !existed || a.cities[name] != city
		switch l.primary {
		case "Y":
			flagged = append(flagged, i)
		case "":
			unflagged = append(unflagged, i)
		}
	}
	if candidates := slices.Concat(flagged, unflagged); len(flagged) == 1 || a.primary == "" && len(candidates) > 0 {
		i := candidates[0]
		name := cmp.Or(r.batch[i].address, r.batch[i].city)
		a.primary, r.changed[i] = name, r.changed[i] || a.primary != name
	}
}
