// Package console is eim in a browser: pages over the queue and the root package, for a person
// who has a spreadsheet and no terminal.
//
// A GET renders a page. A POST is an action, which console.js sends: its answer is either the
// next page's address, or a message to show in the form, which so keeps what was typed.
//
// The pages are .templ files. After changing one, run `go generate ./internal/console`, and
// commit the _templ.go file with it.
package console

//go:generate go run github.com/a-h/templ/cmd/templ@v0.3.1118 generate

import (
	"embed"
	"net/http"

	"eim/internal/auth"
	"eim/internal/server"
)

//go:embed assets
var assets embed.FS

// Mount adds the console's routes to a server.
func Mount(s *server.Server) {
	c := newConsole(s)
	s.Handle("GET /assets/{name}", auth.Viewer, http.FileServerFS(assets))

	c.page("/{$}", auth.Viewer, (*visit).home)
	c.action("/import", auth.Operator, uploadTo("/import/"))
	c.page("/import/{file}", auth.Operator, (*visit).mapping)
	c.action("/import/{file}", auth.Operator, (*visit).startImport)
	c.action("/mappings/{id}/forget", auth.Operator, (*visit).forgetMapping)

	c.page("/tasks", auth.Viewer, (*visit).history)
	c.page("/tasks/{id}", auth.Viewer, (*visit).task)
	c.action("/tasks/{id}/run", auth.Operator, (*visit).runAgain)
	c.action("/tasks/{id}/cancel", auth.Operator, (*visit).cancel)
	c.action("/tasks/{id}/undo", auth.Operator, (*visit).undo)

	c.page("/tasks/{id}/rows", auth.Viewer, (*visit).rows)
	c.download("/tasks/{id}/rows.csv", (*visit).downloadRows)
	c.action("/tasks/{id}/cells", auth.Operator, (*visit).fixCells)
	c.action("/tasks/{id}/values", auth.Operator, (*visit).fixValue)
	c.action("/tasks/{id}/retry", auth.Operator, (*visit).retry)

	c.page("/duplicates", auth.Viewer, (*visit).duplicates)
	c.action("/duplicates", auth.Operator, (*visit).merge)

	c.page("/jobs", auth.Viewer, (*visit).jobs)
	c.action("/jobs", auth.Operator, uploadTo("/jobs/"))
	c.page("/jobs/{file}", auth.Operator, (*visit).job)
	c.action("/jobs/{file}", auth.Operator, (*visit).startJob)

	c.page("/model", auth.Viewer, (*visit).model)
	c.page("/model/{table}", auth.Viewer, (*visit).table)
	c.download("/model/{table}/template.xlsx", (*visit).downloadTemplate)
	c.action("/model/{table}/export", auth.Operator, (*visit).export)

	c.page("/feeds", auth.Viewer, (*visit).feeds)
	c.action("/feeds", auth.Admin, (*visit).applyFeeds)
	c.action("/feeds/{name}/run", auth.Operator, (*visit).runFeed)
	c.action("/feeds/{name}/active", auth.Operator, (*visit).setFeedActive)
}
