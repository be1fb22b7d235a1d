package history

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/crate/pkg/record"
)

func TestLog(t *testing.T) {
	f := newFixture(t)
	f.ended("/other", 0, 0)
	f.write(filepath.Join(f.ended("/a", 0, 0).State, record.ResultFile), 9)
	must(t, f.going("/a", 0, 0).Close())
	failed := f.going("/a", 0, 0)
	must(t, failed.SetUnapplied(true))
	must(t, failed.Finish(&record.Result{
		Command: []string{"echo", "\x1b[2J"}, Profile: "install", Status: record.Exited, ExitCode: 2, DurationMS: 61500,
		Changes: record.Counts{Created: 3, Deleted: 1}, Denials: make([]record.Denial, 2),
	}))
	f.going("/a", 0, 0)

	var table strings.Builder
	_, err := WriteTable(&table, Entries(f.home, "/a", 0), false)
	must(t, err)
	const want = `RUN                       STARTED         TOOK  STATUS      PROFILE   CHANGES    COMMAND
ID AND TIME       -  running     build     -          make 'a b'
ID AND TIME   1m01s  exit 2      install   +3 -1      echo '\x1b[2J'  (2 denials, not applied)
ID AND TIME       -  killed      build     -          make 'a b'
ID AND TIME       -  unreadable  build     -          make 'a b'
`
	if got := regexp.MustCompile(`(?m)^\d.{37}`).ReplaceAllString(table.String(), "ID AND TIME"); got != want {
		t.Errorf("got\n%s", got)
	}
	if all, two := slices.Collect(Entries(f.home, "", 0)), slices.Collect(Entries(f.home, "/a", 2)); len(all) != 5 || len(two) != 2 {
		t.Errorf("got %d and %d runs", len(all), len(two))
	}
}
