package shell

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/crate/internal/text"
)

func mustParse(t *testing.T, script string) []Command {
	t.Helper()
	t.Setenv("HOME", "/home/u")
	commands, err := Parse(script, "/p")
	if err != nil {
		t.Fatalf("%q: %v", script, err)
	}
	return commands
}

func TestCommands(t *testing.T) {
	for script, want := range map[string]string{
		`a && b || c; d | e & f`:                                `a && b || c ; d | e & f`,
		`sudo -u x env A=1 nice -n 5 timeout -s KILL 3 go test`: `go test`,
		`bash -euo pipefail -c 'a "$1"' _ one`:                  `a one`,
		`npx -y vitest@3 run`:                                   `vitest run`,
		`docker compose -f c.yml exec -T -e A=1 web pytest -q`:  `pytest -q`,
		`ssh -p 22 host 'cd x && ls'`:                           `cd x && ls`,
		`kubectl -n a exec pod -- ls -l`:                        `ls -l`,
		`crate run --profile build -- make test`:                `make test`,
		`command -v git`:                                        `command -v git`,
		`echo a b | xargs -n1 rm`:                               `echo a b | rm a b`,
		`x="a b"; c $x "$x" '$x' \$x`:                           `c a b a b $x $x`,
		`c "${none:-d}" $unset/f ~/x {a,b}.go {1..9}`:           `c d ?/f /home/u/x a.go b.go ?`,
		`for i in 1 2; do c $i; done`:                           `c 1 ; c 2`,
		`f() { c "$@"; f; }; g() { never; }; f x y`:             `c x y ; f`,
		`echo "$(a)" <(b); [[ $(c) ]]; echo $(( $(d) ))`:        `a ; b ; echo ? /dev/fd/63 ; c ; d ; echo ?`,
		`eval 'a; b'`:                     `a ; b`,
		`echo c | sh`:                     `echo c | c`,
		`bash -n -c x`:                    `bash -n -c x`,
		"cat > s.sh <<'E'\nc\nE\nsh s.sh": `cat ; c`,
		`trap 'c' EXIT`:                   `trap c EXIT ; c`,
		`find src -name '*.go' -exec gofmt -l {} +`:              `find src -name *.go -exec gofmt -l {} + ; gofmt -l src/**/*.go`,
		`node -e "require('child_process').execSync('c --now')"`: `node -e require('child_process').execSync('c --now') ; c --now`,
		`g\it r'e'"set" $'\x2dq'`:                                `git reset -q`,
		`# nothing`:                                              ``,
	} {
		var got []string
		for _, c := range mustParse(t, script) {
			got = append(got, strings.ReplaceAll(c.String(), Unknown, "?"), c.Next)
		}
		if got := strings.TrimSpace(strings.Join(got, " ")); got != want {
			t.Errorf("%s\n got %s\nwant %s", script, got, want)
		}
	}
}

func TestWrites(t *testing.T) {
	ops := []string{"replace", "append", "modify", "copy", "move", "link", "remove", "restore", "patch"}
	for script, want := range map[string]string{
		`echo hi > a 2> b`:                                              `replace /p/a "hi\n", replace /p/b "?"`,
		`c > /dev/null 2>&1 >&2 < a`:                                    ``,
		`> a`:                                                           `replace /p/a ""`,
		`{ echo 1; printf '%s-%d\n' a 2; } >> a`:                        `append /p/a "1\na-2\n"`,
		"cat <<E | sudo tee -a /a\n$HOME \\$x\nE":                       `append /a "/home/u $x\n"`,
		"cat <<'E' > a\n$HOME\nE":                                       `replace /p/a "$HOME\n"`,
		`(cd d; touch a); touch b; cd ..; touch c`:                      `replace /p/d/a "", replace /p/b "", replace /c ""`,
		`pushd d; popd; cd e; cd -; rm -rf -- -a`:                       `remove /p/-a ""`,
		`sed -Ei.bak -e 's/old/new/' -e '1i top' a`:                     `modify /p/a "?\nnew\n\n top\n"`,
		`sed -i '' '/x/d' a`:                                            `modify /p/a "?\n\n"`,
		`sed -n 's/i/j/p' a; awk -F: '{print $1}' a`:                    ``,
		`perl -0pi -e 's{a}{b}' a; perl -Mstrict b`:                     `modify /p/a`,
		`cp -r a b c; install -m 644 a b`:                               `copy /p/c/ from /p/a, copy /p/c/ from /p/b, copy /p/b from /p/a`,
		`git -C d mv a b`:                                               `move /p/d/b from /p/d/a, remove /p/d/a ""`,
		`ln -s ../a d/b`:                                                `link /p/d/b from /p/a`,
		`git checkout main; git checkout v1 -- a`:                       `restore /p/a "?"`,
		`git restore --staged a; git rm --cached a`:                     ``,
		`git apply --check x; cat x | git apply`:                        `patch /p from /p/x`,
		`docker exec c sh -c 'echo > a'`:                                ``,
		`docker exec c env > a`:                                         `replace /p/a "?"`,
		`python3 -c 'open("a").read(); open("b", mode="a")'`:            `modify /p/b`,
		`python3 -c 'path = os.path.join("d", "a"); open(path, "w")'`:   `modify /p/d/a`,
		`python3 -c 'p = Path("d") / "a"; p.write_text("x")'`:           `modify /p/d/a`,
		`python3 -c 'print("open(\"a\", \"w\")"); s.replace("a", "b")'`: ``,
	} {
		var list []string
		for _, c := range mustParse(t, script) {
			for _, w := range c.Writes {
				line := ops[w.Op] + " " + w.Path
				if w.Source != "" {
					line += " from " + w.Source
				} else if strings.Contains(want, `"`) {
					line += fmt.Sprintf(" %q", strings.ReplaceAll(w.Text, Unknown, "?"))
				}
				list = append(list, line)
			}
		}
		if got := strings.Join(list, ", "); got != want {
			t.Errorf("%s\n got %s\nwant %s", script, got, want)
		}
	}
}

func TestContext(t *testing.T) {
	c := mustParse(t, `export A=1; cd d; (B=2 env -C e go test > log) & a | b; echo $(c)`)
	if test := c[1]; test.Dir != "/p/d/e" || !test.Background || test.Stdout != "/p/d/log" || !slices.Equal(test.Env, []string{"A=1", "B=2"}) {
		t.Errorf("go test: %+v", test)
	}
	if !c[2].Piped || c[3].Piped || c[3].Background || !c[4].Substituted || c[5].Substituted {
		t.Errorf("pipes and substitutions: %+v", c[2:])
	}
}

func TestOperandsSkipOptionValues(t *testing.T) {
	c := mustParse(t, `git -C reset -c a=b log -pn -- --hard`)[0]
	if got := fmt.Sprint(c.Operands(), c.Options()); got != "[log --hard] [-C=reset -c=a=b -p -n]" {
		t.Error(got)
	}
}

func TestCommandsBeforeAFaultAreKept(t *testing.T) {
	commands, err := Parse("a\nb 'unclosed", "/p")
	if err == nil || len(commands) != 1 {
		t.Errorf("got %v, %v", commands, err)
	}
}

func TestLimits(t *testing.T) {
	for name, script := range map[string]string{
		"size":          strings.Repeat("a", MaxScript+1),
		"subshells":     strings.Repeat("( ", 1<<20),
		"substitutions": strings.Repeat(`"$(`, 1<<20),
		"wrappers":      strings.Repeat("env ", 1000) + "a",
		"eval":          strings.Repeat("eval ", 100) + "a",
		"doubling":      "x=aaaaaaaa;" + strings.Repeat("x=$x$x;", 60),
		"loops":         strings.Repeat("for i in 1 2 3 4 5 6 7 8; do ", 12) + "a" + strings.Repeat("; done", 12),
		"a file":        "echo aaaaaaaa > f;" + strings.Repeat("cat f f > f;", 60),
		"writes":        "rm " + strings.Repeat("a ", 100_000),
		"itself":        "echo 'sh s; sh s' > s; sh s",
	} {
		if _, err := Parse(script, "/p"); !errors.Is(err, ErrLimit) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if commands, err := Parse(strings.Repeat("a && ", 5000)+"b", "/p"); err != nil || len(commands) != 5001 {
		t.Errorf("a long chain: %d commands, %v", len(commands), err)
	}
}

func TestQuotedWordsComeBackWhole(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		args := append([]string{"prog"}, rapid.SliceOfN(rapid.StringMatching(`[ -~\né]{0,12}`), 1, 5).Draw(t, "args")...)
		script := commandLine(args)
		for range rapid.IntRange(0, 3).Draw(t, "depth") {
			script = rapid.SampledFrom([]string{"sh -c ", "eval ", "sudo bash -lc "}).Draw(t, "wrapper") + text.ShellWord(script)
		}
		if commands, err := Parse(script, "/p"); err != nil || len(commands) != 1 || !slices.Equal(commands[0].Args, args) {
			t.Fatalf("%s: got %+v, %v", script, commands, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"cd a && cat <<E | tee -a b\n$x\nE", `for f in *.{a,b}; do sed -i 's/a/b/;1i x' "$f"; done`,
		`find . -name a -exec sh -c 'rm $1' _ {} \;`, `python -c 'open(Path("a")/"b","w")'`, `f(){ printf '%s' "${1:-x}" >&2; }; f`,
		`echo a | xargs -I{} git -C {} apply`, `su -c x u; flock f -c y; ln -s a; x=(a b); [[ $(y) ]]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		commands, _ := Parse(script, "/p")
		for _, c := range commands {
			_, _ = c.Operands(), c.Options()
			for _, w := range c.Writes {
				if !strings.HasPrefix(w.Path, "/") {
					t.Errorf("the path %q is not absolute", w.Path)
				}
			}
		}
	})
}
