package wiring

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"example.com/crate/internal/client"
	"example.com/crate/internal/client/settings"
	"example.com/crate/internal/config"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/hook"
)

// trustSteps returns what the user has yet to do before the client runs the
// hooks. It only reads: trust is the user's to give, in the client.
// replaced says that some hook's command has just changed.
func trustSteps(c *client.Client, project string, hooks []wired, replaced bool) []string {
	switch hook.Client(c.Name) {
	case hook.Codex:
		return codexTrust(c.UserFolder(), project, hooks, replaced)
	case hook.Copilot:
		return copilotTrust(c.UserFolder(), project)
	case hook.Gemini:
		return geminiTrust(c.UserFolder(), project)
	}
	return nil
}

func codexTrust(userFolder, project string, hooks []wired, replaced bool) (steps []string) {
	var trusted struct {
		Projects map[string]struct {
			Level string `toml:"trust_level"`
		} `toml:"projects"`
		Hooks struct {
			State map[string]struct {
				Hash    string `toml:"trusted_hash"`
				Enabled *bool  `toml:"enabled"`
			} `toml:"state"`
		} `toml:"hooks"`
	}
	path := filepath.Join(userFolder, "config.toml")
	if data, err := config.ReadFile(path); err == nil {
		_ = config.Peek(path, data, &trusted) // what cannot be read gives no trust
	}
	if trusted.Projects[project].Level != "trusted" {
		steps = append(steps, "start codex in the project and trust the folder")
	}
	for _, h := range hooks {
		state := trusted.Hooks.State[fmt.Sprintf("%s:%s:%d:%d", h.file.Path, snakeCase(h.event), h.groupAt, h.at)]
		if replaced || state.Hash == "" || state.Enabled != nil && !*state.Enabled {
			return append(steps, "review and trust the hooks with /hooks in codex; it skips an untrusted hook in silence")
		}
	}
	return steps
}

func snakeCase(name string) string {
	return strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(name, "_$0"))
}

func geminiTrust(userFolder, project string) []string {
	closest, trusted := "", false
	if f, err := settings.Load(filepath.Join(userFolder, "trustedFolders.json")); err == nil {
		for folder, level := range f.Root.Members() {
			scope := filepath.Clean(folder)
			if level.String() == "TRUST_PARENT" {
				scope = filepath.Dir(scope)
			}
			if paths.Within(project, scope) && len(folder) > len(closest) {
				closest, trusted = folder, strings.HasPrefix(level.String(), "TRUST_")
			}
		}
	}
	if trusted {
		return nil
	}
	return []string{"start gemini in the project and trust the folder"}
}

func copilotTrust(userFolder, project string) []string {
	if f, err := settings.Load(filepath.Join(userFolder, "config.json")); err == nil {
		for _, folder := range f.Root.Get("trustedFolders").Items() {
			if paths.Within(project, filepath.Clean(folder.String())) {
				return nil
			}
		}
	}
	return []string{"start copilot in the project and trust the folder, or pass --trust-folder with -p; it skips the hooks in silence"}
}
