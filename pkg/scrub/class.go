package scrub

// A class is a set of bytes, built by the compiler so that start-up pays nothing.
type class [4]uint64

const (
	digitBits = 0x3ff << '0'
	upperBits = (1<<26 - 1) << ('A' - 64)
	lowerBits = (1<<26 - 1) << ('a' - 64)
	underBit  = 1 << ('_' - 64)
	allBits   = 1<<64 - 1
	// blankBits are the space and the control characters before it.
	blankBits  = 1<<(' '+1) - 1
	quoteBits  = 1<<'"' | 1<<'\''
	dottedBits = digitBits | 1<<'-' | 1<<'.'
)

var (
	digits    = &class{digitBits}
	hexDigits = &class{digitBits, 0x3f<<('A'-64) | 0x3f<<('a'-64)}
	capitals  = &class{digitBits, upperBits}
	alnum     = &class{digitBits, upperBits | lowerBits}
	base64URL = &class{digitBits | 1<<'-', upperBits | lowerBits | underBit}
	base64Std = &class{digitBits | 1<<'+' | 1<<'/' | 1<<'=', upperBits | lowerBits}
	dotted    = &class{dottedBits, upperBits | lowerBits | underBit}
	// token68 is what HTTP allows after "Bearer" or "Basic".
	token68 = &class{dottedBits | 1<<'+' | 1<<'/' | 1<<'=', upperBits | lowerBits | underBit | 1<<('~'-64)}
	blanks  = &class{1<<' ' | 1<<'\t'}
	// authority runs from a URL's "://" to its path, or to the end of the word.
	authority = &class{allBits &^ (blankBits | 1<<'"' | 1<<'/' | 1<<'<' | 1<<'>'), allBits &^ (1 << ('\\' - 64)), allBits, allBits}
	// The rest are values: bare, or up to a closing quote on the same line.
	bareValue    = &class{allBits &^ (blankBits | quoteBits | 1<<'&' | 1<<';'), allBits, allBits, allBits}
	headerValue  = &class{allBits &^ (blankBits>>1 | quoteBits), allBits &^ (1 << ('\\' - 64)), allBits, allBits}
	singleQuoted = &class{allBits &^ (blankBits>>1 | 1<<'\''), allBits, allBits, allBits}
	escapeQuoted = &class{allBits &^ (blankBits>>1 | 1<<'"'), allBits &^ (1 << ('\\' - 64)), allBits, allBits}
	doubleQuoted = &class{allBits &^ (blankBits>>1 | 1<<'"'), allBits, allBits, allBits}
)

func (c *class) has(b byte) bool { return c[b>>6]>>(b&63)&1 != 0 }

// end gives the end of the run of c's bytes that starts at i, looking at no
// more than limit bytes.
func (c *class) end(text []byte, i, limit int) int {
	for stop := min(len(text), i+limit); i < stop && c.has(text[i]); {
		i++
	}
	return i
}

func (c *class) all(s string) bool {
	for i := range len(s) {
		if !c.has(s[i]) {
			return false
		}
	}
	return s != ""
}

// startsWord reports whether text[i] is not the middle of a word. A colour
// code, an escape such as \n, or one such as %3D ends a word too.
func startsWord(text []byte, i int) bool {
	if i == 0 || !alnum.has(text[i-1]) {
		return true
	}
	if i >= 2 && text[i-2] == '\\' || i >= 3 && text[i-3] == '%' {
		return true
	}
	j := i - 2
	for j > 0 && j > i-24 && (digits.has(text[j]) || text[j] == ';') {
		j--
	}
	return j > 0 && text[j] == '[' && text[j-1] == '\x1b'
}
