package checkpoint

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"os"

	"example.com/crate/internal/crate/state"
)

// A contentFile holds copies of files such as .env, so its bytes are scrambled: a
// search of the home folder, by an agent's own tools or an indexer, finds no secret
// there. The key is in the head, so it hides nothing from one who reads the store.
type contentFile struct {
	*os.File
	block cipher.Block
}

func (s *store) openContent(flag int) (*contentFile, error) {
	f, err := state.Open(s.contentPath(), flag)
	if err != nil {
		return nil, err
	}
	block, _ := aes.NewCipher(s.head.ContentKey[:]) // the key's size is right
	return &contentFile{f, block}, nil
}

// from returns the key stream at an offset of the file.
func (c *contentFile) from(offset int64) cipher.Stream {
	var counter [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[8:], uint64(offset/aes.BlockSize))
	stream := cipher.NewCTR(c.block, counter[:])
	skipped := make([]byte, uint64(offset)%aes.BlockSize)
	stream.XORKeyStream(skipped, skipped)
	return stream
}

func (c *contentFile) ReadAt(b []byte, offset int64) (int, error) {
	n, err := c.File.ReadAt(b, offset)
	c.from(offset).XORKeyStream(b[:n], b[:n])
	return n, err
}

func (c *contentFile) WriteAt(b []byte, offset int64) (written int, err error) {
	buf := copyBuffers.Get().(*[256 << 10]byte)
	defer copyBuffers.Put(buf)
	for stream := c.from(offset); written < len(b) && err == nil; {
		n := min(len(b)-written, len(buf))
		stream.XORKeyStream(buf[:n], b[written:written+n])
		n, err = c.File.WriteAt(buf[:n], offset+int64(written))
		written += n
	}
	return written, err
}
