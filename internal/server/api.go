package server

import (
	"cmp"
	"context"
	"net/http"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"eim/internal/auth"
)

const (
	apiRoot = "/api/v1"
	// largestRequest bounds a body of JSON. Files are uploads.
	largestRequest = 1 << 20
)

// api is the server as huma sees it.
type api struct {
	*Server
	huma huma.API
}

func (s *Server) addAPI() {
	config := huma.DefaultConfig("eim", cmp.Or(s.options.Version, "1"))
	config.Info.Description = "Move bulk data by business keys, and learn what happened to every row."
	// Huma's page of documentation would load its script from another site.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = apiRoot+"/openapi", "", "", nil
	config.RejectUnknownQueryParameters = true
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	a := &api{Server: s}
	a.huma = huma.NewAPI(config, a)
	a.addTasks()
	a.addSchedules()
	a.addFeeds()
	a.addModel()
	a.addTokens()
}

// schemaName tells a feed's files, runs and batches from others.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if path.Base(t.PkgPath()) == "feed" {
		return "Feed" + t.Name()
	}
	return huma.DefaultSchemaNamer(t, hint)
}

// Handle puts each of huma's operations behind the server's guard.
func (a *api) Handle(op *huma.Operation, handler func(huma.Context)) {
	role, _ := op.Metadata["role"].(auth.Role)
	a.Server.Handle(op.Method+" "+op.Path, cmp.Or(role, auth.Viewer), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// No operation takes such a form, and `curl -d` gives that name to any body.
		if r.Header.Get("Content-Type") == "application/x-www-form-urlencoded" {
			r.Header.Del("Content-Type")
		}
		handler(humago.NewContext(op, r, w))
	}))
}

// operation describes a route, such as "GET /tasks", for the OpenAPI document.
func operation(id, route string, role auth.Role, summary string) huma.Operation {
	method, address, _ := strings.Cut(route, " ")
	return huma.Operation{
		OperationID: id, Method: method, Path: apiRoot + address, Summary: summary,
		Description: "Takes the " + string(role) + " role.", Tags: []string{strings.Split(address, "/")[1]},
		Metadata: map[string]any{"role": role}, MaxBodyBytes: largestRequest, BodyReadTimeout: -1,
	}
}

// answering changes the status of an operation's success.
func answering(status int, op huma.Operation) huma.Operation {
	op.DefaultStatus = status
	return op
}

type reply[Body any] struct{ Body Body }

// add registers an operation whose answer is JSON.
func add[In, Out any](a *api, op huma.Operation, handler func(context.Context, *In) (Out, error)) {
	huma.Register(a.huma, op, func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := handler(ctx, in)
		return &reply[Out]{out}, a.statusError(err)
	})
}

// addAction registers an operation whose answer is empty.
func addAction[In any](a *api, op huma.Operation, handler func(context.Context, *In) error) {
	huma.Register(a.huma, op, func(ctx context.Context, in *In) (*struct{}, error) {
		return nil, a.statusError(handler(ctx, in))
	})
}

// addStream registers an operation that writes an answer of some media type itself.
func addStream[In any](a *api, op huma.Operation, mediaType string, handler func(http.ResponseWriter, *http.Request, *In)) {
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{mediaType: {}}}}
	huma.Register(a.huma, op, func(_ context.Context, in *In) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			r, w := humago.Unwrap(ctx)
			handler(w, r, in)
		}}, nil
	})
}

func (a *api) statusError(err error) error {
	if err == nil {
		return nil
	}
	return huma.NewError(a.Explain(err))
}
