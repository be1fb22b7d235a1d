package refusals_test

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// advice finds the command that a report tells the user to run.
var advice = regexp.MustCompile("`(crate (allow|apply) [^`]+)`")

// follow runs a script that must fail, does what the report says, and expects it to pass.
func follow(t *testing.T, a *harness.Account, flags, script, want string) {
	t.Helper()
	run := func() harness.Result { return a.Sh(`crate run --profile build `+flags+` -- sh -c "$1"`, script) }
	r := run()
	found := advice.FindAllStringSubmatch(r.Stderr, -1)
	if r.Code == 0 || len(found) == 0 || !strings.HasPrefix(found[0][1], want) || strings.Contains(r.Stderr, "canary") {
		t.Fatalf("want advice to run %s: %s", want, r)
	}
	for _, other := range found {
		if other[1] != found[0][1] {
			t.Errorf("more than one piece of advice: %s", r)
		}
	}
	a.Sh(strings.Replace(found[0][1], "crate apply", "crate apply --yes", 1)).OK()
	if r = run().OK(); strings.Count(r.Stderr, "crate-exec:") > 1 {
		t.Errorf("a run that went well says more than a line: %s", r)
	}
}

func TestFollowTheAdvice(t *testing.T) {
	const commit = "git commit -q --allow-empty -m x"
	for name, c := range map[string]struct{ needs, before, flags, script, want string }{
		"a read":     {script: "cat ~/lib/'a b.h'", want: "crate allow read"},
		"a pattern":  {script: "cat ~/lib/*.go", want: "crate allow read"},
		"a write":    {script: "mkdir -p ~/lib/x/y", want: "crate allow write"},
		"a variable": {script: `sh uses.sh`, before: `echo ': ${DATABASE_URL:?}' >uses.sh`, want: "crate allow env DATABASE_URL"},
		"a .env that is passed over in silence": {
			before: `echo SERVICE_ID=canary >.env; echo 'eval "$(cat .env 2>/dev/null)"; : ${SERVICE_ID:?}' >uses.sh`,
			flags:  "--replica", script: "sh uses.sh", want: "crate allow read",
		},
		"an install that is not applied": {
			before: "crate run --profile install -- sh -c 'echo true >tool.sh'", script: "sh tool.sh", want: "crate apply",
		},
		"a separate git folder": {needs: "git", before: "git init -q --separate-git-dir ~/store", script: commit, want: "crate allow write"},
		"a .git link":           {needs: "git", before: "git init -q && mv .git ~/store && ln -s ~/store .git", script: commit, want: "crate allow write"},
		"borrowed objects": {
			needs: "git", script: "git log", want: "crate allow read",
			before: "git init -q ~/first && (cd ~/first && " + commit + ") && git clone -q --shared ~/first ~/second && mv ~/second/.git .",
		},
		"a linked hook": {needs: "git", before: "git init -q && mkdir -p .git/hooks && ln -s ~/lib/tool .git/hooks/pre-commit", script: commit, want: "crate allow read"},
		"a linked hooks folder": {
			needs: "git", before: "git init -q && rm -rf .git/hooks && cp ~/lib/tool ~/lib/pre-commit && ln -s ~/lib .git/hooks", script: commit, want: "crate allow read",
		},
		"strace": {needs: "strace", script: "strace -o /dev/null true", want: "crate allow debug"},
		"gdb":    {needs: "gdb", script: "gdb -nx -batch -return-child-result -ex run /bin/true", want: "crate allow debug"},
	} {
		t.Run(name, func(t *testing.T) {
			harness.NeedProgram(t, cmp.Or(c.needs, "sh"))
			harness.Need(t, runtime.GOOS == "linux" || c.want != "crate allow debug", "Linux")
			a := newAccount(t)
			a.Setenv("DATABASE_URL", "postgres://app:canary-password@db.example/app")
			a.Sh(c.before).OK()
			follow(t, a, c.flags, c.script, c.want)
		})
	}
}

func TestFollowTheAdviceToAService(t *testing.T) {
	harness.NeedProgram(t, "/usr/bin/python3")
	for name, dir := range map[string]string{"a port": "", "a socket": "/var/tmp", "a socket in /tmp": "/tmp"} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			network, address := "tcp", "127.0.0.1:0"
			if dir != "" {
				network, address = "unix", harness.DirIn(t, dir)+"/db.sock"
			}
			service, err := net.Listen(network, address)
			if err != nil {
				t.Fatal(err)
			}
			defer service.Close()
			code, want := fmt.Sprintf("socket.socket(socket.AF_UNIX).connect('%s')", address), "crate allow socket"
			if tcp, ok := service.Addr().(*net.TCPAddr); ok {
				code, want = fmt.Sprintf("socket.create_connection(('localhost', %d))", tcp.Port), "crate allow port"
			} else {
				a.Own(address)
			}
			a.Write("connect.py", "import socket\n"+code+"\n")
			follow(t, a, "", "/usr/bin/python3 connect.py", want)
		})
	}
}

func TestAVouchedGitFolderIsProtected(t *testing.T) {
	harness.NeedProgram(t, "git")
	a := newAccount(t)
	a.Sh("git init -q --separate-git-dir ~/store && mkdir -p ~/store/hooks && crate allow write ~/store").OK()
	a.Sh("crate run --profile build -- sh -c 'touch ~/store/plain; touch ~/store/hooks/pre-commit'")
	if !a.Exists("~/store/plain") || a.Exists("~/store/hooks/pre-commit") {
		t.Error("the git folder is not writable, or its hooks are")
	}
}

func TestAnUnexplainedFailureNamesWhatWasKept(t *testing.T) {
	a := newAccount(t)
	a.Setenv("API_TOKEN", "canary-value")
	a.Write(".env", "A=canary")
	a.Write("uses.sh", `test -n "$API_TOKEN"`)
	a.Sh("crate run --profile build --replica -- sh uses.sh").Exits(1).Says("API_TOKEN (`crate allow env NAME`); .env (`crate allow read FILE`)")
	if runtime.GOOS == "linux" {
		a.Sh("crate learn --profile build -- sh uses.sh").Says("`crate allow env API_TOKEN` allows it")
	}
}

func TestAGrantAboveAReplicaLeavesTheWorkspaceClosed(t *testing.T) {
	harness.NeedProgram(t, "git")
	a := newAccount(t)
	a.Write("~/src/app/.env", "A=canary")
	a.Write("~/src/beside/file", "")
	a.Cwd = a.Path("~/src/app")
	a.Sh("git init -q && mkdir -p .git/hooks").OK()
	const reach = `cat ~/src/beside/file && { cat ~/src/app/.env; touch ~/src/app/.git/hooks/pre-commit; true; }`
	for _, flags := range []string{"--read ..", "--write ..", "--no-mounts --read ..", "--no-mounts --write .."} {
		r := a.Sh(`crate run --profile build --replica `+flags+` -- sh -c "$1"`, reach).OK()
		if strings.Contains(r.Stdout, "canary") || a.Exists("~/src/app/.git/hooks/pre-commit") {
			t.Errorf("%s: %s", flags, r)
		}
	}
	a.Sh(reach).Says("canary")
	if !a.Exists("~/src/app/.git/hooks/pre-commit") {
		t.Error("the hook can't be planted even with no sandbox")
	}
}

func TestAWriteThatWouldRunOutsideIsOfferedWithAWarning(t *testing.T) {
	const warning = "may later run outside the sandbox"
	for name, script := range map[string]string{
		"a start-up file":           "echo x >> ~/.bashrc",
		"a folder on PATH":          "touch ~/tools/bin/go",
		"a folder that holds one":   "mkdir ~/tools/share",
		"a linked start-up file":    "echo x >> ~/.zshrc",
		"a folder of the desktop's": "touch ~/.config/autostart/x.desktop",
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			a.Sh("mkdir -p ~/tools/bin ~/.config/autostart && touch ~/.bashrc ~/lib/zshrc && ln -s lib/zshrc ~/.zshrc").OK()
			a.Setenv("PATH", a.Getenv("PATH")+":"+a.Path("~/tools/bin"))
			if found := refused(t, a, "", script); len(found) != 1 || found[0].Flag != "" || !strings.Contains(found[0].Reason, warning) {
				t.Fatalf("want one denial with a warning and no flag: %+v", found)
			}
			r := a.Sh(`crate run --profile build -- sh -c "$1"`, script)
			a.Sh(advice.FindStringSubmatch(r.Stderr)[1]).OK().Says(warning)
			a.Sh(`crate run --profile build -- sh -c "$1"`, script).OK()
			if r := a.Sh("mkdir ~/data && crate allow write ~/data").OK(); strings.Contains(r.Stderr, warning) {
				t.Errorf("an ordinary folder gets the warning: %s", r)
			}
		})
	}
}

// Whether a signal arrives at the wrong moment is chance, so the advice and the remedy are tried apart.
func TestFollowTheAdviceOnAnInterruptedWrite(t *testing.T) {
	harness.NeedProgram(t, "perl")
	harness.Need(t, runtime.GOOS == "linux", "Linux")
	a := newAccount(t)
	const remedy = "CRATE_NO_WRITE_WATCH=1"
	a.Sh(`crate run --profile build -- perl -e '$! = 4; die "cannot open out: $!"'`).Exits(4).Says(remedy)

	a.Write("busy.pl", `$SIG{CHLD} = sub { 1 while waitpid(-1, 1) > 0 };
		for (1..300) { fork or exec "true"; for (1..5) { open(my $f, ">", "out") and unlink "out" or die $! } }
		open(my $f, ">", ".envrc")`)
	a.Sh(remedy + " crate run --profile build -- perl busy.pl").OK().Says("put back protected files: .envrc")
}

func TestAFolderOnPathThatIsYetToBeMadeGetsTheWarningToo(t *testing.T) {
	a := newAccount(t)
	a.Setenv("PATH", a.Getenv("PATH")+":"+a.Path("~/lib/bin"))
	const script = "mkdir -p ~/lib/bin && touch ~/lib/bin/go"
	if found := refused(t, a, "", script); len(found) != 1 || found[0].Flag != "" || !strings.Contains(found[0].Reason, "may later run") {
		t.Errorf("want one denial with a warning and no flag: %+v", found)
	}
	if r := a.Sh(`crate learn --profile build -- sh -c "$1"`, script); strings.Contains(r.Stdout, "write = ") || !strings.Contains(r.Stdout, "may later run") {
		t.Errorf("want a note and no grant: %s", r)
	}
}

func TestOneWarningDoesNotHideAnother(t *testing.T) {
	a := newAccount(t)
	a.Write("~/.cargo/bin/tool", "")
	a.Write("~/.cargo/credentials.toml", "canary")
	a.Setenv("PATH", a.Getenv("PATH")+":"+a.Path("~/.cargo/bin"))
	a.Sh("crate allow write ~/.cargo").OK().Says("may later run outside the sandbox", "it holds credentials")
}

func TestLearnNamesASecretFileOnce(t *testing.T) {
	harness.Need(t, harness.HasMountView(), "a mount view")
	a := newAccount(t)
	a.Write(".env", "A=canary")
	if r := a.Sh("crate learn --profile build -- cat .env"); strings.Count(r.Stdout, "it is a credential") != 1 || !strings.Contains(r.Stdout, "crate allow read") {
		t.Errorf("want one note, with the way to allow it: %s", r)
	}
}
