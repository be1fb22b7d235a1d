package cache

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
)

// maxBucket is the most that is read of one file of npm's index.
const maxBucket = 1 << 20

// sowNPM links what one lock file needs. npm's cache is too large to link file
// by file, and npm writes into any of its folders, so none can be linked whole.
func (t *destination) sowNPM(seed plan.Seed, data []byte) {
	var lock struct {
		Packages map[string]struct{ Name, Version, Resolved, Integrity string }
	}
	if json.Unmarshal(data, &lock) != nil {
		return
	}
	host, err := tree.Open(seed.From)
	if err != nil {
		return
	}
	defer host.Close()

	registries := knownRegistries(host)
	for path, pkg := range lock.Packages {
		t.linkContent(seed, pkg.Integrity)
		if pkg.Resolved != "" {
			t.copyIndex(seed, host, pkg.Resolved)
		} else if i := strings.LastIndex(path, "node_modules/"); i >= 0 {
			// With no address in the lock, npm looks one up in the registry's listing.
			name := cmp.Or(pkg.Name, path[i+len("node_modules/"):])
			for _, registry := range registries {
				t.copyIndex(seed, host, registry+strings.Replace(name, "/", "%2f", 1))
				t.copyIndex(seed, host, registry+name+"/-/"+filepath.Base(name)+"-"+pkg.Version+".tgz")
			}
		}
	}
}

const keyPrefix = "make-fetch-happen:request-cache:"

// knownRegistries learns the registries' addresses from a sample of the index,
// which spares reading npm's several layers of settings.
func knownRegistries(host tree.Dir) []string {
	var found []string
	budget := 64
	var sample func(path string, depth int)
	sample = func(path string, depth int) {
		if depth == 3 {
			budget--
			data, _ := host.ReadFile(path, maxBucket)
			_, url, _ := strings.Cut(string(data), keyPrefix)
			url, _, _ = strings.Cut(url, `"`)
			if end := strings.LastIndexByte(url, '/'); !strings.Contains(url, "/-/") && end > 0 && !slices.Contains(found, url[:end+1]) {
				found = append(found, url[:end+1])
			}
		} else if d, err := host.Sub(path); err == nil {
			var names []string
			_ = d.List(func(name []byte, _ bool) { names = append(names, string(name)) })
			d.Close()
			for i := 0; i < len(names) && budget > 0; i++ {
				sample(path+"/"+names[i], depth+1)
			}
		}
	}
	sample("index-v5", 0)
	return found
}

// copyIndex brings over the index entry for url, and links its content. The
// entry is copied because npm appends to it.
func (t *destination) copyIndex(seed plan.Seed, host tree.Dir, url string) {
	sum := sha256.Sum256([]byte(keyPrefix + url))
	path := "index-v5/" + fanOut(sum[:])
	data, err := host.ReadFile(path, maxBucket)
	if err != nil {
		return
	}
	for _, entry := range strings.Split(string(data), `"integrity":"`)[1:] {
		integrity, _, _ := strings.Cut(entry, `"`)
		t.linkContent(seed, integrity)
	}
	dir, name := tree.Split(seed.To + "/" + path)
	if t.enter(dir) != nil {
		return
	}
	if own, err := t.open.ReadFile(name, maxBucket); err == nil {
		if strings.Contains(string(own), string(data)) {
			return
		}
		data = append(own, data...)
		t.remove(seed.To + "/" + path)
	}
	if fd, err := t.open.Create(name, 0o600); err == nil {
		f := os.NewFile(uintptr(fd), name)
		_, _ = f.Write(data) // npm skips a damaged entry
		_ = f.Close()
	}
}

func (t *destination) linkContent(seed plan.Seed, integrity string) {
	for field := range strings.FieldsSeq(integrity) {
		algorithm, text, _ := strings.Cut(field, "-")
		sum, err := base64.StdEncoding.DecodeString(text)
		if err != nil || len(sum) < 3 || algorithm != "sha512" && algorithm != "sha1" {
			continue
		}
		path := "/content-v2/" + algorithm + "/" + fanOut(sum)
		if _, err := os.Lstat(seed.From + path); err == nil {
			_ = t.link(seed.From+path, seed.To+path)
		}
	}
}

func fanOut(sum []byte) string {
	name := hex.EncodeToString(sum)
	return name[:2] + "/" + name[2:4] + "/" + name[4:]
}
