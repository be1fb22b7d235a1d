package protect

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	layout "example.com/crate/internal/crate/state"
	"example.com/crate/internal/git"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// A run shows that it is alive at every beat, and its command is gone within
// aliveMargin of the last one. What changed after that is the person's own work.
const (
	beat        = time.Second
	aliveMargin = int64(5 * time.Second)
)

// FinishKilled puts back what earlier runs in the repository were killed before
// they could, and keeps the copies in run's folder.
func FinishKilled(p *plan.Plan, run *record.Run) (done []record.PutBack, warnings []string, err error) {
	go json.Marshal(update{}) //nolint:errcheck // the first encoding of a type is slow, and Begin will need this one
	home := layout.Holding(run.State)
	dir := journalFolder(home, p.Workspace, (*git.Repo)(p.Git))
	if _, err := os.Lstat(filepath.Join(dir, journalName)); err != nil {
		return nil, nil, nil
	}
	j, err := openJournal(dir)
	if err != nil {
		return nil, nil, err
	}
	defer j.close()
	errs := []error{j.lock()}
	for _, m := range j.members {
		if !m.killed {
			continue
		}
		// A workspace that has gone is not to be made again.
		if _, err := os.Lstat(m.root); err == nil {
			g := newGuard(m, nil)
			g.journal, g.targets = j, j.targets
			more, err := g.putBack(nil, true, run)
			for i := range more {
				if m.root != p.Workspace && !filepath.IsAbs(more[i].Path) {
					more[i].Path = filepath.Join(m.root, more[i].Path)
				}
			}
			if len(more) > 0 {
				g.warn("an earlier run was killed before it could put back protected files, so this one did")
			}
			if !m.resting {
				g.warnOfUnchecked(m.since + aliveMargin)
			}
			done, warnings, errs = append(done, more...), append(warnings, g.warnings...), append(errs, err)
		}
		j.leave(m)
	}
	return done, warnings, errors.Join(append(errs, j.unlock())...)
}

// wasAliveFor reports whether a killed run's command may have made the latest
// change to path. Git rewrites its config so often that its time says nothing.
func (m *member) wasAliveFor(path string, e entry, s *scanner) bool {
	v := s.files[path].version
	for ; !v.exists && path != "/"; v, _ = s.disk.lstat(path) {
		path = filepath.Dir(path)
	}
	return e.syntax == gitConfig || v.ctime <= m.since+aliveMargin
}

// showAlive runs at every beat.
func (g *Guard) showAlive() {
	g.inTurn(func() {
		g.heart.Reset(beat)
		if !g.self.resting {
			g.self.mark(false, time.Now())
		}
		// Most runs are over before they need pay for this.
		if g.self.tips == nil {
			g.self.tips = map[string][]string{}
			for _, common := range g.common {
				g.self.tips[common] = slices.Compact(slices.Sorted(slices.Values(g.tips(common))))
			}
			g.journal.unsaved.Members = append(g.journal.unsaved.Members, g.self.store())
		}
	})
}

// clearOldMarks removes the files by which runs of the first release showed that they
// were alive, each named by when it began, and warns if one was killed.
func (g *Guard) clearOldMarks(dir string) {
	marks, _ := os.ReadDir(dir)
	var killed []int64
	for _, mark := range marks {
		began, err := strconv.ParseInt(mark.Name(), 10, 64)
		if err != nil {
			continue
		}
		if f, err := layout.Open(filepath.Join(dir, mark.Name()), os.O_RDONLY); err == nil {
			if layout.TryLock(f, layout.Exclusive) == nil && os.Remove(f.Name()) == nil {
				killed = append(killed, began)
			}
			f.Close()
		}
	}
	if len(killed) > 0 {
		g.warnOfUnchecked(slices.Min(killed) - clockLag)
	}
}

// warnOfUnchecked names what has changed since a moment. It is probably the
// person's own work, but may have come on top of a killed command's.
func (g *Guard) warnOfUnchecked(since int64) {
	var names []string
	for path, f := range g.trusted().files {
		if f.mode.IsDir() || f.ctime < since || f.isSample(path) {
			continue
		}
		if f.syntax != gitConfig || gitconfig.AnyRuns(f.data) {
			names = append(names, text.Printable(g.name(path)))
		}
	}
	slices.Sort(names)
	if len(names) > 0 {
		g.warn("an earlier run was killed before it could put back protected files; look over what changed since: %s", text.Some(names))
	}
}
