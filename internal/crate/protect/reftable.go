package protect

import (
	"encoding/hex"
	"strings"
)

// readReftable applies one table of git's reftable format to values. It stops
// at the first thing that is not a sound ref block.
func readReftable(table string, idSize int, values map[string]string) {
	if len(table) < 28 || !strings.HasPrefix(table, "REFT") {
		return
	}
	header := 24
	if table[4] == 2 {
		header = 28
	}
	// A block is "r", its length, records, restart offsets and their count. The
	// first block's length includes the file's header.
	for len(table) >= header+4 && table[header] == 'r' {
		length := int(table[header+1])<<16 | int(table[header+2])<<8 | int(table[header+3])
		if length < header+6 || length > len(table) {
			return
		}
		end := length - 2 - 3*(int(table[length-2])<<8|int(table[length-1]))
		if end < header+4 {
			return
		}
		readRefRecords(&cursor{rest: table[header+4 : end]}, idSize, values)
		table, header = strings.TrimLeft(table[length:], "\x00"), 0
	}
}

func readRefRecords(c *cursor, idSize int, values map[string]string) {
	const maxName = 4096
	for name := ""; c.rest != ""; {
		shared, sizeAndType := c.number(), c.number()
		if shared > min(len(name), maxName) {
			return
		}
		name = name[:shared] + c.take(sizeAndType>>3)
		c.number() // the update index
		switch sizeAndType & 7 {
		case 0:
			delete(values, name)
		case 1, 2: // 2 is a tag, followed by the commit that it names
			values[name] = hex.EncodeToString([]byte(c.take(idSize)))
			c.take(idSize * (sizeAndType&7 - 1))
		default:
			values[name] = "ref: " + c.take(c.number())
		}
	}
}

// A cursor gives short or empty values once its text has run out.
type cursor struct{ rest string }

func (c *cursor) take(n int) (s string) {
	n = min(n, len(c.rest))
	s, c.rest = c.rest[:n], c.rest[n:]
	return s
}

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
