package protect

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/crate/internal/git/gitdir"
)

// tables were written by git 2.56 with small blocks. Later ones move a branch and delete another.
func tables(t testing.TB) refs {
	dir, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	d := &disk{}
	defer d.close()
	return readRefs(d, dir)
}

func TestReftable(t *testing.T) {
	values, got := tables(t).values(gitdir.SHA1), ""
	for _, name := range slices.Sorted(maps.Keys(values)) {
		got += name + " " + values[name] + "\n"
	}
	if want, _ := os.ReadFile("testdata/reftable.txt"); got != string(want) {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func FuzzRefs(f *testing.F) {
	for _, text := range tables(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := refs{"reftable/tables.list": "a", "reftable/a": text, "packed-refs": text, "logs/refs/stash": text}
		findEntry([]byte(text), "a", 20)
		for _, id := range r.tips(gitdir.SHA1) {
			if len(id) != 40 {
				t.Fatalf("%q is no id", id)
			}
		}
	})
}
