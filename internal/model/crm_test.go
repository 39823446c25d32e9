package model_test

import (
	"slices"
	"strings"
	"testing"

	"eim/internal/model"
	"eim/internal/value"
)

func TestCRMIsConsistent(t *testing.T) {
	m := model.CRM()
	checkConsistent(t, m)
	for _, i := range m.Interfaces {
		if strings.HasPrefix(i.Name, "EIM_S_") {
			t.Errorf("%s was derived, as no interface table maps its base table", i.Name)
		}
	}
	for _, table := range m.Tables {
		for _, c := range table.Columns {
			if c.Picklist != nil && c.Picklist.Type != "" && !hasRow(m.Lists.Type, value.Value(c.Picklist.Type)) {
				t.Errorf("the picklist of %s has no values", c)
			}
			for _, row := range table.Seed {
				if c.Reference != nil && row[c.Index].Given() && !hasRow(c.Reference.To[0], row[c.Index]) {
					t.Errorf("%s of a seed row refers to nothing", c)
				}
			}
		}
	}
}

func hasRow(c *model.Column, v value.Value) bool {
	return slices.ContainsFunc(c.Table.Seed, func(row value.Row) bool { return row[c.Index] == v })
}

func TestCRMHasTheColumnsThatLoadScriptsFill(t *testing.T) {
	for name, columns := range map[string]string{
		"EIM_ACCOUNT": `PARTY_UID PARTY_TYPE_CD PARTY_NAME NAME LOC ACCNT_BU ACCNT_BI PAR_ACCNT_NAME VIS_BU ADDR_NAME ACC_PR_ADDR
			ACC_PR_BL_ADDR POSTN_NAME POSTN_DIVN POSTN_LOC POSTN_BU ACC_PR_POSTN PP_START_DT CONFLICT_ID CREATED LAST_UPD_BY
			T_PARTY__STA T_ACCNTPOST__STA T_ADDR_ORG__STA T_CTLGCATORG__STA T_ORG_BU__STA T_ORG_EXT__RID T_ORG_REL__STA T_PARTY_PER__STA`,
		"EIM_CONTACT":     "NAME CON_PERSON_UID CON_BU CON_BI CB_BU CB_BI DEPT_ACCNT_NAME CLINT_ACCNT_BU PP_REF_FLG CON_PR_PER_ADDR CON_PTSHPCONTACTFL",
		"EIM_CONTACT1":    "PARTY_UID CON_PERSON_UID CON_PRIV_FLG PC_ACTIVE_FLG PC_ROW_STATUS PC_POSTN_DIVN PC_POSTN_BI",
		"EIM_POSITION":    "NAME POS_NAME POS_ORG_BI PAR_PARTY_UID PAR_POSTN_BI PP_REFERENCE_FLG EMP_START_DT POSINICRETRORUNFLG",
		"EIM_EMPLOYEE":    "NAME PARTY_NAME LOGIN EMP_LOGIN VIS_BU VIS_BI RESP_NAME RESP_BI PP_REFERENCE_FLG CON_PR_HELD_POSTN EMP_CPFINALAPPRFLG",
		"EIM_LST_OF_VAL":  "LOV_TYPE LOV_NAME LOV_VAL LOV_LANG_ID LOV_BI LOV_WEIGHTINGFACTO PAR_TYPE PAR_SUB_TYPE PAR_BI",
		"EIM_SR_DTL":      "SR_SR_NUM SR_BU ATT_FILE_NAME ATT_FILE_EXT",
		"EIM_ORDER":       "BL_ACCNT_NAME BL_ACCNT_LOC BL_ACCNT_BI BL_ADDR_NAME T_ORDERITEM__EXS",
		"EIM_AGREEMENT":   "AGR_NAME AGR_REV_NUM AGR_BU AGR_STAT_CD TARGET_ACCNT_NAME T_DOC_AGREE__EXS",
		"EIM_FN_ASSET1":   "AST_ASSET_NUM AST_NAME AST_REF_NUMBER_1 T_ASSET__EXS",
		"EIM_PROD_INT1":   "PROD_NAME PROD_PR_PROD_LN",
		"EIM_PROD_INT_UK": "PROD_NAME INTEGRATION_ID",
	} {
		staged := model.Names(interfaceOf(t, model.CRM(), name).Staging.Table.Columns)
		for _, column := range strings.Fields(columns) {
			equal(t, name+" has "+column, slices.Contains(staged, column), true)
		}
	}
}

func TestCRMRequiresLittle(t *testing.T) {
	for entity, want := range map[string]string{
		"accounts": "NAME", "organizations": "BU_NAME", "contacts": "CON_PERSON_UID CON_LAST_NAME",
		"positions": "POS_NAME POS_ORG_NAME", "products": "PROD_NAME", "opportunities": "OPTY_NAME",
		"addresses": "ACCNT_NAME", "EIM_ORG_EXT_UK": "INTEGRATION_ID",
	} {
		required := slices.DeleteFunc(slices.Clone(interfaceOf(t, model.CRM(), entity).Fields), func(f *model.Field) bool { return !f.Required })
		equal(t, entity, strings.Join(model.FieldNames(required), " "), want)
	}
}

func TestATeamMemberIsFoundOverThreeHops(t *testing.T) {
	m := model.CRM()
	accounts := interfaceOf(t, m, "accounts")
	team := accounts.Field("POSTN_NAME").Mapping
	equal(t, "owner", team.Owner.Columns[0].String(), "S_ACCNT_POSTN.OU_EXT_ID")
	equal(t, "a link table's conflict", team.Conflict, nil)
	equal(t, "flag", team.Primaries[0].Field.Name, "ACC_PR_POSTN")
	equal(t, "primary holds", team.Primaries[0].Primary.Value.String(), "S_ACCNT_POSTN.POSITION_ID")

	position := team.Links[0]
	equal(t, "position's conflict", position.Conflict.Name, "POSTN_NAME_CONFLICT_ID")
	division := position.Links[0]
	equal(t, "division", strings.Join(model.FieldNames(division.Fields()), " "), "POSTN_DIVN POSTN_LOC POSTN_BU POSTN_BI")
	organization := division.Links[0]
	equal(t, "id field", organization.ID.Role, model.RoleID)
	equal(t, "default organization", organization.Reference.Default(), "0-R9NH")
}

func TestOneNameMakesAnOrganizationAndItsDivision(t *testing.T) {
	i := interfaceOf(t, model.CRM(), "EIM_BU")
	division := i.Main[1]
	equal(t, "finds", division.Finds, false)
	equal(t, "shared field", division.Values[0].Field, i.Target.Values[0].Field)
	equal(t, "site", division.Defaults[division.Table.Column("LOC")], "INTERNAL")
}

func TestStagingKeepsBadValuesAsTyped(t *testing.T) {
	accounts := interfaceOf(t, model.CRM(), "accounts")
	for field, want := range map[string]string{"NAME": "text", "ACTIVE_FLG": "text", "ANNUAL_REVN": "decimal", "CUST_SINCE_DT": "date"} {
		equal(t, field, accounts.Field(field).Staged.Type.String(), want)
	}
	equal(t, "indexes", len(accounts.Staging.Table.AllIndexes()), 0)
	equal(t, "a file's content", interfaceOf(t, model.CRM(), "attachments").Field("ATT_FILE_CONTENT"), nil)
}

func TestCRMLoadOrder(t *testing.T) {
	names := strings.Fields(order(model.CRM()))
	want := strings.Fields("BU LST_OF_VAL POSITION ACCOUNT PROD_INT CONTACT EMPLOYEE OPTY QUOTE ORDER")
	got := slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(want, name) })
	equal(t, "order", strings.Join(got, " "), strings.Join(want, " "))
}
