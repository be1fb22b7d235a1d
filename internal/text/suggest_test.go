package text

import "testing"

func TestNearest(t *testing.T) {
	keys := []string{"read", "write", "deny"}
	for word, want := range map[string]string{"wirte": "write", "READ": "read", "denied": "deny", "reads": "read"} {
		if got := Nearest(word, keys); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}
