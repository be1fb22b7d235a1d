package proxy

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
)

// maxHead bounds the first line and headers of a request or a response.
const maxHead = 64 << 10

var errHeadSize = errors.New("the headers are larger than the limit of 64 KiB")

// A head is an HTTP message up to its body.
type head struct {
	line   string
	header textproto.MIMEHeader
}

// readHead takes nothing from in past the empty line.
func readHead(in *bufio.Reader) (head, error) {
	var raw []byte
	for !bytes.HasSuffix(raw, []byte("\n\r\n")) && !bytes.HasSuffix(raw, []byte("\n\n")) {
		part, err := in.ReadSlice('\n')
		raw = append(raw, part...)
		if len(raw) > maxHead {
			return head{}, errHeadSize
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return head{}, fmt.Errorf("the headers are cut off: %w", err)
		}
	}
	r := textproto.NewReader(bufio.NewReader(bytes.NewReader(raw)))
	line, _ := r.ReadLine()
	header, err := r.ReadMIMEHeader()
	// textproto lets "Name : value" pass, which the next hop may read otherwise.
	spaced := slices.ContainsFunc(slices.Collect(maps.Keys(header)), func(key string) bool { return strings.Contains(key, " ") })
	if err != nil || spaced || strings.ContainsFunc(line, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return head{}, errors.New("this is not valid HTTP/1")
	}
	return head{line, header}, nil
}

// lastOnConnection drops the headers that were meant for us, and says that no
// message will follow.
func (h head) lastOnConnection() {
	for _, name := range []string{"Proxy-Connection", "Proxy-Authorization", "Keep-Alive", "Upgrade", "Http2-Settings", "Te"} {
		h.header.Del(name)
	}
	h.header.Set("Connection", "close")
}

func (h head) writeTo(w io.Writer) error {
	b := []byte(h.line + "\r\n")
	for _, key := range slices.Sorted(maps.Keys(h.header)) {
		for _, value := range h.header[key] {
			b = fmt.Appendf(b, "%s: %s\r\n", key, value)
		}
	}
	_, err := w.Write(append(b, "\r\n"...))
	return err
}

// status gives a response's code, or 0.
func (h head) status() int {
	_, rest, _ := strings.Cut(h.line, " ")
	code, _, _ := strings.Cut(rest, " ")
	n, _ := strconv.Atoi(code)
	return n
}
