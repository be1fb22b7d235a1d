// Package patch writes changes in git's format.
package patch

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"example.com/crate/pkg/snapshot"
)

// MaxFile is the size of the largest file that goes into a patch.
const MaxFile = 8 << 20

// An Omission is the reason why a change is not in a patch. Of two, the greater counts.
type Omission int

// The omissions.
const (
	Unknown Omission = iota + 1
	Unsaved
	Binary
	Ignored
	Secret
)

// String completes "not in the patch, since".
func (o Omission) String() string {
	return [...]string{
		Unknown: "a version is unknown (--undoable and --replica keep both)",
		Unsaved: "a version is not in the checkpoints",
		Binary:  "they are binary or over 8 MiB",
		Ignored: "git ignores them",
		Secret:  "they hold secrets",
	}[o]
}

// A File is one file's part of a patch. Its text is as the file has it: escape it for where it is shown.
type File struct {
	Path string
	// Head is the lines from "diff --git" to "+++", and Hunks the rest. Both are empty if Omitted is set.
	Head, Hunks string
	Omitted     Omission
}

// A Side is one version of a file as git sees it. Git knows no folders, so for
// one of those, as for no file, the mode is empty.
type Side struct{ Mode, Content string }

// ModeOf gives git's mode for an entry.
func ModeOf(s snapshot.Stat) string {
	switch {
	case s.Mode.Type() == fs.ModeSymlink:
		return "120000"
	case !s.Exists || !s.Mode.IsRegular():
		return ""
	case s.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// Between gives the parts for one path: two if a file became a link or the reverse, and none if nothing changed.
func Between(path string, before, after Side) []File {
	switch {
	case before == after:
		return nil
	case before.Mode != "" && after.Mode != "" && (before.Mode == "120000") != (after.Mode == "120000"):
		return []File{format(path, before, Side{}), format(path, Side{}, after)}
	}
	return []File{format(path, before, after)}
}

func format(path string, before, after Side) File {
	from, to := quotePath("a/"+path), quotePath("b/"+path)
	head := fmt.Sprintf("diff --git %s %s\n", from, to)
	switch {
	case before.Mode == "":
		head, from = head+"new file mode "+after.Mode+"\n", "/dev/null"
	case after.Mode == "":
		head, to = head+"deleted file mode "+before.Mode+"\n", "/dev/null"
	case before.Mode != after.Mode:
		head += "old mode " + before.Mode + "\nnew mode " + after.Mode + "\n"
	case before.Mode == "120000":
		head += "index 0000000..0000000 120000\n"
	}
	hunks := ""
	if before.Content != after.Content {
		head += "--- " + from + "\n+++ " + to + "\n"
		hunks = hunksOf(before.Content, after.Content)
	}
	return File{Path: path, Head: head, Hunks: hunks}
}

func hunksOf(before, after string) string {
	// Edits that udiff has just computed are consistent, so there is no error.
	diff, _ := udiff.ToUnified("a", "b", before, udiff.Lines(before, after), udiff.DefaultContextLines)
	return diff[strings.Index(diff, "\n@@")+1:]
}

// quotePath writes a name as git does if it is more than plain ASCII.
func quotePath(path string) string {
	var b strings.Builder
	for _, c := range []byte(path) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	if b.Len() == len(path) && !strings.Contains(path, " ") {
		return path
	}
	return `"` + b.String() + `"`
}
