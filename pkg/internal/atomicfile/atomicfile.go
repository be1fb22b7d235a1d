// Package atomicfile writes files so that a reader sees the old content or the
// new, never a part.
package atomicfile

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"example.com/crate/pkg/internal/document"
)

// Write replaces path with what fill writes. The umask applies to perm.
func Write(path string, perm fs.FileMode, fill func(io.Writer) error) error {
	temp := filepath.Join(filepath.Dir(path), ".tmp-"+strconv.FormatUint(rand.Uint64(), 36))
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	if err = errors.Join(fill(w), w.Flush(), f.Close()); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}

// WriteBytes replaces path with data.
func WriteBytes(path string, perm fs.FileMode, data []byte) error {
	return Write(path, perm, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteJSON replaces path with v as indented JSON that only its owner can read.
func WriteJSON(path string, v any) error {
	return Write(path, 0o600, func(w io.Writer) error { return document.Write(w, v) })
}
