package checkpoint

import (
	"path/filepath"

	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// A Checker compares receipts with a workspace as it is now. It reads the
// content of any file written since, and takes no id from git's index.
type Checker struct {
	dir     string
	scanner *scanner
}

// NewChecker looks at the workspace, whose records are under home.
func NewChecker(home, workspace string, git *plan.Git) (*Checker, error) {
	now, err := snapshot.Take(workspace, snapshot.Options{SkipIgnored: true})
	if err != nil {
		return nil, err
	}
	s, err := newScanner(workspace, git, now)
	if err != nil {
		return nil, err
	}
	return &Checker{filepath.Join(record.WorkspaceDir(home, workspace), treesDir), s}, nil
}

// Close releases the workspace.
func (c *Checker) Close() { c.scanner.root.Close() }

// Changed lists the files whose content or mode is not what r recorded.
func (c *Checker) Changed(r *Receipt) (paths []string, err error) {
	listing, err := openListing(c.dir, r.Listing)
	if err != nil {
		return nil, err
	}
	s := c.scanner
	mark, _ := indexMark(s.git)
	s.format, s.checkTracked = r.Format, mark != r.Index
	s.scan(newCursor(listing, r.Files), func(old, now File) {
		if now.ID == "" || now.ID != old.ID || now.Mode != old.Mode {
			paths = append(paths, now.Path)
		}
	})
	return paths, nil
}
