package private

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/config"
	"example.com/crate/internal/crate/secretfile"
	"example.com/crate/internal/crate/session/exposure"
	"example.com/crate/internal/crate/stack"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/scrub"
	"example.com/crate/pkg/snapshot"
)

// inReach reports whether the agent could change what a path leads to.
func (u *User) inReach(path string) bool {
	path, err := filepath.Abs(path)
	return err != nil || u.reach.Holds(path)
}

// checkProjectKeys refuses a key in a file of the project's that the client must read, and so the agent can.
func (u *User) checkProjectKeys() error {
	for _, place := range u.client.Agent.ProjectKeys {
		if len(u.first(place)) >= keyEnd { // a shorter one is a placeholder
			file, key, _ := strings.Cut(place, ":")
			return fmt.Errorf("%s holds a key (%s), which the agent could read; move it, with its endpoint, to the environment or your own settings in %s",
				filepath.Join(u.workspace, file), key, u.dir)
		}
	}
	return nil
}

// Needs are the files outside its folder that concern a client.
type Needs struct {
	// Read is what is carried in as a link, the instructions above the project, and the scripts of hooks and MCP servers.
	Read []string
	// Hide are the user's own settings and logins, and the secret files among Read.
	Hide []string
	// Withheld are the scripts among Hide, which the user may miss.
	Withheld []string
}

// Needs finds them. Nothing that an agent can write adds one.
func (u *User) Needs(m *Model) Needs {
	n := Needs{Read: u.instructions(), Hide: slices.Clone(u.sources)}
	for _, name := range u.matching(u.client.Agent.Login) {
		n.Hide = append(n.Hide, filepath.Join(u.dir, name))
	}
	for _, path := range u.carried() {
		if !u.inReach(path) {
			n.Read, n.Hide = append(n.Read, path), append(n.Hide, secretsIn(paths.Follow(path, nil))...)
		}
	}
	for _, script := range u.scripts() {
		if m.foundIn(script) {
			n.Hide, n.Withheld = append(n.Hide, script), append(n.Withheld, script)
		} else {
			n.Read = append(n.Read, script)
		}
	}
	return n
}

// carried lists the user's files and folders that are carried in, and the links in those folders.
func (u *User) carried() (list []string) {
	for _, name := range u.matching(u.client.Agent.Carry) {
		path := filepath.Join(u.dir, name)
		list = append(list, path)
		if u.inReach(path) {
			continue
		}
		entries, _ := os.ReadDir(path)
		for _, e := range entries {
			if e.Type() == os.ModeSymlink {
				list = append(list, filepath.Join(path, e.Name()))
			}
		}
	}
	return list
}

func (u *User) instructions() (list []string) {
	for dir := u.workspace; dir != "/"; {
		dir = filepath.Dir(dir)
		for _, name := range u.client.Agent.Instructions {
			// A folder above may be a checkout too, where another agent can leave a link.
			if path := filepath.Join(dir, name); dir == paths.Home() || paths.Follow(path, nil) == path {
				list = append(list, path)
			}
		}
	}
	return list
}

func (u *User) scripts() (list []string) {
	for _, f := range u.files {
		walk("", u.narrowed(f), func(_ string, t table) {
			command, _ := t["command"].(string)
			if args := stringsOf(t["args"]); args != nil {
				command = text.ShellLine(append([]string{command}, args...))
			}
			if command != "" {
				list = append(list, u.reach.Check(command, u.workspace, os.Environ()).Scripts...)
			}
		})
	}
	return slices.Compact(slices.Sorted(slices.Values(list)))
}

// checkKeyCommand refuses one that leads to a script which the agent could change, since it runs outside.
func (u *User) checkKeyCommand(command string) error {
	for _, script := range (exposure.Reach{}).Check(command, "/", os.Environ()).Scripts {
		if u.inReach(script) {
			return fmt.Errorf("it runs %s, which the agent could change; move that outside the project and every --write grant", script)
		}
	}
	return nil
}

// foundIn reports whether a script holds the model's key, or is a file of variables with any secret.
func (m *Model) foundIn(script string) bool {
	data, _ := config.ReadFile(script) // one that is too large is a compiled program
	content := string(data)
	if m.hide(content) != content {
		return true
	}
	info, err := os.Stat(script)
	sourced := err == nil && info.Mode()&0o111 == 0
	return sourced && scrub.NewRedactor().String(content) != content
}

// secretsIn lists the secret files beneath a folder, such as a skill's .env.
func secretsIn(dir string) (list []string) {
	if !paths.IsDir(dir) || paths.TooWide(dir, paths.Home()) {
		return nil
	}
	listed, err := snapshot.Take(dir, snapshot.Options{Only: secretfile.MayBe, Skip: func(rel string) bool {
		return filepath.Base(rel) == ".git" || slices.Contains(stack.Folders.Packages, filepath.Base(rel))
	}})
	var found []string
	if err == nil {
		found, err = secretfile.Hide(dir, nil, listed)
	}
	if err != nil {
		return []string{dir}
	}
	for _, rel := range found {
		list = append(list, filepath.Join(dir, rel))
	}
	return list
}
