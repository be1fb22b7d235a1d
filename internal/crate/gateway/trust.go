package gateway

import (
	"crypto/sha1" // the format's checksum, which guards nothing here
	"crypto/x509"
	"encoding/binary"
	"encoding/pem"
	"os"
	"strconv"
	"unicode/utf16"
)

// systemBundles are where systems keep their certificates in one file.
var systemBundles = []string{
	"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
	"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/cert.pem",
}

// loadRoots gives the system's certificates and those that the user's tools name, such as a company's.
func (g *Gateway) loadRoots() *x509.CertPool {
	// The standard library takes "the system's" from wherever these say, which may be the project.
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR"} {
		_ = os.Setenv(name, g.found.Tools.Getenv(name))
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	for _, path := range g.found.Authorities {
		data, _ := os.ReadFile(path) // a host that needed it then fails to verify
		pool.AppendCertsFromPEM(data)
	}
	return pool
}

// trusted lists, in DER, what the command is to trust. Most tools' variables
// replace their store, so the system's certificates are there too. Nothing
// else is taken from the files: one may also hold a private key.
func (g *Gateway) trusted() [][]byte {
	files := g.found.Authorities
	for _, path := range systemBundles {
		if _, err := os.Stat(path); err == nil {
			files = append([]string{path}, files...)
			break
		}
	}
	certificates := [][]byte{g.authority.certificate}
	seen := map[string]bool{}
	for _, path := range files {
		data, _ := os.ReadFile(path)
		for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" && !seen[string(block.Bytes)] {
				seen[string(block.Bytes)] = true
				certificates = append(certificates, block.Bytes)
			}
		}
	}
	return certificates
}

func bundle(certificates [][]byte) (text []byte) {
	for _, der := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	return text
}

// javaStore writes certificates as a JKS file, since Java reads no PEM bundle.
func javaStore(certificates [][]byte) []byte {
	const magic, version, trustedEntry = 0xfeedfeed, 2, 2
	be := binary.BigEndian
	text := func(b []byte, s string) []byte { return append(be.AppendUint16(b, uint16(len(s))), s...) }
	store := be.AppendUint32(be.AppendUint32(be.AppendUint32(nil, magic), version), uint32(len(certificates)))
	for i, der := range certificates {
		store = text(be.AppendUint32(store, trustedEntry), strconv.Itoa(i))
		store = text(be.AppendUint64(store, 0), "X.509") // after its date
		store = append(be.AppendUint32(store, uint32(len(der))), der...)
	}
	// The checksum covers Java's usual password, a phrase that the format fixes, and the entries.
	var summed []byte
	for _, unit := range utf16.Encode([]rune("changeit")) {
		summed = be.AppendUint16(summed, unit)
	}
	sum := sha1.Sum(append(append(summed, "Mighty Aphrodite"...), store...))
	return append(store, sum[:]...)
}
