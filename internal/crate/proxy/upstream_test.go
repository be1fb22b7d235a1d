package proxy

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

const login = "me:p%40ss" + "@"

// gateway is an upstream proxy that wants that login.
func gateway(c peer) {
	h, _ := readHead(c.in)
	if h.header.Get("Proxy-Authorization") != "Basic bWU6cEBzcw==" {
		fmt.Fprint(c, "HTTP/1.1 407 Who are you\r\n\r\n")
		return
	}
	fmt.Fprintf(c, "HTTP/1.1 200 OK\r\n\r\n[%s]", h.line)
	echo(c)
}

func TestUpstream(t *testing.T) {
	names := map[string]string{"a.test": "203.0.113.1", "in.near.test": "203.0.113.2", "mixed.test": "203.0.113.1 10.0.0.1"}
	w := newWorld(t, "*.test", names, "HTTPS_PROXY=http://"+login+"10.0.0.9:3128", "http_proxy="+login+"plain.corp", "NO_PROXY=x.test, .near.test")
	w.serve("10.0.0.9:3128", gateway)
	w.serve("plain.corp:80", mirror)
	w.serve("203.0.113.2:443", echo)

	// Only the upstream proxy can resolve the second.
	for _, host := range []string{"a.test", "far.test"} {
		if got := w.connect(host + ":443"); got != established+"[CONNECT "+host+":443 HTTP/1.1]ping" {
			t.Error(got)
		}
		w.expect(host, "10.0.0.9:3128")
	}
	if got := w.connect("in.near.test:443"); got != established+"ping" {
		t.Error(got)
	}
	w.expect("in.near.test", "203.0.113.2:443")

	for _, host := range []string{"mixed.test", "other.example"} {
		if got := w.connect(host + ":443"); !strings.HasPrefix(got, "HTTP/1.1 403") {
			t.Error(got)
		}
	}
	w.expect("mixed.test")

	const want = "GET http://a.test/x HTTP/1.1|Connection: close|Host: a.test|Proxy-Authorization: Basic bWU6cEBzcw==|X: END||"
	if got := w.ask("GET http://a.test/x HTTP/1.1|X: END||" + smuggled); got != mirrored+want {
		t.Error(got)
	}
	// An upstream proxy may answer TRACE itself, with our login in the reply.
	if got := w.ask("TRACE http://a.test/ HTTP/1.1|Max-Forwards: 0|X: END||"); !strings.HasPrefix(got, "HTTP/1.1 400") {
		t.Error(got)
	}
}

func TestUpstreamRefuses(t *testing.T) {
	w := newWorld(t, "a.test", nil, "ALL_PROXY=http://me:"+"wrong@10.0.0.9:3128")
	w.serve("10.0.0.9:3128", gateway)
	if got := w.connect("a.test:443"); !strings.HasPrefix(got, "HTTP/1.1 502") || !strings.Contains(got, "407 Who") || strings.Contains(got, "wrong") {
		t.Error(got)
	}
}

func TestSOCKSUpstream(t *testing.T) {
	w := newWorld(t, "a.test", nil, "all_proxy=socks5h://10.0.0.9")
	w.serve("10.0.0.9:1080", func(c peer) {
		_, _ = c.in.Discard(3)
		fmt.Fprint(c, "\x05\x00")
		ask := make([]byte, 13)
		_, _ = io.ReadFull(c.in, ask)
		fmt.Fprintf(c, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00[%s]", ask[5:11])
		echo(c)
	})
	if got := w.connect("a.test:443"); got != established+"[a.test]ping" {
		t.Error(got)
	}
}

func TestAnUnusableUpstreamIsNotBypassed(t *testing.T) {
	for _, value := range []string{"https://" + login + "corp", "http://me:p#ss" + "@corp", "ftp://corp", "http://"} {
		_, err := Start(Config{Environ: []string{"HTTPS_PROXY=" + value}})
		if err == nil || !strings.Contains(err.Error(), "$HTTPS_PROXY") || strings.Contains(err.Error(), "corp") {
			t.Errorf("%s: %v", value, err)
		}
	}
}
