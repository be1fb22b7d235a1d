package gitconfig

import (
	"slices"
	"strings"
)

// IsInclude reports whether the setting names another config file.
func (e Entry) IsInclude() bool {
	section, _, name := e.Parts()
	return name == "path" && (section == "include" || section == "includeif")
}

// Runs reports whether a setting makes git, or git-lfs, run a program or include
// a file. The list is from git-config(1); a subsection never matters.
func (e Entry) Runs() bool {
	section, subsection, name := e.Parts()
	switch section + "." + name {
	case "include.path", "includeif.path", "init.templatedir",
		"core.hookspath", "core.sshcommand", "core.gitproxy", "core.askpass", "core.editor", "core.pager",
		"core.alternaterefscommand", "sequence.editor", "interactive.difffilter", "gc.recentobjectshook",
		"diff.external", "diff.textconv", "diff.tool", "diff.guitool", "merge.driver", "merge.tool", "merge.guitool",
		"difftool.path", "mergetool.path", "browser.path", "man.path", "man.viewer", "web.browser", "help.browser",
		"filter.clean", "filter.smudge", "filter.process", "credential.helper", "gpg.program",
		"remote.uploadpack", "remote.receivepack", "remote.vcs", "uploadpack.packobjectshook",
		"imap.tunnel", "sendemail.smtpserver", "instaweb.httpd", "instaweb.browser", "instaweb.modulepath",
		"hook.event", "lfs.path", "lfs.args", "lfs.clean", "lfs.smudge", "lfs.standalonetransferagent":
		return true
	case "core.fsmonitor":
		return !isBool(e)
	case "submodule.update":
		return strings.HasPrefix(e.Value, "!")
	case "protocol.allow":
		return e.Value != "never" && !slices.Contains([]string{"file", "git", "http", "https", "ssh"}, subsection)
	case "remote.url", "remote.pushurl", "submodule.url", "branch.remote", "branch.pushremote", "remote.pushdefault":
		return namesHelper(e.Value)
	case "url.insteadof", "url.pushinsteadof":
		return namesHelper(subsection)
	case "pull.twohead", "pull.octopus", "branch.mergeoptions":
		return strings.Contains(e.Value, "/") // a strategy is run as git-merge-NAME
	}
	switch section {
	case "alias":
		return !isPlainAlias(e.Value)
	case "pager":
		return !isBool(e)
	}
	// diff.X.command, difftool.X.cmd, sendemail.toCmd, gpg.ssh.defaultKeyCommand and the like.
	return strings.HasSuffix(name, "cmd") || strings.HasSuffix(name, "command")
}

func isBool(e Entry) bool {
	return slices.Contains([]string{"", "true", "false", "yes", "no", "on", "off", "0", "1"}, strings.ToLower(e.Value))
}

// namesHelper reports whether url is "HELPER::ADDRESS", as in "ext::sh -c ...".
func namesHelper(url string) bool {
	helper, _, ok := strings.Cut(url, "::")
	return ok && !strings.ContainsAny(helper, "/[")
}

// isPlainAlias accepts shorthands such as "checkout -b". Besides "!", an alias
// can run a program through "-c core.pager=...", "rebase -x" and many more.
func isPlainAlias(value string) bool {
	command, options, _ := strings.Cut(strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(value), " ")
	plain := []string{"add", "blame", "branch", "checkout", "commit", "diff", "log", "reset", "restore", "show", "stash", "status", "switch", "tag"}
	return slices.Contains(plain, command) && !strings.Contains(options, "--ou") // --output writes any file
}

// AnyRuns reports whether some setting in the text of a config file runs a program.
func AnyRuns(text string) bool {
	entries, _ := Parse([]byte(text))
	return slices.ContainsFunc(entries, Entry.Runs)
}
