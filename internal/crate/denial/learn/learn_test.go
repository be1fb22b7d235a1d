package learn

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/crate/internal/crate/denial"
	"example.com/crate/internal/crate/profile"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// propose makes files in a new home folder, and returns the proposal for a
// build in ~/src/app that tried each "ACCESS TARGET", as text and loaded.
func propose(t *testing.T, files []string, tried ...string) (string, *profile.Profile) {
	t.Helper()
	home, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	for _, name := range append(files, "src/app/Makefile") {
		_ = os.MkdirAll(filepath.Dir(home+"/"+name), 0o700)
		if err := os.WriteFile(home+"/"+name, []byte("A=b"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	root := home + "/src/app"
	in := denial.Input{Root: root, Cwd: root, Plan: &plan.Plan{
		Profile: "build", Workspace: root, Network: plan.Network{Mode: plan.Loopback},
		Filesystem: plan.Filesystem{Read: []string{"/usr"}, Write: []string{root}},
	}}
	for _, try := range tried {
		access, target, _ := strings.Cut(strings.ReplaceAll(try, "~", home), " ")
		in.Seen = append(in.Seen, record.Denial{Access: record.Access(access), Target: target})
	}
	var out strings.Builder
	if err := Propose(&out, in); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(home+"/p.toml", []byte(out.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := profile.Load(home+"/p.toml", root)
	if err != nil {
		t.Fatalf("%v in\n%s", err, &out)
	}
	return out.String(), p
}

func TestProposal(t *testing.T) {
	got, p := propose(t,
		strings.Fields("src/lib/a/x.h src/lib/b/y.h data/1/f data/2/f data/3/f out/old .config/tool.conf .ssh/id .bashrc"),
		"read ~/src/app/Makefile", "read /usr/bin/env", "read ~/src/lib/a/x.h", "read ~/src/lib/b/y.h", "read ~/src/lib/gone.h",
		"read ~/data/1/f", "read ~/data/2/f", "read ~/data/3/f", "read ~/.config/tool.conf", "write ~/out/new",
		"write ~/data", "read ~", "read ~/src", "read /", "read ~/.bashrc", "write ~/src/lib/__pycache__", "read ~/.ssh/id", "write ~/.bashrc", "write ~/new",
		"connect 127.0.0.1:5432", "connect a.example:443", "connect unix:/var/run/nscd/socket")
	const want = `# Proposed by crate learn. Read it, then pass it to --profile.
extends = "build"

[filesystem]
read = [
  "~/.config/tool.conf",
  "~/data", # 3/f and 2 more
  "../lib", # b/y.h and 1 more
]
write = [
  "~/out", # new
]

[network]
hosts = ["a.example"] # through a proxy
ports = [5432] # on the host's loopback

# Refused, and not proposed:
#   read ~/.ssh/id: it is a credential
#   write ~/.bashrc: the host may later run what is written there
#   write ~/new: that takes all of ~; create it, and learn again
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
	if !slices.Equal(p.Write, []string{".", "~/out"}) {
		t.Errorf("the parent's grants were lost: %q", p.Write)
	}
}

func TestNoGroupTakesInACredentialOrTheHomeFolder(t *testing.T) {
	_, p := propose(t, strings.Fields("a b c src/lib/x src/lib/.env .cargo/env .cargo/credentials.toml"),
		"read ~/a", "read ~/b", "read ~/c", "read ~/src/lib/x", "read ~/.cargo/env")
	if got := strings.Join(p.Read, " "); got != ". ~/.cargo/env ~/a ~/b ~/c ../lib/x" {
		t.Error(got)
	}
}

func TestNamesStayText(t *testing.T) {
	const name = "x\"]\nwrite = [\"y\x7f\\"
	_, p := propose(t, []string{name, "d/" + name, "bad\xff"}, "read ~/"+name, "read ~/d/"+name, "read ~/bad\xff")
	if !slices.Equal(p.Read, []string{".", "~/d", "~/" + name}) || len(p.Write) != 1 {
		t.Errorf("%q, %q", p.Read, p.Write)
	}
}
