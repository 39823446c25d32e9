// Package server is eim over HTTP: the API under /api/v1, sign-in, health and metrics. It
// guards every route by role, and leaves the work, and the rules on it, to the queue.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"eim/internal/auth"
	"eim/internal/queue"
)

// DefaultMaxUpload is the size in bytes of the largest upload.
const DefaultMaxUpload = 1 << 30

// Options qualify a server. A zero takes the default.
type Options struct {
	MaxUpload int64
	// Secure says that browsers come over HTTPS, even if a proxy ends it.
	Secure  bool
	Version string
	Log     *slog.Logger
}

// Anyone is the role of a route that needs no credential.
const Anyone auth.Role = ""

// Route is a pattern of [http.ServeMux], with the role that it takes.
type Route struct {
	Pattern string
	Role    auth.Role
}

// Server answers HTTP requests for one database.
type Server struct {
	Queue   *queue.Queue
	Keeper  *auth.Keeper
	Metrics *Metrics

	options Options
	mux     *http.ServeMux
	routes  []Route
	origins *http.CrossOriginProtection
	// stopping ends when the server begins to shut down.
	stopping context.Context
	stop     func()
}

// New returns a server with the API in place. Add pages to it with Handle.
func New(q *queue.Queue, options Options) *Server {
	options.MaxUpload = cmp.Or(options.MaxUpload, DefaultMaxUpload)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	s := &Server{
		Queue: q, Keeper: auth.New(q.Shared()), Metrics: newMetrics(q),
		options: options, mux: http.NewServeMux(), origins: http.NewCrossOriginProtection(),
	}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.Handle("GET /healthz", Anyone, http.HandlerFunc(s.health))
	s.Handle("GET /metrics", auth.Viewer, s.Metrics.handler())
	s.addSignIn()
	s.addAPI()
	return s
}

// Handle adds a route for users who have the role. The handler learns who from [UserOf].
// A route that changes anything must not be a GET, which any site can make a browser send.
func (s *Server) Handle(pattern string, role auth.Role, handler http.Handler) {
	s.routes = append(s.routes, Route{pattern, role})
	s.mux.Handle(pattern, handler)
}

// Routes lists every route.
func (s *Server) Routes() []Route { return slices.Clone(s.routes) }

// MaxUpload is the size in bytes of the largest upload.
func (s *Server) MaxUpload() int64 { return s.options.MaxUpload }

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Second)
	defer cancel()
	if _, err := s.Queue.Workers(ctx); err != nil {
		s.options.Log.Warn("the health check failed", "error", err)
		refuse(w, http.StatusServiceUnavailable, "the database does not answer")
		return
	}
	fmt.Fprintln(w, "ok")
}

// Serve answers requests until ctx ends, and then gives those under way grace to finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener, grace time.Duration) error {
	server := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       patience,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.options.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.stop()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
