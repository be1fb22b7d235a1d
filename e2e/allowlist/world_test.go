//go:build linux

// Package allowlist tests --allow-host with real tools against servers in a
// network namespace of its own.
package allowlist

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"example.com/crate/e2e/internal/harness"
)

const (
	// public is a documentation address. Only the namespace routes it.
	public = "203.0.113.10"
	// private stands for a machine on the user's own network.
	private = "10.20.30.40"
	// inside is set once the test runs in its namespace.
	inside = "CRATE_TEST_INSIDE"
)

const hosts = "127.0.0.1 localhost\n" + public + " good.example.test other.example.test\n" + private + " intranet.example.test\n"

// enter runs the test again in new namespaces, and reports whether this is that run.
func enter(t *testing.T) bool {
	if os.Getenv(inside) != "" {
		return true
	}
	harness.Need(t, harness.HasSandbox() && harness.HasMountView(), "Landlock and user namespaces")
	harness.NeedProgram(t, "unshare", "ip")
	// Local routes, unlike addresses on lo, do not count as this machine's own.
	const script = `ip link set lo up && ip route add local ` + public + ` dev lo && ip route add local ` + private + ` dev lo &&
		mount --bind "$1" /etc/hosts && shift && exec "$@"`
	cmd := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--net", "--mount", "sh", "-c", script,
		"sh", harness.New(t).Write("hosts", hosts), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), inside+"=1", "CRATE_TEST_BIN="+harness.Bin(t))
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	must(t, err)
	return false
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve offers dir over HTTP and HTTPS under every name, and gives the certificate.
func serve(t *testing.T, dir string) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, DNSNames: []string{"*.example.test"}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	server := &http.Server{Handler: http.FileServer(http.Dir(dir)), ErrorLog: log.New(io.Discard, "", 0)}
	t.Cleanup(func() { _ = server.Close() })
	plain, err := net.Listen("tcp4", ":80")
	must(t, err)
	secure, err := tls.Listen("tcp4", ":443", &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}})
	must(t, err)
	for _, listener := range []net.Listener{plain, secure} {
		go func() { _ = server.Serve(listener) }()
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}
