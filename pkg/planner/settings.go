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
		if len(p.Network.Hosts)+len(p.Network.Ports) == 0 && !downloads {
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
				text, resolved, ok := b.hostFile(path)
				if !ok {
					continue
				}
				if !credential.Held(text) || slices.Contains(b.named, resolved) {
					b.grantFound(resolved)
				} else if resolved = b.hide(resolved, settings.Env != "" || settings.Link != ""); resolved == "" {
					continue
				} else if settings.Env != "" {
					b.set(settings.Env, resolved)
				}
				if cache := b.plan.Cache; settings.Link != "" && cache != nil {
					cache.Seeds = append(cache.Seeds, plan.Seed{From: resolved, To: settings.Link + "/" + filepath.Base(path)})
				}
			}
		}
	}
}

// hide counts a file among the credentials and, if asked, returns the path of its copy.
func (b *builder) hide(path string, copied bool) string {
	b.credentials = append(b.credentials, path)
	if !copied {
		return ""
	}
	return b.addCopy(plan.Copy{From: []string{path}})
}

// addCopy plans a copy and returns its path, or "" if there is no place for it.
func (b *builder) addCopy(c plan.Copy) string {
	if b.own == "" {
		return ""
	}
	files := &b.plan.Filesystem
	c.To = b.copyPath(c.From[0])
	files.Copies, files.Read = append(files.Copies, c), append(files.Read, filepath.Dir(c.To))
	return c.To
}

func (b *builder) copyPath(from string) string {
	sum := sha256.Sum256([]byte(from))
	return b.own + "/config/" + hex.EncodeToString(sum[:4]) + "-" + filepath.Base(from)
}
