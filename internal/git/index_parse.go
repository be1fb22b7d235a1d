package git

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The layout is that of gitformat-index(5).
const (
	headerSize = 12
	statSize   = 40

	flagAssumeValid  = 1 << 15
	flagExtended     = 1 << 14
	flagSkipWorktree = 1 << 14 // this and the next are in the extended flags
	flagIntentToAdd  = 1 << 13
)

var (
	errDamaged  = errors.New("the index is damaged")
	errTooLarge = fmt.Errorf("the index is larger than the limit of %d MB", maxIndex>>20)
)

func be16(s string) uint32 { return uint32(s[0])<<8 | uint32(s[1]) }
func be32(s string) uint32 { return be16(s)<<16 | be16(s[2:]) }
func be64(s string) uint64 { return uint64(be32(s))<<32 | uint64(be32(s[4:])) }

func (r row) entry(idSize int) IndexEntry {
	s := r.fixed
	flags, more := be16(s[statSize+idSize:]), uint32(0)
	if flags&flagExtended != 0 {
		more = be16(s[statSize+idSize+2:])
	}
	return IndexEntry{
		Path:         r.path,
		ID:           hex.EncodeToString([]byte(s[statSize:][:idSize])),
		Ctime:        int64(be32(s))*1e9 + int64(be32(s[4:])),
		Mtime:        int64(be32(s[8:]))*1e9 + int64(be32(s[12:])),
		Inode:        be32(s[20:]),
		Mode:         be32(s[24:]),
		Size:         be32(s[36:]),
		Stage:        int(flags >> 12 & 3),
		AssumeValid:  flags&flagAssumeValid != 0,
		SkipWorktree: more&flagSkipWorktree != 0,
		IntentToAdd:  more&flagIntentToAdd != 0,
	}
}

// parseIndex returns the rows and the body of the split index's extension, if any.
// Like git, it does not check the final checksum.
func parseIndex(data string, idSize int) (rows []row, link string, err error) {
	if len(data) < headerSize+idSize || data[:4] != "DIRC" {
		return nil, "", errDamaged
	}
	version, count := be32(data[4:]), int(be32(data[8:]))
	if version < 2 || version > 4 {
		return nil, "", fmt.Errorf("index version %d is not known", version)
	}
	rest, least := data[headerSize:len(data)-idSize], statSize+idSize+2
	if count > len(rest)/least {
		return nil, "", errDamaged
	}
	rows = make([]row, count)
	previous, spelt := "", 0
	for i := range rows {
		if rows[i], rest, err = parseRow(rest, least, version, previous); err != nil {
			return nil, "", err
		}
		previous = rows[i].path
		spelt += len(previous)
		if spelt > maxIndex {
			return nil, "", errTooLarge
		}
	}
	for len(rest) > 0 {
		if len(rest) < 8 || int(be32(rest[4:])) > len(rest)-8 {
			return nil, "", errDamaged
		}
		body := rest[8:][:be32(rest[4:])]
		if rest[:4] == "link" {
			link = body
		}
		rest = rest[8+len(body):]
	}
	return rows, link, nil
}

func parseRow(s string, fixed int, version uint32, previous string) (r row, rest string, err error) {
	if len(s) >= fixed && be16(s[fixed-2:])&flagExtended != 0 {
		fixed += 2
	}
	if len(s) <= fixed {
		return r, "", errDamaged
	}
	r.fixed, rest = s[:fixed], s[fixed:]
	prefix := ""
	if version == 4 {
		// The path starts with how many bytes to drop from the one before.
		c := cursor{rest}
		drop := c.number()
		if drop > len(previous) {
			return r, "", errDamaged
		}
		rest = c.rest
		prefix = previous[:len(previous)-drop]
	}
	name, rest, ok := strings.Cut(rest, "\x00")
	padding := 0
	if version < 4 {
		padding = 7 - (fixed+len(name))%8
	}
	if !ok || len(rest) < padding {
		return r, "", errDamaged
	}
	r.path = prefix + name
	return r, rest[padding:], nil
}

// merge applies a split index to its shared one. Two bitmaps say which shared
// rows are deleted and which are replaced by the first of own; the rest are new.
func merge(shared, own []row, bitmaps string) ([]row, error) {
	deleted, bitmaps, err := parseBitmap(bitmaps, len(shared))
	if err != nil {
		return nil, err
	}
	replaced, _, err := parseBitmap(bitmaps, len(shared))
	if err != nil {
		return nil, err
	}
	rows := shared[:0]
	for i, r := range shared {
		if replaced[i] {
			if len(own) == 0 {
				return nil, errDamaged
			}
			r.fixed, own = own[0].fixed, own[1:]
		}
		if !deleted[i] {
			rows = append(rows, r)
		}
	}
	rows = append(rows, own...)
	slices.SortStableFunc(rows, func(a, b row) int { return strings.Compare(a.path, b.path) })
	return rows, nil
}

// parseBitmap reads the first n bits of an EWAH bitmap: each marker word gives
// a run of equal words, then how many literal words follow it.
func parseBitmap(s string, n int) (bits []bool, rest string, err error) {
	bits = make([]bool, n)
	if s == "" {
		return bits, "", nil
	}
	if len(s) < 12 || int(be32(s[4:])) > (len(s)-12)/8 {
		return nil, "", errDamaged
	}
	words := s[8:][:8*int(be32(s[4:]))]
	rest = s[12+len(words):]
	for at, literals := 0, uint64(0); words != "" && at < n; words = words[8:] {
		word := be64(words)
		if literals > 0 {
			for end := min(at+64, n); at < end; at, word = at+1, word>>1 {
				bits[at] = word&1 != 0
			}
			literals--
			continue
		}
		for end := min(at+64*int(uint32(word>>1)), n); at < end; at++ {
			bits[at] = word&1 != 0
		}
		literals = word >> 33
	}
	return bits, rest, nil
}
