package wiring

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"example.com/crate/internal/client/settings"
	"example.com/crate/internal/config"
	"example.com/crate/internal/paths"
)

// The functions here only read. Trust is the user's to give, in the client.

func codexTrust(project string, hooks []wired) (steps []string) {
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
	path := filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(paths.Home(), ".codex")), "config.toml")
	if data, err := config.ReadFile(path); err == nil {
		_ = config.Peek(path, data, &trusted) // what cannot be read gives no trust
	}
	if trusted.Projects[project].Level != "trusted" {
		steps = append(steps, "start codex in the project and trust the folder")
	}
	for _, h := range hooks {
		state := trusted.Hooks.State[fmt.Sprintf("%s:%s:%d:%d", h.file.Path, snakeCase(h.event), h.groupAt, h.at)]
		if state.Hash == "" || state.Enabled != nil && !*state.Enabled {
			return append(steps, "review and trust the hooks with /hooks in codex; it skips an untrusted hook in silence")
		}
	}
	return steps
}

func snakeCase(name string) string {
	var b strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}

func geminiTrust(project string, _ []wired) []string {
	closest, trusted := "", false
	dir := cmp.Or(os.Getenv("GEMINI_CLI_HOME"), paths.Home())
	if f, err := settings.Load(filepath.Join(dir, ".gemini", "trustedFolders.json")); err == nil {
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
