package gateway

import (
	"encoding/binary"
	"math/rand/v2"
)

// A sieve passes every sample of a download that may be part of a secret, and few others.
//
// A sample that passes takes longer, and a command can time a download of its own
// text. So a sample is half a secret wide, too much to guess at once.
type sieve struct {
	// width is a sample's length. Of samples that are stride apart, one lies wholly in any secret.
	width, stride int
	keys          [2]uint64
	marks         [1 << hashBits / 64]uint64
}

const hashBits = 14

func newSieve(secrets []string) *sieve {
	shortest := len(secrets[0])
	for _, secret := range secrets {
		shortest = min(shortest, len(secret))
	}
	s := &sieve{width: max(shortestHidden, shortest/2), keys: [2]uint64{rand.Uint64() | 1, rand.Uint64() &^ 1}}
	s.stride = shortest - s.width + 1
	for _, secret := range secrets {
		for rest := []byte(secret); len(rest) >= s.width; rest = rest[1:] {
			h := s.hash(rest[:s.width])
			s.marks[h/64] |= 1 << (h % 64)
		}
	}
	return s
}

// hash reads a sample's first and last eight bytes.
func (s *sieve) hash(sample []byte) uint64 {
	first, last := binary.LittleEndian.Uint64(sample), binary.LittleEndian.Uint64(sample[len(sample)-8:])
	return (last*s.keys[0] + first*s.keys[1]) >> (64 - hashBits)
}

func (s *sieve) passes(sample []byte) bool {
	h := s.hash(sample)
	return s.marks[h/64]&(1<<(h%64)) != 0
}
