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

// upstream is the set of everything that i waits for, directly or not.
func (o ordering) upstream(i *Interface) map[*Interface]bool {
	seen := map[*Interface]bool{}
	for queue := []*Interface{i}; len(queue) > 0; queue = queue[1:] {
		for _, other := range o.waitsFor(queue[0]) {
			if !seen[other] {
				seen[other], queue = true, append(queue, other)
			}
		}
	}
	return seen
}

// breakCycle picks the interface table that loses least by going next, from a cycle that
// waits for nothing outside itself. Those in such a cycle have the least upstream.
func (o ordering) breakCycle(rest []*Interface) int {
	best, bestCost := 0, []int(nil)
	for at, i := range rest {
		upstream := o.upstream(i)
		if !upstream[i] {
			continue
		}
		required, optional := o.unmet(i)
		if cost := []int{len(upstream), required, optional}; bestCost == nil || slices.Compare(cost, bestCost) < 0 {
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
