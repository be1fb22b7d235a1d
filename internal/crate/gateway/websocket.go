package gateway

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// A maskedSocket is a WebSocket whose messages from the host are masked one by
// one. As a single stream, the end of each would wait for the next.
type maskedSocket struct {
	io.ReadWriteCloser
	payload *maskedReader
	// frame is what is left of the frame in hand.
	frame io.Reader
	// unfinished is set if that frame's message goes on. Its last bytes, where a
	// secret may start, are then held, and move to the message's next frame.
	unfinished bool
	held       []byte
}

// The parts of a frame's first two bytes.
const (
	finalBit, extensionBits, controlBit = 0x80, 0x70, 0x08
	scrambledBit, shortSize, longSize   = 0x80, 126, 127
)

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

func (s *maskedSocket) nextFrame() (err error) {
	if s.unfinished {
		s.held, err = io.ReadAll(s.payload)
		if err != nil {
			return err
		}
	}
	first, size, err := readFrameHead(s.ReadWriteCloser)
	if err != nil {
		return err
	}
	in := io.LimitReader(s.ReadWriteCloser, size)
	isData := first&controlBit == 0 // a ping may come between a message's frames
	if isData {
		in, size = io.MultiReader(bytes.NewReader(s.held), in), size+int64(len(s.held))
		s.held = nil
	}
	m := s.payload.mask
	s.unfinished = isData && first&finalBit == 0
	if s.unfinished {
		size = max(0, size-int64(m.longest))
	}
	*s.payload = maskedReader{mask: m, buffer: s.payload.buffer, in: in}
	s.frame = io.MultiReader(bytes.NewReader(frameHead(first, size)), io.LimitReader(s.payload, size))
	return nil
}

func readFrameHead(in io.Reader) (first byte, size int64, err error) {
	var head [2]byte
	if _, err := io.ReadFull(in, head[:]); err != nil {
		return 0, 0, err
	}
	wide := [8]byte{7: head[1]}
	more := map[byte]int{shortSize: 2, longSize: 8}[head[1]]
	if _, err := io.ReadFull(in, wide[8-more:]); err != nil {
		return 0, 0, err
	}
	if head[0]&extensionBits != 0 || head[1]&scrambledBit != 0 || wide[0] != 0 {
		return 0, 0, errors.New("the host sent a frame whose content cannot be read")
	}
	return head[0], int64(binary.BigEndian.Uint64(wide[:])), nil
}

func frameHead(first byte, size int64) []byte {
	switch {
	case size < shortSize:
		return []byte{first, byte(size)}
	case size < 1<<16:
		return binary.BigEndian.AppendUint16([]byte{first, shortSize}, uint16(size))
	}
	return binary.BigEndian.AppendUint64([]byte{first, longSize}, uint64(size))
}
