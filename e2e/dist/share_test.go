package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// unpacked returns the share folder of an archive that has no programs in it.
func unpacked(t *testing.T, a *harness.Account) string {
	t.Chdir(harness.Root(t))
	share, err := shareFiles(harness.Bin(t), "v1.0.0")
	if err != nil {
		t.Fatal(err)
	}
	tree, archive := filepath.Join(a.Outside, "tree"), filepath.Join(a.Outside, "x.tar.gz")
	if err := os.CopyFS(tree, share); err != nil {
		t.Fatal(err)
	}
	if err := writeArchive(archive, tree); err != nil {
		t.Fatal(err)
	}
	a.Run("tar", "-xzf", archive, "-C", a.Home).OK()
	return a.Path("~/x")
}

func TestShare(t *testing.T) {
	a := harness.NewOrdinary(t)
	share := unpacked(t, a)
	a.Sh(`cd "$1/crate-quellis" && test -x plugin/hooks/run && test -f .claude-plugin/marketplace.json`, share).OK()
	a.Run("grep", "====", share+"/doc/crate-quellis/THIRD-PARTY").OK().Says("Go: LICENSE", "kong")

	// Each returns what the shell offers for a line.
	shells := map[string]func(line string) string{
		"bash": func(line string) string {
			return a.Run("bash", "-c", `read -ra COMP_WORDS <<<"$2"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
				. "$1/$COMP_WORDS" && "_${COMP_WORDS//-/_}"; echo "${COMPREPLY[@]}"`, "bash", share+"/bash-completion/completions", line).OK().Stdout
		},
		"fish": func(line string) string {
			return a.Run("fish", "--no-config", "-c", `set fish_complete_path $argv[1]; complete -C $argv[2]`, share+"/fish/vendor_completions.d", line).OK().Stdout
		},
		"zsh": func(line string) string {
			term := a.Terminal(a.Command("zsh", "-f"))
			term.Type("fpath+=" + share + "/zsh/site-functions; autoload compinit; compinit -uD; echo ready$?\n")
			term.Expect("ready0")
			term.Type(line + "\t\x01echo \nexit\n")
			return term.Wait().Stdout
		},
	}
	for shell, complete := range shells {
		t.Run(shell, func(t *testing.T) {
			harness.NeedProgram(t, shell)
			for line, want := range map[string]string{
				"crate doc":               "doctor",
				"crate run --allow-h":     "--allow-host",
				"crate ag":                "agent",
				"crate agent --log":       "--login",
				"crate report --mark":     "--markdown",
				"crate rewind --y":        "--yes",
				"crate-allow --fo":        "--force",
				"crate-exec --no-m":       "--no-mounts",
				"crate-diff compare --ex": "--exit-code",
				"quellis rep":             "replay",
				"quellis init --sand":     "--sandbox",
			} {
				if got := complete(line); !strings.Contains(got, want) {
					t.Errorf("%q completes to %q, want %s", line, got, want)
				}
			}
		})
	}

	t.Run("man", func(t *testing.T) {
		harness.NeedProgram(t, "man")
		programs, err := os.ReadDir(harness.Bin(t))
		if err != nil {
			t.Fatal(err)
		}
		for _, program := range programs {
			c, err := describe(harness.Bin(t), program.Name())
			if err != nil {
				t.Fatal(err)
			}
			text := a.Run("man", "-M", share+"/man", c.name).OK().Says("NAME", "SYNOPSIS").Stdout
			if strings.Contains(text, "⟨") {
				t.Errorf("the manual of %s links to a file that man can't open", c.name)
			}
			for _, sub := range append(c.subcommands, c) {
				if len(sub.flags)+len(sub.subcommands) == 0 || !strings.Contains(text, sub.name) {
					t.Errorf("%s %s: no flags were found, or the manual lacks it", c.name, sub.name)
				}
				for _, f := range sub.flags {
					if !strings.Contains(text, "--"+f.long) {
						t.Errorf("the manual of %s lacks --%s", c.name, f.long)
					}
				}
			}
		}
	})
}
