package proxy

import (
	"io"
	"net"
	"os"
	"strings"
	"testing"
)

func TestAllowedNames(t *testing.T) {
	const public = "203.0.113.7"
	w := newWorld(t, "one.test *.wild.test 203.0.113.7", map[string]string{"one.test": public, "a.wild.test": public, "a.b.wild.test": public})
	w.serve(public+":443", echo)
	for host, rule := range map[string]string{"one.test": "one.test", "ONE.Test.": "one.test", "a.wild.test": "*.wild.test", "a.b.wild.test": "*.wild.test"} {
		if got := w.connect(host + ":443"); got != established+"ping" {
			t.Errorf("%s: %s", host, got)
		}
		name := strings.ToLower(strings.TrimSuffix(host, "."))
		w.expect(name, public+":443") // the address that was checked, and no second look-up
		if got := w.last(); got != (Decision{Target: name + ":443", Allowed: true, Reason: "matches " + rule}) {
			t.Errorf("%s: %+v", host, got)
		}
	}
	for _, host := range []string{public, "[::ffff:" + public + "]"} {
		if got := w.connect(host + ":443"); got != established+"ping" {
			t.Errorf("%s: %s", host, got)
		}
		w.expect(public + ":443")
	}
	for _, host := range []string{"wild.test", "xwild.test", "a.one.test", "one.test.evil.test", "a.wild.testx", "203.0.113.8", "3405803783"} {
		for _, got := range []string{w.connect(host + ":443"), w.ask("GET http://one.test@" + host + "/ HTTP/1.1|Host: one.test||")} {
			status, _, _ := strings.Cut(got, "|")
			if flag := "allow it with --allow-host " + host; !strings.HasPrefix(status, "HTTP/1.1 403") || !strings.HasSuffix(status, flag) || !strings.HasSuffix(got, flag+"\n") || w.last().Allowed {
				t.Errorf("%s: %s", host, got)
			}
		}
		w.expect()
	}
}

func TestANameMayNotLeadInside(t *testing.T) {
	for addr, kind := range map[string]string{
		"127.0.0.1": "loopback", "127.9.9.9": "loopback", "::1": "loopback", "0.0.0.0": "loopback", "::": "loopback", "::ffff:127.0.0.2": "loopback",
		"10.1.2.3": "private", "172.16.0.1": "private", "192.168.1.1": "private", "100.64.0.1": "private", "fd00::1": "private",
		"64:ff9b::10.0.0.1": "private", "2002:a00:1::1": "private", "169.254.7.7": "link-local", "fe80::1": "link-local",
		"224.0.0.1": "reserved", "255.255.255.255": "reserved", "198.51.100.1": "of this machine",
	} {
		names, plain := map[string]string{"a.test": addr}, strings.TrimPrefix(addr, "::ffff:")
		w := newWorld(t, "a.test", names)
		got := w.connect("a.test:443")
		w.expect("a.test")
		if d := w.last(); !strings.HasPrefix(got, "HTTP/1.1 403") || d.Allowed || !strings.Contains(d.Reason, kind) || (d.Flag == "") != (kind == "link-local") {
			t.Errorf("%s: %+v", addr, d)
		}

		w = newWorld(t, "a.test "+addr, names)
		w.serve(net.JoinHostPort(strings.Replace(plain, "10.0.0.1", "a00:1", 1), "443"), echo)
		if got := w.connect("a.test:443"); got != established+"ping" {
			t.Errorf("%s, allowed too: %s", addr, got)
		}
	}
}

func TestOnlyCheckedAddressesAreTried(t *testing.T) {
	w := newWorld(t, "*.test", map[string]string{"a.test": "10.0.0.1 2001:db8::dead 203.0.113.1 203.0.113.2", "down.test": "203.0.113.1"})
	w.serve("10.0.0.1:443", func(peer) { t.Error("the private address was dialled") })
	w.serve("203.0.113.2:443", echo)
	if got := w.connect("a.test:443"); got != established+"ping" {
		t.Error(got)
	}
	for host, why := range map[string]string{"down.test": "connection refused", "typo.test": "no such host"} {
		if got := w.connect(host + ":443"); !strings.HasPrefix(got, "HTTP/1.1 502") || !strings.Contains(got, why) || !w.last().Allowed {
			t.Errorf("%s: %s", host, got)
		}
	}
}

const (
	smuggled = "GET http://evil.test/ HTTP/1.1||"
	mirrored = "HTTP/1.1 100 Continue||HTTP/1.1 200 OK|Connection: close||"
)

func TestPlainRequests(t *testing.T) {
	w := newWorld(t, "a.test", map[string]string{"a.test": "203.0.113.1"})
	w.serve("203.0.113.1:80", mirror)
	w.serve("203.0.113.1:8080", mirror)
	for request, want := range map[string]string{
		"GET http://a.test HTTP/1.0|Host: evil.test|Proxy-Authorization: x|Upgrade: h2c|X: END||": "GET / HTTP/1.0|Connection: close|Host: a.test|X: END||",
		"PUT http://A.test:8080/@s%2fp?q=1 HTTP/1.1|content-length: 3||END":                       "PUT /@s%2fp?q=1 HTTP/1.1|Connection: close|Content-Length: 3|Host: a.test:8080||END",
		"POST http://a.test/ HTTP/1.1|Transfer-Encoding: Chunked||01;x=y|a|3|END|0|T: v||":        "POST / HTTP/1.1|Connection: close|Host: a.test|Transfer-Encoding: chunked||1|a|3|END|0||",
	} {
		if got := w.ask(request + smuggled); got != mirrored+want {
			t.Errorf("%s\n got %s\nwant %s", request, got, want)
		}
	}
}

var badRequests = []string{
	"\x16\x03\x01", "\x05\x01\x00", "GET / HTTP/1.1|Host: a.test||", "GET https://a.test/ HTTP/1.1||", "PRI * HTTP/2.0||", "GET http://a.test/ HTTP/1.1|",
	"CONNECT a.test HTTP/1.1||", "CONNECT a.test:0 HTTP/1.1||", "CONNECT a.test:65979 HTTP/1.1||", "CONNECT a.test:https HTTP/1.1||",
	"CONNECT evil.test/.a.test:443 HTTP/1.1||", "CONNECT evil.test\x00.a.test:443 HTTP/1.1||", "CONNECT *.a.test:443 HTTP/1.1||",
	"CONNECT .a.test:443 HTTP/1.1||", "CONNECT [::1%.a.test]:443 HTTP/1.1||", "CONNECT \u212a.a.test:443 HTTP/1.1||",
	"GET http://a.test/\rX HTTP/1.1||", "GET http://a.test/ HTTP/1.1|X: a\rb||",
	"POST http://a.test/ HTTP/1.1|Content-Length: 1|Transfer-Encoding: chunked||", "POST http://a.test/ HTTP/1.1|Content-Length: 1|Content-Length: 2||",
	"POST http://a.test/ HTTP/1.1|Content-Length : 1||", "POST http://a.test/ HTTP/1.1|Content-Length: +1||",
	"POST http://a.test/ HTTP/1.1|Transfer-Encoding: gzip||", "POST http://a.test/ HTTP/1.0|Transfer-Encoding: chunked||",
}

func TestBadRequestsGoNowhere(t *testing.T) {
	w := newWorld(t, "a.test *.a.test", nil)
	for _, request := range badRequests {
		if got := w.ask(request); !strings.HasPrefix(got, "HTTP/1.1 400") {
			t.Errorf("%q: %s", request, got)
		}
	}
	for _, filler := range []string{"x", "X: y|"} {
		if got := w.ask("GET http://a.test/ HTTP/1.1|" + strings.Repeat(filler, maxHead)); !strings.HasPrefix(got, "HTTP/1.1 431") {
			t.Error(got)
		}
	}
	w.expect()
}

func TestIdleClientsStallNothingAndCloseEndsThem(t *testing.T) {
	w := newWorld(t, "203.0.113.1 2001:db8::dead", nil)
	w.serve("203.0.113.1:443", echo)
	mute, dialling, open := w.open(), w.open(), w.open()
	_, _ = io.WriteString(dialling, "CONNECT "+silent+" HTTP/1.1\n\n")
	_, _ = io.WriteString(open, "CONNECT 203.0.113.1:443 HTTP/1.1\n\n")
	big := strings.Repeat("0123456789", 1<<19)
	if got := w.ask("CONNECT 203.0.113.1:443 HTTP/1.1||" + big); got != established+big {
		t.Errorf("got %d bytes", len(got))
	}
	w.proxy.Close()
	for _, conn := range []net.Conn{mute, dialling, open} {
		if _, err := io.ReadAll(conn); os.IsTimeout(err) {
			t.Error("a connection outlived the proxy")
		}
	}
}

func TestEnv(t *testing.T) {
	w := newWorld(t, "a.test", nil)
	env := w.proxy.Env([]string{"NPM_CONFIG_PROXY=old", "no_proxy=old", "JAVA_TOOL_OPTIONS=-Xss2m", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=a.b"})
	address := "http://" + w.proxy.listener.Addr().String()
	for name, want := range map[string]string{
		"https_proxy": address, "npm_config_proxy": address, "NPM_CONFIG_PROXY": "", "no_proxy": "localhost,127.0.0.1,::1,0.0.0.0",
		"GIT_CONFIG_COUNT": "2", "GIT_CONFIG_KEY_0": "a.b", "GIT_CONFIG_KEY_1": "http.proxy", "GIT_CONFIG_VALUE_1": address,
	} {
		if got := getenv(env, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if got := getenv(env, "JAVA_TOOL_OPTIONS"); !strings.HasPrefix(got, "-Xss2m -Dhttp.proxyHost=") {
		t.Error(got)
	}
	if got := getenv(newWorld(t, "localhost 127.0.0.1", nil).proxy.Env(nil), "NO_PROXY"); got != "::1,0.0.0.0" {
		t.Errorf("with loopback allowed, NO_PROXY is %s", got)
	}
}

func TestHostsAddedLater(t *testing.T) {
	w := newWorld(t, "", map[string]string{"a.test": "203.0.113.1", "b.test": "203.0.113.1", "inside.test": "10.0.0.1"})
	w.serve("203.0.113.1:443", echo)
	expect := func(allowed string) {
		t.Helper()
		for _, host := range []string{"a.test", "b.test", "203.0.113.1", "inside.test", "10.0.0.1", "127.0.0.1", "198.51.100.1"} {
			got := w.connect(host + ":443")
			if want := strings.Contains(allowed, host); (got == established+"ping") != want || w.last().Allowed != want {
				t.Errorf("with %q allowed, %s: %s", allowed, host, got)
			}
		}
	}
	expect("")
	w.proxy.Allow("a.test")
	expect("a.test")
	w.proxy.Allow("*")
	expect("a.test b.test 203.0.113.1")
}
