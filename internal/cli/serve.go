package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"eim"
	"eim/internal/console"
	"eim/internal/queue"
	"eim/internal/server"
)

const defaultListen = "127.0.0.1:8080"

type serveFlags struct {
	listen, url       string
	certFile, keyFile string
	maxUpload         string
	noWorker          bool
	queue             queue.Options
	worker            queue.WorkerOptions
}

func (a *app) serveCommand() *cobra.Command {
	var o serveFlags
	cmd := &cobra.Command{
		Use:     "serve",
		GroupID: groupSystems,
		Short:   "Serve the console and the HTTP API, with a worker",
		Long: `Serve the console and the HTTP API, and run the tasks that they queue. Everything but
/healthz needs a token or a sign-in; the first start prints a link that signs in once.`,
		Example: `  eim serve
  eim serve --listen :8443 --tls-cert cert.pem --tls-key key.pem --files s3://BUCKET/eim`,
		Args: usageArgs,
		RunE: a.withDB(func(ctx context.Context, db *eim.DB, _ []string) error { return a.serve(ctx, db, o) }),
	}
	f := cmd.Flags()
	f.StringVar(&o.listen, "listen", defaultListen, "listen on `ADDR`; :PORT is open to other hosts, and needs TLS or --url")
	f.StringVar(&o.url, "url", "", "the `URL` at which browsers reach the server, if a proxy stands before it")
	f.StringVar(&o.certFile, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `FILE`")
	f.StringVar(&o.keyFile, "tls-key", "", "the PEM `FILE` with the certificate's private key")
	f.StringVar(&o.maxUpload, "max-upload", "1GiB", "refuse an upload above this `SIZE`")
	f.StringVar(&o.queue.Files, "files", "", "keep uploads and result files in this `FOLDER` or storage URL")
	f.DurationVar(&o.queue.Keep, "keep", queue.DefaultKeep, "remove those files this long after their last use")
	f.BoolVar(&o.noWorker, "no-worker", false, "leave the tasks to other processes")
	workerFlags(cmd, &o.worker)
	return cmd
}

func (a *app) serve(ctx context.Context, db *eim.DB, o serveFlags) error {
	maxUpload, err := humanize.ParseBytes(o.maxUpload)
	switch {
	case err != nil || maxUpload == 0 || maxUpload > math.MaxInt64/2:
		return usageError("--max-upload takes a size such as 200MB")
	case o.listen == "":
		// An unset variable in a script must not open the server to other hosts.
		return usageError("--listen takes HOST:PORT, such as %s", defaultListen)
	case o.queue.Keep < time.Minute:
		return usageError("--keep must be a minute or more")
	case (o.certFile == "") != (o.keyFile == ""):
		return usageError("--tls-cert and --tls-key go together")
	case o.certFile == "" && o.url == "" && reachesOthers(o.listen):
		return usageError("on %s, tokens and data would cross the network in the clear; give --tls-cert and --tls-key, "+
			"or name with --url the address that people use: that of an HTTPS proxy, or http://HOST:PORT on a network that you trust", o.listen)
	}
	if err := checkWorker(o.worker); err != nil {
		return err
	}
	o.queue.Log = a.serviceLog()
	listener, base, err := o.open()
	if err != nil {
		return err
	}
	defer listener.Close()
	q, err := queue.Open(ctx, db, o.queue)
	if err != nil {
		return err
	}
	defer q.Close()
	s := server.New(q, server.Options{
		MaxUpload: int64(maxUpload), Secure: strings.HasPrefix(base, "https:"), Version: version(), Log: o.queue.Log,
	})
	console.Mount(s)
	if err := a.announce(ctx, s, db, base); err != nil {
		return err
	}
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return s.Serve(ctx, listener, o.worker.Grace) })
	if !o.noWorker {
		o.worker.Ended = s.Metrics.Ended
		parts.Go(func() error { return q.Work(ctx, o.worker) })
	}
	return parts.Wait()
}

// reachesOthers reports whether other hosts could connect to an address. A malformed one fails later.
func reachesOthers(listen string) bool {
	address, err := net.ResolveTCPAddr("tcp", listen)
	return err == nil && !address.IP.IsLoopback()
}

// open starts to listen, and returns the address that browsers use.
func (o serveFlags) open() (net.Listener, string, error) {
	config := &tls.Config{}
	if o.certFile != "" {
		pair, err := tls.LoadX509KeyPair(o.certFile, o.keyFile)
		if err != nil {
			return nil, "", fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
		}
		config.Certificates = append(config.Certificates, pair)
	}
	listener, err := net.Listen("tcp", o.listen)
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return nil, "", fmt.Errorf("cannot listen on %s (%w); choose another HOST:PORT with --listen", o.listen, failure.Err)
	} else if err != nil {
		return nil, "", err
	}
	address := listener.Addr().(*net.TCPAddr)
	host := address.String()
	if address.IP.IsUnspecified() {
		host = fmt.Sprint("localhost:", address.Port)
	}
	if o.certFile != "" {
		return tls.NewListener(listener, config), cmp.Or(o.url, "https://"+host), nil
	}
	return listener, cmp.Or(o.url, "http://"+host), nil
}

func (a *app) announce(ctx context.Context, s *server.Server, db *eim.DB, base string) error {
	secret, err := s.FirstLink(ctx)
	if err != nil {
		return err
	}
	serving := struct {
		URL    string `json:"url"`
		SignIn string `json:"sign_in,omitempty"`
	}{URL: base}
	if secret != "" {
		serving.SignIn = server.SignInLink(base, secret)
	}
	return a.print(serving, func(w io.Writer) {
		fmt.Fprintf(w, "Serving %s at %s\n", db, base)
		if secret != "" {
			fmt.Fprintf(w, "Sign in as admin with this link, which works once:\n  %s\n", serving.SignIn)
		}
	})
}
