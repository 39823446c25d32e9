package bench

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

const (
	organizations = 20
	positions     = 500
	// changedEvery makes one account in twenty differ in a reload.
	changedEvery = 20

	accountHeader = "PARTY_UID,NAME,LOC,ACCNT_BU,MAIN_PH_NUM,URL,CUST_STAT_CD," +
		"ADDR_NAME,ADDR,CITY,ZIPCODE,COUNTRY,POSTN_NAME,POSTN_DIVN,POSTN_LOC"
)

var (
	syllables = strings.Fields("al ben cor dal en far gol han is jun kel lor mar nov or pel quin ros sil tor ul ven wes yar zen")
	trades    = strings.Fields("Freight Foods Energy Textiles Software Metals Optics Paper")
	cities    = strings.Fields("Lyon Leeds Austin Osaka Zürich Porto Gdańsk Perth Toronto Pune")
	countries = strings.Fields("France UK USA Japan Switzerland Portugal Poland Australia Canada India")
	statuses  = strings.Fields("Active Inactive Prospect")
)

func organization(n int) []string { return []string{fmt.Sprintf("Region %02d", n)} }

func position(n int) []string {
	return []string{fmt.Sprintf("Sales Representative %03d", n), organization(n % organizations)[0], "INTERNAL"}
}

// account is the same for the same n, and its name falls anywhere in the alphabet.
func account(n int) []string { return accountOf(n, false) }

// reloadedAccount is account, but now and then with a new phone number and street.
func reloadedAccount(n int) []string { return accountOf(n, n%changedEvery == 0) }

func accountOf(n int, changed bool) []string {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	pick := func(words []string) string { return words[random.IntN(len(words))] }
	word := func() string {
		w := pick(syllables) + pick(syllables) + pick(syllables)
		return strings.ToUpper(w[:1]) + w[1:]
	}
	brand, place, phone, house := word(), random.IntN(len(cities)), random.IntN(9_000_000), 1+random.IntN(900)
	if changed {
		phone, house = phone+1, house+1
	}
	return append([]string{
		fmt.Sprintf("ACC-%08d", n), fmt.Sprintf("%s %s %d", brand, pick(trades), n), cities[place],
		organization(random.IntN(organizations))[0], fmt.Sprintf("+1 555 %07d", phone),
		"https://" + strings.ToLower(brand) + ".example", pick(statuses),
		"Head office", fmt.Sprintf("%d %s Street", house, word()), cities[place], fmt.Sprintf("%05d", random.IntN(100_000)), countries[place],
	}, position(random.IntN(positions))...)
}

// WriteCSV writes a file in the site's folder, with the rows numbered from first up to end.
func (s *Site) WriteCSV(name, header string, first, end int, row func(n int) []string) error {
	file, err := os.Create(filepath.Join(s.Dir, name))
	if err != nil {
		return err
	}
	defer file.Close()
	w := csv.NewWriter(file)
	_ = w.Write(strings.Split(header, ",")) // Error reports any failure.
	for n := first; n < end; n++ {
		_ = w.Write(row(n))
	}
	w.Flush()
	if err := w.Error(); err != nil {
		return err
	}
	return file.Sync()
}
