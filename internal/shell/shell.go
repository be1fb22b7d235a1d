// Package shell says what a script would run and write, without running it or
// touching the disk.
//
// It reads intent, not every trick: variables, loops and functions are followed
// where the script itself defines them, and any other value is [Unknown].
package shell

import (
	"fmt"
	"path"
	"strings"
)

// Unknown stands for the part of a word or text that only running could tell.
const Unknown = "\uFFFC"

// Limits, all far beyond real use.
const (
	MaxScript = 4 << 20  // bytes
	maxScopes = 16       // scripts inside scripts, and function calls
	maxSteps  = 30_000   // statements, commands and writes, with loops unrolled
	maxItems  = 64       // rounds of one loop, words from braces, wrappers
	maxText   = 32 << 20 // bytes of expanded text
)

// A Command is one simple command.
type Command struct {
	// Args has quotes removed and wrappers (sudo, env, xargs, npx, bash -c,
	// docker exec, ...) peeled off. It is never empty.
	Args []string
	// Wrappers names what was peeled off, outermost first.
	Wrappers []string
	// Typed is the command as the script spells it, with its wrappers and the
	// names of its variables.
	Typed string
	// Env holds the NAME=value settings that the script gives the command.
	Env []string
	// Dir is the folder that it runs in.
	Dir string
	// Remote is set inside a container or on another host.
	Remote bool
	// Background is set under "&".
	Background bool
	// Substituted is set inside $(...), which takes its output.
	Substituted bool
	// Piped says that another command reads its output.
	Piped bool
	// Next is the operator before the following command: "&&", "||", "|", "&",
	// ";" (also for a new line), or "" after the last.
	Next string
	// Stdin is the text of a heredoc, a here-string or an echo piped in.
	Stdin string
	// Stdout is the file that its output goes to, /dev/null included.
	Stdout string
	// Writes lists its changes to files, by redirect or by a well-known program.
	// A redirect with no command belongs to the command ":".
	Writes []Write

	globs     map[string]bool // the arguments that hold an unquoted wildcard
	stdinFile string
	programs  []Program // those that packs add
	guessed   bool      // it is the end of another command's arguments
}

// Name is the program's name without its folder.
func (c *Command) Name() string { return path.Base(c.Args[0]) }

// StdinFile is the file that its input comes from, by a redirect or from cat, or "".
func (c *Command) StdinFile() string { return c.stdinFile }

// String joins the arguments with spaces, for people and patterns to read.
func (c *Command) String() string { return strings.Join(c.Args, " ") }

// An Op is a way of changing a file.
type Op int

// The ways.
const (
	Replace Op = iota // the file becomes Text
	Append            // Text is added at the end
	Modify            // changed in place; Text is what the command shows of the new content
	Copy              // from Source
	Move              // from Source; a Remove of it follows
	Link              // to Source
	Remove
	Restore // from git's history
	Patch   // Text, or the file Source, is a patch to apply in the folder Path
)

// A Write is a change to a file.
type Write struct {
	Op Op
	// Path is absolute if the script's folder is. For Copy, Move and Link it may
	// turn out to be a folder that takes Source's name, or end in a slash to say so.
	Path   string
	Source string
	// Glob says that Path, or Source if there is one, holds wildcards.
	Glob bool
	// Text may hold Unknown.
	Text string
	// Truncates says that a Modify keeps nothing of what the file held.
	Truncates bool
	// KeepExisting is set by flags such as cp's -n.
	KeepExisting bool
}

// Parse lists the commands of a script that starts in dir, in the order in
// which they would run. After an error it still returns those before the fault,
// as a shell would have run them.
//
// The programs given are known besides the built-in ones.
func Parse(script, dir string, programs ...Program) ([]Command, error) {
	return Parser{Programs: programs}.Parse(script, dir)
}

// A Parser is [Parse] with more to go on.
type Parser struct {
	// Programs are known besides the built-in ones.
	Programs []Program
	// Guess also lists what an unknown program would run, were it a launcher.
	// That suits a caller who looks for a few commands, and not one who counts them.
	Guess bool
	// GitAlias, if set, returns what git in dir takes a subcommand to stand for, or "".
	GitAlias func(dir, name string) string
}

// Parse is as the function of that name.
func (p Parser) Parse(script, dir string) ([]Command, error) {
	if len(script) > MaxScript {
		return nil, fmt.Errorf("%w: it is over %d MiB", ErrLimit, MaxScript>>20)
	}
	w := walker{Parser: p}
	s := newScope(dir)
	s.base.programs = p.Programs
	w.script(script, s)
	if n := len(w.commands); n > 0 && w.commands[n-1].Next == ";" {
		w.commands[n-1].Next = ""
	}
	return w.commands, w.err
}
