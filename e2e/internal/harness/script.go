package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// asOrdinary is the program `ordinary CMD...`. Being a program, it works after
// both exec and exits.
const asOrdinary = `#!/bin/sh
[ "$(id -u)" = 0 ] || exec "$@"
chown -hR %[1]d:%[1]d "$WORK" "$HOME" "$OUTSIDE" "$TMPDIR"
PATH=$ORDINARY_PATH exec setpriv --reuid=%[1]d --regid=%[1]d --clear-groups "$@"
`

// Scripts runs the testscript files in dir. Beyond testscript's own, they can use:
//
//	exits CODE PROGRAM ARGS...     exec, with the exact exit code
//	exec ordinary PROGRAM ARGS...  run as an ordinary user, also under root
//	need CONDITION...              skip without it, or fail in CI
//	$HOME, $OUTSIDE, $TMPDIR       folders beside $WORK; _home/ and _outside/ fill the first two
//	$BIN, $CHECKOUT                the built tools, and this repository
//
// The conditions, also for [brackets], are sandbox, mounts, root, landlock:ABI and exec:PROGRAM.
func Scripts(t *testing.T, dir string) {
	t.Helper()
	bin, base := Bin(t), Dir(t)
	must(t, os.WriteFile(filepath.Join(base, "ordinary"), fmt.Appendf(nil, asOrdinary, OrdinaryID), 0o755))
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		WorkdirRoot:         base,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup:               func(env *testscript.Env) error { return setUp(env, bin+":"+base) },
		Condition:           condition,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "need": need},
	})
}

// setUp keeps the home and temp folders out of $WORK, so that $WORK can be the
// workspace. An archive's _home/ and _outside/ become $HOME and $OUTSIDE.
func setUp(env *testscript.Env, bin string) error {
	for from, name := range map[string]string{"_home": "HOME", "_outside": "OUTSIDE", ".tmp": "TMPDIR"} {
		to := env.WorkDir + "." + strings.ToLower(name)
		err := os.Rename(filepath.Join(env.WorkDir, from), to)
		if errors.Is(err, fs.ErrNotExist) {
			err = os.Mkdir(to, 0o755)
		}
		if err != nil {
			return err
		}
		env.Setenv(name, to)
	}
	env.Vars = append(env.Vars, environment(bin, env.Getenv("HOME"), false)...)
	env.Values[scriptTest{}] = env.T()
	env.Setenv("BIN", filepath.SplitList(bin)[0])
	env.Setenv("ORDINARY_PATH", searchPath(bin, true))
	root, err := findRoot()
	env.Setenv("CHECKOUT", root)
	return err
}

func condition(name string) (bool, error) {
	kind, value, _ := strings.Cut(name, ":")
	switch kind {
	case "root":
		return IsRoot(), nil
	case "sandbox":
		return HasSandbox(), nil
	case "mounts":
		return HasMountView(), nil
	case "landlock":
		if value == "" {
			return LandlockABI() > 0, nil
		}
		abi, err := strconv.Atoi(value)
		return LandlockABI() >= abi, err
	case "exec":
		_, err := exec.LookPath(value)
		return err == nil, nil
	}
	return false, fmt.Errorf("unknown condition %q", name)
}

// exits is `exits CODE PROGRAM ARGS...`: exec, with the exact exit code.
func exits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARGS...")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got, err := ExitCode(ts.Exec(args[1], args[2:]...))
	ts.Check(err)
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

// need is `need CONDITION...`: [Need] for scripts.
func need(ts *testscript.TestScript, neg bool, args []string) {
	if neg {
		ts.Fatalf("usage: need CONDITION...")
	}
	for _, name := range args {
		have, err := condition(name)
		ts.Check(err)
		if !have && noSkip() {
			ts.Fatalf("needs %s, and CRATE_TEST_NO_SKIP forbids skipping", name)
		}
		if !have {
			ts.Value(scriptTest{}).(testscript.T).Skip("needs " + name)
		}
	}
}

// scriptTest is the key under which a script finds its test.
type scriptTest struct{}
