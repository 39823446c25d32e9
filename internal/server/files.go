package server

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"eim/internal/queue"
)

// Upload keeps the file that a request carries, without holding it in memory: the whole
// body, named by the parameter "name", or else the first file of a form.
func (s *Server) Upload(w http.ResponseWriter, r *http.Request) (queue.File, error) {
	// A form has some room for what surrounds its file.
	const formRoom = 16 << 10
	limit := s.options.MaxUpload
	if r.ContentLength > limit+formRoom {
		return queue.File{}, &http.MaxBytesError{Limit: limit}
	}
	name, content := r.URL.Query().Get("name"), r.Body
	r.Body = http.MaxBytesReader(w, r.Body, limit+2*formRoom)
	if form, err := r.MultipartReader(); err == nil {
		for found := false; !found; {
			part, err := form.NextPart()
			if err != nil {
				return queue.File{}, huma.Error400BadRequest("the form holds no file")
			}
			if found = part.FileName() != ""; found {
				name, content = cmp.Or(name, part.FileName()), part
			}
		}
	}
	if name == "" {
		return queue.File{}, huma.Error422UnprocessableEntity("name the file, as in ?name=accounts.csv")
	}
	return s.Queue.Upload(r.Context(), UserOf(r.Context()), name, clientReader{http.MaxBytesReader(w, content, limit)})
}

// clientReader tells the client's failures from those of the storage.
type clientReader struct{ io.Reader }

func (c clientReader) Read(data []byte) (int, error) {
	n, err := c.Reader.Read(data)
	if _, large := errors.AsType[*http.MaxBytesError](err); err != nil && !large && !errors.Is(err, io.EOF) {
		err = huma.Error400BadRequest("the upload broke off: " + err.Error())
	}
	return n, err
}

// Download answers with a file that a task made. A browser saves it, and never shows it.
func (s *Server) Download(w http.ResponseWriter, r *http.Request, task int64, output queue.Output) {
	file, content, err := s.Queue.OpenOutput(r.Context(), task, output)
	if err != nil {
		s.Fail(w, err)
		return
	}
	defer content.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	w.Header().Set("Content-Length", strconv.FormatInt(file.Size, 10))
	_, _ = io.Copy(w, content) // A client can tell by the length that the file is not whole.
}
