package server

import (
	"context"
	"crypto/sha256"
	_ "embed" // For the sign-in page.
	"encoding/base64"
	"errors"
	"html"
	"io"
	"net/http"
	"slices"
	"strings"

	"eim/internal/auth"
)

// signInPage carries its own style, as nothing else is served before sign-in.
//
//go:embed signin.html
var signInPage string

func (s *Server) addSignIn() {
	s.Handle("GET /signin", Anyone, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A program that only checks the link must not use it up.
		if code := r.URL.Query().Get("code"); code != "" && r.Method == http.MethodGet {
			s.signIn(w, r, auth.Link, code, "That link has been used, or has expired.")
			return
		}
		s.askToSignIn(w, r, "")
	}))
	s.Handle("POST /signin", Anyone, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, 4<<10)
		s.signIn(w, r, auth.Token, strings.TrimSpace(r.PostFormValue("token")), "That token is unknown, expired or revoked.")
	}))
	s.Handle("POST /signout", auth.Viewer, http.HandlerFunc(s.signOut))
}

// SignInLink is the address at which a link's secret signs a browser in.
func SignInLink(base, secret string) string {
	return strings.TrimSuffix(base, "/") + "/signin?code=" + secret
}

// FirstLink returns the secret of a link for the first admin, or "" if there is an admin
// who has a token or has signed in.
func (s *Server) FirstLink(ctx context.Context) (string, error) {
	credentials, err := s.Keeper.List(ctx)
	if err != nil || slices.ContainsFunc(credentials, func(c auth.Credential) bool { return c.Role == auth.Admin && c.Kind != auth.Link }) {
		return "", err
	}
	return s.Keeper.Issue(ctx, auth.Link, auth.User{Name: "admin", Role: auth.Admin}, auth.LinkLife)
}

// cookieName differs for each database, as browsers share cookies between a host's ports.
func (s *Server) cookieName() string { return "eim_session_" + s.Queue.Shared().Name }

func (s *Server) setCookie(w http.ResponseWriter, secret string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookieName(), Value: secret, Path: "/", MaxAge: seconds,
		HttpOnly: true, Secure: s.options.Secure, SameSite: http.SameSiteLaxMode,
	})
}

func (s *Server) signIn(w http.ResponseWriter, r *http.Request, kind auth.Kind, secret, refusal string) {
	session, err := s.Keeper.SignIn(r.Context(), kind, secret)
	switch {
	case errors.Is(err, auth.ErrUnknown):
		s.askToSignIn(w, r, refusal)
	case err != nil:
		s.Fail(w, err)
	default:
		s.setCookie(w, session, int(auth.SessionLife.Seconds()))
		http.Redirect(w, r, "/", http.StatusSeeOther)
	}
}

func (s *Server) signOut(w http.ResponseWriter, r *http.Request) {
	if cookie, err := r.Cookie(s.cookieName()); err == nil {
		if err := s.Keeper.SignOut(r.Context(), cookie.Value); err != nil {
			s.Fail(w, err)
			return
		}
	}
	s.setCookie(w, "", -1)
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// askToSignIn answers 401: with a form to a browser, and with advice to a program.
func (s *Server) askToSignIn(w http.ResponseWriter, r *http.Request, notice string) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="eim"`)
	if !strings.Contains(r.Header.Get("Accept"), "text/html") {
		refuse(w, http.StatusUnauthorized, "send a valid token as `Authorization: Bearer TOKEN`; `eim token create NAME` makes one")
		return
	}
	_, style, _ := strings.Cut(signInPage, "<style>")
	style, _, _ = strings.Cut(style, "</style>")
	sum := sha256.Sum256([]byte(style))
	w.Header().Set("Content-Security-Policy",
		strings.Replace(contentPolicy, "style-src 'self'", "style-src 'sha256-"+base64.StdEncoding.EncodeToString(sum[:])+"'", 1))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(http.StatusUnauthorized)
	_, _ = io.WriteString(w, strings.Replace(signInPage, "{notice}", html.EscapeString(notice), 1))
}
