// Package cli gives the tools one way to read flags and to speak to
// people: data on stdout, and "tool: message" lines on stderr.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime/debug"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"example.com/crate/internal/document"
	"example.com/crate/internal/text"
)

// version is set by the linker in release builds.
var version string

// Version names this build.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// A Tool is one of the programs.
type Tool struct {
	Name string
	// Typed is the command that people type, if that is not Name.
	Typed string
	// About opens --help: what the tool does, then an example.
	About string
	// UsageExit is the exit code for a command line that makes no sense.
	UsageExit int
}

// Parse fills flags, a struct with kong tags, from the command line. It exits
// after --help, --version or a usage error.
func (t Tool) Parse(flags any) *kong.Context {
	var common struct {
		Version kong.VersionFlag `help:"Print the version."`
	}
	typed := cmp.Or(t.Typed, t.Name)
	parser := kong.Must(flags,
		kong.Name(typed), kong.Description(t.About), kong.Embed(&common),
		kong.KindMapper(reflect.String, kong.MapperFunc(verbatim)),
		kong.Vars{"version": t.Name + " " + Version()})
	ctx, err := parser.Parse(os.Args[1:])
	if err != nil {
		t.Exit(t.UsageExit, fmt.Errorf("%w; see %s --help", err, typed))
	}
	return ctx
}

// verbatim takes a word as it is. kong's own way passes it through JSON, which alters what is not UTF-8.
func verbatim(ctx *kong.DecodeContext, target reflect.Value) error {
	if ctx.Scan.Peek().Value == "--" && ctx.Value.Flag != nil {
		return errors.New("it needs a value before --") // as when an empty variable was left unquoted
	}
	word, err := ctx.Scan.PopValue("string")
	if err == nil {
		target.SetString(word.String())
	}
	return err
}

// Say prints one line on stderr. Control characters are escaped, since names
// in a message may come from a confined command.
func (t Tool) Say(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%s: %s\n", t.Name, text.Printable(fmt.Sprintf(format, args...)))
}

// Exit prints err as one line and ends the program.
func (t Tool) Exit(code int, err error) {
	t.Say("%v", err)
	os.Exit(code)
}

// PrintJSON writes v on stdout in the form that stored documents have.
func PrintJSON(v any) error { return document.Write(os.Stdout, v) }

// IsTerminal reports whether f is a terminal.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// Colour reports whether text written to f may be coloured.
func Colour(f *os.File) bool {
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && IsTerminal(f)
}
