package transcript

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/crate/internal/client"
)

// A child is a subagent's transcript.
type child struct {
	path  string
	start time.Time
}

// findBeside looks in the folders beside the transcript that are named after it.
func (r *Reader) findBeside() {
	if r.path == "" {
		return
	}
	stem := strings.TrimSuffix(r.path, filepath.Ext(r.path))
	r.addFolder(filepath.Join(stem, "subagents"))
	// A file named session-… ends with the start of the session's id, which names the folder.
	if name := filepath.Base(stem); strings.HasPrefix(name, "session-") {
		for _, dir := range glob(filepath.Dir(stem), plainID(name[strings.LastIndexByte(name, '-')+1:])+"-*") {
			r.addFolder(dir)
		}
	}
}

// findClaudeSession finds the subagents of a transcript that came as a stream.
func (r *Reader) findClaudeSession(id string) {
	if r.path != "" || id == "" || r.found[id] {
		return
	}
	r.found[strings.Clone(id)] = true
	for _, dir := range glob(transcriptFolder("claude"), "*/"+plainID(id)+"/subagents") {
		r.addFolder(dir)
	}
}

func (r *Reader) addFolder(dir string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { // most sessions have none
		if strings.HasSuffix(path, ".jsonl") {
			r.addChild(path)
		}
		return nil
	})
}

func (r *Reader) addChild(path string) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.ModTime().Before(r.since) || r.found[path] || path == r.path {
		return
	}
	r.found[path] = true
	f, err := os.Open(path)
	if err != nil {
		return
	}
	// A reader of its own, so that this look finds no further files.
	d := (&Reader{path: path, found: map[string]bool{}}).newDecoder(f, f, true)
	defer d.close()
	if first := d.peek(); first != nil {
		i, _ := slices.BinarySearchFunc(r.unopened, first.Time, func(c child, t time.Time) int { return c.start.Compare(t) })
		r.unopened = slices.Insert(r.unopened, i, child{path, first.Time})
	}
}

// transcriptFolder is where the named client keeps this user's transcripts.
func transcriptFolder(name string) string {
	c := client.Named(name)
	return filepath.Join("/", c.UserFolder(), c.Transcripts) // without a home, nothing is found
}

// glob matches pattern beneath dir, whose own name is no pattern.
func glob(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are well formed
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

// plainID keeps an id from a transcript from acting as a path or a pattern.
func plainID(id string) string {
	return strings.Map(func(c rune) rune {
		if strings.ContainsRune(`/\*?[.`, c) {
			return '_'
		}
		return c
	}, id)
}
