package gateway

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// However a secret is placed in a stream and split across reads, it comes out as its stand-in.
func FuzzMask(f *testing.F) {
	f.Add([]byte("before"), []byte("after"), uint8(1))
	f.Add([]byte("sec/ret-0123"), []byte("sec/"), uint8(7))
	f.Fuzz(func(t *testing.T, before, after []byte, size uint8) {
		const secret, standIn = "sec/ret-0123456789", "STANDINSTANDINSTAN"
		var m mask
		m.addEncoded(secret, standIn)
		plain := string(before) + secret + string(after)
		encoded := base64.StdEncoding.EncodeToString([]byte(plain))
		through := func(text string) string {
			var parts []io.Reader
			for part := range slices.Chunk([]byte(text), int(size)+1) {
				parts = append(parts, bytes.NewReader(part))
			}
			out, _ := io.ReadAll(m.reader(io.MultiReader(parts...)))
			return string(out)
		}
		if got := through(plain); len(got) != len(plain) || got[len(before):][:len(secret)] != standIn {
			t.Errorf("%q became %q", plain, got)
		}
		if got, _ := base64.StdEncoding.DecodeString(through(encoded)); len(got) != len(plain) || strings.Contains(string(got), secret[2:14]) && !strings.Contains(string(before)+string(after), secret[2:5]) {
			t.Errorf("%q in base64 became %q", plain, got)
		}
	})
}

func TestMaskKeepsTheStartOfASecretThatBreaksOff(t *testing.T) {
	var m mask
	m.add("0123456789", "abcdefghij")
	got, err := io.ReadAll(m.reader(io.MultiReader(strings.NewReader("is 012345678"), iotest.ErrReader(io.ErrUnexpectedEOF))))
	if string(got) != "is " || err == nil {
		t.Errorf("%q, %v", got, err)
	}
}

func BenchmarkMask(b *testing.B) {
	var m mask
	m.addEncoded("ghp_Zq7LmT4vXw9RkB2nHs6JdF8pYc3Zq7LmT4vX", "ghp_0000000000000000000000000000000000000")
	data := make([]byte, 32<<10)
	_, _ = rand.Read(data)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		m.apply(data)
	}
}
