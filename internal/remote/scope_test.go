package remote

import (
	"slices"
	"testing"

	"eim/internal/model"
)

// A table that is shared by mistake leaks, and one that no tie reaches is never copied.
func TestScopeOfTheCRM(t *testing.T) {
	m := model.CRM()
	s := newScope(m, m.Table("S_BU"))
	reached := []*model.Table{s.organizations}
	for i := 0; i < len(reached); i++ {
		for _, tie := range s.outOf[reached[i]] {
			if to := tie.to[0].Table; !slices.Contains(reached, to) {
				reached = append(reached, to)
			}
		}
	}
	var shared []string
	for _, table := range m.Tables {
		if !s.limited[table] {
			shared = append(shared, table.Name)
		} else if !slices.Contains(reached, table) {
			t.Errorf("no row of %s can belong to an organization", table.Name)
		}
	}
	if want := []string{"S_LST_OF_VAL", "S_PROD_LN"}; !slices.Equal(shared, want) {
		t.Errorf("the shared tables are %v, want %v", shared, want)
	}
}
