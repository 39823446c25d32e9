package bench

import "eim/internal/store"

var logging = eim("pref", "set", "transaction-logging", "true")

// logScenarios time what the transaction log costs an import, and a small sync.
func logScenarios(name string, product store.Product) []Scenario {
	imported := eim("import", "accounts", "accounts.csv")
	empty := inTurn(eim("init"), company, accountFiles(account))
	// Both sides run the same two programs.
	sides := []Side{
		{"eim import, logging on", inTurn(logging, imported)},
		{"eim import, logging off", inTurn(eim("pref", "set", "transaction-logging", "false"), imported)},
	}
	return []Scenario{{name + "-logged-load", product, empty, sides, accountChecks}, syncScenario(name, product)}
}
