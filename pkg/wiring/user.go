package wiring

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/client"
	"example.com/crate/internal/client/settings"
)

// userSettings returns the user's own settings file, unless it cannot be read.
func userSettings(c *client.Client) []*settings.File {
	f, err := settings.Load(filepath.Join(c.UserFolder(), cmp.Or(c.Hooks.UserFile, filepath.Base(c.Hooks.File))))
	if err != nil {
		return nil
	}
	return []*settings.File{f}
}

// pluginHooks returns the hooks of our Claude Code plugin, if the settings, the
// user's first, enable it and it is installed.
func pluginHooks(all []*settings.File) (hooks []wired) {
	enabled := map[string]bool{}
	for _, f := range all {
		for name, on := range f.Root.Get("enabledPlugins").Members() {
			enabled[name] = strings.HasPrefix(name, "quellis@") && on.String() == "true"
		}
	}
	if len(enabled) == 0 {
		return nil
	}
	installed, err := settings.Load(filepath.Join(filepath.Dir(all[0].Path), "plugins", "installed_plugins.json"))
	if err != nil {
		return nil
	}
	for name, copies := range installed.Root.Get("plugins").Members() {
		if !enabled[name] || len(copies.Items()) == 0 {
			continue
		}
		root := copies.Items()[0].Get("installPath").String()
		if f, err := settings.Load(filepath.Join(root, "hooks", "hooks.json")); err == nil {
			hooks = slices.DeleteFunc(hooksIn(f), func(h wired) bool { return len(h.args) == 0 })
			for i, h := range hooks {
				hooks[i].tool, hooks[i].command = h.args[0], strings.ReplaceAll(h.command, "${CLAUDE_PLUGIN_ROOT}", root)
			}
		}
	}
	return hooks
}
