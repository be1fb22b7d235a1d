package text

import "strings"

// GlobLiteral escapes a path so that a glob matches it and nothing else.
func GlobLiteral(path string) string {
	var b strings.Builder
	for i := range len(path) {
		if strings.IndexByte(`\*?[]{}`, path[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(path[i])
	}
	return b.String()
}
