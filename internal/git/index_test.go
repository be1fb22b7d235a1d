package git

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"example.com/crate/internal/testtree"
)

// files has long shared prefixes, for version 4, and enough entries for runs in a bitmap.
const files = `mkdir many; for i in $(seq 300); do if test $i = 20; then echo $i; fi >many/$i; done
long=$(printf %0200d 0); put $long/$long/a a; put 'b c' b; put "$(printf 'é\nx')" c; chmod +x 'b c'; ln -s README link; commit
`

const edits = "; git rm -q many/1?? many/7; put many/250 new; put many/new new; git add -A"

var layouts = map[string]string{
	"v2":       "git update-index --index-version 2",
	"v3":       "put later a; git add -N later; git update-index --skip-worktree README",
	"v4":       "git update-index --index-version 4" + edits,
	"split":    "git config splitIndex.maxPercentChange 100; git update-index --split-index" + edits,
	"split v4": "git config splitIndex.maxPercentChange 100; git update-index --index-version 4 --split-index" + edits,
	"sparse":   "git sparse-checkout set --sparse-index many",
	"conflict": "git switch -qc b; put README b; commit; git switch -q main; put README c; commit; git merge b || true",
}

func TestIndexAgreesWithGit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		for name, script := range layouts {
			if format == "sha256" && name != "v3" && name != "split v4" {
				continue
			}
			t.Run(format+" "+name, func(t *testing.T) {
				root := testtree.NewRepo(t, "--object-format="+format)
				testtree.Sh(t, root, files+script)
				x, err := At(root).Index()
				if err != nil {
					t.Fatal(err)
				}
				var got strings.Builder
				for e := range x.All() {
					fmt.Fprintf(&got, "%06o %s %d\t%s\x00", e.Mode, e.ID, e.Stage, e.Path)
					if !x.Tracked(e.Path) || !x.HasBlob(e.ID) || e.IntentToAdd != (e.Path == "later") {
						t.Errorf("wrong about %+v", e)
					}
				}
				if want := testtree.Sh(t, root, "git ls-files -z --stage --sparse"); got.String() != want {
					t.Errorf("got\n%q\nwant\n%q", got.String(), want)
				}
				e, _ := x.Lookup("many/20")
				if info, _ := os.Stat(root + "/many/20"); e.Size != 3 || e.Mtime/1e9 != info.ModTime().Unix() || e.ID != x.Format.ID("blob", []byte("20\n")) {
					t.Errorf("many/20 is %+v", e)
				}
				if x.Tracked("many") || !x.TracksUnder("many") || x.TracksUnder("man") {
					t.Error("wrong about a folder")
				}
			})
		}
	}
}

func TestIndexMissingOrDamaged(t *testing.T) {
	for script, want := range map[string]string{
		"rm .git/index": "<nil>",
		"head -c 60 .git/index >cut; mv cut .git/index":     "damaged",
		"rm .git/index; mkfifo .git/index":                  "not a regular file",
		"printf 'DIRC\\0\\0\\0\\5%040d' 0 >.git/index":      "version 5",
		"dd if=/dev/null of=.git/index bs=1 seek=999999999": "limit of 512 MB",
	} {
		root := testtree.NewRepo(t, "")
		testtree.Sh(t, root, script)
		if x, err := At(root).Index(); x.Len() != 0 || x.Tracked("README") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %d entries, %v", script, x.Len(), err)
		}
	}
}

func FuzzIndex(f *testing.F) {
	for _, options := range []string{"--index-version 2", "--index-version 4", "--skip-worktree README", "--split-index"} {
		root := testtree.NewRepo(f, "")
		testtree.Sh(f, root, "put READ a; git add -A; git update-index "+options)
		data, _ := os.ReadFile(root + "/.git/index")
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, data string) {
		for _, size := range []int{20, 32} {
			rows, link, _ := parseIndex(data, size)
			if len(link) >= size {
				rows, _ = merge(append([]row(nil), rows...), rows, link[size:])
			}
			for _, r := range rows {
				if e := r.entry(size); len(e.ID) != 2*size || strings.Contains(e.Path, "\x00") {
					t.Fatalf("%+v", e)
				}
			}
		}
	})
}
