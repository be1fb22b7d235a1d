package cache

import (
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"example.com/crate/pkg/plan"
)

// sowGo links the downloads that go.sum names. Go then asks no proxy for them,
// and no repository for a private module, whatever GOPRIVATE says.
func (t *destination) sowGo(seed plan.Seed, sums string) {
	for line := range strings.Lines(sums) {
		fields := strings.Fields(line)
		if len(fields) != 3 {
			continue
		}
		version, onlyMod := strings.CutSuffix(fields[1], "/go.mod")
		endings := []string{".zip", ".ziphash", ".info"}
		if onlyMod {
			endings = []string{".mod"}
		}
		for _, ending := range endings {
			path := escapeUpper(fields[0] + "/@v/" + version + ending)
			if _, err := os.Lstat(seed.From + "/" + path); err == nil && filepath.IsLocal(path) && path == filepath.Clean(path) {
				_ = t.link(seed.From+"/"+path, seed.To+"/"+path)
			}
		}
	}
}

// escapeUpper spells a path as the module cache does, with "!a" for "A".
func escapeUpper(path string) string {
	var b strings.Builder
	for _, r := range path {
		if unicode.IsUpper(r) {
			b.WriteByte('!')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}
