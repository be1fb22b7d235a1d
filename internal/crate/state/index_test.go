package state

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestIDsSortByTime(t *testing.T) {
	last, now := "", time.Date(2026, 12, 31, 23, 59, 59, 0, time.FixedZone("", 3600))
	for range 100 {
		now = now.Add(17 * time.Millisecond)
		id := NewID(now)
		if got, ok := ParseID(id); !ok || now.Sub(got).Abs() > time.Millisecond || id <= last {
			t.Fatalf("%s after %s reads as %v", id, last, got)
		}
		last = id
	}
}

func TestNewestReadsAcrossBlocksAndDamage(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	index, err := JoinIndex(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer index.Close()
	var want []string
	for i := range 2000 {
		id := NewID(time.Unix(int64(i), 0))
		want = append(want, id)
		_ = Note(index, id)
		_ = Note(index, id[:i%(len(id)+1)]) // cut short, or there twice
	}
	slices.Reverse(want)
	if got := slices.Collect(Newest(dir)); !slices.Equal(got, want) {
		t.Fatalf("got %d ids, want %d", len(got), len(want))
	}
	if err := Compact(dir, func(id string) bool { return id < want[9] }); err != nil {
		t.Fatal(err)
	}
	if got := slices.Collect(Newest(dir)); !slices.Equal(got, want[:10]) {
		t.Errorf("after compacting: %v", got)
	}
}

func FuzzNewest(f *testing.F) {
	f.Add("\n20260101-000000-00000000\n../x\n\x00")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content string) {
		if err := os.WriteFile(filepath.Join(dir, IndexFile), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		for id := range Newest(dir) {
			if strings.Trim(id, "0123456789abcdef-") != "" {
				t.Errorf("%q is no safe folder name", id)
			}
		}
	})
}
