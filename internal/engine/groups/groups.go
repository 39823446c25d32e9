// Package groups joins the rows of a batch into groups.
package groups

// Leaders holds, for each member, one of its group that is nearer to the leader. A group's
// leader is its lowest member.
type Leaders []int32

// New puts this many members each in a group of its own.
func New(members int) Leaders {
	l := make(Leaders, members)
	for i := range l {
		l[i] = int32(i)
	}
	return l
}

// Add adds a member in a group of its own.
func (l *Leaders) Add() int32 {
	member := int32(len(*l))
	*l = append(*l, member)
	return member
}

// Find returns the leader of a member's group.
func (l Leaders) Find(member int32) int32 {
	for l[member] != member {
		l[member] = l[l[member]]
		member = l[member]
	}
	return member
}

// Join makes one group of those of two members.
func (l Leaders) Join(a, b int32) {
	a, b = l.Find(a), l.Find(b)
	l[max(a, b)] = min(a, b)
}
