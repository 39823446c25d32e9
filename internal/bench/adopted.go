package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"eim/internal/store"
)

// The shop's customers and products are those of peers/shop.schema.sql. With its lines, an order
// is five base rows, as an account is.
const (
	shopCustomers = 20_000
	shopProducts  = 5_000
	linesPerOrder = 4
)

// adoptedScenarios load orders and their lines into an application's schema, which declares its
// foreign keys and has identity ids.
func adoptedScenarios() []Scenario {
	return []Scenario{{
		Name: "postgres-adopted", Product: store.PostgreSQL,
		Prepare: inTurn(peer("shop.schema.sql", "", ""), eim("adopt", "-o", "shop.yaml"), eim("init", "--model", "shop.yaml"), orderFiles),
		Sides: []Side{
			{"eim import", inTurn(eim("import", "purchase", "purchases.csv"), eim("import", "purchase_line", "lines.csv"))},
			{"hand SQL", peer("shop.postgres.sql", "", "")},
		},
		Checks: []string{
			`SELECT number, email, placed, state, remark FROM purchase JOIN customer ON customer.id = customer_id`,
			`SELECT number, line, sku, quantity, price
			FROM purchase_line JOIN purchase ON purchase.id = purchase_id JOIN product ON product.id = product_id`,
		},
	}}
}

func orderFiles(_ context.Context, s *Site) error {
	return errors.Join(
		s.WriteCSV("purchases.csv", "number,customer_email,placed,state,remark", 0, s.Rows, order),
		s.WriteCSV("lines.csv", "purchase_number,line,product_sku,quantity,price", 0, s.Rows*linesPerOrder, orderLine))
}

func orderNumber(n int) string { return fmt.Sprintf("PO-%08d", n) }

func order(n int) []string {
	random := rand.New(rand.NewPCG(2, uint64(n)))
	placed := time.Date(2024, time.January, 1+random.IntN(700), 0, 0, 0, 0, time.UTC)
	return []string{
		orderNumber(n), fmt.Sprintf("buyer%d@shop.example", 1+random.IntN(shopCustomers)), placed.Format(time.DateOnly),
		[]string{"open", "paid", "shipped"}[random.IntN(3)], "Deliver to " + cities[random.IntN(len(cities))],
	}
}

func orderLine(n int) []string {
	random := rand.New(rand.NewPCG(3, uint64(n)))
	return []string{
		orderNumber(n / linesPerOrder), strconv.Itoa(1 + n%linesPerOrder), fmt.Sprintf("SKU-%d", 1+random.IntN(shopProducts)),
		strconv.Itoa(1 + random.IntN(20)), fmt.Sprintf("%d.%02d", random.IntN(500), random.IntN(100)),
	}
}
