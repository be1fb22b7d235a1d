package wiring

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/crate/internal/client"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/hook"
)

// group and entry are a hook as the clients spell it.
type group struct {
	Matcher string  `json:"matcher,omitempty"`
	Hooks   []entry `json:"hooks"`
}

type entry struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args,omitzero"`
	// Bash is for a client that borrows the file and has no exec form.
	Bash    string `json:"bash,omitempty"`
	Timeout int    `json:"timeout"`
}

// entryFor spells the hook that n asks for. In a file that only this user has,
// it names the program, which spares a shell and keeps it out of the shell prefix.
func entryFor(c *client.Client, n need, tools string, local bool) entry {
	e := entry{Type: "command", Command: portableLine(c, n, tools), Timeout: c.Hooks.Timeout}
	switch {
	case local && c.Hooks.Exec:
		e.Command, e.Args, e.Bash = filepath.Join(tools, n.tool), []string{}, e.Command
	case c.Hooks.LoginShell:
		e.Command = "sh -c " + text.ShellWord(e.Command)
	}
	return e
}

// portableLine is a shell line that a team can commit. It looks for the tool in
// this user's folder and then on PATH. Where there is none it says so when a
// session starts, and never fails, since some clients take that for a block.
func portableLine(c *client.Client, n need, tools string) string {
	folder := text.ShellWord(tools)
	if home := paths.Home(); home != "" && strings.HasPrefix(tools, home+"/") {
		folder = `"$HOME"` + text.ShellWord(tools[len(home):])
	}
	otherwise := "exit 0"
	if n.moment == hook.SessionStart {
		otherwise = "echo " + text.ShellWord(notInstalled(c))
	}
	return fmt.Sprintf(`PATH=%s:"$PATH"; command -v %[2]s >/dev/null && exec %[2]s; %s`, folder, n.tool, otherwise)
}

// notInstalled is one JSON object that tells the agent that the tools are
// missing, and warns the user of each client that reads c's settings.
func notInstalled(c *client.Client) string {
	const message = `"[quellis:not-installed] This session is not guarded: quellis-pretool is not on PATH."`
	members := []string{`"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":$message}`}
	for _, reader := range client.Guarded() {
		if warn := reader.Answers.Warn; warn != "" && (reader == c || reader.Hooks.AlsoRuns == c.Name) {
			members = append(members, warn[1:len(warn)-1])
		}
	}
	return "{" + strings.ReplaceAll(strings.Join(members, ","), "$message", message) + "}"
}

// portableTool returns the tool that a line of portableLine's runs, or "".
func portableTool(line string) string {
	form := regexp.MustCompile(`^(?:sh -c ')?PATH=[^;]*; command -v \S+ >/dev/null && exec (\S+); (?:exit 0|echo [^;]*quellis:not-installed[^;]*)'?$`)
	if found := form.FindStringSubmatch(line); found != nil && slices.Contains([]string{pretool, stop}, found[1]) {
		return found[1]
	}
	return ""
}
