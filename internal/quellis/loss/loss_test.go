package loss

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/crate/internal/quellis/past"
	"example.com/crate/internal/shell"
)

// TestAgreesWithGit fills trees at random, and compares the look with git's own listings.
func TestAgreesWithGit(t *testing.T) {
	for seed := range uint64(8) {
		home, _ := filepath.EvalSymlinks(t.TempDir())
		root := filepath.Join(home, "app")
		t.Setenv("HOME", home)
		t.Setenv("XDG_CONFIG_HOME", "")
		put := func(name, content string) {
			path := filepath.Join(root, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		git := func(args string) []string {
			cmd := exec.Command("git", strings.Fields("-c user.name=a -c user.email=a@example.test "+args)...)
			cmd.Dir, cmd.Env = root, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
			out, err := cmd.Output()
			if err != nil {
				t.Fatalf("git %s: %v", args, err)
			}
			return strings.Fields(string(out))
		}
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(words string) string { return strings.Fields(words)[random.IntN(len(strings.Fields(words)))] }
		scatter := func() {
			for range 60 {
				put(filepath.Join(pick(". a b c"), pick(". a b c d e"), pick("f g h")+pick(".x .y .z")), fmt.Sprint(random.IntN(2)))
			}
		}
		put("../.config/git/ignore", "h.z\n")
		put(".gitignore", pick("*.x c/ /b/a")+"\n")
		put("a/.gitignore", pick("!*.x *.y d")+"\n")
		scatter()
		git("init -q")
		git("add -A")
		git("commit -qm start")
		scatter()

		for command, listing := range map[string]string{
			"git checkout .":                     "diff --name-only",
			"git restore '*.y'":                  "diff --name-only -- *.y",
			"git clean -fd":                      "ls-files -o --exclude-standard",
			"rm -r a":                            "ls-files -om --exclude-standard a",
			"find b -name '*.z' -type f -delete": "ls-files -om --exclude-standard b/*.z",
		} {
			commands, _ := shell.Parse(command, root)
			losses, err := Find(Scene{Root: root, Past: func() *past.Session { return &past.Session{} }, Limit: time.Minute}, nil, commands)
			var got []string
			for _, loss := range losses {
				got = append(got, strings.TrimPrefix(loss.Path, root+"/"))
			}
			if want := slices.Sorted(slices.Values(git(listing))); err != nil || !slices.Equal(got, want) {
				t.Errorf("seed %d: %s:\n got %v, %v\nwant %v", seed, command, got, err, want)
			}
		}
	}
}
