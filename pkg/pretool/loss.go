package pretool

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/crate/internal/crate/checkpoint/cover"
	"example.com/crate/internal/crate/session/prefixlink"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/quellis/loss"
	"example.com/crate/internal/quellis/match"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
)

// lookLimit is how long the look at the tree may take. Clients give a hook ten seconds.
var lookLimit = 3 * time.Second

// lossSubjects lists what the call would destroy, if a trigger cares.
func (t *trial) lossSubjects(call *hook.Call, triggers []*pack.Trigger) (subjects []match.Subject) {
	aboutLoss := func(trigger *pack.Trigger) bool {
		return slices.ContainsFunc(trigger.When, func(c pack.Condition) bool { return len(c.Loses) > 0 })
	}
	// An example's files are on the disk, but a past call's have moved on.
	if t.Judge.Past && t.only == nil || !slices.ContainsFunc(triggers, aboutLoss) {
		return nil
	}
	scene := loss.Scene{
		Root: t.Root, Rebuilt: t.Set.List("rebuilt"), Scratch: t.Set.List("scratch"),
		Past: t.Context.Past, Checkpointed: t.checkpointed, Limit: lookLimit,
	}
	losses, err := loss.Find(scene, call.Edits, t.Commands)
	t.verdict.warn(err)
	t.verdict.unchecked = err
	if len(losses) == 0 {
		return nil
	}
	root := change.Real(t.Root)
	for i := range losses {
		s := match.Subject{Call: call, Command: losses[i].Command, Loss: &losses[i]}
		if s.Loss.Path != "" {
			s.Place = match.PlaceOf(s.Loss.Path, root)
		} else {
			s.Names = []string{s.Loss.Name}
		}
		subjects = append(subjects, s)
	}
	return subjects
}

// isCheckpointed reports whether Crate saves the project before the call runs: under
// crate agent, or for a command that goes through the shell prefix.
func isCheckpointed(p *hook.Payload, root string) bool {
	if os.Getenv(cover.Variable) != "" {
		return cover.Active(change.Real(root))
	}
	link := os.Getenv(prefixlink.Variable)
	if p.Client != hook.Claude || p.Call.Command == "" || filepath.Base(link) != prefixlink.Name {
		return false
	}
	workspace, err := prefixlink.WorkspaceFor(link, root)
	return err == nil && workspace == change.Real(root)
}
