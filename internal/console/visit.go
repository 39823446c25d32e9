package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"

	"github.com/a-h/templ"
	"golang.org/x/sync/semaphore"

	"eim"
	"eim/internal/auth"
	"eim/internal/model"
	"eim/internal/queue"
	"eim/internal/server"
	"eim/internal/store"
)

// heavyVisits is how many requests may read an upload or search a table at once. Each can take
// as much memory as a task.
const heavyVisits = 2

type console struct {
	*server.Server
	turns *semaphore.Weighted
}

func newConsole(s *server.Server) console { return console{s, semaphore.NewWeighted(heavyVisits)} }

// visit is one request, with the database as it is now.
type visit struct {
	console
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context
	db  *eim.DB
}

// route answers a failure with the page or the message that shown makes of it.
func (c console) route(pattern string, role auth.Role, work func(*visit) error, shown func(message string) templ.Component) {
	c.Handle(pattern, role, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{console: c, w: w, r: r, ctx: r.Context()}
		var err error
		if v.db, err = c.Queue.DB(v.ctx); err == nil {
			err = work(v)
		}
		if doubt, ok := errors.AsType[*eim.SpellingDoubt](err); ok {
			v.render(http.StatusUnprocessableEntity, question(doubt))
		} else if errors.Is(err, store.ErrTransient) {
			v.render(http.StatusServiceUnavailable, shown("The database is busy, perhaps with a task. Try again in a moment."))
		} else if err != nil {
			status, message := c.Explain(err)
			v.render(status, shown(message))
		}
	}))
}

func (v *visit) render(status int, content templ.Component) {
	templ.Handler(content, templ.WithStatus(status)).ServeHTTP(v.w, v.r)
}

func (c console) page(path string, role auth.Role, page func(*visit) (templ.Component, error)) {
	c.route("GET "+path, role, func(v *visit) error {
		content, err := page(v)
		if err == nil {
			v.render(http.StatusOK, content)
		}
		return err
	}, errorPage)
}

// action adds a POST, whose handler returns the address of the next page.
func (c console) action(path string, role auth.Role, act func(*visit) (string, error)) {
	c.route("POST "+path, role, func(v *visit) error {
		// A form that is cut short must not pass for one with empty fields.
		if err := v.r.ParseForm(); err != nil {
			return invalidf("the form cannot be read: %w", err)
		}
		next, err := act(v)
		if err == nil {
			v.w.Header().Set("Location", next)
			v.w.WriteHeader(http.StatusNoContent)
		}
		return err
	}, refusal)
}

func (c console) download(path string, write func(*visit, *attachment) error) {
	c.route("GET "+path, auth.Viewer, func(v *visit) error {
		file := &attachment{w: v.w}
		err := write(v, file)
		if err != nil && file.begun {
			panic(http.ErrAbortHandler) // Only a broken connection tells that the file is not whole.
		}
		return err
	}, errorPage)
}

// attachment becomes the answer with its first byte, so that an earlier error is still a page.
type attachment struct {
	w     http.ResponseWriter
	name  string
	begun bool
}

func (a *attachment) Write(data []byte) (int, error) {
	if !a.begun {
		a.begun = true
		a.w.Header().Set("Content-Type", "application/octet-stream")
		a.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": a.name}))
	}
	return a.w.Write(data)
}

// invalid marks an error as one about what the user gave, which is shown to them.
func invalid(err error) error {
	if err == nil {
		return nil
	}
	return &eim.OptionError{Err: err}
}

func invalidf(format string, args ...any) error { return invalid(fmt.Errorf(format, args...)) }

func (v *visit) text(name string) string { return v.r.FormValue(name) }

func (v *visit) checked(name string) bool { return v.text(name) != "" }

// number is 0 for a parameter that is missing, or is no count.
func (v *visit) number(name string) int {
	n, _ := strconv.ParseUint(v.text(name), 10, 62)
	return int(n)
}

func (v *visit) iface(name string) (*model.Interface, error) {
	iface, err := v.db.Model().Interface(name)
	return iface, invalid(err)
}

// submit queues work, and returns the address of its task.
func (v *visit) submit(work queue.Work) (string, error) {
	t, err := v.Queue.Submit(v.ctx, server.UserOf(v.ctx), work)
	return taskURL(t.Task), err
}

func uploadTo(page string) func(*visit) (string, error) {
	return func(v *visit) (string, error) {
		file, err := v.Upload(v.w, v.r)
		return page + url.PathEscape(file.ID), err
	}
}

// readUpload lets read have the file that the address names. Its error is about that file.
func (v *visit) readUpload(read func(name string, content io.Reader) error) (queue.File, error) {
	if err := v.turns.Acquire(v.ctx, 1); err != nil {
		return queue.File{}, err
	}
	defer v.turns.Release(1)
	file, content, err := v.Queue.OpenFile(v.ctx, server.UserOf(v.ctx), v.r.PathValue("file"))
	if err != nil {
		return file, err
	}
	defer content.Close()
	return file, invalid(read(file.Name, content))
}

func mayAct(ctx context.Context) bool { return server.UserOf(ctx).Is(auth.Operator) }
