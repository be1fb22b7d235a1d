package pretool

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.com/crate/internal/text"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
	"example.com/crate/pkg/stop"
)

// A Report is what Check found.
type Report struct {
	Packs, Examples int
	Problems        []error
}

// String sums up what was checked.
func (r Report) String() string {
	return fmt.Sprintf("%s, %s, %s", text.Count(r.Packs, "pack"), text.Count(r.Examples, "example"), text.Count(len(r.Problems), "problem"))
}

// Check validates a pack and runs its examples. Given a project, its .quellis
// folder, its config.toml or its contracts/active.toml, it checks all that the project has.
func Check(path string) Report {
	var set *pack.Set
	switch info, err := os.Stat(path); {
	case err != nil:
		return Report{Problems: []error{err}}
	case info.IsDir() || filepath.Base(path) == "config.toml" || filepath.Base(path) == "active.toml":
		set = pack.Load(pack.Root(path))
		if _, err := os.Stat(filepath.Join(set.Root, pack.Folder)); err != nil {
			return Report{Problems: []error{fmt.Errorf("%s is in no project with a %s folder; name a pack's file", path, pack.Folder)}}
		}
	default:
		set = pack.LoadFile(path)
	}
	examples, failures := stop.RunExamples(set)
	r := Report{Packs: len(set.Packs) + len(set.StopV1) + len(set.Contracts), Examples: examples, Problems: append(set.Verify(), failures...)}
	for _, p := range set.Packs {
		for _, trigger := range p.Triggers {
			for i, e := range trigger.Examples {
				r.Examples++
				if err := runExample(set, trigger, e); err != nil {
					r.Problems = append(r.Problems, fmt.Errorf("%s: trigger %q: example %d: %w", p.Path, trigger.ID, i+1, err))
				}
			}
		}
	}
	return r
}

type exampleHistory struct{ example pack.Example }

func (e exampleHistory) TestsFailing() (bool, error) { return e.example.TestsFailing, nil }
func (e exampleHistory) Prompts() ([]string, error)  { return []string{e.example.UserSaid}, nil }

// runExample judges the example's call in a project of its own. Nothing is run.
func runExample(set *pack.Set, trigger *pack.Trigger, e pack.Example) error {
	if e.Expect != "block" && e.Expect != "allow" {
		return errors.New(`expect must be "block" or "allow"`)
	}
	root, err := os.MkdirTemp("", "quellis-example-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	for name, content := range e.Files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the file %q is outside the project", name)
		}
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	call, err := exampleCall(e, root)
	if err != nil {
		return err
	}
	j := Judge{Set: &pack.Set{Root: root, Packs: set.Packs}, History: exampleHistory{e}, Past: true, only: trigger}
	switch v := j.Call(call); {
	case len(v.Warnings) > 0:
		return errors.New(v.Warnings[0])
	case v.Block && e.Expect == "allow":
		return errors.New("it should be allowed, and is blocked")
	case !v.Block && e.Expect == "block":
		return errors.New("it should be blocked, and is allowed")
	}
	return nil
}

func exampleCall(e pack.Example, root string) (hook.Call, error) {
	tool, input := e.Tool, []byte(cmp.Or(e.Input, "{}"))
	switch { // strings always encode
	case e.Command != "" && e.Path+e.Input == "":
		tool = cmp.Or(tool, "Bash")
		input, _ = json.Marshal(map[string]string{"command": e.Command})
	case e.Path != "" && e.Command+e.Input == "":
		tool = cmp.Or(tool, "Write")
		input, _ = json.Marshal(map[string]string{"file_path": filepath.Join(root, e.Path), "content": e.Text})
	case tool == "" || e.Command+e.Path != "":
		return hook.Call{}, errors.New("give one of: command; path and text; tool and input")
	case !json.Valid(input):
		return hook.Call{}, errors.New("input is not valid JSON")
	}
	return hook.NewCall(tool, input, root)
}
