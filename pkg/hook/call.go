package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/crate/internal/quellis/patch"
	"example.com/crate/internal/text"
)

// A Call is one use of a tool. A tool that neither runs a command nor reads or
// changes a file has only Tool, Input and Dir.
type Call struct {
	ID string
	// Tool and Input are as the client sent them.
	Tool  string
	Input json.RawMessage
	// Dir is where Command runs.
	Dir string
	// Command is a shell script.
	Command string
	Edits   []Edit
	// ReadPath is the file that a reading tool is given, absolute and clean.
	ReadPath string
}

// An Edit is a change to one file.
type Edit struct {
	// Path is absolute and clean.
	Path string
	// From is the file's former path, if the edit also moves it.
	From   string
	Delete bool
	// Content, if not nil, replaces the whole file.
	Content      *string
	Replacements []Replacement
}

// A Replacement puts New in the place of Old. With no Old, New is appended.
type Replacement struct {
	Old string
	New string
	All bool
}

// NewCall interprets a tool's name and input, as a payload or a transcript has
// them, for a session whose folder is cwd.
func NewCall(tool string, input json.RawMessage, cwd string) (Call, error) {
	c := Call{Tool: tool, Input: input, Dir: cwd}
	var read func(gjson.Result) error
	switch c.CommonTool() {
	case "Bash":
		read = c.readCommand
	case "Write", "Edit", "MultiEdit", "NotebookEdit":
		read = c.readEdit
	case "Read":
		if path := objectOf(gjson.ParseBytes(input)).text("file_path", "path"); path != "" {
			c.ReadPath = c.abs(path)
		}
		return c, nil
	case "Delete":
		read = c.readDelete
	case "apply_patch":
		read = c.readPatch
	default:
		return c, nil
	}
	in, err := parse(input)
	if err == nil {
		err = read(in)
	}
	if err != nil {
		return c, fmt.Errorf("the input of %s can't be checked: %w", tool, err)
	}
	return c, nil
}

func (c *Call) readCommand(input gjson.Result) error {
	in := objectOf(input)
	if dir := in.text("dir_path", "working_directory", "cwd"); dir != "" {
		c.Dir = c.abs(dir)
	}
	switch command := in["command"]; {
	case command.IsArray(): // a program and its arguments
		var words []string
		for _, arg := range command.Array() {
			words = append(words, text.ShellWord(arg.String()))
		}
		c.Command = strings.Join(words, " ")
	case command.Type == gjson.String, in["cmd"].Type == gjson.String:
		c.Command = in.text("command", "cmd")
	default:
		return errors.New("it has no command")
	}
	return nil
}

func (c *Call) readEdit(input gjson.Result) error {
	if strings.HasPrefix(strings.TrimSpace(input.Str), "*** Begin Patch") { // which one client presents as an edit
		return c.readPatch(input)
	}
	in := objectOf(input)
	path := in.text("file_path", "notebook_path", "path")
	if path == "" {
		return errors.New("it has no file_path")
	}
	e := Edit{Path: c.abs(path)}
	switch {
	case in["content"].Exists(), in["contents"].Exists(), in["file_text"].Exists():
		e.Content = new(cmp.Or(in["content"].String(), in.text("contents", "file_text")))
	case in["edits"].Exists():
		for _, item := range in["edits"].Array() {
			e.Replacements = append(e.Replacements, replacement(objectOf(item)))
		}
	default:
		e.Replacements = []Replacement{replacement(in)}
	}
	c.Edits = []Edit{e}
	return nil
}

func (c *Call) readDelete(input gjson.Result) error {
	path := objectOf(input).text("file_path", "path")
	if path == "" {
		return errors.New("it has no file_path")
	}
	c.Edits = []Edit{{Path: c.abs(path), Delete: true}}
	return nil
}

func replacement(in object) Replacement {
	return Replacement{in.text("old_string", "old_str"), in.text("new_string", "new_str", "new_source"), in["replace_all"].Bool() || in["allow_multiple"].Bool()}
}

func (c *Call) readPatch(input gjson.Result) error {
	c.Edits = PatchEdits(cmp.Or(objectOf(input).text("command", "input", "patch"), input.Str), c.Dir) // a transcript holds the bare text
	return nil
}

// PatchEdits lists what a unified diff, or the input of apply_patch, does when
// it is applied in dir.
func PatchEdits(diff, dir string) []Edit {
	c := Call{Dir: dir}
	var edits []Edit
	for _, f := range patch.Parse(diff) {
		e := Edit{Path: c.abs(f.Path), Delete: f.Deleted}
		if f.From != "" {
			e.From = c.abs(f.From)
		}
		for _, h := range f.Hunks {
			e.Replacements = append(e.Replacements, Replacement{Old: h.Old, New: h.New})
		}
		if f.Created {
			var content strings.Builder
			for _, h := range f.Hunks {
				content.WriteString(h.New)
			}
			e.Content, e.Replacements = new(content.String()), nil
		}
		edits = append(edits, e)
	}
	return edits
}

func (c *Call) abs(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok && os.Getenv("HOME") != "" {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.Dir, path)
}
