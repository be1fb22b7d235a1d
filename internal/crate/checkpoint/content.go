package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"hash/maphash"
	"io"
	"sync"
	"sync/atomic"
)

// A location is where a version's content lies in the content file: all in one
// place, or in the pieces that a list at that place names. Pieces let the next
// version of a large file, such as git's index, share what did not change.
type location struct {
	offset   int64
	inPieces bool
}

// A piece is a stretch of the content file.
type piece struct{ offset, length int64 }

func appendPieces(b []byte, pieces []piece) []byte {
	b = le.AppendUint64(b, uint64(len(pieces)))
	for _, p := range pieces {
		b = le.AppendUint64(le.AppendUint64(b, uint64(p.offset)), uint64(p.length))
	}
	return b
}

var errContent = damaged("the saved content of a file is not as it was written")

func piecesOf(content *contentFile, v Version) ([]piece, error) {
	if !v.stored.inPieces {
		return []piece{{v.stored.offset, v.Size}}, nil
	}
	var count [8]byte
	if _, err := content.ReadAt(count[:], v.stored.offset); err != nil || le.Uint64(count[:]) > uint64(v.Size) {
		return nil, errContent
	}
	list := make([]byte, 16*le.Uint64(count[:]))
	if _, err := content.ReadAt(list, v.stored.offset+8); err != nil {
		return nil, errContent
	}
	var pieces []piece
	left := v.Size
	for ; len(list) > 0; list = list[16:] {
		p := piece{int64(le.Uint64(list)), int64(le.Uint64(list[8:]))}
		if p.offset < 0 || p.length <= 0 || p.length > left {
			return nil, errContent
		}
		pieces, left = append(pieces, p), left-p.length
	}
	return pieces, nil
}

var copyBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

func copyContent(w io.Writer, content *contentFile, v Version) error {
	if !v.hasContent() {
		return errors.New("the content of a file was not kept")
	}
	pieces, err := piecesOf(content, v)
	if err != nil {
		return err
	}
	buf := copyBuffers.Get().(*[256 << 10]byte)
	defer copyBuffers.Put(buf)
	sum := sha256.New()
	for _, p := range pieces {
		if _, err := io.CopyBuffer(io.MultiWriter(w, sum), io.NewSectionReader(content, p.offset, p.length), buf[:]); err != nil {
			return err
		}
	}
	if ID(sum.Sum(nil)) != v.ID {
		return errContent
	}
	return nil
}

// A contentWriter adds to the content file. It is safe for concurrent use.
type contentWriter struct {
	file *contentFile
	end  atomic.Int64
	// saved locates content that the store is known to have already.
	saved map[ID]location
}

func (c *contentWriter) reserve(n int64) (offset int64) { return c.end.Add(n) - n }

func (c *contentWriter) add(data []byte) (offset int64, err error) {
	offset = c.reserve(int64(len(data)))
	_, err = c.file.WriteAt(data, offset)
	return offset, err
}

// addChanged stores data, of which much may be as in the version old.
func (c *contentWriter) addChanged(data []byte, old Version) (location, error) {
	shared := c.chunksOf(old)
	// Until the new bytes have their place, a piece of them has an offset below zero.
	const unplaced = -1 << 62
	var pieces []piece
	var added []byte
	for rest := data; len(rest) > 0; {
		chunk := rest[:chunkLength(rest)]
		rest = rest[len(chunk):]
		if found, ok := shared[maphash.Bytes(chunkSeed, chunk)]; ok && bytes.Equal(found.data, chunk) {
			pieces = extend(pieces, piece{found.offset, int64(len(chunk))})
			continue
		}
		if len(added) > len(data)/2 {
			offset, err := c.add(data)
			return location{offset: offset}, err
		}
		pieces = extend(pieces, piece{unplaced + int64(len(added)), int64(len(chunk))})
		added = append(added, chunk...)
	}
	offset, err := c.add(added)
	if err != nil {
		return location{}, err
	}
	for i := range pieces {
		if pieces[i].offset < 0 {
			pieces[i].offset += offset - unplaced
		}
	}
	offset, err = c.add(appendPieces(nil, pieces))
	return location{offset, true}, err
}

func extend(pieces []piece, p piece) []piece {
	if last := len(pieces) - 1; last >= 0 && pieces[last].offset+pieces[last].length == p.offset {
		pieces[last].length += p.length
		return pieces
	}
	return append(pieces, p)
}

// A storedChunk is a chunk that the content file has at offset.
type storedChunk struct {
	offset int64
	data   []byte
}

var chunkSeed = maphash.MakeSeed()

// chunksOf cuts a stored version up. Each piece starts where a chunk did, so the cuts fall as they did then.
func (c *contentWriter) chunksOf(v Version) map[uint64]storedChunk {
	chunks := map[uint64]storedChunk{}
	pieces, _ := piecesOf(c.file, v) // what can't be read is not shared
	for _, p := range pieces {
		data := make([]byte, p.length)
		n, _ := c.file.ReadAt(data, p.offset)
		for at := 0; at < n; {
			chunk := data[at : at+chunkLength(data[at:n])]
			chunks[maphash.Bytes(chunkSeed, chunk)] = storedChunk{p.offset + int64(at), chunk}
			at += len(chunk)
		}
	}
	return chunks
}

// chunkLength finds a cut by the bytes just before it, so that an insertion moves no later cut.
func chunkLength(data []byte) int {
	const (
		shortest, longest = 256, 8 << 10
		mixer             = 0x9e3779b97f4a7c15
	)
	data = data[:min(len(data), longest)]
	var rolling uint64
	for i := shortest; i < len(data); i++ {
		rolling = rolling<<1 + (uint64(data[i])+1)*mixer
		if rolling>>54 == 0 { // one place in 1,024
			return i + 1
		}
	}
	return len(data)
}
