package schema_test

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"eim/internal/dbtest"
	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/value"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

const shop = `version: 1
tables:
  ITEM:
    key: [NAME]
    columns:
      NAME: {type: text(5), required: true}
      PRICE: decimal(10,2)
      COLOUR: text(10)
    seed:
      - {ROW_ID: 0-1, NAME: bolt, COLOUR: grey}
      - {ROW_ID: 0-2, NAME: nut, COLOUR: grey}
`

const adopted = `version: 1
adopted: true
tables:
  artist:
    id: [id]
    key: [name]
    columns:
      id: {type: integer, native: integer}
      name: {type: text, native: text}
`

// fixture is a database under test.
type fixture struct {
	*testing.T
	db  store.DB
	own []*model.Table
}

func open(t *testing.T, location, schemaName string) *fixture {
	t.Helper()
	db, err := connect.Open(t.Context(), location, connect.Options{Create: true, Schema: schemaName})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return &fixture{T: t, db: db, own: []*model.Table{model.NewTable("EIM__NOTE", 1, &model.Column{Name: "ID"})}}
}

func each(t *testing.T, test func(f *fixture)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, location string) { test(open(t, location, "")) })
}

func (f *fixture) tryInit(files ...string) (schema.Changes, error) {
	var user []model.Source
	for _, text := range files {
		user = append(user, model.Source{Name: "model.yaml", Text: []byte(text)})
	}
	return schema.Init(f.Context(), f.db, user, f.own)
}

func (f *fixture) init(files ...string) schema.Changes {
	f.Helper()
	changes, err := f.tryInit(files...)
	f.must(err)
	return changes
}

func (f *fixture) load() *model.Model {
	f.Helper()
	m, err := schema.Load(f.Context(), f.db)
	f.must(err)
	return m
}

func (f *fixture) check() error {
	tables := f.load().Tables
	return store.In(f.Context(), f.db, store.Snapshot, func(tx store.Tx) error {
		_, err := schema.Check(f.Context(), tx, tables)
		return err
	})
}

func (f *fixture) trySQL(sql string) (string, error) {
	var cells []string
	err := store.In(f.Context(), f.db, store.Write, func(tx store.Tx) error {
		_, err := tx.Query(f.Context(), store.Query{SQL: sql}, func(row value.Row) error {
			for _, v := range row {
				cells = append(cells, v.String())
			}
			return nil
		})
		return err
	})
	return strings.Join(cells, " "), err
}

func (f *fixture) sql(sql string) string {
	f.Helper()
	result, err := f.trySQL(sql)
	f.must(err)
	return result
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) equal(got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("(-want +got):\n%s", diff)
	}
}

func (f *fixture) refused(err error, words string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		f.Errorf("got %v, want an error with %q", err, words)
	}
}

func (f *fixture) missing(table string) {
	f.Helper()
	if _, err := f.trySQL("SELECT 1 FROM " + table); !errors.Is(err, store.ErrNoTable) {
		f.Errorf("reading %s: got %v, want a missing table", table, err)
	}
}

func TestBuiltInModel(t *testing.T) {
	each(t, func(f *fixture) {
		if _, err := schema.Load(f.Context(), f.db); !errors.Is(err, schema.ErrNotInitialised) {
			f.Errorf("before init: %v", err)
		}
		f.equal(f.init().New, true)
		f.equal(f.load().TableNames(), model.CRM().TableNames())
		f.equal(f.sql("select name, modification_num from s_bu where row_id = '0-R9NH'"), "Default Organization 0")
		ids := f.sql("select value from eim__setting where name in ('id_prefix', 'next_id') order by name")
		if !regexp.MustCompile(`^[A-Z][0-9A-Z]{3} 1$`).MatchString(ids) {
			f.Errorf("the prefix and next id are %q", ids)
		}
		f.equal(f.init(), schema.Changes{})

		const extension = "version: 1\nextends: crm\npicklists:\n  ACCOUNT_STATUS: [Dormant]\ntables:\n  S_ORG_EXT:\n    columns:\n      X_TIER: text(10)\n"
		changes := f.init(extension)
		f.equal(slices.Contains(changes.Columns, "S_ORG_EXT.X_TIER"), true)
		f.equal(changes.SeedRows, 1)
		f.equal(f.init(), schema.Changes{})
		f.equal(f.load().Table("S_ORG_EXT").Column("X_TIER") != nil, true)
		f.equal(f.sql("select value from eim__setting where name in ('id_prefix', 'next_id') order by name"), ids)

		_, err := f.tryInit(shop)
		f.refused(err, "extends: crm")
		_, err = schema.Remove(f.Context(), f.db)
		f.refused(err, "never drops")
	})
}

func TestUpgradeKeepsData(t *testing.T) {
	each(t, func(f *fixture) {
		f.init(shop)
		f.sql("insert into item (row_id, name, price) values ('1', 'screw', 1.25)")
		f.sql("delete from item where name = 'nut'")
		f.sql("alter table eim_item add column mine text")
		f.own = []*model.Table{model.NewTable("EIM__NOTE", 1, &model.Column{Name: "ID"}, &model.Column{Name: "BODY"})}

		changes := f.init(strings.NewReplacer(
			"text(5)", "text(20)",
			"    seed:", "      STOCK: {type: integer, required: true, default: 7}\n    indexes: [[COLOUR]]\n    seed:",
		).Replace(shop) + "      - {ROW_ID: 0-3, NAME: long washer}\n  SHELF:\n    columns:\n      ITEM_ID: {ref: ITEM}\n")

		f.equal(changes.Tables, []string{"SHELF", "EIM_SHELF"})
		f.equal(changes.Columns, []string{"EIM__NOTE.BODY", "ITEM.STOCK", "EIM_ITEM.STOCK"})
		f.equal(changes.Indexes, []string{"ITEM_COLOUR_IX"})
		f.equal(slices.Contains(changes.Lengthened, "ITEM.NAME"), true)
		f.equal(f.sql("select name, price, stock from item order by row_id"), "bolt  7 long washer  7 screw 1.25 7")
		f.equal(f.sql("select count(mine) from eim_item"), "0")
		f.equal(f.init(), schema.Changes{})
	})
}

func TestRefusedUpgradeChangesNothing(t *testing.T) {
	each(t, func(f *fixture) {
		f.init(shop)
		f.sql("create table theirs (a text)")
		const more = "  EXTRA:\n    columns:\n      A: text\n"
		for _, c := range []struct{ old, new, want string }{
			{"decimal(10,2)", "date", "changes the type of ITEM.PRICE from decimal(10,2) to date"},
			{"text(10)", "text(9)", "changes the type of ITEM.COLOUR"},
			{"[NAME]", "[NAME, COLOUR]", "changes the user key of ITEM"},
			{"      PRICE: decimal(10,2)\n", "", "leaves out the column ITEM.PRICE"},
			{"ITEM:", "THING:", "leaves out the table ITEM"},
			{"text(10)", "{type: text(10), default: red}", "changes the default of ITEM.COLOUR"},
			{"text(10)", "{type: text(10), required: true}", "whether ITEM.COLOUR is required"},
			{"    columns:\n      NAME", "    unique: [[COLOUR]]\n    columns:\n      NAME", "cannot make COLOUR unique in ITEM"},
			{"    seed:" + strings.SplitN(shop, "    seed:", 2)[1], "      SIZE: {type: text, required: true}\n", "ITEM.SIZE is required, but the table has rows"},
			{"EXTRA", "THEIRS", "a table THEIRS that eim did not create"},
			{"EXTRA", "EIM__NOTE", "EIM__NOTE"},
		} {
			_, err := f.tryInit(strings.Replace(shop+more, c.old, c.new, 1))
			f.refused(err, c.want)
			f.missing("extra")
			f.equal(f.init(shop), schema.Changes{})
		}
	})
}

func TestDrift(t *testing.T) {
	each(t, func(f *fixture) {
		f.init(shop)
		f.must(f.check())
		f.sql("alter table item drop column price")
		f.refused(f.check(), "the column ITEM.PRICE is missing")
		f.sql("alter table item add column price date")
		f.refused(f.check(), "the type of ITEM.PRICE is now")
		f.sql("alter table item drop column price")
		f.equal(f.init().Columns, []string{"ITEM.PRICE"})
		f.sql("alter table item add column size text")
		f.refused(f.check(), "ITEM.size was added outside the model")
		f.init(strings.Replace(shop, "    seed:", "      SIZE: text\n    seed:", 1))
		f.must(f.check())
		f.sql("drop table item")
		f.refused(f.check(), "the table ITEM is missing")
		f.equal(f.init().SeedRows, 2)
	})
}

func TestAdopted(t *testing.T) {
	each(t, func(f *fixture) {
		_, err := f.tryInit(adopted)
		f.refused(err, "the table artist is missing")
		f.missing("eim__setting")

		f.sql("create table artist (id integer primary key, name text, born text)")
		f.sql("insert into artist values (1, 'Bach', null)")
		f.init(adopted + "      born: {type: text, native: text}\n")
		f.sql("insert into eim_artist (row_id, if_row_batch_num, if_row_stat, born) values ('1', 1, 'FOR_IMPORT', 'May')")

		f.sql("alter table artist drop column born")
		f.sql("alter table artist add column born date")
		f.refused(f.check(), "the type of artist.born is now")
		again := adopted + "      born: {type: date, native: date}\n"
		_, err = f.tryInit(again)
		f.refused(err, "holds staged data")
		f.sql("delete from eim_artist")
		f.init(again)
		f.must(f.check())

		dropped, err := schema.Remove(f.Context(), f.db)
		f.must(err)
		f.equal(strings.ToUpper(strings.Join(dropped, " ")), "EIM__SETTING EIM__NOTE EIM_ARTIST")
		for _, table := range dropped {
			f.missing(table)
		}
		f.equal(f.sql("select name from artist"), "Bach")
	})
}

func TestSettings(t *testing.T) {
	each(t, func(f *fixture) {
		f.init(shop)
		f.must(store.In(f.Context(), f.db, store.Write, func(tx store.Tx) error {
			for _, want := range []value.Value{"007", "it's", value.Empty, value.Null} {
				f.must(schema.Set(f.Context(), tx, "colour", want))
				got, err := schema.Get(f.Context(), tx, "colour")
				f.must(err)
				f.equal(got, want)
			}
			return schema.Set(f.Context(), tx, "format", "2")
		}))
		_, err := schema.Load(f.Context(), f.db)
		f.refused(err, "upgrade eim")
		_, err = f.tryInit()
		f.refused(err, "upgrade eim")
	})
}

func TestInitsAtOnceInANewSchema(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		var group errgroup.Group
		for range 3 {
			f := open(t, location, "Our Shop")
			group.Go(func() error {
				_, err := f.tryInit(shop)
				return err
			})
		}
		f := open(t, location, "Our Shop")
		f.must(group.Wait())
		f.equal(f.sql("select count(*) from item"), "2")
		if f.db.Dialect().Product() == store.PostgreSQL {
			open(t, location, "").missing("item")
		}
	})
}
