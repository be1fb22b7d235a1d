package document

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// ReplaceWith replaces path with what fill writes. The umask applies to perm.
func ReplaceWith(path string, perm fs.FileMode, fill func(io.Writer) error) error {
	return replace(path, perm, fill, func(*os.File) error { return nil })
}

func replace(path string, perm fs.FileMode, fill func(io.Writer) error, finish func(*os.File) error) error {
	temp := filepath.Join(filepath.Dir(path), ".tmp-"+strconv.FormatUint(rand.Uint64(), 36))
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	if err = errors.Join(fill(w), w.Flush(), finish(f), f.Close()); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}

// ReplaceFile replaces path with data.
func ReplaceFile(path string, perm fs.FileMode, data []byte) error {
	return ReplaceWith(path, perm, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// ReplaceJSON replaces path with v as indented JSON that only its owner can read.
func ReplaceJSON(path string, v any) error {
	return ReplaceWith(path, 0o600, func(w io.Writer) error { return Write(w, v) })
}

// ReplaceJSONDurably is ReplaceJSON, and a loss of power leaves the old file or the new one.
func ReplaceJSONDurably(path string, v any) error {
	return replace(path, 0o600, func(w io.Writer) error { return Write(w, v) }, (*os.File).Sync)
}
