// Package page reads the commands out of a page of the docs.
package page

import (
	"fmt"
	"regexp"
	"strings"
)

// A Block is a fenced block with the comments that stand just above it.
type Block struct {
	Language string
	First    int // the number of its first line
	Lines    []string
	File     string   // <!-- file: PATH -->
	Needs    []string // <!-- needs: WORD... -->
}

var (
	fence     = regexp.MustCompile("^( *)(```+) *(\\w*)")
	directive = regexp.MustCompile(`^\s*<!-- (file|needs): (.*?) -->$`)
	exitMark  = regexp.MustCompile(`^(.*\S)\s+# exits (\d+)\b.*$`)
)

// Blocks returns a page's blocks in order.
func Blocks(page string) (all []Block) {
	var b Block
	var indent, closing string
	for i, line := range strings.Split(page, "\n") {
		if closing != "" {
			if strings.TrimSpace(line) == closing {
				all, b, closing = append(all, b), Block{}, ""
			} else {
				b.Lines = append(b.Lines, strings.TrimPrefix(line, indent))
			}
		} else if m := fence.FindStringSubmatch(line); m != nil {
			indent, closing, b.Language, b.First = m[1], m[2], m[3], i+2
		} else if m := directive.FindStringSubmatch(line); m != nil && m[1] == "file" {
			b.File = m[2]
		} else if m != nil {
			b.Needs = strings.Fields(m[2])
		}
	}
	return all
}

// Script is the block as shell text, for `sh -e`.
func (b Block) Script() string {
	var s strings.Builder
	fmt.Fprintf(&s, "echo '--- block at line %d' >&2\n", b.First)
	if b.File != "" {
		fmt.Fprintf(&s, "mkdir -p \"$(dirname %[1]s)\"\ncat > %[1]s <<'END-OF-BLOCK'\n%[2]s\nEND-OF-BLOCK\n",
			b.File, strings.Join(b.Lines, "\n"))
		return s.String()
	}
	for _, line := range b.Lines {
		if m := exitMark.FindStringSubmatch(line); m != nil {
			line = fmt.Sprintf(`%[1]s && got=0 || got=$?; [ $got = %[2]s ] || { echo "exit $got, want %[2]s" >&2; exit 1; }`, m[1], m[2])
		}
		s.WriteString(line + "\n")
	}
	return s.String()
}
