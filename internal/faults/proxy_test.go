//go:build unix

package faults

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// proxy stands between eim and the test's PostgreSQL, and cuts connections.
type proxy struct {
	// url reaches the database through the proxy.
	url string
	// commits counts down to the COMMIT whose client is cut off. The server gets it late.
	commits atomic.Int64

	mu    sync.Mutex
	links map[net.Conn]net.Conn
	// keeper is the client that last began to take locks.
	keeper net.Conn
}

func newProxy(t *testing.T, location string) *proxy {
	u, err := url.Parse(location)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	p, target := &proxy{links: map[net.Conn]net.Conn{}}, u.Host
	u.Host, u.RawQuery = listener.Addr().String(), "sslmode=disable"
	p.url = u.String()
	t.Cleanup(func() { listener.Close(); p.cutAll() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.serve(client, target)
		}
	}()
	return p
}

func (p *proxy) serve(client net.Conn, target string) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	p.locked(func() { p.links[client] = server })
	defer p.locked(func() { delete(p.links, client) })
	go func() {
		_, _ = io.Copy(client, server)
		client.Close()
	}()
	buffer := make([]byte, 64<<10)
	for err == nil {
		var n int
		n, err = client.Read(buffer)
		switch sent := buffer[:n]; {
		case bytes.Contains(sent, []byte("SET LOCAL statement_timeout = 0")):
			p.locked(func() { p.keeper = client })
		case bytes.HasSuffix(sent, []byte("COMMIT\x00")) && p.commits.Add(-1) == 0:
			client.Close()
			time.Sleep(200 * time.Millisecond)
		}
		_, _ = server.Write(buffer[:n])
	}
}

func (p *proxy) locked(work func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	work()
}

func (p *proxy) cutAll() {
	p.locked(func() {
		for client := range p.links {
			client.Close()
		}
	})
}

func (p *proxy) cutKeeper() {
	p.locked(func() {
		if p.keeper != nil {
			p.keeper.Close()
		}
	})
}
