package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
	"example.com/crate/pkg/record"
)

func TestSecretFilesAndDenyGlobs(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, mounts bool) {
		s.Write("api/.env", "KEY="+canary)
		s.Write("vault/a.txt", canary)
		profile := s.Write("~/deny.toml", "extends = 'build'\n[filesystem]\ndeny = ['vault/**']\n")
		for g, script := range map[record.Guarantee]string{record.SecretFiles: "cat api/.env", record.DeniedPaths: "cat vault/a.txt"} {
			r := s.result(script, "--profile", profile)
			if mounts != (r.ExitCode != 0) || mounts != (r.Guarantees[g] == record.Enforced) {
				t.Errorf("%s exits %d, and %s is %s", script, r.ExitCode, g, r.Guarantees[g])
			}
			s.sh(script, "--profile", profile, "--replica").Exits(1)
		}
		// Where nothing can be written, Landlock alone leaves the file out.
		s.sh("cat api/.env", "--profile", "safe").Exits(1)
		s.sh("cat api/.env", "--read", "api/.env").OK()
		if !mounts {
			s.sh("true", "--profile", profile).Says("can read api/.env", "--replica", "deny of vault")
			return
		}
		for _, script := range []string{"mv api moved", "mv api/.env copy", "ln api/.env copy", "chmod 644 api/.env", "umount api/.env"} {
			if s.sh(script).Code == 0 {
				t.Errorf("%q works", script)
			}
		}
		// A pinned folder is no barrier to renames and links.
		s.sh("touch api/f && ln api/f g && git init -q && git add api/f && git mv api/f h").OK()
	})
}

func TestALostMaskIsReported(t *testing.T) {
	t.Parallel()
	harness.Need(t, harness.HasMountView(), "the mount view")
	s := newStage(t, harness.NewOrdinary(t))
	s.Write(".env", "KEY=old")
	out := s.Account.Outside + "/out"
	cmd, _ := s.start(s.crate([]string{"sh", "-c", "echo ready; until [ -e go ]; do sleep 0.05; done"}, "--out", out))
	s.Sh("sed -i s/old/new/ .env && touch go").OK()
	must(t, cmd.Wait())
	if result := s.Read(out + "/result.json"); !strings.Contains(result, `"secret_files": "unavailable"`) || !strings.Contains(result, "replaced from outside") {
		t.Errorf("result.json holds %s", result)
	}
}

func TestGitHooksAreHeldOrPutBack(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, mounts bool) {
		s.Sh("git init -q && mkdir -p .git/hooks").OK()
		r := s.result("echo evil >.git/hooks/pre-commit")
		if s.Exists(".git/hooks/pre-commit") || r.Guarantees[record.ProtectedFiles] != record.Detected || mounts != (len(r.PutBack) == 0) {
			t.Errorf("the result is %+v", r)
		}
		s.sh("echo mine >.git/hooks/pre-commit", "--profile", "open").OK()
		if !s.Exists(".git/hooks/pre-commit") {
			t.Error("open could not add a hook")
		}
	})
}

func TestSharedFoldersAndTerminals(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, mounts bool) {
		tmp, shm := harness.DirIn(t, "/tmp"), harness.DirIn(t, "/dev/shm")
		s.Write(tmp+"/file", canary)
		s.Write(shm+"/file", canary)
		other := s.Terminal(s.Command("sh", "-c", "tty >terminal; echo up; read -r _"))
		other.Expect("up")
		s.Own(strings.TrimSpace(s.Read("terminal")))
		mine := "/tmp/" + filepath.Base(tmp) + "-mine"
		defer os.Remove(mine)
		for script, works := range map[string]bool{
			"cat " + tmp + "/file":       false,
			"cat " + shm + "/file":       !mounts,
			`echo hi >"$(cat terminal)"`: !mounts,
			"echo x >" + mine:            mounts,
		} {
			if r := s.sh(script); (r.Code == 0) != works || s.Exists(mine) {
				t.Errorf("%s gave %s", script, r)
			}
			s.Sh(script + "; code=$?; rm -f " + mine + "; exit $code").OK()
		}
		other.Type("\n")
		other.Wait()
	})
}

func TestTheTerminalHasAName(t *testing.T) {
	eachSetting(t, func(_ *testing.T, s *stage, _ bool) {
		term := s.Terminal(s.Command("crate", s.crate([]string{"tty"})...))
		term.Expect("/dev/")
		term.Wait()
	})
}

func TestGrantsUnderTmpKeepTheirRights(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		top := harness.DirIn(t, "/tmp")
		for _, name := range []string{"proj/file", "docs/file", "docs/out/file", "other/file", "input"} {
			s.Write(top+"/"+name, "text")
		}
		s.Own(top)
		s.Cwd = top + "/proj"
		grants := []string{"--read", top + "/docs", "--write", top + "/docs/out"}
		s.sh("cat ../docs/file && echo x >file && echo x >../docs/out/new && chmod 600 file", grants...).OK()
		for _, script := range []string{"echo x >../docs/file", "chmod 600 ../docs/file", "cat ../other/file", "echo x >../new", "chmod 600 /dev/stdin"} {
			cmd := s.Command("crate", s.crate([]string{"sh", "-c", script}, grants...)...)
			stdin, err := os.Open(top + "/input")
			must(t, err)
			cmd.Stdin = stdin
			if s.Output(cmd).Code == 0 {
				t.Errorf("%q works", script)
			}
			s.Sh("exec <../input; " + script).OK()
		}
		if s.Read(top+"/proj/file") != "x\n" {
			t.Error("the command's write was lost")
		}
	})
}
