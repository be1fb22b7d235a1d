// Package cache readies what a plan names in the state folder: the workspace's
// caches, with links to what the host has downloaded, and the copies of
// settings files. A confined command writes in the caches, so nothing there is
// followed or read.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/crate/internal/config"
	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/document"
	"example.com/crate/pkg/plan"
)

// stampName is a symlink whose text sums up the seeds as last linked. It lies
// in the cache so that it goes when the cache does.
const stampName = ".seeded"

// Prepare makes the plan's caches and copies. Call it before the grants are opened.
func Prepare(p *plan.Plan) error {
	for _, c := range p.Filesystem.Copies {
		if err := writeCopy(c); err != nil {
			return fmt.Errorf("cannot copy %s without its credentials: %w", strings.Join(c.From, " and "), err)
		}
	}
	if p.Cache == nil {
		return nil
	}
	if err := os.MkdirAll(p.Cache.Dir, 0o700); err != nil {
		return fmt.Errorf("cannot make the workspace's cache folder: %w", err)
	}
	if len(p.Cache.Seeds) == 0 {
		return nil
	}
	path, want := filepath.Join(p.Cache.Dir, stampName), stamp(p.Cache.Seeds)
	if got, _ := os.Readlink(path); got == want {
		return nil
	}
	// A link that cannot be made costs a download, so it stops no run.
	for _, seed := range p.Cache.Seeds {
		sow(p.Cache.Dir, seed)
	}
	_ = os.Remove(path)
	_ = os.Symlink(want, path)
	return nil
}

// Recheck has the next Prepare look through the host's caches again. Call it
// after a run that was refused something: the user may now fetch it on the host.
func Recheck(p *plan.Plan) {
	if p.Cache != nil {
		_ = os.Remove(filepath.Join(p.Cache.Dir, stampName))
	}
}

func stamp(seeds []plan.Seed) string {
	sum := sha256.New()
	for _, seed := range seeds {
		fmt.Fprintln(sum, seed)
		for _, path := range seed.Watch {
			if info, err := os.Lstat(path); err == nil {
				fmt.Fprintln(sum, info.ModTime().UnixNano(), info.Size())
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

func writeCopy(c plan.Copy) error {
	var joined strings.Builder
	for _, path := range c.From {
		data, err := config.ReadFile(path)
		if err != nil {
			return err
		}
		for line := range strings.Lines(credential.Strip(string(data) + "\n")) {
			if other, ok := c.Replace[strings.TrimSpace(line)]; ok {
				line = other + "\n"
			}
			joined.WriteString(line)
		}
	}
	if old, err := config.ReadFile(c.To); err == nil && string(old) == joined.String() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(c.To), 0o700); err != nil {
		return err
	}
	return document.ReplaceFile(c.To, 0o600, []byte(joined.String()))
}
