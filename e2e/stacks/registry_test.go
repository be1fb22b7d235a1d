package stacks_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// A registry serves the packages "one" and "two" until it is closed.
type registry struct {
	*httptest.Server
	files map[string]string
	// asked holds each path that was requested.
	asked sync.Map
}

func newRegistry(t *testing.T) *registry {
	r := &registry{files: map[string]string{}}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.asked.Store(req.URL.Path, true)
		if content, ok := r.files[strings.TrimSuffix(req.URL.Path, "/")]; ok {
			fmt.Fprint(w, content)
		} else {
			http.NotFound(w, req)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func tarball(pairs ...string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	w := tar.NewWriter(z)
	for i := 0; i < len(pairs); i += 2 {
		_ = w.WriteHeader(&tar.Header{Name: pairs[i], Mode: 0o644, Size: int64(len(pairs[i+1]))})
		fmt.Fprint(w, pairs[i+1])
	}
	_, _ = w.Close(), z.Close()
	return b.String()
}

func (r *registry) addGoModules(paths ...string) {
	for _, path := range paths {
		var b bytes.Buffer
		z := zip.NewWriter(&b)
		w, _ := z.Create(path + "@v1.0.0/a.go")
		fmt.Fprint(w, "package ", filepath.Base(path))
		_ = z.Close()
		at := "/" + strings.ReplaceAll(path, "C", "!c") + "/@v/v1.0.0"
		r.files[at+".zip"], r.files[at+".mod"], r.files[at+".info"] = b.String(), "module "+path, `{"Version":"v1.0.0"}`
	}
}

func (r *registry) addNPMPackages() {
	for _, name := range []string{"one", "two"} {
		manifest := fmt.Sprintf(`"name": %q, "version": "1.0.0"`, name)
		at := "/" + name + "/-/" + name + "-1.0.0.tgz"
		r.files[at] = tarball("package/package.json", "{"+manifest+"}")
		sum := sha512.Sum512([]byte(r.files[at]))
		r.files["/"+name] = fmt.Sprintf(`{"name": %q, "time": {"1.0.0": "2020-01-01T00:00:00Z"}, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {%s, "dist": {"tarball": %q, "integrity": "sha512-%s"}}}}`,
			name, manifest, r.URL+at, base64.StdEncoding.EncodeToString(sum[:]))
	}
}

func (r *registry) addCrates() {
	r.files["/config.json"] = fmt.Sprintf(`{"dl": %q}`, r.URL)
	for _, name := range []string{"one", "two"} {
		crate := tarball(name+"-1.0.0/Cargo.toml", fmt.Sprintf("[package]\nname = %q\nversion = '1.0.0'\nedition = '2021'", name), name+"-1.0.0/src/lib.rs", "")
		r.files["/"+name+"/1.0.0/download"] = crate
		r.files["/3/"+name[:1]+"/"+name] = fmt.Sprintf(`{"name": %q, "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`, name, sha256.Sum256([]byte(crate)))
	}
}
