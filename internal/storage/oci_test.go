package storage_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"eim/internal/storage/storagetest"
)

// ociRefusal is why OCI's S3 endpoint is reported to refuse a request, if it is.
func ociRefusal(r *http.Request, region string) (status int, reason string) {
	switch {
	case !strings.Contains(r.Header.Get("Authorization"), "/"+region+"/s3/aws4_request"):
		return http.StatusForbidden, "The secret key could not be found"
	case !strings.HasPrefix(r.URL.Path+"/", "/"+storagetest.Bucket+"/"):
		return http.StatusNotFound, "The path names no bucket"
	case strings.Contains(r.Header.Get("Content-Encoding"), "aws-chunked"),
		strings.HasPrefix(r.Header.Get("X-Amz-Content-Sha256"), "STREAMING-"),
		r.Header.Get("X-Amz-Trailer") != "", r.ContentLength < 0:
		return http.StatusNotImplemented, "AWS chunked encoding not supported"
	}
	for name := range r.Header {
		if strings.HasPrefix(name, "X-Amz-Checksum-") || name == "X-Amz-Acl" {
			return http.StatusNotImplemented, name + " is not supported"
		}
	}
	return 0, ""
}

// testOCI puts OCI's rules, and TLS with a CA of its own, in front of the real server.
func testOCI(t *testing.T, server storagetest.Server) {
	target, err := url.Parse(server.Endpoint)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	var parts atomic.Int32
	var failParts atomic.Bool
	standIn := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, reason := ociRefusal(r, server.Region)
		if r.URL.Query().Has("partNumber") {
			parts.Add(1)
		}
		if failParts.Load() && r.URL.Query().Get("partNumber") == "2" {
			status, reason = http.StatusForbidden, "The quota is used up"
		}
		if status == 0 {
			proxy.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>Refused</Code><Message>%s</Message></Error>", reason)
	}))
	defer standIn.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: standIn.Certificate().Raw}), 0o600))
	oci := storagetest.Server{Endpoint: standIn.URL, Region: server.Region}
	trusted := "&ca=" + url.QueryEscape(ca)

	exercise(t, oci.URL("oci")+trusted)
	if parts.Load() != 2 {
		t.Errorf("the large file went in %d parts, want 2", parts.Load())
	}

	failParts.Store(true)
	folder := open(t, oci.URL("oci")+trusted)
	if folder.Put(t.Context(), "large", strings.NewReader(strings.Repeat("x", 17<<20))) == nil {
		t.Error("an upload without its second part succeeded")
	}
	wantNames(t, folder, "")

	wantError(t, open(t, oci.URL("oci")).Put(t.Context(), "a", strings.NewReader("x")), "?ca=FILE")
	oci.Region = "us-east-1"
	wantError(t, open(t, oci.URL("oci")+trusted).Put(t.Context(), "a", strings.NewReader("x")), "secret key could not be found")
}
