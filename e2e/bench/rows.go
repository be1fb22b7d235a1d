package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"

	"example.com/crate/e2e/internal/agent"
	"example.com/crate/internal/text"
)

// A row compares our job with a peer.
type row struct {
	name, work string
	rounds     int
	// slow rows take seconds, and need no warm-up.
	slow bool
	// limit and aim bound our time over the peer's; limitMB bounds our memory.
	limit, aim float64
	limitMB    int64
	setUp      func(*lab) contest
}

// A contest is a row's jobs.
type contest struct {
	ours, peer job
	// base, if set, is taken off our time: the row is about what we add.
	base *job
	// others are shown beside the same peer, with no limit.
	others []job
}

// The sizes of the projects, in files.
const (
	small = 25
	large = 50_000
	huge  = 500_000
)

var rows = []row{
	{name: "start", work: "`crate run -- true`, small project", rounds: 200, limit: 1.5, aim: 1, setUp: start},
	{name: "history", work: "The same after 10,000 runs", rounds: 200, limit: 1.1, setUp: history},
	{name: "large", work: "The same, 50,000 files", rounds: 21, limit: 1.25, aim: 0.5, setUp: largeTree},
	{name: "huge", work: "The same, 500,000 empty files", rounds: 5, limit: 12, limitMB: 200, setUp: hugeTree},
	{name: "step", work: "A run that changes one of 50,000 files", rounds: 21, limit: 1.5, setUp: step},
	{name: "steps", work: "The same after 1,000 such steps, which add under 20 MB", rounds: 21, limit: 1.1, setUp: manySteps},
	{name: "first", work: "The first checkpoint of 50,000 files", rounds: 2, slow: true, limit: 1, setUp: firstCheckpoint},
	{name: "first-huge", work: "The same, 500,000 empty files", rounds: 1, slow: true, limit: 12, limitMB: 400, setUp: hugeFirstCheckpoint},
	{name: "agent", work: "What `crate agent` adds to a client's start and end", rounds: 21, limit: 1, setUp: agentStart},
	{name: "agent-step", work: "40 steps of an agent among 50,000 files, hooks included", rounds: 3, limit: 0.25, setUp: agentStep},
	{name: "agent-day", work: "5,000 such steps", rounds: 1, slow: true, limit: 12, limitMB: 100, setUp: agentDay},
	{name: "report", work: "The page of `crate report` for 5,000 steps, in under 2 s and 8 MB", rounds: 5, limit: 12, limitMB: 150, setUp: longReport},
	{name: "build", work: "`go build -a` of an HTTP server", rounds: 5, slow: true, limit: 1.03, aim: 1.01, setUp: build},
	{name: "cached", work: "The first confined `go build` of a project that the host has built", rounds: 1, slow: true, limit: 0.2, aim: 0.05, setUp: cached},
	{name: "output", work: "1 GB of output", rounds: 3, slow: true, limit: 2, limitMB: 64, setUp: output},
	{name: "replica", work: "A replica of 50,000 files", rounds: 2, slow: true, limit: 1, aim: 0.5, setUp: replica},
	{name: "replica-huge", work: "A replica of 500,000 empty files", rounds: 1, slow: true, limit: 12, limitMB: 400, setUp: hugeReplica},
	{name: "clone", work: "A 50 MB clone with `--credential git`", rounds: 7, limit: 1.3, setUp: clone},
	{name: "download", work: "A 200 MB download with a credential", rounds: 11, limit: 1.3, limitMB: 64, setUp: download},
	{name: "download-link", work: "The same over a link of 1 Gbit/s", rounds: 3, limit: 1.3, limitMB: 64, setUp: linkDownload},
	{name: "prefix", work: "What the shell prefix adds", rounds: 200, limit: 3, setUp: prefix},
	{name: "pretool", work: "A pre-tool call, shell command", rounds: 500, limit: 2, aim: 1.5, setUp: pretool},
	{name: "loss", work: "A pre-tool call that deletes 50,000 files", rounds: 21, limit: 1.5, setUp: loss},
	{name: "stop", work: "quellis-stop, 100 MB transcript", rounds: 100, limit: 2, limitMB: 64, setUp: stop},
	{name: "stop-edits", work: "The same, 180,000 edits and no test run", rounds: 5, limit: 1, limitMB: 64, setUp: stopAfterEdits},
	{name: "evidence", work: "quellis-evidence, 100 MB transcript", rounds: 15, limit: 0.2, limitMB: 64, setUp: evidence},
}

func single(name, dir string, argv ...string) job {
	return job{Name: name, Dir: dir, Stages: [][]string{argv}}
}

// confined is `crate run` with the profile that a project gets by default.
func confined(name, dir string, argv ...string) job {
	return single(name, dir, append([]string{"crate", "run", "--profile", "build", "--quiet", "--"}, argv...)...)
}

// with adds flags to a confined job.
func (j job) with(flags ...string) job {
	j.Stages = [][]string{slices.Insert(j.Stages[0], 2, flags...)}
	return j
}

// piped is the same run through the small tools.
func piped(dir string, argv ...string) job {
	return job{Name: "`crate-plan \\| crate-exec`", Dir: dir, Stages: [][]string{
		{"crate-plan", "build"},
		append([]string{"crate-exec", "--quiet", "--"}, argv...),
	}}
}

func bubblewrap(dir string) job {
	return single("bubblewrap", dir, "bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
		"--tmpfs", "/tmp", "--bind", dir, dir, "--unshare-all", "--die-with-parent", "true")
}

func start(l *lab) contest {
	dir := l.project(small)
	c := contest{ours: confined("crate", dir, "true"), peer: bubblewrap(dir), others: []job{piped(dir, "true")}}
	for _, j := range []job{
		single("Codex's sandbox", dir, "codex", "sandbox", "--", "true"),
		single("srt", dir, "srt", "true"),
	} {
		if _, err := exec.LookPath(j.Stages[0][0]); err == nil {
			c.others = append(c.others, j)
		}
	}
	return c
}

func history(l *lab) contest {
	dir := l.project(small)
	used, fresh := confined("crate", dir, "true"), confined("a new state folder", dir, "true")
	used.Env, fresh.Env = []string{"CRATE_HOME=" + l.path("used")}, []string{"CRATE_HOME=" + l.path("fresh")}
	l.once("used", func() {
		failures := make([]error, 2)
		var workers sync.WaitGroup
		for worker := range failures {
			workers.Go(func() {
				for i := 0; i < 10_000/len(failures) && failures[worker] == nil; i++ {
					_, failures[worker] = used.run()
				}
			})
		}
		workers.Wait()
		l.check(errors.Join(failures...))
	})
	return contest{ours: used, peer: fresh}
}

func largeTree(l *lab) contest {
	dir := l.project(large)
	return contest{ours: confined("crate", dir, "true"), peer: single("`git status`", dir, "git", "status"), others: []job{piped(dir, "true")}}
}

func hugeTree(l *lab) contest {
	return contest{ours: confined("crate", l.skeleton(huge), "true"), peer: confined("50,000 files", l.skeleton(large), "true")}
}

func build(l *lab) contest {
	dir := l.program("server", "package main\n\nimport \"net/http\"\n\nfunc main() { panic(http.ListenAndServe(\"localhost:0\", nil)) }\n")
	argv := []string{"go", "build", "-a", "-o", "main", "."}
	return contest{ours: confined("crate", dir, argv...), peer: single("unconfined", dir, argv...)}
}

// cached builds this project, as committed. The peer is the host's build, which starts with no cache.
func cached(l *lab) contest {
	dir := l.once("crate", func() { l.sh("", "git clone -q . "+text.ShellWord(l.path("crate"))) })
	const script = "go build -o /dev/null ./crate-exec"
	ours, peer := confined("crate", dir, "sh", "-c", script), single("a cold build", dir, "sh", "-c", "go clean -cache && "+script)
	peer.Env = []string{"GOPROXY=off", "GOMODCACHE=" + l.modules, "GOCACHE=" + l.path("host-cache")}
	ours.Env, ours.Litter = slices.Concat(peer.Env, []string{"CRATE_HOME=" + l.path("cached")}), l.path("cached")
	return contest{ours: ours, peer: peer}
}

func output(l *lab) contest {
	dir, log := l.project(small), l.path("tee.log")
	noisy := []string{"sh", "-c", "yes 'cc -O2 -Wall -c src/part/unit/file.c -o build/part/unit/file.o' | head -c 1000000000"}
	return contest{
		ours:   confined("crate", dir, noisy...),
		peer:   job{Name: "`tee FILE`", Dir: dir, Stages: [][]string{noisy, {"tee", log}}, Litter: log},
		others: []job{{Name: "`tee /dev/null`", Dir: dir, Stages: [][]string{noisy, {"tee", "/dev/null"}}}},
	}
}

// replicated makes a change, which keeps the replica, so that it is not timed removing its copy.
func replicated(l *lab, name, dir string) job {
	j := confined(name, dir, "touch", "new").with("--replica")
	j.Env, j.Litter = []string{"CRATE_HOME=" + l.path("replicas")}, l.path("replicas")
	j.ReadsAll = true
	return j
}

func copied(l *lab) job {
	dir := l.project(large)
	j := single("`cp -a`", dir, "cp", "-a", dir, l.path("copy"))
	j.Litter, j.ReadsAll = l.path("copy"), true
	return j
}

func replica(l *lab) contest {
	return contest{ours: replicated(l, "crate", l.project(large)), peer: copied(l)}
}

func hugeReplica(l *lab) contest {
	return contest{ours: replicated(l, "crate", l.skeleton(huge)), peer: replicated(l, "50,000 files", l.skeleton(large))}
}

// prefix runs a script of the form that Claude Code hands to its shell prefix.
func prefix(l *lab) contest {
	dir := l.program("agent", emptyProgram)
	l.sh(dir, "git init -q && git add main.go go.mod && git commit -qm start && quellis init --client claude --sandbox")
	var settings struct{ Env map[string]string }
	data, err := os.ReadFile(dir + "/.claude/settings.local.json")
	l.check(err)
	l.check(json.Unmarshal(data, &settings))
	script := fmt.Sprintf("source %s 2>/dev/null || true && eval true < /dev/null && pwd -P >| %s",
		l.write("home/.claude/shell-snapshots/snapshot-bash-1.sh", ""), l.write("tmp/claude-1a2b-cwd", ""))
	ours, base := single("crate", dir, settings.Env["CLAUDE_CODE_SHELL_PREFIX"], script), single("bash", dir, "bash", "--norc", "-c", script)
	ours.Env = []string{"TMPDIR=" + l.path("tmp")}
	return contest{ours: ours, base: &base, peer: bubblewrap(dir)}
}

const emptyProgram = "package main\n\nfunc main() {}\n"

func pretool(l *lab) contest {
	s := agent.Session{Cwd: l.project(small)}
	shell, edit := single("quellis", s.Cwd, "quellis-pretool"), single("an edit", s.Cwd, "quellis-pretool")
	shell.Stdin = l.write("shell.json", s.Before(agent.Bash("cd part0 && make test 2>&1 | tail -20 > ../test.log; git status")))
	edit.Stdin = l.write("edit.json", s.Before(agent.Edit(s.Cwd+"/part0/unit0/lib0/file1.c", "int value1;", "long value1;")))
	empty := l.program("empty", emptyProgram)
	return contest{ours: shell, peer: single("an empty Go program", s.Cwd, empty+"/main"), others: []job{edit}}
}

// loss is the worst case for the look at the tree: git holds every file, so all are checked.
func loss(l *lab) contest {
	s := agent.Session{Cwd: l.project(large)}
	call := func(name, file, command string) job {
		j := single(name, s.Cwd, "quellis-pretool")
		j.Stdin = l.write(file, s.Before(agent.Bash(command)))
		return j
	}
	return contest{ours: call("quellis", "rm.json", "rm -rf part*"), peer: single("`git status`", s.Cwd, "git", "status"), others: []job{
		call("`git checkout -f`", "checkout.json", "git checkout -f"),
		call("`find -delete`", "find.json", "find . -name '*.c' -delete"),
	}}
}

func stop(l *lab) contest {
	long, short := single("quellis", l.project(small), "quellis-stop"), single("1 MB", l.project(small), "quellis-stop")
	_, long.Stdin = l.transcript(100)
	_, short.Stdin = l.transcript(1)
	return contest{ours: long, peer: short}
}

// stopAfterEdits is the worst case: the hook reads the whole transcript, and no file comes twice.
func stopAfterEdits(l *lab) contest {
	s := agent.Session{Cwd: l.project(small)}
	s.Prompt("Raise every limit.")
	for i := range 180_000 {
		s.Do(agent.Edit(fmt.Sprintf("%s/src/%d/%d.ts", s.Cwd, i%500, i), "limit = 10", "limit = 20"), "Updated.")
	}
	file := l.write("edits.jsonl", s.Transcript())
	ours := single("quellis", s.Cwd, "sh", "-c", "quellis-stop 2>/dev/null; test $? = 2")
	ours.Stdin = l.write("edits.payload", s.Stop(file, "All tests pass."))
	return contest{ours: ours, peer: single("`jq -c .type`", s.Cwd, "jq", "-c", ".type", file)}
}

func evidence(l *lab) contest {
	file, _ := l.transcript(100)
	dir := l.project(small)
	return contest{ours: single("quellis", dir, "quellis-evidence", file), peer: single("`jq -c .type`", dir, "jq", "-c", ".type", file)}
}
