package docs

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// A block is a fenced block with the comments that stand just above it.
type block struct {
	language string
	first    int // the number of its first line
	lines    []string
	file     string   // <!-- file: PATH -->
	needs    []string // <!-- needs: WORD... -->
}

var (
	fence     = regexp.MustCompile("^( *)(```+) *(\\w*)")
	directive = regexp.MustCompile(`^\s*<!-- (file|needs): (.*?) -->$`)
	exitMark  = regexp.MustCompile(`^(.*\S)\s+# exits (\d+)\b.*$`)
)

func blocks(page string) (all []block) {
	var b block
	var indent, closing string
	for i, line := range strings.Split(page, "\n") {
		if closing != "" {
			if strings.TrimSpace(line) == closing {
				all, b, closing = append(all, b), block{}, ""
			} else {
				b.lines = append(b.lines, strings.TrimPrefix(line, indent))
			}
		} else if m := fence.FindStringSubmatch(line); m != nil {
			indent, closing, b.language, b.first = m[1], m[2], m[3], i+2
		} else if m := directive.FindStringSubmatch(line); m != nil && m[1] == "file" {
			b.file = m[2]
		} else if m != nil {
			b.needs = strings.Fields(m[2])
		}
	}
	return all
}

// script is the block as shell text, for `sh -e`.
func (b block) script() string {
	var s strings.Builder
	fmt.Fprintf(&s, "echo '--- block at line %d' >&2\n", b.first)
	if b.file != "" {
		fmt.Fprintf(&s, "mkdir -p \"$(dirname %[1]s)\"\ncat > %[1]s <<'END-OF-BLOCK'\n%[2]s\nEND-OF-BLOCK\n",
			b.file, strings.Join(b.lines, "\n"))
		return s.String()
	}
	for _, line := range b.lines {
		if m := exitMark.FindStringSubmatch(line); m != nil {
			line = fmt.Sprintf(`%[1]s && got=0 || got=$?; [ $got = %[2]s ] || { echo "exit $got, want %[2]s" >&2; exit 1; }`, m[1], m[2])
		}
		s.WriteString(line + "\n")
	}
	return s.String()
}

func TestBlocks(t *testing.T) {
	got := blocks("<!-- file: a.toml -->\n```toml\nx = 1\n```\n\n- item\n  <!-- needs: jq -->\n  ```sh\n  false # exits 1\n  ```\n")
	if len(got) != 2 || got[0].file != "a.toml" || got[1].file != "" || got[1].needs[0] != "jq" || got[1].first != 9 {
		t.Fatalf("got %+v", got)
	}
	if script := got[1].script(); !strings.Contains(script, "\nfalse && got=0") {
		t.Errorf("the exit code is not checked:\n%s", script)
	}
}
