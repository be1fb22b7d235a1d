// Package exposure tells whether a command that the user configured, a hook or
// an MCP server, would run something that a confined command could replace.
//
// It reads the command line and the shell scripts that this names. What a
// compiled program or a script in another language goes on to run is unknown.
package exposure

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/crate/internal/config"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/shell"
	"example.com/crate/internal/text"
)

// maxScripts bounds how many scripts are followed from one command.
const maxScripts = 16

// A Reach is what confined commands can change.
type Reach struct {
	// Writable holds real paths.
	Writable []string
	// Protected holds folders beneath those that the sandbox keeps unchanged.
	Protected []string
}

// In returns the reach of commands that can write a workspace and more.
func In(workspace string, more ...string) Reach {
	return Reach{Writable: append(more, workspace), Protected: []string{filepath.Join(workspace, ".claude", "hooks")}}
}

// Holds reports whether a confined command could change what the absolute path
// leads to.
func (r Reach) Holds(path string) bool {
	to := paths.NewResolver(r.Writable...).Resolve(path)
	return to.Tainted || paths.WithinAny(to.Path, r.Writable) && !paths.WithinAny(to.Path, r.Protected)
}

// Real resolves the symlinks in as much of an absolute path as exists.
func Real(path string) string { return paths.NewResolver().Resolve(path).Path }

// SafePath returns a PATH without the folders in reach.
func (r Reach) SafePath(path string) string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool {
		return !filepath.IsAbs(dir) || r.Holds(dir)
	}), ":")
}

// A Finding is the answer for one command.
type Finding struct {
	// Exposed names the first thing that is in reach, or is empty.
	Exposed string
	// Scripts lists the programs and scripts out of reach that the command names.
	Scripts []string
}

// Check reads script, which starts in dir with the variables in environ.
func (r Reach) Check(script, dir string, environ []string) Finding {
	c := checker{Reach: r, environ: environ}
	c.script(script, dir, true)
	return c.Finding
}

type checker struct {
	Reach
	Finding
	environ []string
}

func (c *checker) expose(what string) {
	if c.Exposed == "" {
		c.Exposed = strings.ReplaceAll(what, shell.Unknown, "...")
	}
}

// script checks each command. What cannot be told counts against a command
// line, but not against a script: most of those find their neighbours by $0.
func (c *checker) script(script, dir string, strict bool) {
	commands, err := shell.Parse(c.assignments(script)+script, dir)
	if err != nil && strict {
		c.expose("a command that cannot be parsed")
	}
	for i := range commands {
		if !commands[i].Remote {
			c.command(&commands[i], strict)
		}
	}
	if err == nil {
		c.wrapperPaths(script, dir)
	}
}

// wrapperPaths looks for the likes of .venv/bin/bash, since a command keeps only
// the names of its wrappers.
func (c *checker) wrapperPaths(script, dir string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return
	}
	for node := range syntax.Preorder(file) {
		word, ok := node.(*syntax.Word)
		if !ok {
			continue
		}
		written := script[min(int(word.Pos().Offset()), len(script)):min(int(word.End().Offset()), len(script))]
		if name := strings.Trim(filepath.Base(written), `'"`); !strings.Contains(written, "/") || !transparent(name) || name == "." {
			continue
		}
		// As an argument, the word is expanded and left alone.
		echoes, _ := shell.Parse(c.assignments(written)+"echo "+written, dir)
		for _, echo := range echoes {
			if path := echo.Args[len(echo.Args)-1]; echo.Name() == "echo" && c.Holds(absolute(path, dir)) {
				c.expose(path)
			}
		}
	}
}

// assignments spells out the variables that script may use, for the parser.
func (c *checker) assignments(script string) string {
	var b strings.Builder
	for _, variable := range c.environ {
		name, value, _ := strings.Cut(variable, "=")
		if name != "PATH" && (strings.Contains(script, "$"+name) || strings.Contains(script, "${"+name)) {
			b.WriteString(name + "=" + text.ShellWord(value) + "\n")
		}
	}
	if home := os.Getenv("HOME"); strings.Contains(script, "~") {
		b.WriteString("HOME=" + text.ShellWord(home) + "\n")
	}
	return b.String()
}

func (c *checker) command(cmd *shell.Command, strict bool) {
	for _, wrapper := range cmd.Wrappers {
		if !transparent(wrapper) {
			c.expose(wrapper)
		}
	}
	if loadsProject(cmd) {
		c.expose(cmd.Name())
	}
	program := cmd.Args[0]
	switch {
	case strings.Contains(program, shell.Unknown):
		if strict {
			c.expose(program)
		}
	case strings.Contains(program, "/"):
		c.runs(absolute(program, cmd.Dir), cmd.Dir, false)
	default:
		if found, _ := exec.LookPath(program); found != "" && c.Holds(absolute(found, cmd.Dir)) {
			c.expose(found)
		}
	}
	if operands := cmd.Operands(); isInterpreter(cmd.Name()) && len(operands) > 0 {
		if !strings.Contains(operands[0], shell.Unknown) {
			c.runs(absolute(operands[0], cmd.Dir), cmd.Dir, isShell(cmd.Name()))
		} else if strict {
			c.expose(cmd.Name() + " " + operands[0])
		}
	}
	// A file in reach may be code to the program, and a file that it writes there
	// may have been made a link to one of the user's own.
	for _, arg := range cmd.Args[1:] {
		path := absolute(arg[strings.IndexByte(arg, '=')+1:], cmd.Dir)
		if info, err := os.Stat(path); err == nil && !info.IsDir() && c.Holds(path) {
			c.expose(path)
		}
	}
	for _, w := range cmd.Writes {
		if !strings.Contains(w.Path, shell.Unknown) && c.Holds(w.Path) {
			c.expose(w.Path)
		}
	}
}

// runs checks a file that is run, and its commands if it is a shell script.
func (c *checker) runs(path, dir string, byShell bool) {
	if c.Holds(path) {
		c.expose(path)
		return
	}
	if _, err := os.Stat(path); err != nil || slices.Contains(c.Scripts, path) || len(c.Scripts) == maxScripts {
		return
	}
	c.Scripts = append(c.Scripts, path)
	if data, err := config.ReadFile(path); err == nil && (byShell || hasShellShebang(data)) {
		c.script(string(data), dir, false)
	}
}

func hasShellShebang(data []byte) bool {
	line, _, _ := bytes.Cut(data, []byte("\n"))
	return bytes.HasPrefix(line, []byte("#!")) &&
		slices.ContainsFunc(strings.Fields(string(line)), func(word string) bool { return isShell(filepath.Base(word)) })
}

func absolute(path, dir string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
