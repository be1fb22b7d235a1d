package state

import (
	"fmt"
	"os"
	"strings"

	"example.com/crate/internal/text"
)

// shortestID is the fewest digits that stand for a run.
const shortestID = 4

// Resolve gives the id of the stored run for which ref is short, or "". A short
// id is the start or the end of an id's last part, or a start of the whole id
// that goes past its date.
func (f Folder) Resolve(ref string) (string, error) {
	if len(ref) < shortestID || strings.Trim(ref, "0123456789abcdef-") != "" {
		return "", nil
	}
	entries, _ := os.ReadDir(f.Runs()) // no folder, no run
	var found []string
	for _, entry := range entries {
		id := entry.Name()
		if _, ok := ParseID(id); !ok {
			continue
		}
		if strings.HasSuffix(id, ref) || strings.HasPrefix(id[len(idTime):], ref) || strings.Contains(ref, "-") && strings.HasPrefix(id, ref) {
			found = append(found, id)
		}
	}
	if len(found) > 1 {
		return "", fmt.Errorf("%s is short for more than one run: %s; give more of the id", ref, text.Some(found))
	}
	return strings.Join(found, ""), nil
}
