// Package review lets a person look at a run's changes, bring them into the
// workspace and take them out again.
package review

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/workspace"
)

// A Console is how a person is told and asked.
type Console struct {
	// Out takes lists and patches, Err words and questions.
	Out, Err io.Writer
	// In gives answers. It is nil if there is no terminal to ask on.
	In io.Reader
	// Terminal escapes the control characters in a patch. Colour adds colour to Out.
	Terminal, Colour bool
	// Name opens each line on Err.
	Name string
}

func (c Console) say(format string, args ...any) {
	fmt.Fprintf(c.Err, "%s: %s\n", c.Name, text.Printable(fmt.Sprintf(format, args...)))
}

// confirm asks whether to go on.
func (c Console) confirm(question string) error {
	if c.In == nil {
		return refuse("there is no terminal to ask on, so nothing was changed; add --yes to go ahead")
	}
	fmt.Fprintf(c.Err, "%s [y/N] ", text.Printable(question))
	answer, _ := bufio.NewReader(c.In).ReadString('\n')
	if !strings.HasSuffix(answer, "\n") {
		fmt.Fprintln(c.Err)
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer != "y" && answer != "yes" {
		return errDeclined
	}
	return nil
}

// ErrRefused matches an error after which nothing has changed and nothing is
// broken: a conflict, a missing yes, or a run with nothing of the kind to offer.
var ErrRefused = errors.New("refused")

type refusal string

const errDeclined = refusal("nothing was changed")

func (r refusal) Error() string        { return string(r) }
func (r refusal) Is(target error) bool { return target == ErrRefused }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// A Review is one run, perhaps narrowed to some paths.
type Review struct {
	Console

	run *record.Run
	// named is false if the run was taken as the latest of the workspace here.
	named bool
	here  string
	args  []string
}

// Open reads the arguments [RUN] [PATH...]. RUN is an id, whole or short, or a run
// folder. Without one, the run is the latest of the workspace around the current
// folder; Apply and Undo pass over those that do not concern them.
func Open(args []string, console Console) (*Review, error) {
	r := &Review{Console: console, args: args}
	ref := ""
	if len(args) > 0 && namesRun(args[0]) {
		ref, r.args, r.named = args[0], args[1:], true
	}
	here, err := workspace.Find(".")
	if err != nil && !r.named {
		return nil, fmt.Errorf("%w; or name a run", err)
	}
	r.here = here.Root
	if r.run, err = record.Open(ref, r.here); err != nil {
		return nil, err
	}
	return r, nil
}

// Close lets the run be pruned again, and reports an audit event that was lost.
func (r *Review) Close() error { return r.run.Close() }

// checkKeptHere refuses to act on a run that is not in the state folder: anyone
// can make a folder that looks like a run, and name any place in it.
func (r *Review) checkKeptHere() error {
	if home, _ := record.Home(); r.run.State != state.Folder(home).Run(r.run.ID) {
		return refuse("%s is not a run that is kept in %s; set CRATE_HOME to the folder that holds its runs/", r.run.Dir, home)
	}
	return nil
}

// A selection holds paths relative to the workspace. An empty one picks everything.
type selection []string

// baseOf is what a PATH argument is relative to: the current folder if that is
// in the workspace, else the workspace.
func baseOf(workspace string) string {
	cwd, _ := os.Getwd()
	cwd, _ = filepath.EvalSymlinks(cwd)
	if paths.Within(cwd, workspace) {
		return cwd
	}
	return workspace
}

// selection reads the PATH arguments.
func (r *Review) selection(root string) (selection, error) {
	base := baseOf(root)
	var chosen selection
	for _, arg := range r.args {
		path := filepath.Join(base, arg)
		if filepath.IsAbs(arg) {
			path = filepath.Clean(arg)
			if !paths.Within(path, root) {
				dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
				path = filepath.Join(dir, filepath.Base(path))
			}
		}
		if arg == "" || !paths.Within(path, root) {
			return nil, fmt.Errorf("%q is neither a run nor a path in the workspace %s; crate log lists the runs", arg, root)
		}
		chosen = append(chosen, strings.TrimPrefix(path[len(root):], "/"))
	}
	return chosen, nil
}

func (s selection) has(path string) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(dir string) bool { return dir == "" || paths.Within(path, dir) })
}

// check refuses a path that picks none of the changed ones: it is a typo.
func (s selection) check(changed []string, run string) error {
	for i, path := range s {
		if path != "" && !slices.ContainsFunc(changed, s[i:i+1].has) {
			return fmt.Errorf("%s is neither a run nor a path that run %s changed; see crate show --summary", path, run)
		}
	}
	return nil
}
