package state

import (
	"os"
	"testing"
)

func TestResolve(t *testing.T) {
	const first, second = "20261225-094441-073a4e89", "20261225-101010-073a5000"
	home := Folder(t.TempDir())
	for _, name := range []string{first, second, ".pruned-20261225-111111-00004e89"} {
		if err := os.MkdirAll(home.Run(name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for ref, want := range map[string]string{
		first: first, "4e89": first, "073a4": first, "073a5000": second, "094441-073a4e89": first, "20261225-10": second,
		"e89": "", "2026": "", "beef": "", "../4e89": "", "": "",
		"073a": "ambiguous", "20261225-": "ambiguous",
	} {
		got, err := home.Resolve(ref)
		if err != nil {
			got = "ambiguous"
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", ref, got, want)
		}
	}
}
