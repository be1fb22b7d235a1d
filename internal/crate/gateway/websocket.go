package gateway

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// A maskedSocket is a WebSocket whose frames from the host are masked one by
// one. As a single stream, a message that ends like the start of a secret
// would wait for the next.
type maskedSocket struct {
	io.ReadWriteCloser
	payload *maskedReader
	// frame is what is left of the frame in hand.
	frame io.Reader
}

func (m *mask) socket(conn io.ReadWriteCloser) *maskedSocket {
	return &maskedSocket{ReadWriteCloser: conn, payload: m.reader(nil), frame: bytes.NewReader(nil)}
}

func (s *maskedSocket) Read(p []byte) (int, error) {
	for {
		n, err := s.frame.Read(p)
		if n > 0 {
			return n, nil
		}
		if errors.Is(err, io.EOF) {
			err = s.nextFrame()
		}
		if err != nil {
			return 0, err
		}
	}
}

func (s *maskedSocket) nextFrame() error {
	head := make([]byte, 2, 10)
	if _, err := io.ReadFull(s.ReadWriteCloser, head); err != nil {
		return err
	}
	const extensionBits, scrambled = 0x70, 0x80
	if head[0]&extensionBits != 0 || head[1]&scrambled != 0 {
		return errors.New("the host sent a frame whose content cannot be read")
	}
	size := uint64(head[1])
	if more := map[byte]int{126: 2, 127: 8}[head[1]]; more > 0 {
		var wide [8]byte
		if _, err := io.ReadFull(s.ReadWriteCloser, wide[8-more:]); err != nil {
			return err
		}
		head, size = append(head, wide[8-more:]...), binary.BigEndian.Uint64(wide[:])
	}
	*s.payload = maskedReader{mask: s.payload.mask, buffer: s.payload.buffer, in: io.LimitReader(s.ReadWriteCloser, int64(size))}
	s.frame = io.MultiReader(bytes.NewReader(head), s.payload)
	return nil
}
