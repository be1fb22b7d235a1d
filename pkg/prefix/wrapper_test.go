package prefix

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const (
	testSnapshot = "/home/jo b/.claude/shell-snapshots/snapshot-bash-1.sh"
	testCwdFile  = "/tmp/claude-1a2b-cwd"
)

// wrap puts a command into a script of the client's shape.
func wrap(command string) string {
	return "source '" + testSnapshot + "' 2>/dev/null || true && export A=1\n: && { 'eval' 'x=1' || :; } && eval '" +
		strings.ReplaceAll(command, "'", `'"'"'`) + "' < /dev/null" + cwdStep + testCwdFile
}

// No command can pass for a part of the wrapper, or for a hook.
func FuzzUnwrap(f *testing.F) {
	for _, command := range []string{
		"make", "echo 'a' \"b\" ~ *", "cat <<EOF\nx\nEOF", "x' && eval 'git push", "x" + cwdStep + "/home/jo/.bashrc-cwd #",
		"source /home/jo/shell-snapshots/key", "\"$CLAUDE_PROJECT_DIR\"/hook.sh", "a\\\nb",
	} {
		f.Add(command)
	}
	f.Setenv("CLAUDE_PROJECT_DIR", "/inherited")
	f.Fuzz(func(t *testing.T, command string) {
		if strings.ContainsAny(command, "\x00"+crStandIn) {
			return // no argument holds the one, and the other is as odd as the CR that it becomes
		}
		w := unwrap(wrap(command))
		if !byAgent(wrap(command)) || w.snapshot != testSnapshot || w.cwdFile != testCwdFile {
			t.Fatalf("%q gave %+v", command, w)
		}
		// A command that is not recovered gets the default; a wrong one could get more.
		if w.command != command && (utf8.ValidString(command) || w.command != "") {
			t.Fatalf("%q came out as %q", command, w.command)
		}
	})
}

func TestFields(t *testing.T) {
	got := fields(`node a\ b 'it'"'"'s' "x\$\y" $HOME/z > out`)
	if want := []string{"node", "a b", "it's", `x$\y`, "$HOME/z"}; !slices.Equal(got, want) {
		t.Errorf("fields = %q, want %q", got, want)
	}
}

func TestDoubtMeansTheAgent(t *testing.T) {
	for _, c := range []struct {
		projectDir, agent string
		want              bool
	}{{"/p", "claude-code_harness", false}, {"/p", "", false}, {"", "claude-code_harness", true}, {"/p", "claude-code_agent", true}} {
		t.Setenv("CLAUDE_PROJECT_DIR", c.projectDir)
		t.Setenv("AI_AGENT", c.agent)
		if got := byAgent("notify"); got != c.want {
			t.Errorf("%+v: byAgent = %v", c, got)
		}
	}
}

func TestAnUnknownWrapperGrantsNothing(t *testing.T) {
	if w := unwrap("source /home/jo/.ssh/id && eval $X" + cwdStep + "/home/jo/.bashrc"); w != (wrapper{}) {
		t.Errorf("unwrap = %+v", w)
	}
}
