package replica

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/config"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/ignore"
	"example.com/crate/pkg/plan"
)

// IgnoreFiles name what stays out of a replica. They lie at the workspace's top,
// and a rule in the later one wins.
var IgnoreFiles = [...]string{".clawcrateignore", ".crateignore"}

// A filter says, by path alone, what stays out of a replica.
type filter struct {
	workspace string
	files     plan.Filesystem
	hidden    []string // absolute
	rules     *ignore.Rules
}

func newFilter(workspace tree.Dir, p *plan.Plan, own []string) (*filter, error) {
	f := &filter{workspace: p.Workspace, files: p.Filesystem}
	hidden := slices.Concat(own, p.Filesystem.Credentials)
	// A git folder under another name than .git would be copied with its config.
	if p.Git != nil {
		hidden = append(hidden, p.Git.Dir, p.Git.CommonDir)
	}
	for _, path := range hidden {
		if path != p.Workspace && paths.Within(path, p.Workspace) && !paths.Within(path, p.Workspace+"/.git") {
			f.hidden = append(f.hidden, path)
		}
	}
	for _, name := range IgnoreFiles {
		if _, err := workspace.Stat(name); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		// Rules that can't be read must not let through what they name.
		rules, err := config.ReadFile(p.Workspace + "/" + name)
		if err == nil && slices.Contains(rules, 0) {
			err = fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", name)
		}
		if err != nil {
			return nil, err
		}
		// A lone CR can be part of a name, as in "Icon\r", unless it is the only line end.
		if !slices.Contains(rules, '\n') {
			rules = bytes.ReplaceAll(rules, []byte("\r"), []byte("\n"))
		}
		f.rules = f.rules.With("", rules)
	}
	return f, nil
}

// drops judges one entry, given that its folder is kept.
func (f *filter) drops(path string, isDir bool) bool {
	if f.rules.Match(path, isDir) {
		return true
	}
	if len(f.hidden)+len(f.files.Deny) == 0 {
		return false
	}
	abs := f.workspace + "/" + path
	return slices.Contains(f.hidden, abs) || f.denies(abs)
}

func (f *filter) denies(abs string) bool {
	return slices.Contains(f.files.Credentials, abs) ||
		slices.ContainsFunc(f.files.Deny, func(glob string) bool { return doublestar.MatchUnvalidated(glob, abs) })
}

// granted reports whether the plan names a secret file exactly, which lets it in.
func (f *filter) granted(path string) bool {
	abs := f.workspace + "/" + path
	return slices.Contains(f.files.Read, abs) || slices.Contains(f.files.Write, abs)
}
