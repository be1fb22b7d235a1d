package proxy

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
)

// FuzzRequest has net/http play the upstream proxy: whatever we pass on, it
// must read as one request, for the host that we checked.
func FuzzRequest(f *testing.F) {
	for _, request := range append(badRequests,
		"CONNECT [::1]:443 HTTP/1.1||", "GET http://u@a.test:81/p?q#f HTTP/1.1|A: b| c||"+smuggled,
		"POST http://a.test/ HTTP/1.1|Transfer-Encoding: chunked||1|a|0||"+smuggled, "PUT http://a.test/ HTTP/1.0|Content-Length: 1||a"+smuggled) {
		f.Add(strings.ReplaceAll(request, "|", "\r\n"))
	}
	f.Fuzz(func(t *testing.T, raw string) {
		in := bufio.NewReader(strings.NewReader(raw))
		req, err := readRequest(in)
		if err != nil {
			return
		}
		if strings.Trim(req.host, "abcdefghijklmnopqrstuvwxyz0123456789-_.:") != "" || req.port == 0 {
			t.Fatalf("accepted %q", req.target())
		}
		var sent bytes.Buffer
		if req.tunnel() || req.onward(true).writeTo(&sent) != nil || req.copyBody(&sent, in) != nil {
			return
		}
		text, upstream := sent.String(), bufio.NewReader(&sent)
		got, err := http.ReadRequest(upstream)
		if err != nil {
			return // refused there, which is safe
		}
		_, err = io.Copy(io.Discard, got.Body)
		if rest, _ := io.ReadAll(upstream); err != nil || len(rest) > 0 || got.URL.Hostname() != req.host {
			t.Fatalf("%q was read as a request for %s, then %q: %v", text, got.URL, rest, err)
		}
	})
}
