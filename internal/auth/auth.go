// Package auth issues and checks credentials: tokens for programs, and one-time links and
// sessions for browsers. Each is a random secret, of which only a hash is stored.
package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"eim/internal/serverdb"
)

// Kind is a kind of credential.
type Kind string

// The kinds.
const (
	Token   Kind = "token"
	Link    Kind = "link"
	Session Kind = "session"
)

// How long links and sessions last.
const (
	LinkLife    = 24 * time.Hour
	SessionLife = 7 * 24 * time.Hour
)

var (
	// ErrUnknown reports a secret that was never issued, or is used up, expired or revoked.
	ErrUnknown = errors.New("the credential is unknown, expired or revoked")
	// ErrInvalid marks a name or a role that cannot be issued or revoked.
	ErrInvalid = errors.New("invalid user")
)

// Credential describes a secret without giving it away.
type Credential struct {
	User
	Kind    Kind      `json:"kind"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
}

type record struct {
	Credential
	Hash string `json:"hash"`
}

// Keeper keeps the credentials of one database.
type Keeper struct{ records serverdb.Collection[record] }

// New returns the keeper of db's credentials.
func New(db *serverdb.DB) *Keeper { return &Keeper{serverdb.Of[record](db, "credential")} }

// A secret has 130 random bits, so a fast hash without salt is enough. The kind is hashed
// too, so that no credential passes for another kind.
func hash(kind Kind, secret string) string {
	sum := sha256.Sum256([]byte(string(kind) + " " + secret))
	return hex.EncodeToString(sum[:])
}

// Issue makes a credential that lasts for life, or for ever if that is zero. Its secret
// cannot be had again.
func (k *Keeper) Issue(ctx context.Context, kind Kind, user User, life time.Duration) (secret string, err error) {
	if err := user.validate(); err != nil {
		return "", err
	}
	secret = "eim_" + strings.ToLower(rand.Text())
	r := record{Credential{User: user, Kind: kind, Created: time.Now().UTC().Truncate(time.Second)}, hash(kind, secret)}
	if life != serverdb.Forever {
		r.Expires = r.Created.Add(life)
	}
	return secret, errors.Join(k.records.Prune(ctx), k.records.Put(ctx, r.Hash, r, life))
}

func (u User) validate() error {
	const longest = 100
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError }
	if u.Name == "" || u.Name != strings.TrimSpace(u.Name) || utf8.RuneCountInString(u.Name) > longest || strings.ContainsFunc(u.Name, unprintable) {
		return fmt.Errorf("%w: a name is 1 to %d printable characters, with no space at either end", ErrInvalid, longest)
	}
	if !slices.Contains(Roles(), u.Role) {
		return fmt.Errorf("%w: there is no role %q; the roles are viewer, operator and admin", ErrInvalid, u.Role)
	}
	return nil
}

// Check returns the owner of a token or a session.
func (k *Keeper) Check(ctx context.Context, kind Kind, secret string) (User, error) {
	r, err := k.records.Get(ctx, hash(kind, secret))
	return r.User, unknown(err)
}

// SignIn exchanges a link, which it uses up, or a token, for the secret of a new session.
// The session does not outlast the token.
func (k *Keeper) SignIn(ctx context.Context, kind Kind, secret string) (string, error) {
	find := k.records.Get
	if kind == Link {
		find = k.records.Take
	}
	r, err := find(ctx, hash(kind, secret))
	if err != nil {
		return "", unknown(err)
	}
	life := SessionLife
	if kind != Link && !r.Expires.IsZero() {
		life = min(life, max(time.Until(r.Expires), time.Second))
	}
	return k.Issue(ctx, Session, r.User, life)
}

// SignOut ends a session.
func (k *Keeper) SignOut(ctx context.Context, secret string) error {
	return k.records.Delete(ctx, hash(Session, secret))
}

func unknown(err error) error {
	if errors.Is(err, serverdb.ErrNotFound) {
		return ErrUnknown
	}
	return err
}

// List returns the credentials that still work, by name and age.
func (k *Keeper) List(ctx context.Context) ([]Credential, error) {
	records, err := k.records.List(ctx)
	all := make([]Credential, len(records))
	for i, r := range records {
		all[i] = r.Credential
	}
	slices.SortFunc(all, func(a, b Credential) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Created.Compare(b.Created)) })
	return all, err
}

// Revoke ends every token, link and session of a name, and counts them.
func (k *Keeper) Revoke(ctx context.Context, name string) (int, error) {
	records, err := k.records.List(ctx)
	if err != nil {
		return 0, err
	}
	records = slices.DeleteFunc(records, func(r record) bool { return r.Name != name })
	if len(records) == 0 {
		return 0, fmt.Errorf("%w: %q has no token, link or session", ErrInvalid, name)
	}
	for _, r := range records {
		if err := k.records.Delete(ctx, r.Hash); err != nil {
			return 0, err
		}
	}
	return len(records), nil
}
