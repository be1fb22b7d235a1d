package transcript

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A child is a subagent's transcript.
type child struct {
	path  string
	start time.Time
}

// findBeside looks where Claude Code and Gemini keep a session's subagents.
func (r *Reader) findBeside() {
	if r.path == "" {
		return
	}
	stem := strings.TrimSuffix(r.path, filepath.Ext(r.path))
	r.addFolder(filepath.Join(stem, "subagents"))
	// Gemini's folder is named after the session's id, its file after the id's start.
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
	for _, dir := range glob(clientHome("CLAUDE_CONFIG_DIR", ".claude"), "projects/*/"+plainID(id)+"/subagents") {
		r.addFolder(dir)
	}
}

// findCodexThread finds a thread's file, which is filed by the day it began.
func (r *Reader) findCodexThread(id string) {
	if r.found[id] {
		return
	}
	r.found[strings.Clone(id)] = true
	name := "rollout-*-" + plainID(id) + ".jsonl"
	sessions := filepath.Join(clientHome("CODEX_HOME", ".codex"), "sessions")
	var paths []string
	if r.path != "" {
		paths = glob(filepath.Dir(r.path), name)
		sessions = filepath.Join(r.path, "../../../..")
	}
	if paths == nil && filepath.Base(sessions) == "sessions" {
		paths = glob(sessions, "*/*/*/"+name)
	}
	for _, path := range paths {
		r.addChild(path)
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

func clientHome(variable, folder string) string {
	home, _ := os.UserHomeDir() // without one, nothing is found
	return cmp.Or(os.Getenv(variable), filepath.Join("/", home, folder))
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
