package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A world is a made-up network around a real proxy. Nothing in it leaves the
// test: an address leads to one of the test's own listeners, or nowhere.
type world struct {
	*testing.T
	proxy *Proxy
	// names maps a name to its addresses, separated by spaces.
	names   map[string]string
	servers sync.Map

	mu        sync.Mutex
	asked     []string // look-ups and dials, in order
	decisions []Decision
}

func newWorld(t *testing.T, hosts string, names map[string]string, environ ...string) *world {
	w := &world{T: t, names: names}
	n := network{
		lookup: w.lookup, dial: w.dial, unresolved: new(sync.Map),
		own: func() []netip.Addr { return []netip.Addr{netip.MustParseAddr("198.51.100.1")} },
	}
	var err error
	w.proxy, err = start(Config{Hosts: strings.Fields(hosts), Environ: environ, Decided: func(d Decision) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.decisions = append(w.decisions, d)
	}}, n)
	must(t, err)
	t.Cleanup(w.proxy.Close)
	return w
}

func (w *world) note(what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.asked = append(w.asked, what)
}

func (w *world) lookup(_ context.Context, host string) (addrs []netip.Addr, err error) {
	w.note(host)
	for addr := range strings.FieldsSeq(w.names[host]) {
		addrs = append(addrs, netip.MustParseAddr(addr))
	}
	if addrs == nil {
		return nil, errors.New("no such host")
	}
	return addrs, nil
}

// silent is an address that never answers.
const silent = "[2001:db8::dead]:443"

func (w *world) dial(ctx context.Context, address string) (net.Conn, error) {
	w.note(address)
	if address == silent {
		<-ctx.Done()
	}
	listener, ok := w.servers.Load(address)
	if !ok {
		return nil, errors.New("connection refused")
	}
	return net.Dial("tcp", listener.(string))
}

// serve puts a server at a made-up address.
func (w *world) serve(address string, handle func(peer)) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	must(w, err)
	w.Cleanup(func() { _ = listener.Close() })
	w.servers.Store(address, listener.Addr().String())
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(peer{conn, bufio.NewReader(conn)})
			}()
		}
	}()
}

// echo answers only once the other side has finished, so it needs half-closing to work.
func echo(c peer) {
	data, _ := io.ReadAll(c.in)
	_, _ = c.Write(data)
}

// mirror answers a request with all that it gets, which a careless proxy would run on past the body.
func mirror(c peer) {
	var got strings.Builder
	_ = c.SetReadDeadline(time.Now().Add(time.Minute))
	for !strings.Contains(got.String(), "END") {
		if _, err := io.CopyN(&got, c.in, 1); err != nil {
			return
		}
	}
	_ = c.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
	_, _ = io.Copy(&got, c.in)
	fmt.Fprintf(c, "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nConnection: keep-alive\r\n\r\n%s", &got)
}

func (w *world) open() net.Conn {
	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", w.proxy.Port()))
	must(w, err)
	w.Cleanup(func() { _ = conn.Close() })
	must(w, conn.SetDeadline(time.Now().Add(time.Minute)))
	return conn
}

// ask sends request and gives the whole answer. "|" stands for a line end in both.
func (w *world) ask(request string) string {
	w.Helper()
	conn := w.open()
	_, err := io.WriteString(conn, strings.ReplaceAll(request, "|", "\r\n"))
	must(w, err)
	closeWrite(conn)
	answer, err := io.ReadAll(conn)
	must(w, err)
	return strings.ReplaceAll(string(answer), "\r\n", "|")
}

const established = "HTTP/1.1 200 Connection established||"

func (w *world) connect(target string) string {
	w.Helper()
	return w.ask("CONNECT " + target + " HTTP/1.1||ping")
}

// expect checks, and forgets, what the proxy has looked up and dialled.
func (w *world) expect(asked ...string) {
	w.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.asked, asked) {
		w.Errorf("the proxy asked for %q, want %q", w.asked, asked)
	}
	w.asked = nil
}

func (w *world) last() Decision {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.decisions[len(w.decisions)-1]
}
