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
	"testing"
	"time"

	"example.com/crate/e2e/internal/harness"
)

const public, private = harness.PublicAddress, harness.PrivateAddress

const hosts = "127.0.0.1 localhost\n" + public + " good.example.test other.example.test\n" + private + " intranet.example.test\n"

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
