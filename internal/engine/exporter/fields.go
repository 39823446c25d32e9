package exporter

import (
	"slices"

	"eim/internal/job"
	"eim/internal/model"
)

// Fields lists the fields that ONLY and IGNORE leave to a process. The target's user key
// always stays, as does that of any other table with a column left.
func Fields(p *job.Process) []*model.Field {
	var chosen []*model.Field
	for _, m := range p.Interface.Mappings() {
		used := FieldsOf(m, p.UsesColumn)
		if len(used) > 0 || m == p.Interface.Target {
			chosen = slices.Concat(chosen, used, KeyFields(m))
		}
	}
	return slices.DeleteFunc(slices.Clone(p.Interface.Fields), func(f *model.Field) bool { return !slices.Contains(chosen, f) })
}

// KeyFields lists the fields that hold a mapping's user key.
func KeyFields(m *model.Mapping) []*model.Field {
	return FieldsOf(m, func(c *model.Column) bool { return c.InKey() || c == c.Table.System.Conflict })
}

// FieldsOf lists the fields that hold the wanted columns of a mapping. A primary flag holds
// the parent's pointer, and comes only with some other field of its child.
func FieldsOf(m *model.Mapping, wanted func(*model.Column) bool) []*model.Field {
	fields := boundFields(&m.Bindings, wanted)
	for _, flag := range m.Primaries {
		if len(fields) > 0 && wanted(flag.Primary.Column) {
			fields = append(fields, flag.Field)
		}
	}
	return fields
}

func boundFields(b *model.Bindings, wanted func(*model.Column) bool) []*model.Field {
	var fields []*model.Field
	for _, v := range b.Values {
		if wanted(v.Column) {
			fields = append(fields, v.Field)
		}
	}
	for _, link := range b.Links {
		if !wanted(link.Reference.Columns[0]) {
			continue
		}
		fields = append(fields, boundFields(&link.Bindings, anyColumn)...)
		if link.ID != nil {
			fields = append(fields, link.ID)
		}
	}
	if b.Conflict != nil && wanted(b.Conflict.Base) {
		fields = append(fields, b.Conflict)
	}
	return fields
}

func anyColumn(*model.Column) bool { return true }
