package gateway

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/crate/internal/crate/login"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

const secret = "sk-ant-api03-canary0Zq7LmT4vXw9RkB2n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A world is a gateway with KEY bound to one https server, and a client set up by the gateway's variables.
type world struct {
	*testing.T
	gateway     *Gateway
	url         string
	env         []string
	client      *http.Client
	connections atomic.Int32
	uses        chan record.CredentialUse
}

func newWorld(t *testing.T, handler http.HandlerFunc) *world {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "CRATE_HOME"} {
		t.Setenv(name, home)
	}
	w := &world{T: t, uses: make(chan record.CredentialUse, 100)}
	server := httptest.NewUnstartedServer(handler)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			w.connections.Add(1)
		}
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	ca := filepath.Join(home, "ca.pem")
	must(t, os.WriteFile(ca, bundle([][]byte{server.Certificate().Raw}), 0o600))

	var err error
	w.gateway, err = Start(Config{
		Plan: &plan.Plan{Workspace: t.TempDir(), Credentials: []plan.Credential{
			{Kind: "KEY@" + server.URL}, {Kind: "UNSET@example.com", Optional: true}, {Kind: "npm", Optional: true},
		}},
		Environ: []string{"KEY=" + secret, "SSL_CERT_FILE=" + ca}, Used: func(u record.CredentialUse) { w.uses <- u },
	})
	must(t, err)
	t.Cleanup(w.gateway.Close)
	w.url, w.env = server.URL, w.gateway.Env(nil)
	certificates, err := os.ReadFile(w.getenv("SSL_CERT_FILE"))
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificates)
	proxy, _ := url.Parse(w.getenv("HTTPS_PROXY"))
	w.client = &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), TLSClientConfig: &tls.Config{RootCAs: roots}}}
	return w
}

func (w *world) getenv(name string) string { return login.Getenv(w.env, name) }

// send takes more headers as names and values.
func (w *world) send(method, url string, body io.Reader, headers ...string) *http.Response {
	w.Helper()
	r, err := http.NewRequestWithContext(w.Context(), method, url, body)
	must(w.T, err)
	r.Header.Set("X-Api-Key", w.getenv("KEY"))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	answer, err := w.client.Do(r)
	must(w.T, err)
	w.Cleanup(func() { _ = answer.Body.Close() })
	return answer
}

func TestStandIn(t *testing.T) {
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("X-Api-Key") == secret) })
	if key := w.getenv("KEY"); key == secret || len(key) != len(secret) || !strings.HasPrefix(key, "sk-ant-api03-") {
		t.Errorf("the stand-in is %q", key)
	}
	for range 3 {
		if got, _ := io.ReadAll(w.send("GET", w.url+"/a?b", nil).Body); string(got) != "true" {
			t.Errorf("the host did not get the secret: %s", got)
		}
		if use := <-w.uses; !use.Allowed || use.Detail != "GET /a" {
			t.Errorf("%+v", use)
		}
	}
	if n := w.connections.Load(); n != 1 {
		t.Errorf("%d connections to the host, want 1", n)
	}
	w.client.Transport.(*http.Transport).Proxy = nil
	if got, _ := io.ReadAll(w.send("GET", w.gateway.Endpoint(w.url), nil).Body); string(got) != "true" {
		t.Errorf("at the endpoint: %s", got)
	}
	if len(w.gateway.Bound) != 1 || len(w.gateway.Warnings) != 0 {
		t.Errorf("optional credentials with no login left %+v", w.gateway.Access)
	}
}

// Each side waits for the other's last line, so nothing may be buffered in either direction.
func TestStreams(t *testing.T) {
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		_ = control.EnableFullDuplex()
		for lines := bufio.NewScanner(r.Body); lines.Scan(); {
			fmt.Fprintln(w, lines.Text(), secret)
			_ = control.Flush()
		}
	})
	body, more := io.Pipe()
	defer more.Close()
	go fmt.Fprintln(more, 0)
	lines := bufio.NewScanner(w.send("POST", w.url, body).Body)
	for i := range 3 {
		if lines.Scan(); lines.Text() != fmt.Sprint(i, " ", w.getenv("KEY")) {
			t.Fatalf("%q, %v", lines.Text(), lines.Err())
		}
		fmt.Fprintln(more, i+1)
	}
}

func TestLargeUpload(t *testing.T) {
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, n)
	})
	answer := w.send("PUT", w.url, strings.NewReader(strings.Repeat("x", 20_000_000)), "Expect", "100-continue")
	if got, _ := io.ReadAll(answer.Body); string(got) != "20000000" {
		t.Errorf("the host got %s bytes", got)
	}
}

func TestWebSocket(t *testing.T) {
	frame := func(text string) string { return "\x81" + string(rune(len(text))) + text }
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		conn, in, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		// It ends like the start of the secret, and must arrive all the same.
		fmt.Fprint(conn, frame(r.Header.Get("Sec-Websocket-Extensions")+r.Header.Get("X-Api-Key")+" task"))
		line, _ := in.ReadString('\n')
		fmt.Fprint(conn, "\x82\x7e\x01\x00"+strings.Repeat(line, 128))
	})
	socket := w.send("GET", w.url, nil, "Connection", "Upgrade", "Upgrade", "websocket", "Sec-Websocket-Extensions", "permessage-deflate").Body.(io.ReadWriter)
	for _, want := range []string{frame(w.getenv("KEY") + " task"), "\x82\x7e\x01\x00" + strings.Repeat("x\n", 128)} {
		got := make([]byte, len(want))
		if _, err := io.ReadFull(socket, got); string(got) != want {
			t.Fatalf("%q, %v", got, err)
		}
		fmt.Fprintln(socket, "x")
	}
}

func TestEchoes(t *testing.T) {
	var last atomic.Value
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		last.CompareAndSwap(nil, r.Header.Get("X-Api-Key"))
		key := last.Load().(string)
		switch r.URL.Path {
		case "/early":
			w.Header().Set("Link", key)
			w.WriteHeader(http.StatusEarlyHints)
		case "/trailer":
			w.Header().Set("Trailer", "Late, "+key)
			fmt.Fprint(w, "body")
			w.Header().Set("Late", key)
		case "/name":
			w.Header().Set("X-"+key, "1")
			w.Header().Set("Set-Cookie", "session=canary")
		case "/encoded":
			w.Header().Set("Content-Encoding", "br")
			fmt.Fprint(w, "canary")
		case "/part": // some hosts take a range under another name
			w.WriteHeader(http.StatusPartialContent)
			fmt.Fprint(w, key[10:25])
		case "/status":
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintf(conn, "HTTP/1.1 101 %s\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n", key)
			_ = conn.Close()
		case "/broken":
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\n%s\r\n\r\n", key)
			_ = conn.Close()
		default:
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(key))
		}
	})
	for _, path := range []string{"/early", "/trailer", "/name", "/encoded", "/broken", "/range", "/part", "/status", "/later"} {
		conn, err := tls.Dial("tcp", strings.TrimPrefix(w.gateway.Endpoint(w.url), "https://"), w.client.Transport.(*http.Transport).TLSClientConfig)
		must(t, err)
		header := "X-Api-Key: " + w.getenv("KEY") + "\r\nRange: bytes=10-25"
		if path == "/later" {
			header = "Range: bytes=10-25"
		}
		if path == "/status" {
			header += "\r\nConnection: Upgrade\r\nUpgrade: websocket"
		}
		fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: h\r\nConnection: close\r\n%s\r\n\r\n", path, header)
		if got, _ := io.ReadAll(conn); !strings.HasPrefix(string(got), "HTTP/1.1 ") || strings.Contains(strings.ToLower(string(got)), "canary") {
			t.Errorf("%s: %s", path, got)
		}
	}
}

func TestAuthorityIsLimitedToTheBoundNames(t *testing.T) {
	w := newWorld(t, nil)
	data, err := os.ReadFile(w.getenv("SSL_CERT_FILE"))
	must(t, err)
	block, _ := pem.Decode(data)
	ca, err := x509.ParseCertificate(block.Bytes)
	must(t, err)
	if got := fmt.Sprint(ca.PermittedDNSDomainsCritical, ca.PermittedDNSDomains, ca.PermittedIPRanges); got != "true [localhost] [127.0.0.1/32]" {
		t.Error(got)
	}
	w.gateway.Close()
	if _, err := os.Stat(w.gateway.dir); err == nil {
		t.Error("the folder outlasts the gateway")
	}
}
