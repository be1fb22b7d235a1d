package hook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/crate/pkg/internal/patch"
	"example.com/crate/pkg/internal/text"
)

// A Call is one use of a tool. A tool that neither runs a command nor changes
// a file has only Tool, Input and Dir.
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
	Old string `json:"old_string"`
	New string `json:"new_string"`
	All bool   `json:"replace_all"`
}

// NewCall interprets a tool's name and input, as a payload or a transcript has
// them, for a session whose folder is cwd.
func NewCall(tool string, input json.RawMessage, cwd string) (Call, error) {
	c := Call{Tool: tool, Input: input, Dir: cwd}
	var err error
	switch c.CommonTool() {
	case "Bash":
		err = c.readCommand()
	case "Write", "Edit", "MultiEdit", "NotebookEdit":
		err = c.readEdit()
	case "apply_patch":
		err = c.readPatch()
	}
	if err != nil {
		return c, fmt.Errorf("the input of %s is not valid: %w", tool, err)
	}
	return c, nil
}

// CommonTool gives Claude Code's name for the tool, where it has one.
func (c Call) CommonTool() string {
	switch c.Tool {
	case "Monitor", "run_shell_command", "exec_command", "shell", "shell_command":
		return "Bash"
	case "write_file":
		return "Write"
	case "replace":
		return "Edit"
	case "read_file":
		return "Read"
	}
	return c.Tool
}

func (c *Call) readCommand() error {
	var in struct {
		Command script `json:"command"`
		Cmd     script `json:"cmd"`
		DirPath string `json:"dir_path"`
	}
	err := json.Unmarshal(c.Input, &in)
	c.Command = string(cmp.Or(in.Command, in.Cmd))
	if in.DirPath != "" {
		c.Dir = c.abs(in.DirPath)
	}
	return err
}

// A script is shell text, which some of Codex's tools give as an argument list.
type script string

func (s *script) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(s))
	}
	var args []string
	err := json.Unmarshal(data, &args)
	for i, arg := range args {
		args[i] = text.ShellWord(arg)
	}
	*s = script(strings.Join(args, " "))
	return err
}

func (c *Call) readEdit() error {
	var in struct {
		Replacement
		FilePath     string        `json:"file_path"`
		NotebookPath string        `json:"notebook_path"`
		Path         string        `json:"path"`
		Content      *string       `json:"content"`
		Edits        []Replacement `json:"edits"`
		NewSource    string        `json:"new_source"`
		Multiple     bool          `json:"allow_multiple"`
	}
	if err := json.Unmarshal(c.Input, &in); err != nil {
		return err
	}
	path := cmp.Or(in.FilePath, in.NotebookPath, in.Path)
	if path == "" {
		return nil // the client will refuse it
	}
	if in.Content == nil && in.Edits == nil {
		in.Edits = []Replacement{{in.Old, cmp.Or(in.New, in.NewSource), in.All || in.Multiple}}
	}
	c.Edits = []Edit{{Path: c.abs(path), Content: in.Content, Replacements: in.Edits}}
	return nil
}

func (c *Call) readPatch() error {
	var in struct{ Command, Input, Patch string }
	if json.Unmarshal(c.Input, &in.Patch) != nil { // a transcript holds the bare text
		if err := json.Unmarshal(c.Input, &in); err != nil {
			return err
		}
	}
	c.Edits = PatchEdits(cmp.Or(in.Command, in.Input, in.Patch), c.Dir)
	return nil
}

// PatchEdits lists what a unified diff, or a patch in Codex's format, does when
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
