// Package copier moves records between two databases whose ids differ. It is export and
// import composed: the source is read as interface rows of the target's model, from one
// snapshot, and each interface table's rows are a step of one task on the target.
package copier

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/suggest"
)

// Choice says what to copy.
type Choice struct {
	// Tables names interface tables, base tables or entities. Without any, all are copied.
	Tables []string
	// Where is a condition on the source's records of each of Tables.
	Where string
	// Ignore names tables of the source, or columns as TABLE.COLUMN, to leave out.
	Ignore []string
	// MatchIDs lists the target's tables in which an id may match a record that is already there.
	MatchIDs []*model.Table
}

// Plan is a copy that has been checked, and knows its records. It lasts as long as the
// source's transaction.
type Plan struct {
	Choice
	target *model.Model
	mirror *mirror
	// usable lists the interface tables that between them load each of the target's tables.
	usable []*model.Interface
	loads  []*load
	passes []pass
	// paired lists the references whose records a pass of pairs has brought.
	paired []*model.Reference
	// undeclared holds the target's columns that only look like references.
	undeclared map[*model.Column]*model.Table

	ignoredTables  map[*model.Table]bool
	ignoredColumns map[*model.Column]bool
	warnings       []string
}

// NewPlan reads the source, a snapshot of a database with its own model, as far as it must to
// learn which parents the chosen records need.
func NewPlan(ctx context.Context, from store.Tx, source, target *model.Model, c Choice) (*Plan, error) {
	p := &Plan{Choice: c, target: target, mirror: newMirror(from, source, target), undeclared: target.Undeclared()}
	if err := p.ignore(); err != nil {
		return nil, err
	}
	p.usable = slices.DeleteFunc(slices.Clone(target.Interfaces), func(i *model.Interface) bool {
		return !p.copies(i.Target.Table) || !slices.ContainsFunc(i.Mappings(), func(m *model.Mapping) bool { return target.InterfaceFor(m.Table) == i })
	})
	if err := p.choose(); err != nil {
		return nil, err
	}
	if err := p.addParents(ctx); err != nil {
		return nil, err
	}
	if err := p.checkSource(ctx); err != nil {
		return nil, err
	}
	p.order()
	for _, l := range p.loads {
		if err := p.checkKeys(ctx, l); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Plan) ignore() error {
	p.ignoredTables, p.ignoredColumns = map[*model.Table]bool{}, map[*model.Column]bool{}
	source := p.mirror.source
	for _, name := range p.Ignore {
		if t := source.Table(name); t != nil {
			p.ignoredTables[t] = true
			continue
		}
		dot := strings.LastIndexByte(name, '.')
		t := source.Table(name[:max(dot, 0)])
		if t == nil {
			return fmt.Errorf("--ignore: the source has no table or TABLE.COLUMN %s%s", name, suggest.Hint(name, source.TableNames()))
		}
		c := t.Column(name[dot+1:])
		if c == nil {
			return fmt.Errorf("--ignore: the source has no column %s%s", name, suggest.Hint(name[dot+1:], model.Names(t.Columns)))
		}
		p.ignoredColumns[c] = true
	}
	return nil
}

func (p *Plan) choose() error {
	chosen, err := p.chosenInterfaces()
	if err != nil {
		return err
	}
	for _, iface := range chosen {
		l, err := p.newLoad(iface, true)
		if err != nil {
			return err
		}
		if p.Where == "" {
			continue
		}
		if l.matches, err = p.mirror.condition(p.Where, iface); err != nil {
			return fmt.Errorf("--where: %w", err)
		}
	}
	return nil
}

func (p *Plan) chosenInterfaces() (chosen []*model.Interface, err error) {
	for _, name := range p.Tables {
		iface, err := p.target.Interface(name)
		if err != nil {
			return nil, fmt.Errorf("in the target, %w", err)
		}
		if !slices.Contains(chosen, iface) {
			chosen = append(chosen, iface)
		}
	}
	if len(chosen) > 0 {
		return chosen, nil
	}
	for _, theirs := range p.mirror.source.Tables {
		if p.mirror.tables[p.target.Table(theirs.Name)] != theirs && !p.ignoredTables[theirs] {
			return nil, fmt.Errorf("the target has no table %[1]s; name the tables to copy, or leave it out with --ignore %[1]s%[2]s",
				theirs.Name, suggest.Hint(theirs.Name, p.target.TableNames()))
		}
	}
	return p.usable, nil
}

// checkSource makes sure that the source's model still has every column of the tables to copy.
func (p *Plan) checkSource(ctx context.Context) error {
	var tables []*model.Table
	for _, l := range p.loads {
		for _, m := range l.mappings {
			tables = append(tables, p.mirror.tables[m.Table])
		}
	}
	if _, err := schema.Check(ctx, p.mirror.tx, tables); err != nil {
		return fmt.Errorf("in the source, %w", err)
	}
	return nil
}
