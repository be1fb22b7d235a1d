package scrub

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var known = []string{"canary-value", "s3cr3t", "first line\nsecond line\nend", `a "b" & c/d`, "overlap-1234", "1234-overlap", "1", "true", "test", ""}

// examples pairs text with what must become of it; "@@" is the marker.
var examples = [][2]string{
	{"xcanary-valuex canary-valu", "x@@x canary-valu"},
	{"s3cr3t, as3cr3t s3cr3ts \x1b[1;31ms3cr3t\x1b[0m", "@@, as3cr3t s3cr3ts \x1b[1;31m@@\x1b[0m"},
	{"<first line\nsecond line\nend>", "<@@>"},
	{"<first line\r\nsecond line\r\nend>", "<@@>"},
	{"web | first line\nweb | second line\n", "web | @@\nweb | @@\n"},
	{`["first line\nsecond line\nend", "a \"b\" \u0026 c/d"] ?q=a+%22b%22+%26+c%2Fd`, `["@@", "@@"] ?q=@@`},
	{"overlap-1234-overlap", "@@"},
	{base64.StdEncoding.EncodeToString([]byte("me:canary-value")), "bWU6@@"},

	{"a " + githubToken + ".", "a @@."},
	{`"x\n` + awsKeyID + `"`, `"x\n@@"`},
	{"id=" + webToken + "; Path=/", "id=@@; Path=/"},
	{"sk-" + "ant-api03-" + filler + "-AA sk-" + filler[:48], "@@ @@"},
	{"clone " + withLogin("me:p@ss", "host/a@b") + " done", "clone https://me:@@@host/a@b done"},
	{withLogin(githubToken, "host"), "https://@@@host"},
	{withLogin("me:$ecretPass1", "host"), "https://me:@@@host"},
	{"a\n" + privateKey + "\nb", "a\n@@\nb"},
	{strings.ReplaceAll(privateKey, "\n", "\r\n12:00 web | "), "@@"},
	{`{"k": "` + strings.ReplaceAll(privateKey, "\n", `\n`) + `\n"}`, `{"k": "@@\n"}`},
	{privateKey[:32+65+64] + "\n(cut off)\n", "@@\n(cut off)\n"},
	{privateKey[:32+65] + privateKey, "@@\n@@"},

	{"DB_PASSWORD=abc make", "DB_PASSWORD=@@ make"},
	{`export STRIPE_KEY='a b' X="y"`, `export STRIPE_KEY='@@' X="y"`},
	{"/cb?access_token=abcdef&x=1", "/cb?access_token=@@&x=1"},
	{`{"password": "a b", "apiKey":"c"}`, `{"password": "@@", "apiKey":"@@"}`},
	{`{\"password\":\"hunter\",\"a\":1}`, `{\"password\":\"@@\",\"a\":1}`},
	{"aws_secret_access_key = " + filler[:40] + "\n", "aws_secret_access_key = @@\n"},
	{"//r.example/:_authToken=abc\n", "//r.example/:_authToken=@@\n"},
	{"login --password hunter22 --token=t0 -v", "login --password @@ --token=@@ -v"},
	{"> Cookie: sid=abc; theme=dark\r\n< set-cookie: a=b", "> Cookie: sid=@@\r\n< set-cookie: a=@@"},
	{"GET /maps?key=a1b2c3d4&sort=up&sig=Zm9v12YmFy?key=name", "GET /maps?key=@@&sort=up&sig=@@"},
	{"> Authorization: Basic dXNlcjpwYXNz\r\n", "> Authorization: Basic @@\r\n"},
	{`-H 'x-api-key: abc123def' -H "authorization: bearer abcdefgh"`, `-H 'x-api-key: @@' -H "authorization: bearer @@"`},
}

// ordinary text must pass untouched.
var ordinary = []string{
	"ok 1 test true\n--- PASS: TestKey (0.01s)\n", "pass=3 fail=0 key=value sort_key=name max_tokens=100",
	"unexpected token: identifier", "Password: ", "--token string   the token to use", "use --password to set it",
	"f(api_key=self.key, next_token=None, password=password)", "token = lexer.next()", "if password==other", "api_key = os.environ['K1']", "token: str = base64.b64encode(x)",
	"TOKEN=$TOKEN KEY_TOKEN=${X} password=**** secret={{ s }} TOKEN=<yours> USE_TOKEN=1 SECRET=", "PWD=/src OLDPWD=/",
	"a bearer instrument", "task-" + filler[:30], "https://example.com:443/a@b git@example.com:a/b ssh://git@host",
	"-----BEGIN RSA PRIV" + "ATE KEY----- found in a.pem\n" + strings.Repeat("the log goes on\n", 40),
	pem("CERTIFICATE", keyLines...), "sha512-" + filler + "==", "npm_config_registry hf_hub_download", "\xff\x00\xfe",
	"/list?key=name&sig=", "cookie: the jar is empty", "Cookie: id=$ID",
	"./auth/token.go:12:3: undefined", "src/secret:12:int x", "sha256 of token: ok",
}

func TestString(t *testing.T) {
	r := NewRedactor(known...)
	for _, e := range examples {
		want := strings.ReplaceAll(e[1], "@@", Marker)
		if got := r.String(e[0]); got != want {
			t.Errorf("%q\n got %q\nwant %q", e[0], got, want)
		}
		if again := r.String(want); again != want {
			t.Errorf("%q was redacted again, as %q", want, again)
		}
	}
	for _, text := range ordinary {
		if got := r.String(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestEveryTokenShape(t *testing.T) {
	for _, shape := range tokenShapes {
		for _, prefix := range shape.prefixes {
			token := prefix + strings.Repeat("A1", shape.least)[:shape.least]
			if got := NewRedactor().String("(" + token + ") " + prefix + "A1"); got != "([redacted]) "+prefix+"A1" {
				t.Errorf("%s: got %q", prefix, got)
			}
		}
	}
}

func TestArgs(t *testing.T) {
	for line, want := range map[string]string{
		"login --password hunter --api-key k --token -v":                   "login --password @@ --api-key @@ --token -v",
		"curl -u me:hunter22 canary-value":                                 "curl -u me:@@ @@",
		"run -u 1000:1000 --password-stdin x --key a.pem --no-password db": "",
		"push -u git@example.com:team/project.git":                         "",
	} {
		if want == "" {
			want = line
		}
		if got := NewRedactor(known...).Args(strings.Fields(line)); !slices.Equal(got, strings.Fields(strings.ReplaceAll(want, "@@", Marker))) {
			t.Errorf("%s became %q", line, got)
		}
	}
}

func TestWithArgs(t *testing.T) {
	r := NewRedactor("canary-one").WithArgs([]string{"env", "DB_PASSWORD=canary-two", "./deploy", "--token", "canary-three", "canary-four"})
	if got := r.String("canary-one canary-two canary-three canary-four"); got != "[redacted] [redacted] [redacted] canary-four" {
		t.Error(got)
	}
}

// inPieces streams text in writes of the given sizes, over and over.
func inPieces(r *Redactor, text string, sizes ...int) string {
	var b strings.Builder
	w := r.Writer(&b)
	for i := 0; text != ""; i++ {
		n := min(len(text), sizes[i%len(sizes)])
		_, _ = io.WriteString(w, text[:n])
		text = text[n:]
	}
	_ = w.Close()
	return b.String()
}

func TestSplittingChangesNothing(t *testing.T) {
	r := NewRedactor(known...)
	pieces := slices.Concat(ordinary, known, []string{" ", "\n", "=", `"`, "-----", "://", "@"})
	for _, e := range examples {
		pieces = append(pieces, e[0])
	}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "text"), "")
		whole := inPieces(r, text, len(text))
		for _, sizes := range [][]int{{1}, rapid.SliceOfN(rapid.IntRange(1, 90), 1, 5).Draw(t, "sizes")} {
			if split := inPieces(r, text, sizes...); split != whole {
				t.Fatalf("whole %q\nsplit %q", whole, split)
			}
		}
	})
}

func TestAValueNeverGetsThrough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[XY][XY\n"é]{6,30}[XY]`).Draw(t, "value")
		around := rapid.StringMatching(`[XY\n =]{0,20}`)
		text := around.Draw(t, "before") + value + around.Draw(t, "between") + value + around.Draw(t, "after")
		if rapid.Bool().Draw(t, "terminal") {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		got := inPieces(NewRedactor(value), text, rapid.IntRange(1, 40).Draw(t, "size"))
		if strings.Contains(strings.ReplaceAll(got, "\r", ""), value) || !strings.Contains(got, Marker) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestWholeLinesAreNotHeldBack(t *testing.T) {
	for _, line := range []string{"a token\n", "key=\n", "http://x\n", "canary-\n", "-----BEGIN x\n", githubToken + "\n", "done: 100%"} {
		var b strings.Builder
		_, _ = io.WriteString(NewRedactor(known...).Writer(&b), line)
		if want := NewRedactor(known...).String(line); b.String() != want {
			t.Errorf("%q: only %q came out before Close", line, b.String())
		}
	}
}

// endless are openings, each followed by text that never resolves it.
var endless = [][2]string{
	{githubToken, "A"}, {"TOKEN=", "x"}, {"", "://"}, {"http://", "x"}, {"", "-eyJ"}, {"eyJ", "a"}, {"", "key"}, {"", "token "},
	{privateKey[:32], keyLines[0] + "\n"}, {"", privateKey[:32]}, {"", "canary-valu"}, {"", "-"}, {"", "sk-"}, {"", "a_key=1 "},
}

func TestMemoryIsConstant(t *testing.T) {
	for _, e := range endless {
		s := NewRedactor(known...).Writer(io.Discard).(*stream)
		_, _ = io.WriteString(s, e[0])
		_, _ = s.Write(bytes.Repeat([]byte(e[1]), 1<<20/len(e[1])))
		if held := cap(s.text); held > 4*chunkSize {
			t.Errorf("%q holds %d bytes", e, held)
		}
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	r, w := io.Pipe()
	_ = r.Close()
	if err := NewRedactor().Copy(w, strings.NewReader("text\n")); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func FuzzWriter(f *testing.F) {
	for _, e := range examples {
		f.Add(e[0], "canary-value", uint8(3))
	}
	f.Fuzz(func(t *testing.T, text, value string, size uint8) {
		r := NewRedactor(value)
		whole := inPieces(r, text, len(text))
		if split := inPieces(r, text, int(size)+1); split != whole {
			t.Fatalf("whole %q\nsplit %q", whole, split)
		}
		value = strings.TrimSpace(value)
		if len(value) >= wholeWordBelow && !plain(value) {
			for piece := range strings.SplitSeq(whole, Marker) {
				if strings.Contains(piece, value) {
					t.Fatalf("%q got through", value)
				}
			}
		}
	})
}

func BenchmarkWriter(b *testing.B) {
	var log strings.Builder
	for i := 0; log.Len() < 1<<20; i++ {
		fmt.Fprintf(&log, "cc -O2 -Wall -DVERSION=%d -Iinclude -c src/module%d/parser.c -o build/parser.o\n", i, i%97)
		fmt.Fprintf(&log, "--- PASS: TestFetch/case_%d (0.01s) level=info url=https://example.com/pkg/%x\n", i, i*7919)
	}
	inputs := [][2]string{{"log", log.String()}, {"zeros", strings.Repeat("\x00", 1<<20)}}
	for i, e := range endless {
		inputs = append(inputs, [2]string{fmt.Sprint("endless", i), e[0] + strings.Repeat(e[1], 1<<20/len(e[1]))})
	}
	for _, input := range inputs {
		b.Run(input[0], func(b *testing.B) {
			r, text := NewRedactor(append(known, githubToken, privateKey)...), []byte(input[1])
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				_, _ = r.Writer(io.Discard).Write(text)
			}
		})
	}
}
