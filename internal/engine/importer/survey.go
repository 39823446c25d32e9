package importer

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"eim/internal/engine/groups"
	"eim/internal/engine/lookup"
	"eim/internal/engine/resolve"
	"eim/internal/model"
	"eim/internal/spool"
	"eim/internal/value"
)

// identity is a hash of an id or a key. If two collide, two units become one, which changes
// no result.
type identity uint64

const nobody identity = 0

// Each kind of identity has a seed of its own. A key adds its place to it.
const (
	idSeed = iota << 16
	keySeed
	partSeed
	uniqueSeed
)

func identityOf(id value.Row) identity { return hash(idSeed, 0, id) }

func hash(seed uint64, place int, key value.Row) identity {
	return max(identity(value.Hash(seed+uint64(place)<<8, key)), nobody+1)
}

// survey is what the first pass learns of a batch: which rows belong together, and which
// must follow others.
type survey struct {
	*importer
	// positions lists the rows that are still to do.
	positions []int32
	// laterLinks are the references that have no bearing on units or their order.
	laterLinks []*resolve.Link
	prefetcher *prefetcher

	mu      sync.Mutex
	graph   graph
	holders holders
	needs   needs
	// rekeyed marks the rows that bring a key that their record does not have yet.
	rekeyed []bool
	// added counts the rows that name no record yet.
	added int
	// reparented is set when a record that exists gets another parent.
	reparented bool
}

func (im *importer) survey(ctx context.Context, conn *connection) (*survey, error) {
	defer im.step.Time("surveying")()
	rows := im.batch.Len()
	s := &survey{
		importer: im, positions: make([]int32, 0, rows), graph: graph{leaders: groups.New(rows)},
		holders: newHolders(rows), needs: needs{spool: spool.New(needsMemory)}, rekeyed: make([]bool, rows),
	}
	defer s.needs.spool.Close()
	for position := range int32(rows) {
		if !im.done(position) {
			s.positions = append(s.positions, position)
		}
	}
	for _, h := range im.hierarchies {
		h.newParents, h.parents = map[identity]value.Row{}, map[identity]identity{}
	}
	var links []*resolve.Link
	for _, l := range im.resolver.Links {
		if l.Moving || slices.Contains(im.resolver.KeyLinks(), l) || isUnique(l.Reference.Columns[0]) {
			links = append(links, l)
		} else {
			s.laterLinks = append(s.laterLinks, l)
		}
	}
	large := len(s.positions) > im.tuning.ChunkRows/2
	// Other connections would not see what this one has written.
	if large && !im.step.DryRun && len(im.process.CreateMissing) == 0 {
		surveying, stop := context.WithCancel(ctx)
		s.prefetcher = &prefetcher{ctx: surveying, db: im.step.DB}
		defer s.prefetcher.running.Wait()
		defer stop()
	}
	s.expectMain()
	err := im.eachBlock(ctx, conn, s.positions, links, func(session *resolve.Session, rows []resolve.Row) error {
		if err := session.Locate(ctx, rows); err != nil {
			return err
		}
		if err := s.noteAll(rows); err != nil || !large {
			return err
		}
		return s.findUnchanged(ctx, conn, session, rows)
	})
	for _, h := range im.hierarchies {
		if err == nil && s.reparented {
			err = h.climb(ctx, lookup.Session{Reader: conn, Parts: 1})
		}
		h.newParents = nil
	}
	if err != nil {
		return nil, err
	}
	return s, s.connect()
}

// eachBlock reads rows and follows some of their links, on several processors. The rows, and
// those that they find, last only as long as the call.
func (im *importer) eachBlock(ctx context.Context, conn *connection, positions []int32, links []*resolve.Link, use func(*resolve.Session, []resolve.Row) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	var arenas value.Arenas
	for block := range slices.Chunk(positions, (im.chunkRows()+3)/4) {
		if running.Err() != nil {
			break
		}
		group.Go(func() error {
			arena := arenas.Take()
			defer arenas.Give(arena)
			session := im.session(conn, len(block))
			session.Lookup.Arena = arena
			rows, err := session.Read(im.batch, block, arena)
			if err != nil {
				return err
			}
			if err := session.Follow(ctx, rows, links); err != nil {
				return err
			}
			return use(session, rows)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// hold puts a row in one unit with all others that have an identity.
func (s *survey) hold(row int32, id identity) {
	if other := s.holders.hold(id, row); other != row {
		s.graph.leaders.Join(row, other)
	}
}

func (s *survey) noteAll(rows []resolve.Row) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range rows {
		if rows[i].Found.By >= 0 {
			s.note(&rows[i])
		}
	}
	return s.needs.flush()
}

func (s *survey) note(row *resolve.Row) {
	found := &row.Found
	if found.Exists() {
		s.hold(row.Position, identityOf(s.resolver.ID(row)))
	} else {
		s.added++
	}
	if found.Taken != nil {
		s.hold(row.Position, identityOf(found.Taken.Index.Table.ID(found.Rival)))
	}
	for n, key := range s.resolver.Keys {
		if (found.Changes(n) || n == found.By && !found.Exists()) && (found.Whole(n) || givesAll(key, found.Keys[n])) {
			s.noteKey(row, n)
		}
	}
	for _, t := range s.main {
		if id := t.columns[0]; id.Filled && id.Type.Kind == value.KindInteger && !found.Exists() {
			t.floor.note(t.destination.CellOf(row, id))
		}
		for n, columns := range t.model().Unique {
			s.noteUnique(row, t, n, columns)
		}
	}
	for _, l := range s.resolver.Links {
		s.noteNeeds(row.Position, l, row.Refs[l.Place])
	}
	for _, h := range s.hierarchies {
		s.reparented = h.note(row, s.rekeyed[row.Position]) || s.reparented
	}
}

// givesAll reports whether a key lacks nothing but records that may yet come.
func givesAll(key *resolve.Key, parts value.Row) bool {
	for i, c := range key.Index.By {
		if c.Required && parts[i] == value.Null {
			return false
		}
	}
	return true
}

func (s *survey) noteKey(row *resolve.Row, n int) {
	key := row.Found.Keys[n]
	s.rekeyed[row.Position] = true
	s.hold(row.Position, hash(keySeed, n, key))
	for place, t := range s.targets {
		if t.key == n && t.parts != nil {
			s.hold(row.Position, hash(partSeed, place, resolve.Pick(key, t.parts)))
		}
	}
}

// keyIdentity is that of the record that a reference's key names.
func (im *importer) keyIdentity(t *target, key value.Row) identity {
	if t.parts != nil {
		return hash(partSeed, slices.Index(im.targets, t), key)
	}
	return hash(keySeed, t.key, key)
}

func isUnique(c *model.Column) bool {
	return slices.ContainsFunc(c.Table.Unique, func(columns []*model.Column) bool { return slices.Contains(columns, c) })
}

// noteUnique joins the rows that compete for another unique key, so that the first wins.
func (s *survey) noteUnique(row *resolve.Row, t *table, n int, columns []*model.Column) {
	key := make(value.Row, 0, 8)
	for _, c := range columns {
		before := len(key)
		if cell := t.destination.CellOf(row, c); cell.Given() {
			key = append(key, cell)
		}
		for _, l := range t.links {
			if ref := row.Refs[l.Place]; ref != nil && slices.Contains(l.Reference.Columns, c) {
				key = append(key, ref.Key...)
			}
		}
		if len(key) == before {
			return
		}
	}
	s.hold(row.Position, hash(uniqueSeed, t.place<<4+n, key))
}

func (s *survey) noteNeeds(row int32, l *resolve.Link, ref *resolve.Ref) {
	if ref == nil || !l.Moving {
		return
	}
	for _, inner := range l.Refs {
		s.noteNeeds(row, inner, ref.Parts[inner.Place])
	}
	t := s.targetOf(l)
	if t == nil {
		return
	}
	if ref.Row != nil {
		s.needs.add(need{identityOf(l.Rows.ID(ref.Row)), row, true})
	}
	if t.key >= 0 && (ref.Row == nil || t.parts != nil) {
		s.needs.add(need{s.keyIdentity(t, ref.Key), row, false})
	}
}

// connect turns needs into edges. A record that was there need not go first, unless its key
// changes or it could be part of a circle.
func (s *survey) connect() error {
	g := &s.graph
	if !s.reparented && !slices.Contains(s.rekeyed, true) {
		return nil
	}
	for row, rekeyed := range s.rekeyed {
		if rekeyed {
			s.rekeyed[g.leaders.Find(int32(row))] = true
		}
	}
	node := func(id identity) int32 {
		if holder, held := s.holders.get(id); held {
			return holder
		}
		return s.holders.hold(id, g.leaders.Add())
	}
	for _, h := range s.hierarchies {
		for child, parent := range h.parents {
			if parent != nobody {
				g.edges = append(g.edges, edge{node(child), node(parent)})
			}
		}
	}
	return s.needs.each(func(n need) {
		if holder, held := s.holders.get(n.of); held && (!n.found || s.reparented || s.rekeyed[g.leaders.Find(holder)]) {
			g.edges = append(g.edges, edge{n.row, holder})
		}
	})
}
