// Package storagetest gives tests a bucket on a real S3 server, MinIO, that listens on loopback.
package storagetest

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// The keys that the server takes, and the bucket that it starts with.
const (
	AccessKey = "eim-test"
	SecretKey = "eim-test-secret"
	Bucket    = "lake"
)

// Server is a running S3 server.
type Server struct {
	// Endpoint is its http:// address.
	Endpoint string
	Region   string
}

// Start runs a server until the test ends, and puts its keys in the environment. Without the
// program it skips the test, or under CI=true fails it.
func Start(t *testing.T, region string) Server {
	t.Helper()
	program, err := exec.LookPath("minio")
	if err != nil {
		giveUp := t.Skip
		if os.Getenv("CI") == "true" {
			giveUp = t.Fatal
		}
		giveUp("this test needs minio on the PATH: micromamba create -p DIR -c conda-forge minio-server, then add DIR/bin")
	}
	home, address := t.TempDir(), freeAddress(t)
	// MinIO takes a folder in its data for a bucket.
	if err := os.MkdirAll(filepath.Join(home, "data", Bucket), 0o700); err != nil {
		t.Fatal(err)
	}
	server := exec.CommandContext(t.Context(), program, "server", "--quiet", "--address", address, filepath.Join(home, "data"))
	server.Env = []string{
		"HOME=" + home, "MINIO_ROOT_USER=" + AccessKey, "MINIO_ROOT_PASSWORD=" + SecretKey, "MINIO_SITE_REGION=" + region,
		"MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_BROWSER=off", "MINIO_CI_CD=on",
	}
	server.Stderr = t.Output()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	s := Server{Endpoint: "http://" + address, Region: region}
	s.await(t)
	t.Setenv("AWS_ACCESS_KEY_ID", AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", SecretKey)
	t.Setenv("AWS_SESSION_TOKEN", "")
	return s
}

// URL is the location of a file or folder in the bucket.
func (s Server) URL(name string) string {
	return "s3://" + Bucket + "/" + name + "?endpoint=" + s.Endpoint + "&region=" + s.Region
}

func (s Server) await(t *testing.T) {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if response, err := http.Get(s.Endpoint + "/minio/health/cluster"); err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return
			}
		}
	}
	t.Fatal("the S3 server did not start")
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
