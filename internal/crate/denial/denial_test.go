package denial

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// newRun describes a build in ~/src/app, beside the project ~/src/lib.
func newRun(t testing.TB) (in Input, home string) {
	home, _ = filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", home)
	for _, name := range []string{"CRATE_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "npm_config_userconfig", "NPM_CONFIG_USERCONFIG"} {
		t.Setenv(name, "")
	}
	for name, content := range map[string]string{
		"src/app/main.c": "", "src/app/.env": "A=b", "src/app/.git/hooks/pre-push": "", "src/app/run.sh": "#!/bin/sh", "src/app/data/x.db": "",
		"src/lib/a.txt": "", "src/lib/a b.txt": "", "src/lib/.env": "A=b", "tools/conf": "", "tools/script": "#!/bin/sh",
		".ssh/id": "", ".bashrc": "", ".npmrc": "_authToken=x", ".local/state/crate/runs/1/x": "",
	} {
		_ = os.MkdirAll(filepath.Dir(home+"/"+name), 0o700)
		if err := os.WriteFile(home+"/"+name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	root := home + "/src/app"
	_ = os.Symlink("../lib", root+"/link")
	p := &plan.Plan{Profile: "build", Workspace: root, Network: plan.Network{Mode: plan.Loopback}}
	p.Filesystem = plan.Filesystem{Read: []string{"/usr", home + "/tools"}, Write: []string{root}, Deny: []string{root + "/data"}}
	p.Environment.Set = map[string]string{"GOSUMDB": "off", "npm_config_prefer_offline": "true"}
	return Input{Plan: p, Root: root, Cwd: root, Hidden: []string{".env", "data"}, ReadOnly: []string{root + "/.git/hooks"}}, home
}

// explain sums up the denials for some output, in which ~ is the home folder.
func explain(in Input, home, output string) string {
	in.Output = []byte(strings.ReplaceAll(output, "~", home))
	var found []string
	for _, d := range Explain(in) {
		advice := d.Flag
		if d.Credential {
			advice += "credential"
		}
		found = append(found, strings.TrimSpace(string(d.Access)+" "+d.Target+" "+advice))
	}
	return strings.ReplaceAll(strings.Join(found, "; "), home, "~")
}

func TestWordings(t *testing.T) {
	in, home := newRun(t)
	for want, outputs := range map[string][]string{
		"read your git login --credential git": {"git@git.example: Permission denied (publickey)."},
		"read ~/src/lib/a.txt --read ~/src/lib/a.txt": {
			"cat: ../lib/a.txt: Permission denied",
			"/usr/bin/cat: link/a.txt: Permission denied",
			"\x1b[31mhead: cannot open '~/src/lib/a.txt' for reading: Permission denied\x1b[0m\r\n",
			"cp: cannot open '../lib/a.txt' for reading: Permission denied",
			"sh: 1: cannot open ../lib/a.txt: Permission denied",
			"tar: ../lib/a.txt: Cannot open: Permission denied",
			"PermissionError: [Errno 13] Permission denied: '../lib/a.txt'",
			"Error: EACCES: permission denied, open '~/src/lib/a.txt'",
			"    x_test.go:9: open ../lib/a.txt: permission denied",
			"main.c:1:10: fatal error: ../lib/a.txt: Permission denied",
			"java.io.FileNotFoundException: ../lib/a.txt (Permission denied)\n\tat java.io.FileInputStream.open0(Native Method)",
			`Exception in thread "main" java.nio.file.AccessDeniedException: ~/src/lib/a.txt`,
			"error: failed to read `~/src/lib/a.txt`\n\nCaused by:\n  Permission denied (os error 13)",
			"fatal: unable to access '~/src/lib/a.txt': Permission denied",
			"make: Entering directory '~/src/app/data'\ncat: ../../lib/a.txt: Permission denied",
			"Permission denied @ rb_sysopen - ~/src/lib/a.txt (Errno::EACCES)",
			"cat: ~/src/lib/a.txt: Operation not permitted",
		},
		"read ~/src/lib/a b.txt --read '~/src/lib/a b.txt'": {
			"cat: '../lib/a b.txt': Permission denied", "open ~/src/lib/a b.txt: permission denied",
		},
		"read ~/src/lib --read ~/src/lib": {"find: ‘../lib’: Permission denied", "ls: cannot open directory '../lib': Permission denied"},
		"write ~/src/lib/a.txt --write ~/src/lib/a.txt": {
			"sh: 1: cannot create ../lib/a.txt: Permission denied",
			"bash: line 1: ../lib/a.txt: Permission denied",
			"chmod: changing permissions of '../lib/a.txt': Operation not permitted",
			"Traceback (most recent call last):\n  File \"x.py\", line 1, in <module>\n    open(p, 'w')\nPermissionError: [Errno 13] Permission denied: '../lib/a.txt'",
		},
		"write ~/src/lib/a.txt --write ~/src/lib": {"rm: cannot remove '../lib/a.txt': Permission denied"},
		"write ~/src/lib/new --write ~/src/lib": {
			"touch: cannot touch '../lib/new': Read-only file system",
			"mkdir: cannot create directory ‘../lib/new’: Permission denied",
			"mv: cannot move 'main.c' to '../lib/new': Permission denied",
			"OSError: [Errno 18] Invalid cross-device link: 'main.c' -> '../lib/new'",
			"/usr/bin/ld: cannot open output file ../lib/new: Permission denied",
			"open ~/src/lib/new: permission denied",
		},
		"write ~/tools/conf --write ~/tools/conf": {"Error: EACCES: permission denied, open '~/tools/conf'"},
		"write ~/new --write ~/new":               {"touch: cannot touch '~/new': Permission denied"},
		"write ~/src/app/.git/hooks/pre-push --write ~/src/app/.git/hooks/pre-push": {
			"sh: 1: cannot create .git/hooks/pre-push: Read-only file system", "rm: cannot remove '.git/hooks/pre-push': Device or resource busy",
		},
		"read ~/.ssh/id credential":          {"cat: ~/.ssh/id: Permission denied"},
		"read ~/.npmrc credential":           {"cat: ~/.npmrc: Permission denied"},
		"read ~/src/app/.env credential":     {"cat: .env: Permission denied", "bash: line 1: .env: Permission denied", "error: .env: can only add regular files, symbolic links or git-directories"},
		"write ~/src/app/.env credential":    {"rm: cannot remove '.env': Device or resource busy"},
		"read ~/src/lib/.env credential":     {"cat: ../lib/.env: Permission denied"},
		"read ~/src/app/data/x.db":           {"cat: data/x.db: Permission denied"},
		"read ~":                             {"ls: cannot open directory '~': Permission denied"},
		"read ~/.local/state/crate/runs/1/x": {"cat: ~/.local/state/crate/runs/1/x: Permission denied"},
		"connect a.example --allow-host a.example": {
			"curl: (6) Could not resolve host: a.example",
			"fatal: unable to access 'https://a.example/x.git/': Could not resolve host: a.example",
			`Get "https://a.example/x": dial tcp: lookup a.example on 10.0.0.1:53: socket: permission denied`,
			"Error: getaddrinfo EAI_AGAIN a.example",
			"java.net.UnknownHostException: a.example: Temporary failure in name resolution",
			"wget: unable to resolve host address ‘a.example’",
		},
		"connect dns --profile open": {"socket.gaierror: [Errno -3] Temporary failure in name resolution"},
		"connect a package registry --profile install": {
			"go: a.example/x@v1.0.0: reading file:///x/@v/v1.0.0.mod: no such file or directory",
			"error: DNSResolveFailed downloading package manifest left-pad",
		},
		"": {
			"main.c:3:1: error: expected ';'",
			"cat: ../lib/gone.txt: No such file or directory",
			"cat: ../lib/gone.txt: Permission denied",
			"cat: main.c: Permission denied",
			"sh: 1: ./run.sh: Permission denied",
			"bash: line 1: ~/tools/script: Permission denied",
			"~/tools/script: line 3: ./run.sh: Permission denied",
			"/usr/bin/cat: main.c: Permission denied",
			"FAIL: expected 403 permission denied for /api/users/1",
			"ERROR: permission denied for table users",
			"error: main.c: unsupported file type",
			"listen tcp :80: bind: permission denied",
			"kill: (1): Operation not permitted",
			"bash: ~/.bashrc: Permission denied",
			"WARNING: cannot create '~/src/lib/new': Permission denied",
			"rm: cannot remove '../lib': Device or resource busy",
			"error: Could not resolve \"./missing.js\"",
			"npm error ERESOLVE unable to resolve dependency tree, see https://docs.example/x",
			"vet: failed to resolve x: lookup table.go is empty",
		},
	} {
		for _, output := range outputs {
			if got := explain(in, home, output); got != want {
				t.Errorf("%q\n got: %s\nwant: %s", output, got, want)
			}
		}
	}
}

func TestTheCommandLineTellsAReadFromAWrite(t *testing.T) {
	in, home := newRun(t)
	in.Command = []string{"bash", "-c", "wc <../lib/a.txt"}
	if got := explain(in, home, "bash: line 1: ../lib/a.txt: Permission denied"); !strings.HasPrefix(got, "read ") {
		t.Error(got)
	}
}

func TestNoBlameWhereTheUserHasNoRightEither(t *testing.T) {
	in, home := newRun(t)
	if os.Geteuid() == 0 {
		_ = os.Chown(in.Root+"/main.c", 4242, 4242)
		in.Output = []byte("cat: main.c: Permission denied")
		if got := Explain(in); len(got) != 1 || !strings.Contains(got[0].Reason, "user 4242 owns it") || got[0].Flag != "" {
			t.Error(got)
		}
		return
	}
	_ = os.Chmod(home+"/src/lib/a.txt", 0)
	if got := explain(in, home, "cat: ../lib/a.txt: Permission denied"); got != "" {
		t.Error(got)
	}
}

func TestPrivateTmpHidesTheHostsFiles(t *testing.T) {
	in, home := newRun(t)
	f, err := os.CreateTemp("/tmp", "denial")
	if err != nil || f.Close() != nil {
		t.Fatal(err)
	}
	defer os.Remove(f.Name())
	path, _ := filepath.EvalSymlinks(f.Name())
	for private, want := range map[bool]string{true: "read " + path + " --read " + path, false: ""} {
		in.Temp = home + "/temp"
		if private {
			in.Temp = "/tmp"
		}
		if got := explain(in, home, "cat: "+f.Name()+": No such file or directory\ncat: /tmp/not/there: No such file or directory"); got != want {
			t.Errorf("private %v: %s", private, got)
		}
	}
}

func TestReplica(t *testing.T) {
	in, home := newRun(t)
	in.Root = home + "/.local/state/crate/runs/1/app"
	in.Cwd, in.ReadOnly = in.Root, nil
	_ = os.Mkdir(in.Root, 0o700)
	for output, want := range map[string]string{
		"cat: .env: No such file or directory":         "read ~/src/app/.env credential",
		"cat: ../lib/a.txt: No such file or directory": "read ~/src/lib/a.txt --direct --read ~/src/lib/a.txt",
		"cat: ~/src/app/main.c: Permission denied":     "read ~/src/app/main.c --direct",
		"cat: main.c: No such file or directory":       "",
	} {
		if got := explain(in, home, output); got != want {
			t.Errorf("%s: %s", output, got)
		}
	}
}

func TestSeenConnections(t *testing.T) {
	in, home := newRun(t)
	in.Plan.Network = plan.Network{Mode: plan.Filtered, Hosts: []string{"*.ok.example"}}
	for target, want := range map[string]string{
		"127.0.0.1:5432":            "connect 127.0.0.1:5432 --allow-port 5432",
		"[::1]:80":                  "connect [::1]:80 --allow-port 80",
		"192.0.2.1:443":             "connect 192.0.2.1:443 --allow-host 192.0.2.1",
		"a.example:443":             "connect a.example:443 --allow-host a.example",
		"a.ok.example:443":          "connect a.ok.example:443 --profile open",
		"unix:@agent":               "connect unix:@agent",
		"unix:/var/run/nscd/socket": "",
		"dns":                       "",
	} {
		in.Seen = []record.Denial{{Access: record.Connect, Target: target}}
		if got := explain(in, home, "1 test failed"); got != want {
			t.Errorf("%s: %s", target, got)
		}
	}
}

func TestAServerUnderSafe(t *testing.T) {
	in, home := newRun(t)
	in.Plan.Network.Mode = plan.None
	for _, output := range []string{
		"Error: listen EACCES: permission denied 127.0.0.1:3000", "  self.socket.bind(address)\nPermissionError: [Errno 13] Permission denied",
	} {
		if got := explain(in, home, output); got != "connect listen --profile build" {
			t.Errorf("%s: %s", output, got)
		}
	}
}

func TestLineIsInert(t *testing.T) {
	got := Line(record.Denial{Access: record.Read, Target: "/a\x1b[2J", Reason: "why", Flag: flag("--read", "/a;b")}, FlagOnly)
	if want := `denied: read /a\x1b[2J (why); allow it with --read '/a;b'`; got != want {
		t.Error(got)
	}
}

func FuzzExplain(f *testing.F) {
	in, _ := newRun(f)
	f.Add("error: x `../lib`\nCaused by:\n Permission denied\ncan't open 'link/a.txt': EACCES\n\x1b[1mlookup a.b: name resolution")
	f.Fuzz(func(t *testing.T, output string) {
		in.Output = []byte(output)
		for _, d := range Explain(in) {
			if d.Credential && d.Flag != "" || d.Target == in.Root+"/main.c" {
				t.Fatalf("%+v", d)
			}
		}
	})
}

func TestARemovedVariableIsBlamedOnlyWhenItWasWanted(t *testing.T) {
	const blamed = "read $API_TOKEN --env API_TOKEN"
	for _, c := range []struct {
		command, output string
		failed          bool
		want            string
	}{
		{"make", "KeyError: 'API_TOKEN'", true, blamed},
		{`test -n "${API_TOKEN}"`, "", true, blamed},
		{"make", "MY_API_TOKEN_URL is wrong", true, ""},
		{"grep -r API_TOKEN src", "", true, ""},
		{"grep -r TOKEN src | head", "src/a.py: API_TOKEN", false, ""},
	} {
		in, home := newRun(t)
		in.Command, in.Failed, in.Removed = []string{"sh", "-c", c.command}, c.failed, []string{"API_TOKEN"}
		if got := explain(in, home, c.output); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
