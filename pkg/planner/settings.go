package planner

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/crate/stack"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// setEnvironment points every stack's tools at the workspace's own caches.
func (b *builder) setEnvironment(downloads bool) {
	p := b.plan
	dir := plan.TempVar + "/cache"
	if p.Cache != nil {
		dir = p.Cache.Dir
	}
	for _, s := range stack.All() {
		tables := []stack.Vars{s.Env}
		if p.Cache != nil {
			tables = append(tables, s.EnvCached)
		}
		if p.Mode == plan.Replica {
			tables = append(tables, s.EnvReplica)
		}
		if len(p.Network.Hosts)+len(p.Network.Ports) == 0 && !b.hasRegistry && !downloads {
			tables = append(tables, s.EnvOffline)
		} else if !downloads {
			tables = append(tables, s.EnvNarrow)
		}
		for _, v := range s.EnvFound {
			if path, ok := b.expand.Value(v.Template); ok && filepath.IsAbs(path) && b.paths.Resolve(path).Exists {
				b.set(v.Name, filepath.Clean(path))
			}
		}
		for _, table := range tables {
			for _, v := range table {
				// A list of words, as MAVEN_OPTS is, has no way to hold a path with a space.
				if value, ok := b.expand.Value(v.Template); ok && (!strings.Contains(v.Template, " ") || !strings.Contains(dir, " ")) {
					b.set(v.Name, strings.ReplaceAll(withoutSecrets(value, v.Template), "{cache}", dir))
				}
			}
		}
	}
}

// withoutSecrets keeps out of the plan what a template took from the environment.
func withoutSecrets(value, template string) string {
	if !strings.Contains(template, "$") || strings.HasPrefix(value, "/") {
		return value
	}
	words := strings.Split(strings.TrimSpace(value), " ")
	for i, word := range words {
		if strings.Contains(word, "@") || strings.Contains(word, "=") && !strings.Contains(word, "{cache}") {
			words[i] = credential.Strip(word)
		}
	}
	return strings.Join(words, " ")
}

// set adds a variable, unless the profile sets it or the user's own was asked for by name.
func (b *builder) set(name, value string) {
	env := &b.plan.Environment
	if _, own := env.Set[name]; own || slices.Contains(env.Keep, name) && os.Getenv(name) != "" {
		return
	}
	if env.Set == nil {
		env.Set = map[string]string{}
	}
	env.Set[name] = value
	if upper := strings.ToUpper(name); upper != name && os.Getenv(upper) != "" {
		b.set(upper, value) // npm would take either
	}
}

// grantSettings makes the tools' settings readable: as they are, or through a
// copy if they hold a credential.
func (b *builder) grantSettings() {
	for _, s := range stack.All() {
		for _, settings := range s.Settings {
			for _, path := range b.expand.Paths(settings.Path) {
				b.grantSettingsFile(settings, path)
			}
		}
	}
}

func (b *builder) grantSettingsFile(settings stack.Settings, path string) {
	text, shown, ok := b.hostFile(path)
	if !ok {
		return
	}
	if credential.Held(text) && !slices.Contains(b.named, shown) {
		b.credentials = append(b.credentials, shown)
		shown = b.copySettings(settings, path, shown)
	} else {
		b.grantFound(shown)
	}
	if cache := b.plan.Cache; settings.Link != "" && cache != nil && shown != "" {
		cache.Seeds = append(cache.Seeds, plan.Seed{From: shown, To: settings.Link + "/" + filepath.Base(path)})
		b.stopBelowHome(settings.Stop)
	}
}

// copySettings points the tool at a copy without credentials, and returns the
// copy's path, or "" if the tool has no way to find one.
func (b *builder) copySettings(settings stack.Settings, path, resolved string) string {
	if b.own == "" {
		return ""
	}
	c := plan.Copy{From: []string{resolved}, To: copyPath(b.shared, resolved)}
	xdg, _ := b.expand.Value("$XDG_CONFIG_HOME")
	switch {
	case settings.Env != "":
		b.set(settings.Env, c.To)
	case settings.Link != "":
	case xdg != "" && paths.Within(path, xdg):
		mirror := b.shared + "/config/xdg"
		c.From, c.To, c.Among = []string{path}, paths.Move(path, xdg, mirror), xdg
		b.set("XDG_CONFIG_HOME", mirror)
		b.plan.Filesystem.Read = append(b.plan.Filesystem.Read, mirror)
	default:
		return ""
	}
	b.addCopy(c)
	return c.To
}

// stopBelowHome sets a variable to the folder just below the home folder on the way to where the command runs.
func (b *builder) stopBelowHome(variable string) {
	root := b.plan.Workspace
	if b.plan.Mode == plan.Replica {
		root = b.state
	}
	home := b.paths.Resolve(b.home).Path
	if rest, ok := strings.CutPrefix(root, home+"/"); ok && variable != "" {
		first, _, _ := strings.Cut(rest, "/")
		b.set(variable, home+"/"+first)
	}
}

func (b *builder) addCopy(c plan.Copy) {
	files := &b.plan.Filesystem
	files.Copies, files.Read = append(files.Copies, c), append(files.Read, filepath.Dir(c.To))
}

// copyPath names the copy of a file in a workspace's part of the state folder.
func copyPath(dir, from string) string {
	sum := sha256.Sum256([]byte(from))
	return dir + "/config/" + hex.EncodeToString(sum[:4]) + "-" + filepath.Base(from)
}
