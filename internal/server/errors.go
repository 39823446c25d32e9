package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/dustin/go-humanize"

	"eim"
	"eim/internal/auth"
	"eim/internal/queue"
)

// Explain returns the status and the words in which to tell a client of an error. One that
// is not the client's doing goes to the log instead.
func (s *Server) Explain(err error) (status int, message string) {
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge,
			fmt.Sprintf("the upload is larger than %s, this server's limit (--max-upload)", humanize.IBytes(uint64(large.Limit)))
	}
	if known, ok := errors.AsType[huma.StatusError](err); ok {
		return known.GetStatus(), known.Error()
	}
	_, invalid := errors.AsType[*eim.OptionError](err)
	switch {
	case errors.Is(err, auth.ErrForbidden):
		return http.StatusForbidden, err.Error()
	case errors.Is(err, queue.ErrNotFound), errors.Is(err, eim.ErrNoTask):
		return http.StatusNotFound, err.Error()
	case errors.Is(err, queue.ErrOver), errors.Is(err, queue.ErrNotOurs):
		return http.StatusConflict, err.Error()
	case invalid, errors.Is(err, auth.ErrInvalid):
		return http.StatusUnprocessableEntity, err.Error()
	case errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable, "the request was cut short"
	}
	s.options.Log.Error("a request failed", "error", err)
	return http.StatusInternalServerError, "the request failed; the server's log says why"
}

// Fail answers a request with an error.
func (s *Server) Fail(w http.ResponseWriter, err error) {
	status, message := s.Explain(err)
	refuse(w, status, message)
}

// refuse answers as the API does, in the form of RFC 9457.
func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, message)) // Only a client that has gone can fail it.
}
