package bench

import (
	"context"
	"net"
	"net/url"
	"time"
)

// distant runs a step through a relay that adds a round trip's delay to the database.
func distant(roundTrip time.Duration, step Step) Step {
	return func(ctx context.Context, s *Site) error {
		location, err := url.Parse(s.Location)
		if err != nil {
			return err
		}
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer listener.Close()
		go relay(listener, location.Host, roundTrip/2)
		defer func(near string) { s.Location = near }(s.Location)
		location.Host = listener.Addr().String()
		s.Location = location.String()
		return step(ctx, s)
	}
}

func relay(listener net.Listener, server string, delay time.Duration) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", server)
		if err != nil {
			near.Close()
			continue
		}
		go forward(far, near, delay)
		go forward(near, far, delay)
	}
}

// forward delays what it passes on without slowing it.
func forward(to, from net.Conn, delay time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	onTheWay := make(chan packet, 1024)
	go func() {
		defer close(onTheWay)
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			onTheWay <- packet{append([]byte(nil), buffer[:n]...), time.Now().Add(delay)}
		}
	}()
	defer to.Close()
	for p := range onTheWay {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // The reader at the other end reports a broken connection.
	}
}
