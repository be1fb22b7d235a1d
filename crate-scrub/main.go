// Command crate-scrub keeps secrets out of an environment and out of text.
package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/scrub"
)

// The exit codes are those of crate-exec and env.
const (
	exitFailed    = 125
	exitCannotRun = 126
	exitNotFound  = 127
)

var tool = cli.Tool{
	Name: "crate-scrub",
	About: `Keep secrets out of an environment and out of text. Reports names, never values.

    crate-plan build | crate-scrub      add the names kept and removed to a plan
    crate-scrub -- npm test             run a command without the secrets
    make 2>&1 | crate-scrub --redact    hide secrets in text`,
	UsageExit: exitFailed,
}

type flags struct {
	Env     []string `placeholder:"NAME" aliases:"keep" help:"Keep this variable. * matches any text."`
	Remove  []string `placeholder:"NAME" help:"Remove this variable too. * matches any text."`
	Redact  bool     `help:"Copy stdin to stdout with secrets hidden."`
	Quiet   bool     `short:"q" help:"Do not name the removed variables on stderr."`
	Command []string `arg:"" optional:"" passthrough:"partial" help:"The command to run, after --."`
}

func main() {
	var f flags
	tool.Parse(&f)
	rules := plan.Environment{Keep: f.Env, Remove: f.Remove}
	var err error
	switch {
	case strings.Contains(strings.Join(slices.Concat(f.Env, f.Remove), ""), "="):
		err = errors.New("--env and --remove take a name alone, with no value")
	case f.Redact && len(f.Command) > 0:
		err = errors.New("--redact filters stdin and runs nothing; use CMD | crate-scrub --redact")
	case f.Redact:
		err = scrub.Env(os.Environ(), rules).Redactor.Copy(os.Stdout, os.Stdin)
	case len(f.Command) > 0:
		err = run(f, rules)
	case cli.IsTerminal(os.Stdin):
		err = errors.New("pipe a plan in (crate-plan | crate-scrub), name a command after --, or pass --redact")
	default:
		err = filter(rules)
	}
	if err != nil {
		tool.Exit(exitFailed, err)
	}
}

func filter(extra plan.Environment) error {
	p, rest, err := plan.Read(os.Stdin)
	if err != nil {
		return err
	}
	p.Environment.Keep = append(p.Environment.Keep, extra.Keep...)
	p.Environment.Remove = append(p.Environment.Remove, extra.Remove...)
	scrub.Forecast(os.Environ(), &p.Environment)
	if err := p.Write(os.Stdout); err != nil {
		return err
	}
	_, err = io.Copy(os.Stdout, rest) // the command's stdin
	return err
}

func run(f flags, rules plan.Environment) error {
	if f.Command[0] == "--" {
		f.Command = f.Command[1:]
	}
	if len(f.Command) == 0 {
		return errors.New("name a command after --")
	}
	env := scrub.Env(os.Environ(), rules)
	if len(env.Removed) > 0 && !f.Quiet {
		tool.Say("removed %s (keep one with --env NAME)", strings.Join(env.Removed, ", "))
	}
	err := env.Exec(f.Command)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		tool.Exit(exitNotFound, err)
	}
	tool.Exit(exitCannotRun, err)
	return nil
}
