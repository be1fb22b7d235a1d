package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// nfpm is run by version, which keeps its many modules out of go.mod.
const nfpm = "github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.46.0"

// writeArchive packs tree under one folder named after the file. tar.AddFS
// would record the builder's user, which root's tar then restores.
func writeArchive(name, tree string) error {
	var buf bytes.Buffer
	zip := gzip.NewWriter(&buf)
	w := tar.NewWriter(zip)
	top := strings.TrimSuffix(filepath.Base(name), ".tar.gz")
	err := fs.WalkDir(os.DirFS(tree), ".", func(file string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		data, err := os.ReadFile(filepath.Join(tree, file))
		if err != nil {
			return err
		}
		h := tar.Header{Name: path.Join(top, file), Size: info.Size(), Mode: 0o644, ModTime: info.ModTime()}
		if info.Mode()&0o100 != 0 {
			h.Mode = 0o755
		}
		if err := w.WriteHeader(&h); err != nil {
			return err
		}
		_, err = w.Write(data)
		return err
	})
	if err := errors.Join(err, w.Close(), zip.Close()); err != nil {
		return err
	}
	return os.WriteFile(name, buf.Bytes(), 0o644)
}

func writeDeb(out, tree, release, arch string) (string, error) {
	// Debian's zsh looks in another folder than everyone else's.
	if err := os.Rename(tree+"/share/zsh/site-functions", tree+"/share/zsh/vendor-completions"); err != nil {
		return "", err
	}
	version := debVersion(release)
	name := filepath.Join(out, fmt.Sprintf("crate-quellis_%s_%s.deb", version, arch))
	_, err := output([]string{"TREE=" + tree, "ARCH=" + arch, "VERSION=" + version},
		"go", "run", nfpm, "package", "--config", "e2e/dist/nfpm.yaml", "--packager", "deb", "--target", name)
	return name, err
}

var tagged = regexp.MustCompile(`^v?(\d+\.\d+\.\d+)(-\d+-g.*|-dirty)?(-.*)?$`)

// debVersion turns `git describe` into a version that dpkg sorts rightly: a
// pre-release before its release, later commits after it, no tag before all.
func debVersion(release string) string {
	m := tagged.FindStringSubmatch(release)
	if m == nil {
		return "0.0.0~" + strings.ReplaceAll(release, "-", ".")
	}
	version := m[1] + strings.Replace(m[2], "-", "+", 1) + strings.Replace(m[3], "-", "~", 1)
	return strings.ReplaceAll(version, "-", ".")
}

func writeChecksums(name string, files []string) error {
	var sums []byte
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), filepath.Base(file))
	}
	return os.WriteFile(name, sums, 0o644)
}
