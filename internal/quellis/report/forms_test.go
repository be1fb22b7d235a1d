package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"example.com/crate/internal/quellis/report/testday"
)

// forms writes a report in every way.
func forms(t testing.TB, d *Day) map[string]string {
	all := map[string]string{"text": textOf(t, d, TextOptions{}), "all": textOf(t, d, TextOptions{All: true})}
	for name, write := range map[string]func(io.Writer) error{"json": d.WriteJSON, "markdown": d.WriteMarkdown, "page": d.WritePage} {
		var b bytes.Buffer
		must(t, write(&b))
		all[name] = b.String()
	}
	return all
}

// outsideCode removes the code spans from a line, as CommonMark finds them.
func outsideCode(line string) string {
	runs := regexp.MustCompile("`+").FindAllStringIndex(line, -1)
	for i, open := range runs {
		for _, end := range runs[i+1:] {
			if end[1]-end[0] == open[1]-open[0] {
				return line[:open[0]] + outsideCode(line[end[1]:])
			}
		}
	}
	return line
}

func TestWhatTheAgentWroteStaysText(t *testing.T) {
	a := startAgent(t, nil)
	a.Tricky(testday.Trick)
	a.End()
	all := forms(t, open(t, a))
	for name, out := range all {
		if i := strings.IndexFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }); i >= 0 || !utf8.ValidString(out) {
			t.Errorf("%s has a control character at %d, or is not UTF-8", name, i)
		}
		if !strings.Contains(out, "PLANTED") {
			t.Errorf("%s does not show what the agent wrote", name)
		}
	}
	for line := range strings.Lines(all["markdown"]) {
		if strings.Contains(outsideCode(line), "PLANTED") {
			t.Errorf("outside a code span: %s", line)
		}
	}
	for line := range strings.Lines(all["all"]) {
		if strings.Contains(line, "PLANTED") && !strings.HasPrefix(line, " ") && !strings.HasPrefix(line, "! ") {
			t.Errorf("at the start of a line: %s", line)
		}
	}
	if strings.Contains(all["page"], "<img") || strings.Contains(all["page"], "<script") {
		t.Error("the page has the agent's markup")
	}
	var decoded Report
	must(t, json.Unmarshal([]byte(all["json"]), &decoded))
	if want := strings.ToValidUTF8(testday.Trick, "\ufffd"); decoded.Claimed.LastMessage != want {
		t.Errorf("JSON changed the text to %q", decoded.Claimed.LastMessage)
	}
}

func TestCodeSpanHoldsAnything(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.StringOf(rapid.RuneFrom([]rune("``` \\\na<"))).Draw(t, "text")
		if out := say("(", code(s), ") (", quote(s), ")").fit(50).markdown(); outsideCode(out) != "() ()" {
			t.Fatalf("%q", out)
		}
	})
}

func TestNoSecretAppears(t *testing.T) {
	const fromFile, fromEnvironment = "canary-in-dotenv-71f3", "canary-in-environ-90c2"
	const keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	token := "ghp_" + strings.Repeat("aB3x", 9)
	key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat(keyLine+"\n", 9) + "old\n" + strings.Repeat(keyLine+"\n", 9) + "-----END PRIVATE KEY-----\n"
	a := startAgent(t, files{".env": "export DB_PASSWORD=\"" + fromFile + "\"\r\n", "fixture.go": key})
	t.Setenv("DEPLOY_TOKEN", fromEnvironment)
	secrets := fromFile + " " + fromEnvironment + " " + token
	a.Tricky(secrets)
	a.Edit("config.go", "visible\n"+secrets+"\n"+strings.Repeat("x", 380)+" "+token+"\n")
	a.Edit("fixture.go", strings.Replace(key, "old", "new", 1))
	a.Edit("copy.go", key)
	a.Edit(".env", "OTHER=canary-of-no-known-shape\n")
	a.End()
	all := forms(t, open(t, a))
	for name, out := range all {
		for _, secret := range []string{"canary-", token[:12], keyLine[:20]} {
			if i := strings.Index(out, secret); i >= 0 {
				t.Errorf("%s has %s: %s", name, secret, out[max(i-80, 0):i+len(secret)])
			}
		}
	}
	if !strings.Contains(all["page"], "<ins>+visible</ins>") || !strings.Contains(all["page"], "holds secrets") {
		t.Error("the page lacks the diffs")
	}
}

func TestALongDayStaysShort(t *testing.T) {
	a := startAgent(t, nil)
	a.Long(120)
	for i := range 300 {
		wide := fmt.Sprint(i, strings.Repeat("界", 300))
		a.Refuse(fmt.Sprintf("h%d.example.com", i))
		a.Claim(wide)
		a.Block("rule", wide)
	}
	huge := files{}
	for i := range 40 {
		huge[fmt.Sprintf("big%d.go", i)] = strings.Repeat(strings.Repeat("<", 300)+"\n", 300)
	}
	a.Shell("generate", "", 0, huge)
	a.End()
	all := forms(t, open(t, a))
	if lines := strings.Count(all["text"], "\n"); lines > screenLines {
		t.Errorf("%d lines:\n%s", lines, all["text"])
	}
	if size := len(all["markdown"]); size > maxMarkdown || size < 1000 {
		t.Errorf("%d bytes of Markdown", size)
	}
	if size := len(all["page"]); size > 2<<20 || !strings.Contains(all["page"], "func Step0(") {
		t.Errorf("a page of %d bytes, which should have the first step's diff", size)
	}
	if !strings.Contains(all["all"], "crate allow host h299.example.com") || !strings.Contains(all["text"], "--all") {
		t.Error("what is cut is out of reach")
	}
}

func TestSavePage(t *testing.T) {
	a := startAgent(t, nil)
	a.Edit("a.go", "package shop\n")
	a.Pass("go test ./...")
	a.End()
	in := func(name string) string { return filepath.Join(a.Place.Workspace, name) }
	must(t, open(t, a).SavePage(in("day.html")))
	d := open(t, a)
	must(t, d.SavePage(in("day.html")))
	if d.Claimed.Tests != TestsPassed || d.Observed.ChangedAfter != nil {
		t.Errorf("the page counts as a change: %s, %v", d.Claimed.Tests, d.Observed.ChangedAfter)
	}
	must(t, os.Symlink("day.html", in("link.html")))
	for _, name := range []string{"cart.go", "link.html", ".git", "no/such.html"} {
		if err := d.SavePage(in(name)); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if content, _ := os.ReadFile(in("cart.go")); string(content) != project["cart.go"] {
		t.Error("a source file was replaced")
	}
}

func BenchmarkLongDay(b *testing.B) {
	a := startAgent(b, nil)
	a.Long(5000)
	a.End()
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			open(b, a)
		}
	})
	b.Run("page", func(b *testing.B) {
		var out bytes.Buffer
		for b.Loop() {
			out.Reset()
			must(b, open(b, a).WritePage(&out))
		}
		b.ReportMetric(float64(out.Len()), "bytes")
	})
}
