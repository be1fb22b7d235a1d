package protect

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/stack"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/paths"
)

// Who made a change? A command is cleared by one of two facts, neither of which it
// can bring about: the sandbox held the file read-only, or the change came while
// the command rested, which means that it had made no call that could alter a
// file, and had no protected file open for writing. Otherwise it is a suspect.

// clockLag is how far a file's times may be behind the clock.
const clockLag = int64(20 * time.Millisecond)

// maxRests bounds the periods of rest that are remembered.
const maxRests = 10_000

// A period is two times, in nanoseconds since 1970.
type period struct{ from, to int64 }

// Shared reports whether anyone but the command may change the protected files, so that Writing is of use.
func (g *Guard) Shared() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.journal != nil && g.journal.dir != nil
}

// Writing is told when the command comes to rest, and when it is about to write
// again. The command must be held still until it returns. A command of which
// nothing is told counts as writing all the time.
func (g *Guard) Writing(writing bool) {
	g.inTurn(func() {
		now := time.Now()
		if writing && g.self.resting {
			g.rests = append(g.rests[max(0, len(g.rests)-maxRests):], period{g.self.since, now.UnixNano() - clockLag})
		}
		s := g.rescan(!writing)
		defer s.disk.Close()
		g.attribute(s)
		// After a failure, something may have gone unseen.
		g.self.mark(!writing && len(s.errs) == 0, now)
	})
}

// Held is told the paths that the sandbox really holds read-only.
func (g *Guard) Held(readOnly []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, path := range readOnly {
		// While it is open, its inode's number goes to no other file.
		if fd, err := unix.Open(path, pinFlags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err == nil {
			g.held[path] = fd
		}
	}
}

// isHeld reports whether path has been read-only to the command all along. A
// mount is lost when its file is replaced from outside, and a second link is a way round it.
func (g *Guard) isHeld(path string, e entry, d *disk) bool {
	for top, pin := range g.held {
		if !paths.Within(path, top) {
			continue
		}
		at, _ := d.lstat(top)
		now, _ := d.lstat(path)
		var pinned unix.Stat_t
		inPlace := unix.Fstat(pin, &pinned) == nil && pinned.Ino == at.inode && at.inode == g.atStart[top].inode
		if inPlace && !now.aliased && !g.atStart[path].aliased && !e.seen.aliased {
			return true
		}
	}
	return false
}

// attribute enters in the journal what has changed since the last look, and who may have done it.
func (g *Guard) attribute(s *scanner) {
	known := slices.Collect(maps.Keys(s.files))
	for path, e := range g.journal.entries {
		if _, found := s.files[path]; found || !g.grants.guard(path, e.site) || !e.seen.exists && !e.trusted.exists {
			continue
		}
		// It may be there still, and known only to another run.
		if v, err := s.disk.lstat(path); err == nil && e.seen.exists && v.mode.Type() == e.seen.mode.Type() {
			s.record(path, e.site, v)
		}
		known = append(known, path)
	}
	g.sums.add(s)
	leadsElsewhere := false
	for _, path := range known {
		e, now := g.journal.entries[path], s.files[path]
		if !e.trusted.exists && now.exists {
			e.site = now.site
		}
		changed := !e.seen.same(now.version)
		if !changed && !s.open[path] && len(e.holders) == 0 {
			continue
		}
		suspects := g.suspectsOf(path, e, s)
		if changed && len(suspects) == 0 {
			e = g.adopt(path, e, s)
			leadsElsewhere = leadsElsewhere || now.isLink() || e.syntax == gitConfig
		}
		holders := e.holders
		if s.probes && !s.open[path] {
			e.holders = nil
		}
		for _, name := range suspects {
			if changed {
				e.suspects = with(e.suspects, name)
			}
			if s.open[path] {
				e.holders = with(e.holders, name)
			}
		}
		if changed || !slices.Equal(holders, e.holders) {
			e.seen = now.version
			g.journal.set(path, e)
		}
	}
	g.journal.addTargets(s.targets)
	if leadsElsewhere && s.before != nil {
		g.followAnew()
	}
}

// suspectsOf names the runs whose command may have written path since the last look.
func (g *Guard) suspectsOf(path string, e entry, s *scanner) (names []string) {
	now := s.files[path]
	for name, m := range g.journal.members {
		var suspect bool
		switch {
		case !m.grants.guard(path, e.site), m == g.self && g.isHeld(path, e, s.disk):
		case m.killed && s.unwatched[path]:
			suspect = m.wouldHaveFound(path, now) && m.wasAliveFor(path, e, s)
		case m.killed && !m.resting:
			suspect = m.wasAliveFor(path, e, s)
		case m == g.self && s.unwatched[path]:
			suspect = true
		case s.unwatched[path]:
			suspect = m.wouldHaveFound(path, now)
		default:
			// A file that is older than the rest has only now come into view, and binding a socket is not witnessed.
			odd := now.exists && (now.ctime <= m.since || now.mode.Type() == fs.ModeIrregular || now.mode.Type() == fs.ModeSocket)
			suspect = !m.resting || slices.Contains(e.holders, name) || odd && !e.seen.same(now.version)
		}
		if suspect {
			names = append(names, name)
		}
	}
	return names
}

// wouldHaveFound reports whether a file that no look had come across is new since m began.
func (m *member) wouldHaveFound(path string, now file) bool {
	if now.ctime >= m.began-clockLag {
		return true
	}
	rel, inRoot := strings.CutPrefix(path, m.root+"/")
	unsearched := func(name string) bool { return slices.Contains(stack.Folders.Bulky, name) }
	return inRoot && !now.linked && !slices.ContainsFunc(strings.Split(rel, "/"), unsearched)
}

// adopt takes a change from outside as the way things are. One that came on top
// of tampering may carry it along, so then only separate git settings are taken.
func (g *Guard) adopt(path string, e entry, s *scanner) entry {
	now := s.files[path].version
	if len(e.suspects) == 0 {
		return e
	}
	j := g.newJudge(s)
	defer j.close()
	want := j.wanted(change{path: path, site: e.site, was: e.trusted, now: e.seen})
	if want.same(e.seen) && !e.mixed {
		e.suspects = nil
		return e
	}
	tampered, ok := gitconfig.ChangedKeys(want.data, e.seen.data)
	if ok && e.syntax == gitConfig && now.isFile() && now.loaded && want.isFile() && e.seen.isFile() && e.seen.loaded {
		if text, ok := gitconfig.Restore(want.data, now.data, tampered); ok {
			e.trusted = want
			e.trusted.data = text
			return e
		}
	}
	e.mixed = true
	return e
}

// followAnew watches what the person's links and settings have come to lead to.
// It waits while a command is suspected of any such, which it could aim at anything.
func (g *Guard) followAnew() {
	for _, e := range g.journal.entries {
		if len(e.suspects) > 0 && (e.seen.isLink() || e.syntax == gitConfig && gitconfig.AnyRuns(e.seen.data)) {
			return
		}
	}
	s := g.newScanner(nil)
	defer s.disk.Close()
	s.probes = true
	g.revisit(s)
	g.hooksPaths = s.followConfig()
	for path, f := range s.files {
		if _, known := g.journal.entries[path]; !known && f.linked {
			e := entry{site: f.site, seen: f.version}
			if s.open[path] {
				e.holders = slices.Collect(maps.Keys(g.journal.members))
			}
			g.journal.set(path, e)
		}
	}
	g.journal.addTargets(s.targets)
}

// cameDuringRest clears the command of a new file in a place where no one was
// looking: the file was born and last changed within one rest, and so was each
// new folder above it, which the command therefore did not move there.
func (g *Guard) cameDuringRest(path string, d *disk) bool {
	rests := g.rests
	if g.self.resting {
		rests = append(slices.Clip(rests), period{g.self.since, time.Now().UnixNano()})
	}
	for at := path; at != g.root; at = filepath.Dir(at) {
		rel, inRoot := strings.CutPrefix(at, g.root+"/")
		v, err := d.lstat(at)
		if !inRoot || err != nil {
			return false
		}
		if at != path && g.snapshot != nil && g.snapshot.Lookup(rel).Inode == v.inode {
			continue
		}
		born := d.birthTime(at)
		if !slices.ContainsFunc(rests, func(p period) bool { return p.from < born && born <= v.ctime && v.ctime < p.to }) {
			return false
		}
	}
	return true
}
