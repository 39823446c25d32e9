package importer

import (
	"cmp"
	"slices"

	"eim/internal/engine/groups"
)

// graph holds a batch's rows, joined into groups, and the edges from each to those that must
// go before it. A group goes by its leader, which is its first row.
type graph struct {
	leaders groups.Leaders
	edges   []edge
}

type edge struct{ from, to int32 }

// rank is a group's place in the order of a batch.
type rank struct {
	// level is 0 for a group that needs no other, and else one more than the highest that it needs.
	level int32
	// cyclic groups have edges within them, and referenced ones have edges to them.
	cyclic, referenced bool
}

// ranks joins the groups that need each other, and returns the rank of each leader.
func (g *graph) ranks() []rank {
	nodes := len(g.leaders)
	r := ranker{graph: g, ranks: make([]rank, nodes)}
	if len(g.edges) == 0 {
		return r.ranks
	}
	r.starts, r.visits = make([]int32, nodes+1), make([]int32, nodes)
	for i, e := range g.edges {
		g.edges[i] = edge{g.leaders.Find(e.from), g.leaders.Find(e.to)}
		r.starts[g.edges[i].from+1]++
	}
	slices.SortFunc(g.edges, func(a, b edge) int { return cmp.Compare(a.from, b.from) })
	for node := range nodes {
		r.starts[node+1] += r.starts[node]
	}
	for _, e := range g.edges {
		if r.visits[e.from] == 0 {
			r.visit(e.from)
		}
	}
	return r.ranks
}

// ranker is Tarjan's search for strongly connected components.
type ranker struct {
	*graph
	ranks []rank
	// starts places each node's edges.
	starts []int32
	// visits holds each node's depth on the stack, from 1, and -1 once it is ranked.
	visits []int32
	stack  []int32
}

func (r *ranker) edgesFrom(node int32) []edge { return r.edges[r.starts[node]:r.starts[node+1]] }

// visit returns the least depth on the stack that can be reached from a node.
func (r *ranker) visit(node int32) int32 {
	r.stack = append(r.stack, node)
	depth := int32(len(r.stack))
	r.visits[node] = depth
	least := depth
	for _, e := range r.edgesFrom(node) {
		if seen := r.visits[e.to]; seen == 0 {
			least = min(least, r.visit(e.to))
		} else if seen > 0 {
			least = min(least, seen)
		}
	}
	if least == depth {
		r.rankGroup(r.stack[depth-1:])
		r.stack = r.stack[:depth-1]
	}
	return least
}

func (r *ranker) rankGroup(members []int32) {
	for _, member := range members {
		r.visits[member] = -1
		r.leaders.Join(members[0], member)
	}
	leader := r.leaders.Find(members[0])
	own := &r.ranks[leader]
	for _, member := range members {
		for _, e := range r.edgesFrom(member) {
			if needed := r.leaders.Find(e.to); needed == leader {
				own.cyclic = true
			} else {
				r.ranks[needed].referenced = true
				own.level = max(own.level, r.ranks[needed].level+1)
			}
		}
	}
}
