// Package sample generates the small CRM files of the demo. They are the same each time.
package sample

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// The rows in each file.
const (
	Accounts      = 120
	Products      = 6
	Contacts      = 480
	Opportunities = 1200
)

// The flaws of opportunities.csv.
const (
	// Misspelled rows have WrongProduct for RightProduct.
	Misspelled   = 40
	WrongProduct = "PumpPro"
	RightProduct = "Pump Pro"
	// BadAmounts rows have NoAmount where a number belongs.
	BadAmounts = 5
	NoAmount   = "tbd"
	// Orphans rows name an account that is in no file.
	Orphans = 1
)

var (
	places    = strings.Fields("Alder Basalt Cedar Dune Estuary Fjord Granite Harbour Inlet Juniper Kestrel Lagoon")
	trades    = strings.Fields("Bakeries Cables Dairies Foundry Glassworks Logistics Mills Orchards Textiles Holdings")
	cities    = strings.Fields("Lyon Osaka Leeds Austin Porto Nairobi Zürich Pune")
	products  = [Products]string{"Pump Basic", RightProduct, "Valve Kit", "Flow Meter", "Filter Set", "Service Plan"}
	firsts    = strings.Fields("Ana Ben Chloé Dev Emi Femi Greta Hugo")
	lasts     = strings.Fields("North South East West Hill Dale Brook Field")
	statuses  = strings.Fields("Active Active Prospect Inactive")
	stages    = strings.Fields("Prospecting Engaging Negotiating Won Lost")
	firstDate = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)
)

// Write puts accounts.csv, products.csv, contacts.csv and opportunities.csv in dir.
func Write(dir string) error {
	random := rand.New(rand.NewPCG(1, 2))
	for _, f := range []struct {
		name, header string
		rows         int
		row          func(*rand.Rand, int) []string
	}{
		{"accounts.csv", "Name,Parent,Cust Stat Cd,Emp Count,Addr,City", Accounts, account},
		{"products.csv", "Prod Name,Prod List Price", Products, product},
		{"contacts.csv", "Con Person Uid,Con Fst Name,Con Last Name,Dept Accnt Name", Contacts, contact},
		{"opportunities.csv", "Opty Name,Opty Accnt Name,Con Person Uid,Prod Name,Opty Stage Cd,Opty Sum Revn Amt,Opty Close Dt", Opportunities, opportunity},
	} {
		rows := [][]string{strings.Split(f.header, ",")}
		for i := range f.rows {
			rows = append(rows, f.row(random, i))
		}
		var text bytes.Buffer
		if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, f.name), text.Bytes(), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func pick(random *rand.Rand, from []string) string { return from[random.IntN(len(from))] }

func accountName(i int) string { return places[i/len(trades)] + " " + trades[i%len(trades)] }

func contactID(i int) string { return fmt.Sprintf("contact%d@example.com", i+1) }

// account makes each place's holding company the parent of the accounts that come before it.
func account(random *rand.Rand, i int) []string {
	parent := ""
	if holding := i - i%len(trades) + len(trades) - 1; holding != i {
		parent = accountName(holding)
	}
	return []string{
		accountName(i), parent, pick(random, statuses), strconv.Itoa(5 + random.IntN(2000)),
		fmt.Sprintf("%d %s Road", 1+random.IntN(200), pick(random, places)), pick(random, cities),
	}
}

func product(_ *rand.Rand, i int) []string {
	return []string{products[i], fmt.Sprintf("%d.50", 120*(i+1))}
}

func contact(random *rand.Rand, i int) []string {
	return []string{contactID(i), pick(random, firsts), pick(random, lasts), accountName(i % Accounts)}
}

func opportunity(random *rand.Rand, i int) []string {
	account, product, amount := accountName(i%Accounts), pick(random, products[:]), strconv.Itoa(500+random.IntN(50_000))
	switch {
	case i%(Opportunities/Misspelled) == 7:
		product = WrongProduct
	case i%(Opportunities/BadAmounts) == 11:
		amount = NoAmount
	case i%(Opportunities/Orphans) == 100:
		account = "Zenith Aviation"
	}
	return []string{
		fmt.Sprintf("Deal %04d", i+1), account, contactID(i % Contacts), product, pick(random, stages), amount,
		firstDate.AddDate(0, 0, random.IntN(365)).Format(time.DateOnly),
	}
}
