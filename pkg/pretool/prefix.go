package pretool

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/session/prefixlink"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/hook"
)

// servePrefix does the hooks' part under quellis init --sandbox. The shell
// prefix sees only commands, while the client's own file tools work outside the
// sandbox; this keeps the two in step.
func servePrefix(v *Verdict, p *hook.Payload) error {
	link := os.Getenv(prefixlink.Variable)
	if p.Client != hook.Claude || filepath.Base(link) != prefixlink.Name {
		return nil
	}
	session := prefixlink.SessionOf(link, p.SessionID)
	v.warn(checkpointEdit(session, p))
	switch {
	case p.Event == hook.SessionStart:
		return beginSession(session, link, p.ProjectDir())
	case p.Event == hook.BeforeTool && !v.Block:
		redirectToPrivateTemp(v, session, p.Call)
	case p.Event == hook.AfterTool && p.Call.CommonTool() == "Write" && len(p.Call.Edits) > 0:
		if err := session.Share(p.Call.Edits[0].Path); err != nil {
			return fmt.Errorf("shell commands will not see this file: %w", err)
		}
	}
	return nil
}

// checkpointEdit makes a step of each edit by the client's own tools. The
// checkpoint before it keeps what the user changed meanwhile out of that step.
func checkpointEdit(session prefixlink.Session, p *hook.Payload) error {
	if len(p.Call.Edits) == 0 {
		return nil
	}
	tree, err := session.Workspace()
	file, inside := strings.CutPrefix(paths.Follow(p.Call.Edits[0].Path, nil), tree+"/")
	if err != nil || !inside { // a prefix with no workspace is reported when the session starts
		return nil
	}
	label := ""
	if p.Event == hook.AfterTool {
		label = p.Call.Tool + " " + file
	}
	if _, err := checkpoint.Mark(tree, label); err != nil {
		return fmt.Errorf("no checkpoint was taken for this edit: %w", err)
	}
	return nil
}

// beginSession confines the session to the work tree that it started in.
func beginSession(session prefixlink.Session, link, project string) error {
	tree, err := prefixlink.WorkspaceFor(link, project)
	if err != nil {
		return err
	}
	if err := session.Begin(tree); err != nil {
		return fmt.Errorf("the sandbox cannot follow this session: %w", err)
	}
	if !paths.Within(paths.Follow(project, nil), tree) {
		return fmt.Errorf("shell commands are confined to %s, not to this project; run quellis init --sandbox here", tree)
	}
	return nil
}

// redirectToPrivateTemp stops a file tool that looks in the system's /tmp for
// what a command wrote to the sandbox's, and says where the file is.
func redirectToPrivateTemp(v *Verdict, session prefixlink.Session, call hook.Call) {
	const id = "sandbox.private-tmp"
	path := call.ReadPath
	if call.CommonTool() == "Edit" && len(call.Edits) > 0 {
		path = call.Edits[0].Path
	}
	inner, ok := strings.CutPrefix(path, "/tmp/")
	if !ok || slices.Contains(session.Shared(), path) {
		return
	}
	tree, _ := session.Workspace()
	private := filepath.Join(state.SharedTemp(os.TempDir(), tree), inner)
	// An empty one may be just the place at which the system's file is shown.
	if info, err := os.Lstat(private); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		v.Block, v.ID = true, id
		v.Message = hook.Message(id, "Use "+private+": shell commands have a /tmp of their own, and that is the file they wrote.")
	}
}
