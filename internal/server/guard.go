package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"eim/internal/auth"
)

// contentPolicy lets a page use only what this server serves, and nothing inline.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

type userKey struct{}

// UserOf returns who made the request that ctx belongs to.
func UserOf(ctx context.Context) auth.User {
	user, _ := ctx.Value(userKey{}).(auth.User)
	return user
}

func (s *Server) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	for name, text := range map[string]string{
		"Content-Security-Policy":      contentPolicy,
		"X-Content-Type-Options":       "nosniff",
		"Referrer-Policy":              "same-origin",
		"Cross-Origin-Resource-Policy": "same-origin",
		"Cache-Control":                "no-store",
	} {
		out.Header().Set(name, text)
	}
	w := &response{ResponseWriter: out, control: http.NewResponseController(out), status: http.StatusOK}
	_, pattern := s.mux.Handler(r)
	// A path that is no route is no secret from those who have signed in.
	route := Route{"other", auth.Viewer}
	if at := slices.IndexFunc(s.routes, func(route Route) bool { return route.Pattern == pattern }); at >= 0 {
		route = s.routes[at]
	}
	defer func(started time.Time) {
		_ = w.control.SetWriteDeadline(time.Now().Add(patience)) // This bounds the last flush.
		s.Metrics.answered(route.Pattern, w.status, time.Since(started))
	}(time.Now())

	if err := s.origins.Check(r); err != nil {
		refuse(w, http.StatusForbidden, "a request from another site is refused")
		return
	}
	user, err := s.admit(r, route)
	switch {
	case errors.Is(err, auth.ErrUnknown):
		s.askToSignIn(w, r, "")
	case err != nil:
		s.Fail(w, err)
	default:
		r = r.WithContext(context.WithValue(r.Context(), userKey{}, user))
		if r.Method == http.MethodGet || r.Method == http.MethodHead {
			// A look at a parameter would spool a multipart body of any size to the disk.
			r.Body = http.NoBody
		} else if r.Body != http.NoBody {
			r.Body = &body{ReadCloser: r.Body, control: w.control}
		}
		s.mux.ServeHTTP(w, r)
	}
}

func (s *Server) admit(r *http.Request, route Route) (user auth.User, err error) {
	if route.Role == Anyone {
		return user, nil
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		user, err = s.Keeper.Check(r.Context(), auth.Token, strings.TrimSpace(token))
	} else if cookie, missing := r.Cookie(s.cookieName()); missing == nil {
		user, err = s.Keeper.Check(r.Context(), auth.Session, cookie.Value)
	} else {
		err = auth.ErrUnknown
	}
	if err != nil {
		return user, err
	}
	return user, user.Need(route.Role, route.Pattern)
}

// patience is how long a client may send or take nothing. A large file has no other limit
// on its time.
const patience = time.Minute

// response notes the status, and gives each write its own deadline.
type response struct {
	http.ResponseWriter
	control *http.ResponseController
	status  int
}

func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *response) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(data []byte) (int, error) {
	_ = w.control.SetWriteDeadline(time.Now().Add(patience)) // A dead connection fails the write too.
	return w.ResponseWriter.Write(data)
}

// body gives each read its own deadline.
type body struct {
	io.ReadCloser
	control *http.ResponseController
	ended   bool
}

func (b *body) Read(data []byte) (int, error) {
	// After the body's end, a deadline that passed would cancel the request.
	if !b.ended {
		_ = b.control.SetReadDeadline(time.Now().Add(patience)) // A dead connection fails the read too.
	}
	n, err := b.ReadCloser.Read(data)
	b.ended = err != nil
	return n, err
}
