package protect

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"

	layout "example.com/crate/internal/crate/state"
	"example.com/crate/internal/document"
)

// maxSummed bounds what one look reads for digests.
const maxSummed = 1 << 30

// sums holds the digests of the files whose content is not held, so that a chmod
// or a touch is not taken for a change. A file is read once for each stamp.
type sums struct {
	// path is where they are kept between runs, or empty.
	path    string
	byStamp map[string]string
}

// add gives the files that the scanner did not load their digests.
func (c *sums) add(s *scanner) {
	used, budget := map[string]string{}, int64(maxSummed)
	for path, f := range s.files {
		if !f.isFile() || f.loaded || f.isSample(path) {
			continue
		}
		c.load()
		key := fmt.Sprint(f.inode, f.ctime, f.size)
		f.sum = c.byStamp[key]
		if f.sum == "" && f.size <= budget {
			budget -= f.size
			f.sum = s.disk.sum(path, f.size)
		}
		used[key], s.files[path] = f.sum, f
	}
	if len(used) == 0 || maps.Equal(used, c.byStamp) {
		return
	}
	c.byStamp = used
	if c.path != "" {
		// Without it the next run only takes longer.
		_ = layout.WithParent(c.path, func() error { return document.ReplaceJSON(c.path, used) })
	}
}

func (c *sums) load() {
	if c.byStamp == nil {
		c.byStamp = map[string]string{}
		data, _ := os.ReadFile(c.path)
		_ = json.Unmarshal(data, &c.byStamp)
	}
}

// sum is the digest of a file of that size, or "".
func (d *disk) sum(path string, size int64) string {
	fd, _, err := d.Open(path)
	if err != nil {
		return ""
	}
	f := os.NewFile(uintptr(fd), path)
	defer f.Close()
	h := sha256.New()
	if _, err := io.CopyN(h, f, size); err != nil {
		return ""
	}
	return hex.EncodeToString(h.Sum(nil))
}
