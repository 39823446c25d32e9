package server

import (
	"context"
	"net/http"
	"time"

	"eim/internal/auth"
)

type tokenRequest struct {
	auth.User
	Days int `json:"days,omitempty" minimum:"0" maximum:"36500" doc:"How long the token lasts; for ever by default"`
}

type newToken struct {
	auth.User
	Token string `json:"token" doc:"The secret, which cannot be had again"`
}

type named struct {
	Name string `path:"name"`
}

func (a *api) addTokens() {
	add(a, operation("get-user", "GET /user", auth.Viewer, "Say whose token this is"),
		func(ctx context.Context, _ *struct{}) (auth.User, error) { return UserOf(ctx), nil })
	add(a, operation("list-tokens", "GET /tokens", auth.Admin, "List tokens, links and sessions"),
		func(ctx context.Context, _ *struct{}) ([]auth.Credential, error) { return a.Keeper.List(ctx) })
	add(a, answering(http.StatusCreated, operation("create-token", "POST /tokens", auth.Admin, "Make a token")),
		func(ctx context.Context, in *struct{ Body tokenRequest }) (newToken, error) {
			secret, err := a.Keeper.Issue(ctx, auth.Token, in.Body.User, time.Duration(in.Body.Days)*24*time.Hour)
			return newToken{in.Body.User, secret}, err
		})
	addAction(a, operation("revoke-tokens", "DELETE /tokens/{name}", auth.Admin, "End every token, link and session of a name"),
		func(ctx context.Context, in *named) error {
			_, err := a.Keeper.Revoke(ctx, in.Name)
			return err
		})
}
