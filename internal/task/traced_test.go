package task

import "testing"

func TestLoggedSQLHoldsNoValues(t *testing.T) {
	const sql = `UPDATE "it's 1" SET X_2 = 'o''secret',  PIN = 12.5
		WHERE A = $1 AND B = E'a\\b' || '"' || 'hidden'`
	const want = `UPDATE "it's 1" SET X_2 = ?, PIN = ? WHERE A = $1 AND B = E? || ? || ?`
	if got := withoutLiterals(sql); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
