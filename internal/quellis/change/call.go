package change

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/shell"
	"example.com/crate/pkg/hook"
)

// A collector folds a call's steps into one change for each file.
type collector struct {
	Finder
	files   []*File
	byPath  map[string]*File
	links   map[string]string
	folders map[string]bool
	command *shell.Command
	copied  int

	lastFolder, lastReal string
}

// maxCopied bounds the bytes handled for files that a call changes more than once.
const maxCopied = 256 << 20

// Of lists what a call's edits, or its commands, would change. A file reached
// through a symbolic link is listed under both names.
func Of(edits []hook.Edit, commands []shell.Command) []*File {
	c := collector{byPath: map[string]*File{}, links: map[string]string{}, folders: map[string]bool{}}
	c.edits(edits)
	for i := range commands {
		c.command = &commands[i]
		for _, w := range c.command.Writes {
			c.write(w)
		}
		if c.command.Name() == "mkdir" {
			for _, dir := range c.command.Operands() {
				c.folders[filepath.Join(c.command.Dir, dir)] = true
			}
		}
		if manifest, names := installs(c.command); len(names) > 0 {
			f := c.step(manifest, Edited, func(*Texts) {})
			f.Dependencies = append(f.Dependencies, names...)
		}
	}
	return c.files
}

// current returns a way to get the file's content as it is at this point of the call.
func (c *collector) current(path string) func() Texts {
	if f := c.byPath[path]; f != nil {
		return f.texts
	}
	return func() Texts {
		text := read(path)
		return Texts{Before: text, After: text}
	}
}

func (c *collector) step(path string, kind Kind, apply func(*Texts)) *File {
	previous, again := c.current(path), c.byPath[path] != nil
	next := New(path, func() Texts {
		t := previous()
		if again {
			c.copied += len(t.After) + len(t.New)
		}
		if again && c.copied > maxCopied { // such as a loop that keeps appending
			t.After, t.New = shell.Unknown, shell.Unknown
		}
		apply(&t)
		return t
	})
	f := c.byPath[path]
	if f == nil {
		f = next
		c.byPath[path], c.files = f, append(c.files, f)
	}
	f.Kind, f.Command, f.texts = kind, c.command, next.texts
	return f
}

// through applies a change that follows a link at path.
func (c *collector) through(path string, apply func(*Texts)) {
	c.step(path, Edited, apply)
	if target := paths.Follow(path, c.links); target != path {
		c.step(target, Edited, apply)
	}
}

// at applies a change to the name itself, in whichever folder it really is.
func (c *collector) at(path string, kind Kind, from string, apply func(*Texts)) {
	c.step(path, kind, apply).From = from
	if target := filepath.Join(c.realFolder(filepath.Dir(path)), filepath.Base(path)); target != path {
		c.step(target, kind, apply).From = from
	}
}

// realFolder remembers its last answer, since a wildcard's files come folder by folder.
func (c *collector) realFolder(dir string) string {
	if dir != c.lastFolder || len(c.links) > 0 {
		c.lastFolder, c.lastReal = dir, paths.Follow(dir, c.links)
	}
	return c.lastReal
}

func become(text func() string) func(*Texts) {
	return func(t *Texts) { t.After = text(); t.New = t.After }
}

func given(text string) func() string {
	if len(text) > MaxText {
		text = text[:MaxText] + shell.Unknown
	}
	return func() string { return clean(text) }
}

func (c *collector) contentOf(path string) func() string {
	texts := c.current(path)
	known := c.byPath[path] != nil || paths.Exists(path)
	return func() string {
		if !known {
			return shell.Unknown
		}
		return texts().After
	}
}

func (c *collector) edits(edits []hook.Edit) {
	for _, e := range edits {
		if e.From != "" {
			source := c.current(e.From)
			c.at(e.Path, Carried, e.From, func(t *Texts) { t.Before = source().Before; t.After = source().After })
			c.at(e.From, Deleted, "", become(given("")))
		}
		switch {
		case e.Delete:
			c.at(e.Path, Deleted, "", become(given("")))
		case e.Content != nil:
			c.through(e.Path, become(given(*e.Content)))
		case len(e.Replacements) > 0 || e.From == "":
			c.through(e.Path, func(t *Texts) {
				for _, r := range e.Replacements {
					t.replace(clean(r.Old), clean(r.New), r.All)
				}
			})
		}
	}
}

func (t *Texts) replace(old, text string, all bool) {
	t.New += text + "\n"
	count := strings.Count(t.After, old)
	switch {
	case old == "":
		t.After += text
	case count == 0:
		// Clients match more loosely than this, and a past call met another file.
		t.Before, t.After = t.Before+"\n"+old, t.After+"\n"+text
	case all && count*len(text) <= MaxText:
		t.After = strings.ReplaceAll(t.After, old, text)
	default:
		t.After = strings.Replace(t.After, old, text, 1)
	}
}

func (c *collector) write(w shell.Write) {
	switch w.Op {
	case shell.Copy, shell.Move, shell.Link:
		for _, source := range c.expand(w.Source, w.Glob) {
			c.transfer(w, source)
		}
		return
	case shell.Patch:
		if w.Source != "" {
			w.Text = c.contentOf(w.Source)()
		}
		c.edits(hook.PatchEdits(w.Text, w.Path))
		return
	}
	for _, path := range c.expand(w.Path, w.Glob) {
		switch {
		case w.Op == shell.Remove && isVirtualEnv(path):
		case w.Op == shell.Remove:
			c.at(path, Deleted, "", become(given("")))
		case w.Op == shell.Restore:
			c.at(path, Restored, "", become(given(w.Text)))
		case w.KeepExisting:
			c.through(path, func(*Texts) {})
		case w.Op == shell.Replace:
			c.through(path, become(given(w.Text)))
		default:
			c.through(path, func(t *Texts) { t.After += clean(w.Text); t.New += clean(w.Text) })
		}
	}
}

// isVirtualEnv tells the Python folder that is often named .env from a secrets file.
func isVirtualEnv(path string) bool {
	return strings.Contains(strings.ToLower(filepath.Base(path)), "env") && paths.Exists(filepath.Join(path, "pyvenv.cfg"))
}

// expand lists a wildcard's files. With none, the pattern itself still says
// where the command aims.
func (c *collector) expand(path string, glob bool) []string {
	if !glob {
		return []string{path}
	}
	dir, pattern := doublestar.SplitPattern(path)
	if found := c.Glob(dir, pattern); len(found) > 0 {
		return found
	}
	if strings.HasPrefix(filepath.Base(path), ".") {
		path = strings.TrimRight(path, "*")
	}
	return []string{path}
}

func (c *collector) transfer(w shell.Write, source string) {
	dest := filepath.Clean(w.Path)
	if dest != w.Path || c.folders[dest] || paths.IsDir(dest) {
		dest = filepath.Join(dest, filepath.Base(source))
	}
	content := become(c.contentOf(source))
	if w.KeepExisting && paths.Exists(dest) {
		content = func(*Texts) {}
	}
	switch fresh := c.byPath[source] != nil; {
	case w.Op == shell.Link:
		c.at(dest, Edited, "", content)
		c.links[filepath.Join(paths.Follow(filepath.Dir(dest), c.links), filepath.Base(dest))] = source
	case paths.IsDir(source):
		c.at(dest, Carried, source, content)
		for _, file := range c.Glob(source, "**", doublestar.WithFilesOnly()) {
			c.step(dest+strings.TrimPrefix(file, source), Carried, become(c.contentOf(file))).From = file
		}
	case w.Op == shell.Copy:
		c.through(dest, content)
	case fresh || paths.Exists(dest):
		c.at(dest, Edited, "", content)
	default:
		c.at(dest, Carried, source, content)
	}
}

// installs returns the packages that a command adds to a package.json.
func installs(c *shell.Command) (manifest string, names []string) {
	if c.Remote || !slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, c.Name()) {
		return "", nil
	}
	operands, dir := c.Operands(), c.Dir
	if len(operands) > 2 && operands[0] == "workspace" {
		operands = operands[2:]
	}
	if len(operands) == 0 || !slices.Contains([]string{"add", "install", "i"}, operands[0]) {
		return "", nil
	}
	for _, option := range c.Options() {
		switch name, value, _ := strings.Cut(option, "="); name {
		case "-g", "--global", "--no-save", "--dry-run", "-h", "--help":
			return "", nil
		case "--prefix", "-C", "--dir", "--cwd", "--workspace", "-w":
			dir = filepath.Join(c.Dir, value)
			if filepath.IsAbs(value) {
				dir = value
			}
		}
	}
	for _, spec := range operands[1:] {
		if at := strings.LastIndexByte(spec, '@'); at > 0 {
			spec = spec[:at]
		}
		names = append(names, spec)
	}
	return filepath.Join(dir, "package.json"), names
}
