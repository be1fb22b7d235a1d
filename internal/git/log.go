package git

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/crate/internal/tree"
)

// stashLog holds the entries of the stash, of which refs/stash names only the newest.
const stashLog = "logs/refs/stash"

// A LogEntry is one move of a ref.
type LogEntry struct {
	// Old and New are ids in hex. All zeros means none.
	Old, New string
	// Time is in seconds since 1970.
	Time    int64
	Message string
}

// HeadLog returns the moves of the work tree's HEAD, the oldest first, and when
// the log was last written. Git may keep none.
func (r *Repo) HeadLog() (entries []LogEntry, written time.Time) {
	read := func(name string) string {
		data, _ := tree.ReadFile(r.Dir, name, maxMetadata)
		if info, err := os.Lstat(r.Dir + "/" + name); err == nil && info.ModTime().After(written) {
			written = info.ModTime()
		}
		return string(data)
	}
	entries = parseLog(read, "HEAD")
	return entries, written
}

// parseLog gives the log of a ref, from the files that read finds in a git folder.
func parseLog(read func(name string) string, ref string) []LogEntry {
	var entries []LogEntry
	for line := range strings.Lines(read("logs/" + ref)) {
		who, message, _ := strings.Cut(line, "\t")
		fields := strings.Fields(who) // old id, new id, a name of any length, seconds, zone
		if len(fields) >= 4 {
			seconds, _ := strconv.ParseInt(fields[len(fields)-2], 10, 64)
			entries = append(entries, LogEntry{fields[0], fields[1], seconds, strings.TrimSpace(message)})
		}
	}
	byKey := map[string]LogEntry{}
	for name := range strings.FieldsSeq(read(tableList)) {
		reftable(read("reftable/"+name)).applyLog(ref, byKey)
	}
	// The keys of a reftable sort the newest first.
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(byKey))) {
		entries = append(entries, byKey[key])
	}
	return entries
}
