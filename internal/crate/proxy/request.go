package proxy

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"net/textproto"
	"net/url"
	"strconv"
	"strings"
)

// A request is a CONNECT, or a plain HTTP request for a whole URL.
type request struct {
	method, version string
	// host is an address, or a lower-case name with no final dot.
	host string
	port uint16
	// path starts with a slash and includes the query.
	path   string
	header textproto.MIMEHeader
	// The body is chunked, or else has this length.
	chunked bool
	length  int64
}

func (r *request) tunnel() bool { return r.method == "CONNECT" }

func (r *request) target() string { return net.JoinHostPort(r.host, strconv.Itoa(int(r.port))) }

func readRequest(in *bufio.Reader) (*request, error) {
	if first, err := in.Peek(1); err == nil && (first[0] < 'A' || first[0] > 'Z') {
		return nil, errors.New("this proxy speaks plain HTTP, not TLS or SOCKS")
	}
	h, err := readHead(in)
	if err != nil {
		return nil, err
	}
	words := strings.Split(h.line, " ")
	if len(words) != 3 || words[2] != "HTTP/1.1" && words[2] != "HTTP/1.0" || strings.Trim(words[0], "ABCDEFGHIJKLMNOPQRSTUVWXYZ-") != "" {
		return nil, errors.New("the first line is not METHOD TARGET HTTP/1.1")
	}
	r := &request{method: words[0], version: words[2], header: h.header}
	if r.tunnel() {
		host, port, err := net.SplitHostPort(words[1])
		if err != nil {
			return nil, errors.New("CONNECT takes HOST:PORT")
		}
		return r, r.setTarget(host, port)
	}
	if r.method == "TRACE" { // the reply could echo our login to the upstream proxy
		return nil, errors.New("TRACE is not passed on")
	}
	u, err := url.Parse(words[1])
	if err != nil || u.Scheme != "http" || u.Opaque != "" {
		return nil, errors.New("the target must be a whole http:// URL; https goes through CONNECT")
	}
	r.path = u.RequestURI()
	return r, cmp.Or(r.setTarget(u.Hostname(), cmp.Or(u.Port(), "80")), r.setFraming())
}

func (r *request) setTarget(host, port string) error {
	n, err := strconv.ParseUint(port, 10, 16)
	if err != nil || n == 0 {
		return errors.New("the port must be a number from 1 to 65535")
	}
	r.port = uint16(n)
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		r.host = addr.Unmap().String()
		return nil
	}
	host = strings.TrimSuffix(host, ".")
	for label := range strings.SplitSeq(host, ".") {
		const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
		if label == "" || len(host) > 253 || strings.Trim(label, allowed) != "" {
			return errors.New("the host is neither a name nor an address")
		}
	}
	r.host = strings.ToLower(host)
	return nil
}

// setFraming accepts only a body whose end every reader would agree on. Bytes
// after it could otherwise reach an upstream proxy as a request for any host.
func (r *request) setFraming() error {
	coding, length := r.header["Transfer-Encoding"], r.header["Content-Length"]
	switch {
	case len(coding)+len(length) > 1:
	case len(coding) == 1:
		r.chunked = strings.EqualFold(coding[0], "chunked") && r.version == "HTTP/1.1"
		if r.chunked {
			r.header.Set("Transfer-Encoding", "chunked")
			return nil
		}
	case len(length) == 1:
		if n, err := strconv.ParseUint(length[0], 10, 63); err == nil {
			r.length = int64(n)
			return nil
		}
	default:
		return nil
	}
	return errors.New("the body needs one Content-Length or chunked encoding")
}

// onward is the head to send on, to the host itself or to an upstream proxy.
func (r *request) onward(toProxy bool) head {
	authority, target := strings.TrimSuffix(r.target(), ":80"), r.path
	if toProxy {
		target = "http://" + authority + target
	}
	h := head{r.method + " " + target + " " + r.version, r.header}
	h.lastOnConnection()
	// A shared server picks the site by Host, so it must be the one we checked.
	h.header.Set("Host", authority)
	return h
}

// copyBody passes on the body and nothing after it.
func (r *request) copyBody(w io.Writer, in *bufio.Reader) error {
	if !r.chunked {
		_, err := io.CopyN(w, in, r.length)
		return err
	}
	line := func() (string, error) {
		b, err := in.ReadSlice('\n')
		return strings.TrimRight(string(b), "\r\n"), err
	}
	for {
		sizeLine, err := line()
		if err != nil {
			return err
		}
		digits, _, _ := strings.Cut(sizeLine, ";")
		size, err := strconv.ParseUint(digits, 16, 63)
		if err != nil {
			return fmt.Errorf("chunk size: %w", err)
		}
		if size == 0 {
			_, err := io.WriteString(w, "0\r\n\r\n") // trailers are dropped
			return err
		}
		fmt.Fprintf(w, "%x\r\n", size) // a failure shows in the copy
		if _, err := io.CopyN(w, in, int64(size)); err != nil {
			return err
		}
		if rest, err := line(); err != nil || rest != "" {
			return cmp.Or(err, errors.New("a chunk is longer than its size"))
		}
		fmt.Fprint(w, "\r\n")
	}
}
