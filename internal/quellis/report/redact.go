package report

import (
	"regexp"
	"slices"
	"strings"

	"example.com/crate/internal/crate/patch"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/scrub"
)

// A redactor hides secrets. The trail is redacted already, but the files are not, and
// whoever wrote the trail did not know what the workspace's secret files hold.
type redactor struct {
	*scrub.Redactor
	// known spares the many texts that repeat.
	known map[string]string
}

// newRedactor knows the secrets in environ, and those that the secret files have ever set.
func newRedactor(environ []string, patches *patch.Reader) *redactor {
	environ = slices.Clone(environ)
	if patches != nil {
		for _, content := range patches.Secrets() {
			environ = append(environ, settings(content)...)
		}
	}
	return &redactor{scrub.Env(environ, plan.Environment{}).Redactor, map[string]string{}}
}

var setting = regexp.MustCompile(`(?m)^[^\w\n]*(?:export\s+)?([\w.-]+)"?[ \t]*[=:][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(\S+))`)

// settings gives the lines of a .env file, or of one like it, as NAME=value.
func settings(content string) (entries []string) {
	for _, m := range setting.FindAllStringSubmatch(content, -1) {
		entries = append(entries, m[1]+"="+m[2]+m[3]+m[4])
	}
	return entries
}

// redact is for a command, a path or a message.
func (d *Day) redact(s string) string {
	hidden, ok := d.redactor.known[s]
	if !ok {
		hidden = d.redactor.String(s)
		d.redactor.known[s] = hidden
	}
	return hidden
}

// redactHunks is for a diff, which may show the middle of a key without the line that gives it away.
func (d *Day) redactHunks(hunks string) string {
	var b strings.Builder
	for line := range strings.Lines(d.redactor.String(hunks)) {
		if body := strings.Trim(line[1:], " \t\r\n\"'`,+"); isKeyLine(body) {
			line = line[:1] + scrub.Marker + "\n"
		}
		b.WriteString(line)
	}
	return b.String()
}

// isKeyLine reports whether s looks like a full line of a PEM or OpenSSH key.
func isKeyLine(s string) bool {
	const lower, upper = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	s = strings.TrimSuffix(s, `\n`)
	return len(s) >= 60 && len(s) <= 76 && strings.Trim(s, lower+upper+"0123456789+/=") == "" &&
		strings.ContainsAny(s, lower) && strings.ContainsAny(s, upper) && strings.ContainsAny(s, "0123456789+/")
}
