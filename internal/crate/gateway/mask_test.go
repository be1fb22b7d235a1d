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
	got, err := io.ReadAll(m.reader(io.MultiReader(strings.NewReader("is\n012345678"), iotest.ErrReader(io.ErrUnexpectedEOF))))
	if string(got) != "is\n" || err == nil {
		t.Errorf("%q, %v", got, err)
	}
}

// A command can have a host send any text. If a right guess at the start of the
// secret came out in other pieces than a wrong one, it could learn the rest letter by letter.
func TestMaskHoldsBackAWrongGuessLikeARightOne(t *testing.T) {
	var m mask
	m.addEncoded("ghp_Zq7LmT4vXw9RkB2n", "ghp_0000000000000000")
	firstPiece := func(text string) int {
		n, _ := m.reader(io.MultiReader(strings.NewReader(text), strings.NewReader("\n"))).Read(make([]byte, 200))
		return n
	}
	for _, before := range []string{"", "a line\n", `{"text":"`, strings.Repeat("x", 100)} {
		if right, wrong := firstPiece(before+"ghp_Zq"), firstPiece(before+"ghp_Zx"); right != wrong {
			t.Errorf("after %q, %d bytes of a right guess come at once, and %d of a wrong one", before, right, wrong)
		}
	}
	for _, whole := range []string{"data: a word\n\n", `[{"text":"a word"}`, "50%\r"} {
		if n := firstPiece(whole); n != len(whole) {
			t.Errorf("%q waits after %d bytes", whole, n)
		}
	}
}

// Nor may a right guess take longer, whatever the command has put before the secret in its header.
func TestSieveStopsARightGuessAtTheNextLetter(t *testing.T) {
	const secret, tries = "ghp_Zq7LmT4vXw9RkB2nHs6JdF8pYc3Zq7LmT4vX", 200
	chosen := strings.Repeat("A", 40) + " "
	passed := 0
	for range tries {
		var m mask
		m.addAround(chosen+secret, "")
		m.addEncoded(secret, strings.Repeat("0", len(secret)))
		if got := m.text("is " + chosen + secret); got != "is "+strings.Repeat("x", len(chosen+secret)) {
			t.Fatal(got)
		}
		guess := []byte(chosen + "ghp_Z")
		if m.sieve.passes(guess[len(guess)-m.sieve.width:]) {
			passed++
		}
	}
	if passed > tries/4 { // one in a hundred does by chance
		t.Errorf("the guess passed %d of %d times", passed, tries)
	}
}

// A host cuts a long message into frames wherever its buffer ends.
func TestMaskAcrossFrames(t *testing.T) {
	const secret, standIn = "ghp_Zq7LmT4vXw9RkB2n", "ghp_0000000000000000"
	var m mask
	m.addEncoded(secret, standIn)
	frame := func(first byte, text string) string { return string([]byte{first, byte(len(text))}) + text }
	before := strings.Repeat("x", 100)
	for cut := range len(secret) {
		sent := frame(0x01, before+secret[:cut]) + frame(0x89, "ping") + frame(0x00, secret[cut:][:1]) + frame(0x80, secret[cut+1:]+"!") + frame(0x81, "next")
		got, _ := io.ReadAll(m.socket(struct {
			io.Reader
			io.WriteCloser
		}{Reader: strings.NewReader(sent)}))
		var data, control, firsts string
		for len(got) > 0 {
			end := 2 + int(got[1])
			if got[0] == 0x89 {
				control += string(got[2:end])
			} else {
				data += string(got[2:end])
			}
			firsts, got = firsts+string(got[:1]), got[end:]
		}
		if data != before+standIn+"!next" || control != "ping" || firsts != "\x01\x89\x00\x80\x81" {
			t.Errorf("cut at %d: %q and %q in the frames %q", cut, data, control, firsts)
		}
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
