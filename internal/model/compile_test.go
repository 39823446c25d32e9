package model_test

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"eim/internal/model"
	"eim/internal/value"
)

func compile(text string) (*model.Model, error) {
	sources, err := model.Sources(model.Source{Name: "my.yaml", Text: []byte(text)})
	if err != nil {
		return nil, err
	}
	return model.Compile(sources...)
}

func mustCompile(t *testing.T, text string) *model.Model {
	t.Helper()
	m, err := compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func interfaceOf(t *testing.T, m *model.Model, name string) *model.Interface {
	t.Helper()
	i, err := m.Interface(name)
	if err != nil {
		t.Fatal(err)
	}
	return i
}

// fields lists an interface table's fields, with a star on those that are required.
func fields(i *model.Interface) string {
	names := model.FieldNames(i.Fields)
	for at, f := range i.Fields {
		if f.Required {
			names[at] += "*"
		}
	}
	return strings.Join(names, " ")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func TestMistakesNameTheirPlaceAndTheirCure(t *testing.T) {
	const table = "tables:\n  T:\n    columns:\n      NAME: text\n"
	const account = "extends: crm\ninterfaces:\n  EIM_ACCOUNT:\n"
	for _, c := range []struct{ text, want string }{
		{" \n", "my.yaml: the model file is empty"},
		{"# nothing\n", "my.yaml: "},
		{"tables: [", "my.yaml: this is not valid YAML"},
		{"- a\n", "my.yaml:1: lines of the form `name: value` belong here"},
		{"views: {}\nversion: 2\n", "my.yaml:2: the file has version 2, and this eim reads up to version 1; upgrade eim"},
		{"version: one\n", `my.yaml:1: "one" is not a whole number`},
		{"extends: erp\n", "my.yaml:1: a model file can extend only crm, not erp"},
		{"tabels: {}\n", "my.yaml:1: unknown key tabels; did you mean tables?"},
		{table + "      A: {type: text, requierd: true}", "my.yaml:5: unknown key requierd; did you mean required?"},
		{table + "      A: {type: text, required: maybe}", `my.yaml:5: "maybe" is not true or false`},
		{table + "      A: {type: decimal(10,2)}", "my.yaml:5: inside braces, a type with a comma needs quotes"},
		{table + "      A: intger", `my.yaml:5: unknown type "intger"; did you mean integer?`},
		{table + "      A:", "my.yaml:5: A needs a `type`"},
		{table + "      NAME: date", "my.yaml:5: NAME is given twice"},
		{table + "      row_id: text", "my.yaml:5: T already has a column row_id"},
		{table + `      "A; DROP": text`, `my.yaml:5: the name "A; DROP" must be a letter`},
		{table + "      A: {type: integer, default: many}", `my.yaml:5: for T.A, "many" is not a whole number`},
		{table + "      A: {type: text, default: c, values: [a, b]}", `my.yaml:5: the default "c" is not among the values of A`},
		{table + "      A: {type: text, picklist: COLOR}", "my.yaml:5: the model has no `lists`"},
		{table + "      A: {ref: T, on_delete: cascad}", "my.yaml:5: unknown delete rule cascad; did you mean cascade?"},
		{table + "      A: {ref: T, required: true, on_delete: clear}", "my.yaml:5: A is required, so a delete cannot clear it"},
		{table + "      A: {ref: T, primary: T.NAME}", "my.yaml:5: T.NAME does not refer to T"},
		{table + "    key: [NAME,\n      NAEM]", "my.yaml:6: T has no column NAEM; did you mean NAME?"},
		{table + "    extends: T", "my.yaml:5: T cannot extend T"},
		{table + "    id: NAME", "my.yaml:2: `schema`, `id`, `supplied_id` and `constraints` belong in a file that says `adopted: true`"},
		{table + "    seed: [{NAME: a}]", "my.yaml:5: this seed row of T lacks ROW_ID"},
		{table + "    seed: [{ROW_ID: 0-1234567890123456}]", `my.yaml:5: for T.ROW_ID, "0-1234567890123456"`},
		{"adopted: true\n" + table, "my.yaml:3: the adopted table T needs `id`"},
		{"adopted: true\ntables: {a: {id: x, columns: {x: {ref: a}}}}", "my.yaml:2: x needs a `type`"},
		{"extends: crm\n" + table + "      A: {ref: S_CONTCT}", "my.yaml:6: there is no table S_CONTCT; did you mean S_CONTACT?"},
		{"extends: crm\ntables: {S_BU: {key: BU_FLG}}", "my.yaml:2: S_BU already has a key"},
		{account + "    find_by: INTEGRATON_ID", "my.yaml:4: EIM_ACCOUNT has no field INTEGRATON_ID; did you mean INTEGRATION_ID?"},
		{account + "    entities: contacts", "my.yaml:4: contacts already names"},
		{account + "    aliases: {URL: city}", "my.yaml:4: EIM_ACCOUNT already has a column or alias city"},
		{account + "    children: {S_RESP: {}}", "my.yaml:4: S_RESP does not refer to the main record of EIM_ACCOUNT"},
		{account + "    main: {S_RESP: {}}", "my.yaml:4: S_RESP does not extend S_PARTY; list it under `children`"},
		{account + "    main: {S_ORG_EXT: {fields: {URL: IF_ROW_STAT}}}", "my.yaml:4: IF_ROW_STAT is one of an interface table's own columns"},
		{account + "    main: {S_ORG_EXT: {fields: {EMP_COUNT: NAME}}}", "my.yaml:4: NAME cannot hold both S_ORG_EXT.NAME"},
		{
			account + "    main: {S_ORG_EXT: {fields: {PAR_OU_ID: PARENT}}}",
			"my.yaml:4: S_ORG_EXT.PAR_OU_ID takes 3 field names, for S_ORG_EXT.NAME, S_ORG_EXT.LOC, S_BU.NAME",
		},
		{"interfaces: {A: {like: B}, B: {like: A}}", "ends up being like itself"},
		{table + "interfaces: {T: {main: {T: {}}}}", "my.yaml:5: the name T is taken by another table"},
	} {
		_, err := compile(c.text)
		if _, ok := errors.AsType[*model.Error](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\n got %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestSourcesAddTheBuiltInModelOnlyWhenWanted(t *testing.T) {
	alone, err := model.Sources()
	equal(t, "error", err, nil)
	equal(t, "sources without a file", len(alone), len(model.BuiltIn()))

	own := mustCompile(t, "tables: {BOOK: {columns: {TITLE: text}}}")
	equal(t, "tables of a file that stands alone", strings.Join(own.TableNames(), " "), "BOOK")
	equal(t, "CRM", own.CRM, false)
	equal(t, "CRM of an extension", mustCompile(t, "extends: crm").CRM, true)
}

func TestTheManualsExtensionCompilesAsItSays(t *testing.T) {
	manual, err := os.ReadFile("../../docs/model.md")
	if err != nil {
		t.Fatal(err)
	}
	m := mustCompile(t, string(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(manual)[1]))

	equal(t, "projects", fields(interfaceOf(t, m, "projects")),
		"NAME* ACCNT_NAME* ACCNT_LOC ACCNT_BU ACCNT_BI BUDGET CONFLICT_ID TASK_NAME TASK_DUE_DT TASK_NAME_CONFLICT_ID")
	tier := interfaceOf(t, m, "accounts").Field("X_TIER")
	equal(t, "picklist", tier.Base.Picklist.Type, "ACCOUNT_TIER")
	equal(t, "list values added", len(m.Lists.Table.Seed)-len(model.CRM().Lists.Table.Seed), 3)
	for _, row := range model.CRM().Lists.Table.Seed {
		if !slices.ContainsFunc(m.Lists.Table.Seed, func(other value.Row) bool { return slices.Equal(row, other) }) {
			t.Errorf("the extension changed the seed row %v", row)
		}
	}
}

func TestCustomColumnsKeepTheirNames(t *testing.T) {
	m := mustCompile(t, `
extends: crm
tables:
  s_contact:
    columns: {x_badge: text(10), X_MENTOR_ID: {ref: S_USER}, SHOE_SIZE: integer}
`)
	for _, name := range []string{"contacts", "employees"} {
		for _, field := range []string{"X_BADGE", "X_MENTOR_LOGIN", "CON_SHOE_SIZE"} {
			if f := interfaceOf(t, m, name).Field(field); f == nil || f.Name != field {
				t.Errorf("%s lacks %s", name, field)
			}
		}
	}
	equal(t, "in a detail table", interfaceOf(t, m, "EIM_CONTACT1").Field("X_BADGE"), nil)
	equal(t, "in the shared model", model.CRM().Table("S_CONTACT").Column("X_BADGE"), nil)
}

func FuzzCompile(f *testing.F) {
	f.Add(music)
	for _, source := range model.BuiltIn() {
		f.Add(string(source.Text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := model.Compile(model.Source{Name: "my.yaml", Text: []byte(text)}); err == nil {
			checkConsistent(t, m)
		}
	})
}

func BenchmarkCompileCRM(b *testing.B) {
	for b.Loop() {
		if _, err := model.Compile(model.BuiltIn()...); err != nil {
			b.Fatal(err)
		}
	}
}
