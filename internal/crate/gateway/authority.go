package gateway

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"time"
)

// An authority is the run's certificate authority, once it has signed for each
// site. Its key is dropped then, and was never anywhere but in memory.
type authority struct {
	// certificate is in DER.
	certificate []byte
	configs     map[*site]*tls.Config
}

func newAuthority(sites map[string]*site) (*authority, error) {
	const lifetime = 365 * 24 * time.Hour // longer than any run
	now := time.Now()
	ca := &x509.Certificate{
		Subject:   pkix.Name{Organization: []string{"Crate"}, CommonName: "Crate run " + rand.Text()[:8]},
		NotBefore: now.Add(-time.Hour), NotAfter: now.Add(lifetime),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
		PermittedDNSDomainsCritical: true,
	}
	leaves := map[*site]*x509.Certificate{}
	for key, s := range sites {
		leaf := &x509.Certificate{
			Subject:   pkix.Name{Organization: []string{"Crate"}},
			NotBefore: ca.NotBefore, NotAfter: ca.NotAfter, BasicConstraintsValid: true,
			KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		}
		name, _, _ := net.SplitHostPort(key)
		if ip := net.ParseIP(name); ip != nil {
			leaf.IPAddresses = []net.IP{ip}
			ca.PermittedIPRanges = append(ca.PermittedIPRanges, only(ip))
		} else {
			leaf.DNSNames = []string{name}
		}
		if name == "127.0.0.1" {
			leaf.DNSNames = []string{"localhost"}
		}
		ca.PermittedDNSDomains = append(ca.PermittedDNSDomains, leaf.DNSNames...)
		leaves[s] = leaf
	}
	// A sort of name that the constraints leave out is not limited at all.
	if ca.PermittedDNSDomains == nil {
		ca.PermittedDNSDomains = []string{"invalid"}
	}
	if ca.PermittedIPRanges == nil {
		ca.PermittedIPRanges = []*net.IPNet{only(net.IPv4zero)}
	}

	caKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	a := &authority{configs: map[*site]*tls.Config{}}
	a.certificate, err = x509.CreateCertificate(rand.Reader, ca, ca, caKey.Public(), caKey)
	if err != nil {
		return nil, err
	}
	// Read back, it has the key id that strict clients want to find in a leaf.
	ca, err = x509.ParseCertificate(a.certificate)
	if err != nil {
		return nil, err
	}
	for s, leaf := range leaves {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		if err != nil {
			return nil, err
		}
		der, err := x509.CreateCertificate(rand.Reader, leaf, ca, key.Public(), caKey)
		if err != nil {
			return nil, err
		}
		a.configs[s] = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}, NextProtos: []string{"http/1.1"}}
	}
	return a, nil
}

func only(ip net.IP) *net.IPNet {
	if v4 := ip.To4(); v4 != nil {
		ip = v4
	}
	return &net.IPNet{IP: ip, Mask: net.CIDRMask(8*len(ip), 8*len(ip))}
}
