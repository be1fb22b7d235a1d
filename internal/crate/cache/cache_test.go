package cache

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"example.com/crate/pkg/plan"
)

func put(t *testing.T, path, content string) {
	t.Helper()
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// prepare runs Prepare and checks what files in the cache hold; "" means absent.
func prepare(t *testing.T, dir string, seed plan.Seed, want map[string]string) {
	t.Helper()
	if err := Prepare(&plan.Plan{Cache: &plan.Cache{Dir: dir, Seeds: []plan.Seed{seed}}}); err != nil {
		t.Fatal(err)
	}
	for name, content := range want {
		if got, _ := os.ReadFile(dir + "/" + name); string(got) != content {
			t.Errorf("%s holds %q, want %q", name, got, content)
		}
	}
}

func TestLinksFillWhatTheCacheLacks(t *testing.T) {
	host, dir := t.TempDir(), t.TempDir()
	for _, name := range []string{"a/whole/x", "a/mixed/x", "a/mixed/y", "b/x"} {
		put(t, host+"/"+name, "host")
	}
	put(t, dir+"/c/a/mixed/x", "own")
	seed := plan.Seed{From: host, To: "c", Match: []string{"a/*"}}
	prepare(t, dir, seed, map[string]string{"c/a/whole/x": "host", "c/a/mixed/x": "own", "c/a/mixed/y": "host", "c/b/x": ""})

	seed.Unlink = true
	prepare(t, dir, seed, map[string]string{"c/a/whole/x": "", "c/a/mixed/x": "own", "c/a/mixed/y": ""})
	if _, err := os.Stat(host + "/a/whole/x"); err != nil {
		t.Errorf("the host's cache was changed: %v", err)
	}
}

func TestLinksAreRenewedOnlyAfterAChange(t *testing.T) {
	host, dir, lock := t.TempDir(), t.TempDir(), t.TempDir()
	seed := plan.Seed{From: host, To: "c", Match: []string{"*"}, Watch: []string{lock}}
	prepare(t, dir, seed, nil)
	put(t, host+"/x", "x")
	prepare(t, dir, seed, map[string]string{"c/x": ""})
	_ = os.Chtimes(lock, time.Time{}, time.Unix(1, 0))
	prepare(t, dir, seed, map[string]string{"c/x": "x"})
	put(t, host+"/y", "y")
	Recheck(&plan.Plan{Cache: &plan.Cache{Dir: dir}})
	_ = os.Remove(host + "/x")
	prepare(t, dir, seed, map[string]string{"c/y": "y"})
	if _, err := os.Lstat(dir + "/c/x"); err == nil {
		t.Error("a dangling link stayed, where the tool would want to download")
	}
}

func TestAHostileCacheLeadsNowhere(t *testing.T) {
	host, dir, victim := t.TempDir(), t.TempDir(), t.TempDir()
	put(t, host+"/a/x", "host")
	put(t, victim+"/kept", "mine")
	_ = os.Symlink(victim, dir+"/c")
	_ = syscall.Mkfifo(dir+"/fifo", 0o600)
	_ = syscall.Mkfifo(stampPath(&plan.Plan{Cache: &plan.Cache{Dir: dir}}), 0o600)
	for _, seed := range []plan.Seed{
		{From: host, To: "c", Match: []string{"*/*"}}, {From: host + "/a/x", To: "c/kept"},
		{From: host, To: "fifo", Match: []string{"*"}}, {From: host, To: "fifo", Match: []string{"*"}, Unlink: true},
		{From: host, To: "c", Lock: dir + "/fifo"},
	} {
		prepare(t, dir, seed, map[string]string{"c/kept": "mine", "c/a/x": ""})
	}
}

func TestYarnAndUVGetCopies(t *testing.T) {
	host, dir, project := t.TempDir(), t.TempDir(), t.TempDir()
	const hash = "0123456789012345678901234567890123456789"
	put(t, host+"/v6/npm-a-1.0.0-"+hash+"-integrity/x", "a")
	put(t, host+"/v6/npm-b-1.0.0-ffff-integrity/x", "b")
	put(t, project+"/yarn.lock", "# yarn\n  resolved \"https://r.example/a.tgz#"+hash+"\"\n")
	prepare(t, dir, plan.Seed{From: host, To: "c", Lock: project + "/yarn.lock"},
		map[string]string{"c/v6/npm-a-1.0.0-" + hash + "-integrity/x": "a", "c/v6/npm-b-1.0.0-ffff-integrity/x": ""})

	for id, version := range map[string]string{"one": "1.0", "two": "2.0"} {
		wheel := host + "/wheels-v5/pypi/a-b/" + version + "-cp3-none-linux_x86_64"
		put(t, host+"/archive-v0/"+id+"/x", id)
		put(t, wheel+".http", id)
		_ = os.Symlink(host+"/archive-v0/"+id, wheel)
	}
	put(t, project+"/uv.lock", `{ url = "https://r.example/A_b-1.0-cp3-none-linux_x86_64.whl" }`)
	prepare(t, dir, plan.Seed{From: host, To: "c", Lock: project + "/uv.lock"},
		map[string]string{"c/archive-v0/one/x": "one", "c/archive-v0/two/x": "", "c/wheels-v5/pypi/a-b/1.0-cp3-none-linux_x86_64.http": "one"})
	if info, err := os.Lstat(dir + "/c/archive-v0/one"); err != nil || !info.IsDir() {
		t.Errorf("not a copy: %v", err)
	}
}

func TestNPMGetsWhatItsLockNames(t *testing.T) {
	host, dir, project := t.TempDir(), t.TempDir(), t.TempDir()
	store := func(content string) (integrity, path string) {
		sum := sha512.Sum512([]byte(content))
		path = "content-v2/sha512/" + fanOut(sum[:])
		put(t, host+"/"+path, content)
		return "sha512-" + base64.StdEncoding.EncodeToString(sum[:]), "c/" + path
	}
	tarball, tarballPath := store("tarball")
	listing, listingPath := store("listing")
	_, otherPath := store("other")
	key := keyPrefix + "https://r.example/npm/@a%2fb"
	sum := sha256.Sum256([]byte(key))
	entry := `{"key":"` + key + `","integrity":"` + listing + `"}`
	put(t, host+"/index-v5/"+fanOut(sum[:]), entry)
	put(t, project+"/lock", `{"packages": {"node_modules/@a/b": {"integrity": "`+tarball+`"}, "x": {"integrity": "../..-AAAA"}}}`)
	prepare(t, dir, plan.Seed{From: host, To: "c", Lock: project + "/lock"},
		map[string]string{tarballPath: "tarball", listingPath: "listing", otherPath: "", "c/index-v5/" + fanOut(sum[:]): entry})
}

func TestACopyIsNeverWrittenThroughTheMirrorsLinks(t *testing.T) {
	const settings = "password = canary\n"
	host, mirror := t.TempDir(), t.TempDir()
	p := &plan.Plan{}
	for _, name := range []string{"/first/rc", "/second/profile/rc"} {
		put(t, host+name, settings)
		p.Filesystem.Copies = append(p.Filesystem.Copies, plan.Copy{From: []string{host + name}, To: mirror + name, Among: host})
	}
	if err := Prepare(p); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(host + "/second/profile/rc"); string(got) != settings {
		t.Errorf("the host's file now holds %q", got)
	}
}

func TestAFolderLeftInTheCacheMakesWayForAKeptFile(t *testing.T) {
	host, dir := t.TempDir(), t.TempDir()+"/cache"
	for _, path := range []string{host + "/env", host + "/bin/x", dir + "/own/env/x", dir + "/own/bin/y"} {
		put(t, path, "content")
	}
	cover := plan.Cover{Own: "own", Host: host, Keep: []string{"bin", "env"}, Mount: true}
	if err := Prepare(&plan.Plan{Cache: &plan.Cache{Dir: dir, Covers: []plan.Cover{cover}}}); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Lstat(dir + "/own/env"); err == nil {
		t.Error("no file can be mounted on env")
	}
	if _, err := os.Lstat(dir + "/own/bin/y"); err != nil {
		t.Error(err)
	}
}
