package tree

import (
	"bytes"
	"errors"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// listBuffer is aligned for unix.Dirent, with room to view the last record as one.
type listBuffer struct {
	data [32 << 10]byte
	_    unix.Dirent
}

var listBuffers = sync.Pool{New: func() any { return new(listBuffer) }}

// List calls each for every entry of a freshly opened folder. The name is valid
// during the call only, and maybeDir is false if the entry is known not to be a
// folder. Unlike os.ReadDir it allocates nothing, which shows in a large tree.
func (d Dir) List(each func(name []byte, maybeDir bool)) error {
	return d.ListTypes(func(name []byte, dt uint8) { each(name, dt == unix.DT_DIR || dt == unix.DT_UNKNOWN) })
}

// ListTypes is List with each entry's type, such as unix.DT_REG. Some file systems give only DT_UNKNOWN.
func (d Dir) ListTypes(each func(name []byte, dt uint8)) error {
	buf := listBuffers.Get().(*listBuffer)
	defer listBuffers.Put(buf)
	for {
		n, err := unix.ReadDirent(int(d), buf.data[:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || n == 0 {
			return err
		}
		for rest := buf.data[:n]; len(rest) > 0; {
			entry := (*unix.Dirent)(unsafe.Pointer(&rest[0]))
			name, _, _ := bytes.Cut(rest[unsafe.Offsetof(entry.Name):entry.Reclen], []byte{0})
			if string(name) != "." && string(name) != ".." {
				each(name, entry.Type)
			}
			rest = rest[entry.Reclen:]
		}
	}
}

// ReadFile reads name beneath the folder dir, as [Dir.ReadFile] does.
func ReadFile(dir, name string, limit int64) ([]byte, error) {
	d, err := Open(dir)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	return d.ReadFile(name, limit)
}
