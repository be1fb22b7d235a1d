package text

import (
	"os/exec"
	"testing"
)

func TestPrintable(t *testing.T) {
	for in, want := range map[string]string{
		"naïve file.txt": "naïve file.txt",
		"a\x1b[2Jb\n":    `a\x1b[2Jb\n`,
		"bad\xff":        `bad\xff`,
		"flip\u202e":     `flip\u202e`,
	} {
		if got := Printable(in); got != want {
			t.Errorf("Printable(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestShellWordSurvivesAShell(t *testing.T) {
	for _, word := range []string{"", "plain/path.txt", "a b", "it's", "$(date)", "a;b", "~", "*", "x\ny", `\`} {
		out, err := exec.Command("sh", "-c", "printf '[%s]' "+ShellWord(word)).Output()
		if err != nil || string(out) != "["+word+"]" {
			t.Errorf("%q came back as %q (%v)", word, out, err)
		}
	}
}
