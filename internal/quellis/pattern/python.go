package pattern

import "strings"

// FromPython respells the constructs of Python's re module that the two engines here would misread.
func FromPython(source string) string {
	var b strings.Builder
	inClass := false
	for rest := source; rest != ""; {
		take, put := 1, rest[:1]
		switch {
		case strings.HasPrefix(rest, `\Z`):
			take, put = 2, `\z`
		case rest[0] == '\\' && len(rest) > 1:
			take, put = 2, rest[:2]
		case inClass && rest[0] == '[':
			put = `\[`
		case inClass:
			inClass = rest[0] != ']'
		case rest[0] == '[':
			take = len(rest) - len(strings.TrimPrefix(strings.TrimPrefix(rest[1:], "^"), "]"))
			inClass, put = true, rest[:take]
		case strings.HasPrefix(rest, "{,"):
			if after := strings.TrimLeft(rest[2:], "0123456789"); strings.HasPrefix(after, "}") {
				put = "{0"
			}
		case strings.HasPrefix(rest, "(?u)"):
			take, put = 4, ""
		case strings.HasPrefix(rest, "(?P<"):
			take, put = 4, "(?<"
		case strings.HasPrefix(rest, "(?P="):
			if name, _, closed := strings.Cut(rest[4:], ")"); closed {
				take, put = len(name)+5, `\k<`+name+">"
			}
		}
		b.WriteString(put)
		rest = rest[take:]
	}
	return b.String()
}
