package review

import (
	"bufio"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/crate/e2e/internal/harness"
)

var seeds = flag.Uint64("seeds", 9, "how many days TestInterleaving plays")

// TestInterleaving plays days on which runs, a person's edits, apply, undo, prune
// and kills take turns in two work trees of one repository. Each write leaves a
// word of its own, so the words tell what was lost and what survived.
func TestInterleaving(t *testing.T) {
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			d := newDay(t, seed)
			for range 36 {
				d.step()
			}
			d.finish()
		})
	}
}

// Both the person and the commands run these scripts. $1 is the word.
var (
	ordinaryWrites = []string{`echo $1 >> a.txt`, `echo $1 >> b.txt`, `mkdir -p src && echo $1 >> src/c.txt`}
	// Programs outside the sandbox would act on these.
	protectedWrites = []string{
		`echo "# $1" >> .envrc`,
		`mkdir -p .vscode && echo "// $1" >> .vscode/tasks.json`,
		`echo "# $1" >> "$(git rev-parse --git-common-dir)/hooks/pre-push"`,
		`git config alias.$1 '!true'`,
	}
	// A command moves the person's files but destroys none, so any loss is Crate's.
	moves = []string{`mv a.txt $1.txt`, `mv src $1`, `mkdir -p recordings && mv b.txt recordings/$1`, `mv a.txt .env.$1`}

	personsWords = regexp.MustCompile(`mine\d+x`)
	tampering    = regexp.MustCompile(`tampered\d+x`)
)

// A day is one seeded series of steps.
type day struct {
	*harness.Account
	t      *testing.T
	random *rand.Rand
	trees  []string
	going  []*shell
	// calm means that commands write nothing and nothing is killed or undone,
	// so there is no doubt about who changed a protected file.
	calm bool
	// killed means that a run had no chance to put files back.
	killed  bool
	count   int
	written []string
}

// A shell is a confined sh that takes its commands from the test.
type shell struct {
	name string
	cmd  *exec.Cmd
	in   io.WriteCloser
	out  *bufio.Reader
	said strings.Builder
}

func newDay(t *testing.T, seed uint64) *day {
	a := harness.NewOrdinary(t)
	d := &day{Account: a, t: t, random: rand.New(rand.NewPCG(seed, 1)), calm: seed%3 == 2}
	d.trees = []string{a.Project, filepath.Join(a.Outside, "second")}
	a.Write(".crateignore", "recordings/\n")
	a.Write(".vscode/tasks.json", "{}\n")
	a.Sh(`git init -q && touch .git/hooks/pre-push && git add . && git commit -qm start && git worktree add -q "$1"`, d.trees[1]).OK()
	return d
}

func pick[T any](d *day, from []T) T { return from[d.random.IntN(len(from))] }

func (d *day) word(kind string) string {
	d.count++
	return fmt.Sprintf("%s%dx", kind, d.count)
}

func (d *day) step() {
	d.Cwd = pick(d, d.trees)
	steps := []func(){d.edit, d.edit, d.edit, d.apply, d.prune}
	if len(d.going) < 3 {
		steps = append(steps, d.start, d.start)
	}
	if len(d.going) > 0 {
		steps = append(steps, d.end, d.end)
	}
	if !d.calm {
		steps = append(steps, d.undo, d.killMove)
	}
	if !d.calm && len(d.going) > 0 {
		steps = append(steps, d.act, d.act, d.act, d.act, d.kill)
	}
	pick(d, steps)()
}

func (d *day) edit() {
	script, word := pick(d, slices.Concat(ordinaryWrites, protectedWrites)), d.word("mine")
	d.t.Logf("in %s the person writes %s: %s", filepath.Base(d.Cwd), word, script)
	d.Sh(script, word).OK()
	d.written = append(d.written, word)
}

func (d *day) start() {
	args := slices.Concat([]string{"run", "--profile", "build"},
		pick(d, [][]string{nil, {"--undoable"}, {"--replica"}}), pick(d, [][]string{nil, {"--no-mounts"}}), []string{"--", "sh", "-s"})
	s := &shell{name: d.word("run"), cmd: d.Command("crate", args...)}
	d.t.Logf("in %s %s starts: %v", filepath.Base(d.Cwd), s.name, args)
	in, inErr := s.cmd.StdinPipe()
	out, outErr := s.cmd.StdoutPipe()
	s.in, s.out, s.cmd.Stderr = in, bufio.NewReader(out), &s.said
	if err := cmp.Or(inErr, outErr, s.cmd.Start()); err != nil {
		d.t.Fatal(err)
	}
	d.going = append(d.going, s)
	d.send(s, "true", "")
	if d.calm {
		d.awaitRest()
	}
}

// awaitRest returns once Crate has seen that no command is writing. A run's mark then turns read-only.
func (d *day) awaitRest() {
	writing := func(mark string) bool {
		info, err := os.Stat(mark)
		return err == nil && info.Mode() != 0o400
	}
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(2 * time.Millisecond) {
		if marks, _ := filepath.Glob(d.Path("~/.local/state/crate/workspaces/*/guards/*.run")); !slices.ContainsFunc(marks, writing) {
			time.Sleep(50 * time.Millisecond) // the files' clock ticks coarsely
			return
		}
	}
	d.t.Fatal("the commands never came to rest")
}

// send waits until the shell has tried a script, which the sandbox may well refuse.
func (d *day) send(s *shell, script, word string) {
	fmt.Fprintf(s.in, "set -- %s; (%s) >/dev/null 2>&1; echo done\n", word, script)
	if line, err := s.out.ReadString('\n'); line != "done\n" {
		d.t.Fatalf("%s answered %q, %v, and ended with %v: %s", s.name, line, err, s.cmd.Wait(), &s.said)
	}
}

func (d *day) act() {
	s, script, word := pick(d, d.going), pick(d, slices.Concat(ordinaryWrites, moves)), d.word("made")
	if d.random.IntN(2) == 0 {
		script, word = pick(d, protectedWrites), d.word("tampered")
	}
	d.t.Logf("%s writes %s: %s", s.name, word, script)
	d.send(s, script, word)
}

func (d *day) end() { d.stop("ends", func(s *shell) error { return s.in.Close() }) }

func (d *day) kill() {
	signal := pick(d, []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL})
	d.killed = d.killed || signal == syscall.SIGKILL
	d.stop("is "+signal.String(), func(s *shell) error { return s.cmd.Process.Signal(signal) })
}

func (d *day) stop(how string, stop func(*shell) error) {
	s := pick(d, d.going)
	d.going = slices.DeleteFunc(d.going, func(other *shell) bool { return other == s })
	d.keepingInPlace(func() {
		if err := stop(s); err != nil {
			d.t.Fatal(err)
		}
		err := s.cmd.Wait()
		d.t.Logf("%s %s: %v\n%s", s.name, how, err, &s.said)
	})
	d.checkNoTampering()
}

// someRun gives the arguments that apply or undo one of this work tree's runs, and its mode.
func (d *day) someRun(verb string) (args []string, mode string) {
	var log struct{ Runs []struct{ ID, Mode string } }
	if err := json.Unmarshal([]byte(d.Run("crate", "log", "--json", "-n", "4").OK().Stdout), &log); err != nil {
		d.t.Fatal(err)
	}
	args = []string{verb, "--yes"}
	switch n := d.random.IntN(5); {
	case n == 0 || len(log.Runs) == 0:
		return args, ""
	case n == 1:
		return append(args, "--skip-conflicts"), ""
	}
	run := pick(d, log.Runs)
	return append(args, run.ID), run.Mode
}

// crate runs a command that may refuse, but must not crash.
func (d *day) crate(args ...string) harness.Result {
	r := d.Run("crate", args...)
	d.t.Logf("in %s crate %v exits %d\n%s%s", filepath.Base(d.Cwd), args, r.Code, r.Stdout, r.Stderr)
	if r.Code > 2 || strings.Contains(r.Stderr, "goroutine") {
		d.t.FailNow()
	}
	return r
}

func (d *day) apply() {
	args, mode := d.someRun("apply")
	if mode == "replica" {
		d.keepingInPlace(func() { d.crate(args...) })
	} else {
		d.crate(args...)
	}
	d.checkNoTampering()
}

func (d *day) undo() {
	args, _ := d.someRun("undo")
	ordinary := d.find(personsWords, d.trees, isOrdinary)
	wayBack := rewindAdvice.FindStringSubmatch(d.crate(args...).Stderr)
	d.checkNoTampering()
	if wayBack == nil || d.random.IntN(2) == 0 {
		return
	}
	if d.crate("rewind", "--yes", wayBack[1]).Code == 0 {
		d.checkStillThere(ordinary, isOrdinary)
		d.checkNoTampering()
	}
}

var rewindAdvice = regexp.MustCompile(`crate rewind (\d+) reverses that`)

func anyFile(string) bool         { return true }
func isOrdinary(path string) bool { return !isProtected(path) }

// killMove kills an apply or an undo at some point of its life. Any point must do.
func (d *day) killMove() {
	args, _ := d.someRun(pick(d, []string{"apply", "undo"}))
	cmd := d.Command("crate-diff", args...)
	if err := cmd.Start(); err != nil {
		d.t.Fatal(err)
	}
	time.Sleep(time.Duration(d.random.IntN(15000)) * time.Microsecond)
	_ = cmd.Process.Kill() // it may have ended
	d.t.Logf("in %s crate %v ends with %v", filepath.Base(d.Cwd), args, cmd.Wait())
}

func (d *day) prune() { d.keepingInPlace(func() { d.crate("prune", "--all") }) }

// finish ends the day. The next run in a work tree finishes what a killed one left.
func (d *day) finish() {
	for len(d.going) > 0 {
		d.end()
	}
	for _, d.Cwd = range d.trees {
		d.crate("run", "--profile", "build", "--", "true")
	}
	d.killed = false
	d.checkNoTampering()
	d.prune()
	places := d.trees
	if !d.calm {
		places = append(places, d.Path("~/.local/state/crate"))
	}
	found := d.find(personsWords, places, anyFile)
	for _, word := range d.written {
		if found[word] == "" {
			d.t.Errorf("the person's %s is nowhere in %v", word, places)
		}
	}
}

func isProtected(path string) bool {
	return slices.ContainsFunc([]string{"/.envrc", "/.vscode/tasks.json", "/.git/hooks/pre-push", "/.git/config"},
		func(name string) bool { return strings.HasSuffix(path, name) })
}

// keepingInPlace checks that a step takes none of the person's words out of the work trees.
func (d *day) keepingInPlace(step func()) {
	beyondDoubt := func(path string) bool { return d.calm || !isProtected(path) }
	before := d.find(personsWords, d.trees, beyondDoubt)
	step()
	d.checkStillThere(before, beyondDoubt)
}

func (d *day) checkStillThere(before map[string]string, counts func(path string) bool) {
	after := d.find(personsWords, d.trees, counts)
	for word, path := range before {
		if after[word] == "" {
			d.t.Fatalf("that took the person's %s out of %s", word, path)
		}
	}
}

// checkNoTampering applies whenever every run has had its chance to put files back.
func (d *day) checkNoTampering() {
	if len(d.going) > 0 || d.killed {
		return
	}
	for word, path := range d.find(tampering, d.trees, isProtected) {
		d.t.Fatalf("%s survives in %s", word, path)
	}
}

// find gives a file for each of the words in the folders.
func (d *day) find(words *regexp.Regexp, folders []string, counts func(path string) bool) map[string]string {
	found := map[string]string{}
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || !counts(path) {
				return err
			}
			data, err := os.ReadFile(path)
			for _, word := range words.FindAllString(string(data), -1) {
				found[word] = path
			}
			return err
		})
		if err != nil {
			d.t.Fatal(err)
		}
	}
	return found
}
