package model

import "slices"

// need is a table whose records an interface table names.
type need struct {
	// loaders are the other interface tables that insert those records.
	loaders []*Interface
	// required is set when a main record cannot do without.
	required bool
}

// ordering puts interface tables in load order.
type ordering struct {
	needs  map[*Interface][]need
	placed map[*Interface]bool
}

// inLoadOrder puts each interface table after those that load what it refers to, and keeps
// the order of the files otherwise.
func inLoadOrder(m *Model) []*Interface {
	o := ordering{needs: map[*Interface][]need{}, placed: map[*Interface]bool{}}
	loaders := loadersOf(m.Interfaces)
	for _, i := range m.Interfaces {
		for t, required := range tablesNamedBy(i, m.Lists) {
			others := slices.DeleteFunc(slices.Clone(loaders[t]), func(other *Interface) bool { return other == i })
			if len(others) > 0 {
				o.needs[i] = append(o.needs[i], need{others, required})
			}
		}
	}
	var ordered []*Interface
	for rest := slices.Clone(m.Interfaces); len(rest) > 0; {
		at := slices.IndexFunc(rest, o.ready)
		if at < 0 {
			at = o.breakCycle(rest)
		}
		ordered, o.placed[rest[at]] = append(ordered, rest[at]), true
		rest = slices.Delete(rest, at, at+1)
	}
	return ordered
}

// loadersOf lists, for each table, the interface tables that insert its rows.
func loadersOf(interfaces []*Interface) map[*Table][]*Interface {
	loaders := map[*Table][]*Interface{}
	for _, i := range interfaces {
		for _, m := range i.Mappings() {
			if m.Owner != nil || !i.KeyOnly && !i.UpdateOnly {
				loaders[m.Table] = append(loaders[m.Table], i)
			}
		}
	}
	return loaders
}

// tablesNamedBy tells, for each table that i names records of, whether it requires them.
func tablesNamedBy(i *Interface, lists *Lists) map[*Table]bool {
	tables := map[*Table]bool{}
	add := func(t *Table, required bool) { tables[t] = tables[t] || required }
	if i.KeyOnly || i.UpdateOnly {
		add(i.Target.Table, true)
	}
	for _, m := range i.Mappings() {
		for _, link := range m.Links {
			// A record's parent of the same kind comes in the same batch.
			if link.Table != m.Table {
				add(link.Table, m.Owner == nil && (link.Reference.Required() || link.Reference.Columns[0].InKey()))
			}
		}
		for _, v := range m.Values {
			if list := v.Column.Picklist; list != nil && list.Type != "" {
				add(lists.Table, false)
			}
		}
	}
	return tables
}

// waitsFor lists the interface tables that i needs and that have no place yet.
func (o ordering) waitsFor(i *Interface) []*Interface {
	var others []*Interface
	for _, n := range o.needs[i] {
		for _, other := range n.loaders {
			if !o.placed[other] {
				others = append(others, other)
			}
		}
	}
	return others
}

func (o ordering) ready(i *Interface) bool { return len(o.waitsFor(i)) == 0 }

// reach adds to seen everything that next leads to from i, i included.
func reach(i *Interface, next func(*Interface) []*Interface, seen map[*Interface]bool) {
	if !seen[i] {
		seen[i] = true
		for _, other := range next(i) {
			reach(other, next, seen)
		}
	}
}

// firstCycle finds, when none of rest is ready, a cycle that waits for nothing outside itself.
// Following who waits for whom, the last table to start a new search is in such a cycle.
func (o ordering) firstCycle(rest []*Interface) map[*Interface]bool {
	waiters := map[*Interface][]*Interface{}
	for _, i := range rest {
		for _, other := range o.waitsFor(i) {
			waiters[other] = append(waiters[other], i)
		}
	}
	var last *Interface
	seen, cycle := map[*Interface]bool{}, map[*Interface]bool{}
	for _, i := range rest {
		if !seen[i] {
			last = i
			reach(i, func(i *Interface) []*Interface { return waiters[i] }, seen)
		}
	}
	reach(last, o.waitsFor, cycle)
	return cycle
}

// breakCycle picks the interface table that loses least by going next.
func (o ordering) breakCycle(rest []*Interface) int {
	cycle := o.firstCycle(rest)
	best, bestCost := 0, []int(nil)
	for at, i := range rest {
		if !cycle[i] {
			continue
		}
		required, optional := o.unmet(i)
		if cost := []int{required, optional}; bestCost == nil || slices.Compare(cost, bestCost) < 0 {
			best, bestCost = at, cost
		}
	}
	return best
}

// unmet counts the needs of i that nothing has loaded any records for yet.
func (o ordering) unmet(i *Interface) (required, optional int) {
	for _, n := range o.needs[i] {
		switch {
		case slices.ContainsFunc(n.loaders, func(other *Interface) bool { return o.placed[other] }):
		case n.required:
			required++
		default:
			optional++
		}
	}
	return required, optional
}
