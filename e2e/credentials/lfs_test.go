//go:build linux

package credentials

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// lfs stores large files. Like Gitea, it tells the client to send its own login again.
func (f *forge) lfs(w http.ResponseWriter, r *http.Request, body []byte) {
	w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
	switch folder, name := path.Split(r.URL.Path); {
	case name == "verify":
		fmt.Fprint(w, "{}")
	case name == "batch":
		var batch struct {
			Operation string
			Objects   []struct {
				OID  string
				Size int
			}
		}
		_ = json.Unmarshal(body, &batch)
		var objects []string
		for _, o := range batch.Objects {
			objects = append(objects, fmt.Sprintf(`{"oid":%q,"size":%d,"actions":{%q:{"href":%q,"header":{"Authorization":%q}}}}`,
				o.OID, o.Size, batch.Operation, "https://"+r.Host+folder+o.OID, r.Header.Get("Authorization")))
		}
		fmt.Fprintf(w, `{"objects":[%s]}`, strings.Join(objects, ","))
	case r.Method == http.MethodPut:
		f.large.Store(r.URL.Path, body)
	default:
		stored, _ := f.large.Load(r.URL.Path)
		content, _ := stored.([]byte)
		_, _ = w.Write(content)
	}
}

func TestLargeFilesAndSubmodules(t *testing.T) {
	harness.NeedProgram(t, "git", "git-lfs")
	if !harness.OwnNetwork(t, hosts) {
		return
	}
	f := newForge(t)
	f.create("team/app", "team/fork", "team/part", "team/other")
	a := f.member(t, site+"app.git")
	a.Sh(`git lfs install && git lfs track '*.bin' && git remote add fork ` + site + `fork.git && git submodule add ../part.git part`).OK()
	r := confined(a, git, `set -e; head -c 2000000 /dev/urandom > big.bin; git add .; git commit -qm big
		git push origin; git push fork; git -C part fetch; git -C part push origin HEAD:refs/heads/topic
		git clone -q --recurse-submodules `+site+`fork.git $TMPDIR/second; cmp big.bin $TMPDIR/second/big.bin`).OK()
	lacks(t, r, canary)
	confined(a, git, `git lfs push `+site+`other.git trunk`).Says("not one of this project's remotes")
	uses(t, a)
}
