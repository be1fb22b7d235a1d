package sandbox_test

import (
	"strings"
	"testing"
)

func TestTerminal(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		const script = `test -t 0 && test -t 1 && test -t 2 && echo "size $(stty size)"
			printf 'name? '; read -r name </dev/tty; echo "hello $name"
			trap 'echo "now $(stty size)"' WINCH; echo waiting; while :; do sleep 0.1; done`
		out := s.Account.Outside + "/out"
		term := s.Terminal(s.Command("crate", s.crate([]string{"sh", "-c", script}, "--out", out)...))
		term.Expect("size 24 80")
		term.Expect("name? ")
		term.Type("Ada\n")
		term.Expect("hello Ada")
		term.Expect("waiting")
		term.Resize(30, 100)
		term.Expect("now 30 100")
		term.Type("\x03")
		term.Wait().Exits(130)
		if log := s.Read(out + "/stdout.log"); !strings.Contains(log, "hello Ada") {
			t.Errorf("the log holds %q", log)
		}
	})
}

func TestThePipelineLeavesTheKeyboardToTheCommand(t *testing.T) {
	eachSetting(t, func(_ *testing.T, s *stage, _ bool) {
		term := s.Terminal(s.Command("sh", append([]string{"-c", `before=$(stty -g)
			crate-plan build | crate-exec "$@" -- sh -c 'echo ask; read -r word; echo "got $word"'
			[ "$before" = "$(stty -g)" ] && echo restored`, "sh"}, s.flags...)...))
		term.Expect("ask")
		term.Type("yes\n")
		term.Expect("got yes")
		term.Expect("restored")
		term.Wait().OK()
	})
}

func TestSuspendAndResume(t *testing.T) {
	eachSetting(t, func(_ *testing.T, s *stage, _ bool) {
		s.Write("job", "#!/bin/sh\necho started; read -r word; echo \"got $word\"\n")
		s.Setenv("PS1", "prompt> ")
		term := s.Terminal(s.Command("bash", "--norc", "--noprofile", "-i"))
		term.Expect("prompt> ")
		term.Type("crate run --profile build " + strings.Join(s.flags, " ") + " -- ./job\n")
		term.Expect("started")
		term.Type("\x1a")
		term.Expect("Stopped")
		term.Expect("prompt> ")
		term.Type("fg\n")
		term.Expect("./job")
		term.Type("more\n")
		term.Expect("got more")
		term.Expect("prompt> ")
		term.Type("exit\n")
		term.Wait().OK()
	})
}
