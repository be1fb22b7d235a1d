package prefix

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// cwdStep ends the script around each of the agent's commands.
const cwdStep = " && pwd -P >| "

const crStandIn = "\x1f"

// A wrapper is that script, taken apart:
//
//	source SNAPSHOT ... && eval 'COMMAND' < /dev/null && pwd -P >| CWDFILE
//
// Only COMMAND is the agent's, and the client quotes it. A part that is not
// found is empty, and grants nothing.
type wrapper struct{ snapshot, command, cwdFile string }

// byAgent tells the agent's command from a hook or an MCP server. It goes by
// what the client puts around and beside a command, which the agent cannot take
// away, and any doubt means the agent.
func byAgent(script string) bool {
	return strings.Contains(script, cwdStep) || os.Getenv("CLAUDE_PROJECT_DIR") == "" ||
		strings.HasSuffix(os.Getenv("AI_AGENT"), "_agent")
}

func unwrap(script string) (w wrapper) {
	i := strings.LastIndex(script, cwdStep)
	if i < 0 {
		return w
	}
	if path := firstWord(script[i+len(cwdStep):]); filepath.IsAbs(path) && strings.HasSuffix(path, "-cwd") {
		w.cwdFile = path
	}
	if rest, ok := strings.CutPrefix(script, "source "); ok {
		if path := firstWord(rest); filepath.IsAbs(path) && filepath.Base(filepath.Dir(path)) == "shell-snapshots" {
			w.snapshot = path
		}
	}
	// The parser would drop a CR before a line end, which a shell keeps.
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(script[:i], "\r", crStandIn)), "")
	if err != nil || len(file.Stmts) == 0 {
		return w
	}
	last := file.Stmts[len(file.Stmts)-1]
	if chain, ok := last.Cmd.(*syntax.BinaryCmd); ok && chain.Op == syntax.AndStmt {
		last = chain.Y
	}
	if call, ok := last.Cmd.(*syntax.CallExpr); ok && len(call.Args) == 2 && call.Args[0].Lit() == "eval" {
		w.command, _ = literal(call.Args[1])
		w.command = strings.ReplaceAll(w.command, crStandIn, "\r")
	}
	return w
}

// shell returns the shell that the client wrote the script for, which the
// snapshot's name gives, and the option that keeps it from its start-up files.
// The snapshot stands in for those, and the sandbox refuses them: bash would try
// ~/.bashrc, and complain, because the client's stdin is a socket.
func (w wrapper) shell() (program, noStartUp string) {
	chosen := []string{os.Getenv("CLAUDE_CODE_SHELL"), os.Getenv("SHELL")}
	name, noStartUp := "bash", "--norc"
	if strings.HasPrefix(filepath.Base(w.snapshot), "snapshot-zsh-") ||
		w.snapshot == "" && filepath.Base(cmp.Or(chosen...)) == "zsh" {
		name, noStartUp = "zsh", "-f"
	}
	for _, path := range append(chosen, "/bin/"+name) {
		if filepath.Base(path) == name {
			if found, err := exec.LookPath(path); err == nil {
				return found, noStartUp
			}
		}
	}
	return name, noStartUp
}
