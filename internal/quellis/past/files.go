package past

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/transcript"
	"example.com/crate/internal/shell"
	"example.com/crate/pkg/hook"
)

// An Age says when the agent made a file.
type Age int

// The ages.
const (
	NotMade Age = iota
	EarlierTurn
	ThisTurn
)

// files is what the steps did to files, by real path.
type files struct {
	made     map[string]Age
	seen     map[string]bool
	modified map[string]bool
	edits    map[string][]hook.Replacement // in this turn
	commands []Command
	runs     []run
}

// A Command is one that ran.
type Command struct {
	*shell.Command
	// Failed is said of the whole script.
	Failed bool
}

// A run is the time that a script took. A file that was born then is its work.
type run struct {
	start, end time.Time
	age        Age
}

func (s *Session) index() *files {
	if s.files != nil {
		return s.files
	}
	s.files = &files{
		made: map[string]Age{}, seen: map[string]bool{}, modified: map[string]bool{},
		edits: map[string][]hook.Replacement{},
	}
	for i := range s.steps {
		age := EarlierTurn
		if i >= s.turn {
			age = ThisTurn
		}
		switch step := &s.steps[i]; {
		case step.Kind != transcript.Result:
		case step.Command != "":
			s.files.addScript(step, age)
		case step.Exit == 0:
			s.files.addTool(step, age)
		}
	}
	return s.files
}

func realPath(dir, name string) string { return paths.Follow(paths.From(dir, name), nil) }

func (f *files) addTool(step *transcript.Step, age Age) {
	if name := gjson.Get(step.Input, "file_path").Str; name != "" {
		f.seen[realPath(step.Cwd, name)] = true
	}
	call, _ := hook.NewCall(step.Tool, []byte(step.Input), step.Cwd) // what can't be read made nothing
	for _, e := range call.Edits {
		path := realPath(step.Cwd, e.Path)
		f.seen[path] = true
		if e.Content != nil {
			f.made[path] = age
		} else if age == ThisTurn {
			f.edits[path] = append(f.edits[path], e.Replacements...)
		}
		f.modified[path] = true // clients replace the file, which makes it look new
	}
}

func (f *files) addScript(step *transcript.Step, age Age) {
	commands, _ := shell.Parse(step.Command, step.Cwd) // the part that could be read has run
	recreates := false
	for i := range commands {
		c := &commands[i]
		f.commands = append(f.commands, Command{c, step.Exit != 0})
		recreates = recreates || c.Git().Subcommand == "stash"
		for _, w := range c.Writes {
			f.addWrite(w, age)
		}
		operands := c.Operands()
		switch g := c.Git(); {
		case len(operands) == 0 || c.Remote:
		case g.Subcommand == "clone" && step.Exit == 0:
			name := operands[len(operands)-1]
			if strings.Contains(name, ":") {
				name = strings.TrimSuffix(filepath.Base(name), ".git")
			}
			f.made[realPath(g.Dir, name)] = age
		case slices.Contains([]string{"cat", "head", "tail", "sed", "nl", "bat"}, c.Name()):
			for _, name := range operands {
				f.seen[realPath(c.Dir, name)] = true
			}
		}
	}
	if !recreates && !step.Started.IsZero() {
		f.runs = append(f.runs, run{step.Started, step.Time, age})
	}
}

func (f *files) addWrite(w shell.Write, age Age) {
	path := realPath("/", w.Path)
	switch {
	case w.Op == shell.Replace && !w.KeepExisting:
		f.made[path], f.seen[path] = age, true
	case w.Op == shell.Copy || w.Op == shell.Move:
		source := realPath("/", w.Source)
		if inside := filepath.Join(path, filepath.Base(source)); paths.Exists(inside) {
			path = inside
		} else if paths.IsDir(path) && !paths.IsDir(source) {
			return
		}
		if w.Op == shell.Move {
			age = f.made[source]
		}
		if paths.Exists(source) || f.made[source] != NotMade { // else this is now the only copy
			f.made[path] = age
		}
	case w.Op == shell.Modify:
		f.seen[path], f.modified[path] = true, true
	}
}

// Made says whether the agent made the file at a real path, or a folder above it:
// with a tool, or by running a program.
func (s *Session) Made(path string) Age {
	f := s.index()
	for at := path; at != "/" && at != "."; at = filepath.Dir(at) {
		if age := f.made[at]; age != NotMade {
			return age
		}
	}
	born, known := birth(path)
	if !known || f.modified[path] {
		return NotMade
	}
	// The clock of files lags by up to a tick.
	const tick = 20 * time.Millisecond
	for _, r := range slices.Backward(f.runs) {
		if born.After(r.start.Add(-tick)) && born.Before(r.end) {
			return r.age
		}
	}
	return NotMade
}

// Saw reports whether the agent has read or changed the file.
func (s *Session) Saw(path string) bool { return s.index().seen[path] }

// Commands lists those that ran, the oldest first.
func (s *Session) Commands() []Command { return s.index().commands }

// Unedited takes this turn's edits out of a file's text. It reports false if there
// were none, or if one can't be taken back.
func (s *Session) Unedited(path, text string) (string, bool) {
	edits := s.index().edits[path]
	for _, e := range slices.Backward(edits) {
		count := strings.Count(text, e.New)
		if e.New == "" || count == 0 || count > 1 && !e.All {
			return "", false
		}
		text = strings.ReplaceAll(text, e.New, e.Old)
	}
	return text, len(edits) > 0
}
