package run

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/crate/pkg/scrub"
)

type memoryFile struct{ bytes.Buffer }

func (*memoryFile) Close() error { return nil }

// However output is split into writes and wherever the limit falls, a log is
// whole if it fits, never too long, and holds no piece of a secret.
func TestLogProperties(t *testing.T) {
	const secret = "ZQXJ-VWKZ-QJXV-KWZQ"
	random := rand.New(rand.NewPCG(7, 7))
	for range 300 {
		var output strings.Builder
		for size := 1 << random.IntN(21); output.Len() < size; {
			output.WriteString(strings.Repeat("text\n", random.IntN(30)) + " " + secret)
		}
		output.WriteString("\nend\n")
		limit := 1 + random.IntN(1<<(1+random.IntN(20)))

		var file memoryFile
		l := logTo(&file, scrub.NewRedactor(secret), uint64(limit))
		for rest := output.String(); rest != ""; {
			n := min(len(rest), 1+random.IntN(1<<random.IntN(19)))
			_, _ = l.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		cut, err := l.close()

		got, whole := file.String(), strings.ReplaceAll(output.String(), secret, scrub.Marker)
		switch {
		case err != nil || len(got) > limit || strings.ContainsAny(got, "ZQXJVWK"):
			t.Fatalf("limit %d: error %v, %d bytes, or a piece of the secret", limit, err, len(got))
		case cut != (len(whole) > limit) || !cut && got != whole:
			t.Fatalf("limit %d, %d bytes of output: cut is %v and the log has %d", limit, len(whole), cut, len(got))
		case limit > 200 && (!strings.HasSuffix(got, "\nend\n") || got[:50%len(got)] != whole[:50%len(got)]):
			t.Fatalf("limit %d: the log lacks the start or the end", limit)
		}
	}
}
