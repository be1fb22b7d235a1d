// Package refusals_test checks the report against the words of real tools.
package refusals_test

import (
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

type denial struct {
	Access, Target, Reason, Flag string
	Credential                   bool
}

func newAccount(t *testing.T) *harness.Account {
	t.Parallel()
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	a := harness.NewOrdinary(t)
	a.Write("~/lib/a b.h", "")
	a.Write("~/lib/a.h", "// a\n")
	a.Write("~/lib/a.go", "package a\n")
	a.Write("~/lib/tool", "#!/bin/sh\n")
	a.Write("~/.ssh/id_ed25519", "canary")
	a.Write("plain.sh", "")
	a.Sh("chmod +x ~/lib/tool").OK()
	return a
}

// refused runs a script that must fail in the sandbox, and returns the denials.
func refused(t *testing.T, a *harness.Account, flags, script string) []denial {
	t.Helper()
	var result struct{ Denials []denial }
	r := a.Sh(`crate run --json --profile build `+flags+` -- sh -c "$1"`, script)
	if err := json.Unmarshal([]byte(r.Stdout), &result); err != nil || r.Code == 0 {
		t.Fatal(r)
	}
	return result.Denials
}

func TestTheSuggestedFlagWorks(t *testing.T) {
	for _, c := range []struct{ needs, access, script string }{
		{"cat", "read", `cat ~/lib/'a b.h'`},
		{"ls", "read", `ls ~/lib`},
		{"sh", "read", `~/lib/tool`},
		{"tar", "read", `tar cf x.tar ~/lib/a.h`},
		{"sh", "write", `echo >>~/lib/a.h`},
		{"bash", "write", `bash -c 'echo >>~/lib/a.h'`},
		{"bash", "read", `bash -c 'wc <~/lib/a.h'`},
		{"cp", "write", `cp plain.sh ~/lib/new`},
		{"mv", "write", `mv plain.sh ~/lib/new`},
		{"rm", "write", `rm -f ~/lib/a.h`},
		{"mkdir", "write", `mkdir -p ~/lib/x/y`},
		{"chmod", "write", `chmod 600 ~/lib/a.h`},
		{"git", "write", `git init -q ~/lib/new`},
		{"gcc", "read", `echo "#include \"$HOME/lib/a.h\"" >x.c; gcc -c x.c`},
		{"/usr/bin/python3", "read", `/usr/bin/python3 -c "open('$HOME/lib/a.h')"`},
		{"/usr/bin/python3", "write", `/usr/bin/python3 -c "open('$HOME/lib/a.h', 'w')"`},
		{"node", "read", `node -e "fs.readFileSync('$HOME/lib/a.h')"`},
		{"node", "write", `echo "require('fs').writeFileSync('$HOME/lib/a.h', '')" >x.js; node x.js`},
		{"perl", "read", `perl -e 'open F, "$ENV{HOME}/lib/a.h" or die "$ENV{HOME}/lib/a.h: $!"'`},
		{"gofmt", "read", `gofmt ~/lib/a.go`},
	} {
		t.Run(c.needs+" "+c.access, func(t *testing.T) {
			harness.NeedProgram(t, c.needs)
			a := newAccount(t)
			got := refused(t, a, "", c.script)
			if len(got) != 1 || got[0].Access != c.access {
				t.Fatalf("%+v", got)
			}
			a.Sh(`crate run --profile build `+got[0].Flag+` -- sh -c "$1"`, c.script).OK()
		})
	}
}

func TestOrdinaryFailuresAreNotBlamed(t *testing.T) {
	a := newAccount(t)
	for _, mounts := range []string{"", "--no-mounts"} {
		got := refused(t, a, mounts, `./plain.sh; cat ~/lib/gone /tmp/not/there /etc/shadow; no-such-program
			touch /usr/bin/new; touch shut; chmod 0 shut; cat shut; rm -f shut
			t=$(mktemp); chmod 0 $t; cat $t; bash -c 'echo >/dev/tcp/127.0.0.1/1'; false`)
		if len(got) > 0 {
			t.Errorf("%q: %+v", mounts, got)
		}
	}
}

func TestACredentialGetsNoFlag(t *testing.T) {
	a := newAccount(t)
	a.Write(".env", "A=canary")
	for flags, script := range map[string]string{"": "cat ~/.ssh/id_ed25519", "--replica": "cat .env"} {
		if got := refused(t, a, flags, script); len(got) != 1 || !got[0].Credential || got[0].Flag != "" {
			t.Errorf("%s: %+v", script, got)
		}
	}
}

func TestAFileInTheHostsTmp(t *testing.T) {
	a := newAccount(t)
	file := a.Write(harness.DirIn(t, "/tmp")+"/file", "")
	a.Run("cat", file).OK()
	for _, mounts := range []string{"", "--no-mounts"} {
		got := refused(t, a, mounts, "cat "+file)
		if len(got) != 1 {
			t.Fatalf("%q: %+v", mounts, got)
		}
		a.Sh("crate run " + mounts + " " + got[0].Flag + " -- cat " + file).OK()
	}
}

func TestLearnARemoval(t *testing.T) {
	a := newAccount(t)
	a.Sh("crate learn --profile build -- rm ~/lib/a.h >learned.toml")
	a.Sh("test -e ~/lib/a.h && crate run --profile learned.toml -- rm ~/lib/a.h").OK()
}

func TestLearnLeadsToAPassingBuild(t *testing.T) {
	harness.NeedProgram(t, "bash")
	a := newAccount(t)
	database, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	// The script swallows every refusal, so only watching can find them.
	a.Write("build.sh", fmt.Sprintf(`exec 2>/dev/null
		cat ~/.ssh/id_ed25519; ls ~ ..
		cat ~/lib/a.h; read=$?
		: >/dev/tcp/127.0.0.1/%d && exit $read`, database.Addr().(*net.TCPAddr).Port))
	a.Sh("crate run --profile build -- bash build.sh").Exits(1)
	a.Sh("crate learn --profile build -- bash build.sh >learned.toml")
	if learned := a.Read("learned.toml"); !strings.Contains(learned, "#   read ~/.ssh/id_ed25519: it is a credential") || strings.Contains(learned, `"~"`) {
		t.Error(learned)
	}
	if r := a.Sh("crate run --profile learned.toml -- bash build.sh").OK(); strings.Contains(r.Stdout, "canary") {
		t.Error(r)
	}
}
