package git

import (
	"cmp"
	"os"
	"strings"
)

// HookNames are the hooks that git runs, from githooks(5).
var HookNames = strings.Fields(`applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit
	prepare-commit-msg commit-msg post-commit pre-rebase post-checkout post-merge pre-push
	pre-receive update proc-receive post-receive post-update reference-transaction
	push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman
	p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit post-index-change`)

// UserConfigs lists the files outside a repository that git may take settings from.
func UserConfigs() []string {
	home := os.Getenv("HOME")
	paths := []string{"/etc/gitconfig", cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config") + "/git/config", home + "/.gitconfig"}
	if path := os.Getenv("GIT_CONFIG_GLOBAL"); path != "" {
		paths = append(paths, path)
	}
	return paths
}
