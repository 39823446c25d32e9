// Package remote keeps one-way copies of a database equal to it, whole or for one organization.
//
// The log only says which rows to look at. What a copy is sent is each row as one snapshot of
// the source holds it, so sending a change twice does no harm, and after each sync the copy is
// that snapshot. The copy records its position with its rows, and the log is kept until it has.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/suggest"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// Source is a database that has copies.
type Source struct {
	DB      store.DB
	Model   *model.Model
	Docking txnlog.Docking
	// OwnTables are those that make a copy a database that eim can open.
	OwnTables []*model.Table
}

// Node says where a copy is, and what it holds.
type Node struct {
	Name string `json:"name"`
	// Location is a postgres:// URL without a password, or the path of a SQLite file.
	Location string `json:"location"`
	Schema   string `json:"schema,omitempty"`
	// Organization, when set, limits the copy. It is a name or an id in OrganizationTable,
	// which a model with organizations need not be told.
	Organization      string `json:"organization,omitempty"`
	OrganizationTable string `json:"organization_table,omitempty"`
}

// node is what the source stores of a copy.
type node struct {
	Node
	OrganizationID value.Row `json:"organization_id,omitempty"`
	// Extract names the last extract, and Shape sums up the model at that time.
	Extract string `json:"extract,omitempty"`
	Shape   string `json:"shape,omitempty"`
}

func textTable(name string, idColumns int, names ...string) *model.Table {
	columns := make([]*model.Column, len(names))
	for i, name := range names {
		columns[i] = &model.Column{Name: name}
	}
	return model.NewTable(name, idColumns, columns...)
}

var nodes = textTable("EIM__REMOTE", 1, "NAME", "DEFINITION")

// Tables lists the tables that init must create for this package.
func Tables() []*model.Table { return []*model.Table{nodes} }

func (n *node) reader() txnlog.Reader { return txnlog.Reader("remote " + n.Name) }

// A name is also a folder's, on systems that ignore case too.
var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)

const longestName = 64

// Add registers a copy, without touching it.
func (s *Source) Add(ctx context.Context, given Node) (err error) {
	n := &node{Node: given}
	switch n.Location = strings.TrimSpace(n.Location); {
	case len(n.Name) > longestName || !namePattern.MatchString(n.Name):
		return fmt.Errorf("%q cannot name a copy; use up to %d letters, digits, hyphens and underscores", n.Name, longestName)
	case connect.Mask(n.Location) != n.Location:
		return errors.New("the location is stored, so it must hold no password; put that in PGPASSWORD or ~/.pgpass")
	case n.Organization == "" && n.OrganizationTable != "":
		return errors.New("--organization-table needs --organization")
	}
	if n.Location, err = connect.Absolute(n.Location); err != nil {
		return err
	}
	return store.In(ctx, s.DB, store.Write, func(tx store.Tx) error {
		all, err := readNodes(ctx, tx)
		if err != nil {
			return err
		}
		for _, other := range all {
			if strings.EqualFold(other.Name, n.Name) || other.Location == n.Location && other.Schema == n.Schema {
				return fmt.Errorf("the copy %s at %s exists already; `eim remote remove %[1]s` forgets it", other.Name, other.Location)
			}
		}
		if n.Organization != "" {
			if err := n.findOrganization(ctx, tx, s.Model); err != nil {
				return err
			}
		}
		return putJSON(ctx, tx, nodes, n.Name, n)
	})
}

// Remove forgets a copy and its outbox. The copy itself stays as it is.
func (s *Source) Remove(ctx context.Context, name string) error {
	n, err := s.node(ctx, name)
	if err != nil {
		return err
	}
	return store.In(ctx, s.DB, store.Write, func(tx store.Tx) error {
		box, err := s.outbox(ctx, tx, n)
		if err != nil {
			return err
		}
		if err := tx.Delete(ctx, nodes.ID, []value.Row{{value.Value(n.Name)}}, nil); err != nil {
			return err
		}
		if err := n.reader().Forget(ctx, tx); err != nil {
			return err
		}
		return os.RemoveAll(filepath.Dir(box.folder))
	})
}

// Status is how far behind a copy is, as far as its source knows.
type Status struct {
	Node
	Position txnlog.Position `json:"position"`
	// Backlog counts the changes in the log since, for all organizations.
	Backlog int `json:"backlog"`
	// Problem says why the copy needs an extract, if it does.
	Problem string `json:"problem,omitempty"`
}

// List describes every copy, by name.
func (s *Source) List(ctx context.Context) ([]Status, error) {
	list := []Status{}
	err := txnlog.View(ctx, s.DB, s.Model, func(snapshot *txnlog.Snapshot) error {
		all, err := readNodes(ctx, snapshot.Tx)
		if err != nil {
			return err
		}
		for _, n := range all {
			status := Status{Node: n.Node}
			if status.Position, err = s.cursor(ctx, snapshot.Tx, n); err == nil {
				err = snapshot.Check(ctx, status.Position, s.Model.Tables)
			}
			if errors.Is(err, txnlog.ErrNeedsBulk) {
				status.Problem, err = err.Error(), nil
			} else if err == nil {
				status.Backlog, err = snapshot.Backlog(ctx, status.Position, s.Model.Tables)
			}
			if err != nil {
				return err
			}
			list = append(list, status)
		}
		return nil
	})
	return list, err
}

// cursor returns the last position that a copy is known to hold.
func (s *Source) cursor(ctx context.Context, tx store.Tx, n *node) (txnlog.Position, error) {
	at, err := n.reader().Cursor(ctx, tx)
	if err == nil && n.Shape != shapeOf(s.Model) {
		return at, fmt.Errorf("%w: the model has changed", txnlog.ErrNeedsBulk)
	}
	return at, err
}

func (s *Source) node(ctx context.Context, name string) (*node, error) {
	var all []*node
	err := store.In(ctx, s.DB, store.Snapshot, func(tx store.Tx) (err error) {
		all, err = readNodes(ctx, tx)
		return err
	})
	if err != nil {
		return nil, err
	}
	names := make([]string, len(all))
	for i, n := range all {
		names[i] = n.Name
	}
	if at := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) }); at >= 0 {
		return all[at], nil
	}
	return nil, fmt.Errorf("there is no copy called %q%s", name, suggest.Hint(name, names))
}

func readNodes(ctx context.Context, tx store.Tx) ([]*node, error) {
	return readJSON[node](ctx, tx, store.Select{Table: nodes, OrderBy: nodes.ID})
}

// readJSON reads a table of names and JSON.
func readJSON[T any](ctx context.Context, tx store.Tx, q store.Select) (all []*T, err error) {
	q.Columns = q.Table.Columns[1:]
	err = tx.Select(ctx, q, func(row value.Row) error {
		all = append(all, new(T))
		return json.Unmarshal([]byte(row[0]), all[len(all)-1])
	})
	return all, err
}

func putJSON(ctx context.Context, tx store.Tx, table *model.Table, name string, v any) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return store.Put(ctx, tx, table, value.Value(name), value.Value(text))
}
