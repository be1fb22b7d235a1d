package transcript

import (
	"fmt"
	"strings"
	"testing"
)

func TestALongTranscriptArrivesWholeAndInOrder(t *testing.T) {
	const rows = 30_000
	var in strings.Builder
	for i := range rows {
		fmt.Fprintf(&in, `{"type":"user","message":{"content":"prompt %d"}}`+"\n", i)
	}
	in.WriteString(`{"type":"user","mess`)
	r, n := NewReader(strings.NewReader(in.String())), 0
	for s := range r.Steps() {
		if want := fmt.Sprint("prompt ", n); s.Text != want {
			t.Fatalf("got %q, want %q", s.Text, want)
		}
		n++
	}
	if n != rows || r.Err() != nil {
		t.Errorf("got %d of %d steps: %v", n, rows, r.Err())
	}
}
