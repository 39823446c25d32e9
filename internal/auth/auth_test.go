package auth_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"eim/internal/auth"
	"eim/internal/dbtest"
	"eim/internal/schema"
	"eim/internal/serverdb"
	"eim/internal/store/connect"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestCredentials(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		ctx := t.Context()
		db := must(connect.Open(ctx, location, connect.Options{Create: true}))
		defer db.Close()
		must(schema.Init(ctx, db, nil, nil))
		shared := must(serverdb.Open(ctx, db, location))
		defer shared.Close()
		keeper, nightly := auth.New(shared), auth.User{Name: "nightly", Role: auth.Operator}
		refused := func(what string, kind auth.Kind, secret string) {
			t.Helper()
			if _, err := keeper.Check(ctx, kind, secret); !errors.Is(err, auth.ErrUnknown) {
				t.Errorf("%s: got %v, want a refusal", what, err)
			}
		}

		token := must(keeper.Issue(ctx, auth.Token, nightly, 0))
		if got := must(keeper.Check(ctx, auth.Token, token)); got != nightly {
			t.Errorf("the token belongs to %v", got)
		}
		for _, stored := range must(serverdb.Of[map[string]string](shared, "credential").List(ctx)) {
			for field, text := range stored {
				if strings.Contains(text, token[4:]) {
					t.Errorf("the secret is stored in %s", field)
				}
			}
		}
		refused("a token as a session", auth.Session, token)
		refused("an expired token", auth.Token, must(keeper.Issue(ctx, auth.Token, nightly, -time.Minute)))

		link := must(keeper.Issue(ctx, auth.Link, nightly, auth.LinkLife))
		refused("a link as a token", auth.Token, link)
		session := must(keeper.SignIn(ctx, auth.Link, link))
		must(keeper.Check(ctx, auth.Session, session))
		if _, err := keeper.SignIn(ctx, auth.Link, link); !errors.Is(err, auth.ErrUnknown) {
			t.Errorf("a link worked twice: %v", err)
		}

		other := must(keeper.Issue(ctx, auth.Token, auth.User{Name: "other", Role: auth.Viewer}, 0))
		if count := must(keeper.Revoke(ctx, "nightly")); count != 2 {
			t.Errorf("revoked %d credentials, want the token and the session", count)
		}
		refused("a revoked token", auth.Token, token)
		refused("a revoked session", auth.Session, session)
		must(keeper.Check(ctx, auth.Token, other))

		for _, user := range []auth.User{{Role: auth.Admin}, {Name: "a\nb", Role: auth.Admin}, {Name: "a", Role: "root"}} {
			if _, err := keeper.Issue(ctx, auth.Token, user, 0); !errors.Is(err, auth.ErrInvalid) {
				t.Errorf("%q: got %v, want a refusal", user, err)
			}
		}
	})
}
