package credential

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var hosts = map[string]string{
	"API.example.com.": "api.example.com:443", "example.com:8443": "example.com:8443", "HTTPS://example.com/v1?x": "example.com:443",
	"localhost:8080": "localhost:8080 plain", "http://[::1]/v1": "[::1]:80 plain", "https://127.0.0.1:1": "127.0.0.1:1",

	"": "", "http://example.com": "", "example.com:80": "", "http://localhost.example.com": "", "*.example.com": "",
	"me:pw@example.com": "", "ftp://example.com": "", "example.com:0": "", "example.com:65536": "", "a..b": "",
}

func TestParseHost(t *testing.T) {
	for raw, want := range hosts {
		h, err := ParseHost(raw)
		got := h.String()
		if h.Plain {
			got += " plain"
		}
		if (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%s: %s, %v", raw, got, err)
		}
	}
}

func FuzzParseHost(f *testing.F) {
	for raw := range hosts {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		h, err := ParseHost(raw)
		if err != nil {
			return
		}
		again, err := ParseHost("https://" + h.String())
		if err != nil || again.String() != h.String() || h.Plain && !h.Loopback() {
			t.Errorf("%q: %+v, then %+v, %v", raw, h, again, err)
		}
	})
}

func load(t *testing.T, text string, writable ...string) (Kinds, error) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	_ = os.MkdirAll(filepath.Dir(UserFile()), 0o700)
	if err := os.WriteFile(UserFile(), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(writable...)
}

func TestUserKinds(t *testing.T) {
	kinds, err := load(t, "\ufeff[Git]\r\nallow = [\"Delete\"]\r\n\r\n[own]\r\nvariable = \"KEY\"\r\nhosts = [\"example.com\"]\r\n")
	if err != nil || !kinds["git"].Allows(Delete) || kinds["git"].Allows(Rewrite) || len(kinds["git"].Requests) == 0 || kinds["own"].Variable != "KEY" {
		t.Fatalf("%+v, %v", kinds, err)
	}
	for text, want := range map[string]string{
		"[git]\nalow = []":                                                  "allow",
		"[git]\nallow = [\"force\"]":                                        "delete and rewrite",
		"[gti]\nallow = [\"delete\"]":                                       "needs variable",
		"[npm]\nhosts = [\"example.com\"]":                                  "another name",
		"[gh]\nrequests = [\"/x\"]":                                         "not a request",
		"[own]\nvariable = \"K\"\nhosts = [\"http://example.com\"]":         "plain http",
		"[own]\nvariable = \"K\"\nhosts = [\"example.com\"]\nrequests = []": "allow every request",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "credentials.toml:") {
			t.Errorf("%q: %v", text, err)
		}
	}
	if _, err := load(t, "", "/"); err == nil {
		t.Error("a file that the command can write was read")
	}
}
