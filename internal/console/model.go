package console

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"eim"
	"eim/internal/queue"
)

func (v *visit) model() (templ.Component, error) {
	return modelPage(v.db.Model().Interfaces, overview(diagramTables(v.db.Model()))), nil
}

func (v *visit) table() (templ.Component, error) {
	iface, err := v.iface(v.r.PathValue("table"))
	if err != nil {
		return nil, err
	}
	description, err := eim.Describe(v.db.Model(), iface.Name)
	return tablePage(iface, description, neighbourhood(diagramTables(v.db.Model()), iface.Name)), err
}

// diagramTables counts it as a reference when a table only adds to the records of another.
func diagramTables(m *eim.Model) (tables []diagramTable) {
	for i, summary := range eim.Tables(m) {
		iface := m.Interfaces[i]
		t := diagramTable{name: iface.Name, label: entity(iface), refersTo: summary.RefersTo}
		owner := m.InterfaceFor(iface.Target.Table)
		t.minor = owner != nil && owner != iface
		if t.minor && (iface.KeyOnly || iface.UpdateOnly) && !slices.Contains(t.refersTo, owner.Name) {
			t.refersTo = append(t.refersTo, owner.Name)
		}
		tables = append(tables, t)
	}
	return tables
}

func (v *visit) downloadTemplate(file *attachment) error {
	iface, err := v.iface(v.r.PathValue("table"))
	if err != nil {
		return err
	}
	file.name = strings.ToLower(iface.Name) + ".xlsx"
	_, err = v.db.Template(v.ctx, eim.TemplateRequest{Table: iface.Name, Destination: eim.Destination{Format: "xlsx", Writer: file}})
	return err
}

func (v *visit) export() (string, error) {
	r := eim.ExportRequest{Table: v.r.PathValue("table")}
	r.Format = v.text("format")
	return v.submit(queue.Work{Export: &r})
}

// notes says in words what else there is to know of a column.
func notes(c eim.ColumnDescription) string {
	var all []string
	for _, note := range [][2]string{
		{"", c.Description}, {"Finds ", c.Finds}, {"From the list ", c.Picklist},
		{"One of ", strings.Join(c.Choices, ", ")}, {"Default: ", c.Default},
	} {
		if note[1] != "" {
			all = append(all, note[0]+note[1])
		}
	}
	return strings.Join(all, ". ")
}
