package git

import (
	"compress/zlib"
	"encoding/hex"
	"io"
	"strings"
)

// tableList names a repository's reftables, the oldest first.
const tableList = "reftable/tables.list"

// maxRefName keeps memory linear, since a record may repeat the name before it.
const maxRefName = 4096

// A reftable is one file in the format of git's technical/reftable document: a
// header, blocks of refs, their indexes, blocks of log entries, and a footer.
// Reading stops at the first thing that is not a sound block.
type reftable string

// sizes gives the length of the header and of an id.
func (t reftable) sizes() (header, id int) {
	switch {
	case len(t) < 28 || t[4] != 2:
		return 24, SHA1.Size()
	case t[24:28] == "s256":
		return 28, SHA256.Size()
	}
	return 28, SHA1.Size()
}

// applyRefs brings values up to date with the table.
func (t reftable) applyRefs(values map[string]string) {
	_, idSize := t.sizes()
	t.records('r', 0, func(name string, kind int, c *cursor) {
		c.number() // the update index
		switch kind {
		case 0:
			delete(values, name)
		case 1, 2: // 2 is a tag, followed by the commit that it names
			values[name] = c.id(idSize)
			c.take(idSize * (kind - 1))
		default:
			values[name] = "ref: " + c.text()
		}
	})
}

// applyLog brings the log of a ref, by the entries' keys, up to date with the table.
func (t reftable) applyLog(ref string, entries map[string]LogEntry) {
	if len(t) < 20 {
		return
	}
	_, idSize := t.sizes()
	// The footer ends with where the log starts, where its index does, and a checksum.
	t.records('g', be64(string(t[len(t)-20:])), func(key string, kind int, c *cursor) {
		delete(entries, key)
		if kind == 0 {
			return
		}
		e := LogEntry{Old: c.id(idSize), New: c.id(idSize)}
		c.text() // the name
		c.text() // the e-mail address
		e.Time = int64(c.number())
		c.take(2) // the time zone
		e.Message = strings.TrimSpace(c.text())
		// An entry of zeros alone only says that the ref has a log.
		if strings.HasPrefix(key, ref+"\x00") && strings.Trim(e.Old+e.New, "0") != "" {
			entries[key] = e
		}
	})
}

// records calls each for every record in the blocks of one type, which start at
// an offset. It reads the key and the record's kind; each must read the value.
func (t reftable) records(blockType byte, offset uint64, each func(key string, kind int, c *cursor)) {
	header := 0
	if offset == 0 { // the first block holds the file's header too
		header, _ = t.sizes()
	}
	rest := string(t[min(offset, uint64(len(t))):])
	// A block is its type, its length, records, restart offsets and their count.
	for total := 0; total < maxMetadata && len(rest) >= header+4 && rest[header] == blockType; header = 0 {
		length := int(be32(rest[header:])&0xffffff) - header - 4
		total += length
		var body string
		body, rest = blockBody(rest[header+4:], length, blockType == 'g')
		if len(body) < 2 {
			return
		}
		end := len(body) - 2 - 3*int(be16(body[len(body)-2:]))
		c := &cursor{body[:max(end, 0)]}
		for key := ""; c.rest != ""; {
			shared, sizeAndKind := c.number(), c.number()
			if shared > min(len(key), maxRefName) {
				return
			}
			key = key[:shared] + c.take(sizeAndKind>>3)
			each(key, sizeAndKind&7, c)
		}
	}
}

// blockBody cuts a body of that length from data. Log blocks are compressed, and others may be padded.
func blockBody(data string, length int, compressed bool) (body, rest string) {
	if !compressed {
		length = min(max(length, 0), len(data))
		return data[:length], strings.TrimLeft(data[length:], "\x00")
	}
	source := strings.NewReader(data)
	inflater, err := zlib.NewReader(source)
	if err != nil {
		return "", ""
	}
	// Asking for one byte more makes it read the checksum that ends the stream.
	inflated, _ := io.ReadAll(io.LimitReader(inflater, int64(length)+1))
	return string(inflated), data[len(data)-source.Len():]
}

// A cursor gives short or empty values once its text has run out.
type cursor struct{ rest string }

func (c *cursor) take(n int) (s string) {
	n = min(n, len(c.rest))
	s, c.rest = c.rest[:n], c.rest[n:]
	return s
}

func (c *cursor) id(size int) string { return hex.EncodeToString([]byte(c.take(size))) }
func (c *cursor) text() string       { return c.take(c.number()) }

// number reads git's variable-length integer, in which each further byte adds one.
func (c *cursor) number() int {
	n := 0
	for c.rest != "" && n < 1<<40 {
		b := c.take(1)[0]
		n = n<<7 | int(b&0x7f)
		if b&0x80 == 0 {
			break
		}
		n++
	}
	return n
}
