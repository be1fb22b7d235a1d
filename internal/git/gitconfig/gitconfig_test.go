package gitconfig

import (
	"flag"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var samples = []string{
	"[core]\n\tbare = false\n\tFileMode\n[Remote \"Or.ig\\\"in\"]\nurl = a b # c\n",
	"\xef\xbb\xbf[a]\r\nb = c\\\r\n d\r\n",
	"[a] b = \"#;\\n\" ; c\n[a.B]c=1",
	"[a]b=1 [c]d=2\n[e][f]g",
	"# [a]\\\n[b \"\"]c = \\",
	"[a]\nb = \"open\n", "[a\n]", "[a]b # c\n", "[a]b=\\q", "[a \"b\" ]", "[]a", "a=1",
}

// list gives entries as "git config --list -z" does. Releases of git differ on
// whether a tab within a value becomes a space.
func list(entries []Entry) string {
	var b strings.Builder
	for _, e := range entries {
		b.WriteString(e.Key)
		if !e.Bare {
			b.WriteString("\n" + e.Value)
		}
		b.WriteByte(0)
	}
	return b.String()
}

func agree(t interface{ Fatalf(string, ...any) }, text string) {
	git := exec.Command("git", "config", "--file", "-", "--list", "-z")
	git.Dir, git.Stdin = "/", strings.NewReader(text)
	want, gitErr := git.Output()
	entries, err := Parse([]byte(text))
	blanks := strings.NewReplacer("\t", " ", "\r", " ")
	if (err == nil) != (gitErr == nil) || err == nil && blanks.Replace(list(entries)) != blanks.Replace(string(want)) {
		t.Fatalf("%q\ngives %q, %v\ngit:  %q, %v", text, list(entries), err, want, gitErr)
	}
}

func TestAgreesWithGit(t *testing.T) {
	for _, text := range samples {
		agree(t, text)
	}
	_ = flag.Set("rapid.seed", "1")
	piece := rapid.SampledFrom([]string{"\n[a]", "\n[B \"c\"]", "\nKey = ", "\nk=", "\n", "\r", " ", "\t", "\"", "\"\"", "\\\n", "\\", "n", "#", ";", "[", "]", ".", "=", "é"})
	rapid.Check(t, func(t *rapid.T) {
		agree(t, "[s]k="+strings.Join(rapid.SliceOfN(piece, 0, 12).Draw(t, "pieces"), ""))
	})
}

func TestRefusesNUL(t *testing.T) {
	// Git reads this as core.pager.
	if _, err := Parse([]byte("\n[core \"pager\x00\"] x = y")); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Error(err)
	}
}

func TestRemoveKeepsTheLayout(t *testing.T) {
	data := []byte("# mine\n[a] b = 1\n\tc = 2 ; why\n\td = 3\\\n4\n\te\n")
	entries, _ := Parse(data)
	if got := string(Remove(data, []Entry{entries[0], entries[2]})); got != "# mine\n[a]\n\tc = 2 ; why\n\te\n" {
		t.Errorf("%q", got)
	}
}

// FuzzEdit moves one entry to the end, which must change no other.
func FuzzEdit(f *testing.F) {
	for i, text := range samples {
		f.Add([]byte(text), uint(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, pick uint) {
		entries, err := Parse(data)
		if err != nil || len(entries) == 0 {
			return
		}
		i := int(pick % uint(len(entries)))
		moved := entries[i]
		if section, _, _ := moved.Parts(); section == "" {
			return // no header can name it
		}
		edited := Append(Remove(data, []Entry{moved}), []Entry{moved})
		got, err := Parse(edited)
		if want := append(slices.Delete(entries, i, i+1), moved); err != nil || list(got) != list(want) {
			t.Fatalf("%q gives %q, %v; want %q", edited, list(got), err, list(want))
		}
	})
}

// FuzzAgreesWithGit is slow, as it starts git for each input.
func FuzzAgreesWithGit(f *testing.F) {
	f.Add(samples[0])
	f.Fuzz(func(t *testing.T, text string) {
		if !strings.Contains(text, "\x00") && len(text) < maxSection {
			agree(t, text)
		}
	})
}
