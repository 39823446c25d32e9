package storage

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"regexp"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// attempts bounds the tries of one request, so that an unreachable store is reported in seconds.
const attempts = 4

var ociHost = regexp.MustCompile(`\.compat\.objectstorage\.([a-z0-9-]+)\.`)

// newClient takes what the URL leaves out from the variables that other S3 tools read.
func newClient(at location) (*minio.Client, error) {
	keys, err := keysOf(cmp.Or(at.credentials, "AWS"))
	if err != nil {
		return nil, err
	}
	named := cmp.Or(at.endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	endpoint, err := parseEndpoint(cmp.Or(named, "s3.amazonaws.com"))
	if err != nil {
		return nil, err
	}
	options := &minio.Options{
		Creds:      keys,
		Secure:     endpoint.Scheme == "https",
		Region:     regionOf(at, endpoint.Host),
		MaxRetries: attempts,
	}
	if named != "" {
		options.BucketLookup = minio.BucketLookupPath
	}
	if options.Transport, err = transportTrusting(cmp.Or(at.ca, os.Getenv("AWS_CA_BUNDLE"))); err != nil {
		return nil, err
	}
	return minio.New(endpoint.Host, options)
}

// keysOf reads fixed keys. There is no chain of other sources, so nothing asks a metadata service.
func keysOf(prefix string) (*credentials.Credentials, error) {
	id, secret := os.Getenv(prefix+"_ACCESS_KEY_ID"), os.Getenv(prefix+"_SECRET_ACCESS_KEY")
	if id == "" || secret == "" {
		return nil, fmt.Errorf("no keys for the bucket; set %[1]s_ACCESS_KEY_ID and %[1]s_SECRET_ACCESS_KEY", prefix)
	}
	return credentials.NewStaticV4(id, secret, os.Getenv(prefix+"_SESSION_TOKEN")), nil
}

// regionOf is empty when the service must be asked. OCI refuses that question, and any request
// signed for another region, but its hosts name theirs.
func regionOf(at location, host string) string {
	if match := ociHost.FindStringSubmatch(host); match != nil {
		return cmp.Or(at.region, match[1])
	}
	return cmp.Or(at.region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
}

// transportTrusting adds the certificates of a PEM file, if one is named, to the system's.
func transportTrusting(ca string) (http.RoundTripper, error) {
	transport, err := minio.DefaultTransport(true)
	if err != nil || ca == "" {
		return transport, err
	}
	pem, err := os.ReadFile(ca)
	if err != nil {
		return nil, fmt.Errorf("cannot read the CA certificate: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", ca)
	}
	transport.TLSClientConfig.RootCAs = roots
	return transport, nil
}
