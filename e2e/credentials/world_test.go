//go:build linux

// Package credentials tests --credential with real tools, against servers in a
// network namespace of its own.
package credentials

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/crate/e2e/internal/harness"
	"example.com/crate/pkg/record"
)

// canary is the user's one secret, on every server.
const canary = "canary0Zq7LmT4vXw9RkB2nHs6JdF8pYc3"

var names = []string{"github.com", "api.github.com", "git.example.test", "api.example.test", "other.example.test", "proxy.example.test", "packages.corp.test"}

var hosts = "127.0.0.1 localhost\n" + harness.PublicAddress + " " + strings.Join(names[:6], " ") + "\n" + harness.PrivateAddress + " " + names[6] + "\n"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A company has its own certificate authority, which signs for all the names.
type company struct {
	authority string
	tls       *tls.Config
}

func newCompany(t *testing.T) *company {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	ca := &x509.Certificate{
		Subject: pkix.Name{CommonName: "company"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	root, err := x509.CreateCertificate(rand.Reader, ca, ca, key.Public(), key)
	must(t, err)
	leaf, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{DNSNames: names, NotBefore: ca.NotBefore, NotAfter: ca.NotAfter}, ca, key.Public(), key)
	must(t, err)
	return &company{
		authority: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root})),
		tls:       &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{leaf}, PrivateKey: key}}},
	}
}

// serve answers on an address, with TLS unless the port is 80 or 8080.
func (c *company) serve(t *testing.T, address string, handler http.Handler) {
	listener, err := net.Listen("tcp4", address)
	must(t, err)
	if !strings.HasSuffix(address, "80") {
		listener = tls.NewListener(listener, c.tls)
	}
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	t.Cleanup(func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
}

// employee is an account that trusts the company.
func (c *company) employee(t *testing.T) *harness.Account {
	a := harness.New(t)
	path := a.Write("~/company.pem", c.authority)
	a.Setenv("SSL_CERT_FILE", path)
	a.Setenv("GIT_SSL_CAINFO", path)
	return a
}

// loggedIn reports whether a request carries the secret, and otherwise asks for a login.
func loggedIn(w http.ResponseWriter, r *http.Request, secret string) bool {
	user, password, _ := r.BasicAuth()
	words := strings.Fields(" - " + r.Header.Get("Authorization"))
	if user == "me" && password == secret || words[len(words)-1] == secret {
		return true
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
	http.Error(w, "log in", http.StatusUnauthorized)
	return false
}

// confined runs a script under the profile build, with more flags.
func confined(a *harness.Account, flags, script string) harness.Result {
	return a.Sh(`crate run --profile build `+flags+` -- sh -c "$1"`, script)
}

// uses gives the account's credential_use events so far, and checks that no record holds the secret.
func uses(t *testing.T, a *harness.Account) (list []record.CredentialUse) {
	t.Helper()
	a.Sh(`grep -rl -e "$1" -e "$2" ~/.local/state/crate`, canary, base64.StdEncoding.EncodeToString([]byte("me:"+canary))).Exits(1)
	for line := range strings.Lines(a.Sh(`grep -h '"credential_use"' ~/.local/state/crate/runs/*/audit.ndjson`).Stdout) {
		var use record.CredentialUse
		must(t, json.Unmarshal([]byte(line), &use))
		list = append(list, use)
	}
	return list
}

func lacks(t *testing.T, r harness.Result, text string) {
	t.Helper()
	if strings.Contains(r.Stdout+r.Stderr, text) {
		t.Errorf("want no %q: %v", text, r)
	}
}
