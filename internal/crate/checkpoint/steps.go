package checkpoint

import (
	"encoding/binary"
	"hash/crc32"
	"time"
)

// Kind says who made a step's changes.
type Kind string

// The kinds of step.
const (
	// Command is a run, or an agent's use of a tool.
	Command Kind = "command"
	// Outside is whatever changed between two others, such as a person's edits.
	Outside Kind = "outside"
	// Rewind is a rewind or an undo.
	Rewind Kind = "rewind"
	// Start marks the state in which crate agent started. It has no number.
	Start Kind = "start"
)

// A Step is a checkpoint, with what changed since the one before.
type Step struct {
	// Seq is the checkpoint's place among all. Number is the one that people see.
	// It is zero where there is nothing to see, as when git refreshed its index.
	Seq, Number int64
	Kind        Kind
	Label       string
	// Run is the id of the run that took the checkpoint, if one did.
	Run  string
	Time time.Time
	// Tree names the source files as they then were: equal names, equal files.
	Tree string
	// Settled says that no run was unfinished, so protected files held no tampering.
	Settled bool
	// Changes are in the order of a walk. A store's first checkpoint lists none.
	Changes []Change
}

// stepHeader is the length of what precedes a stored step: its length, checksum and Seq.
const stepHeader = 8 + 4 + 8

func appendStep(b []byte, s *Step) []byte {
	start := len(b)
	b = append(b, make([]byte, 12)...)
	b = le.AppendUint64(b, uint64(s.Seq))
	settled := int64(0)
	if s.Settled {
		settled = 1
	}
	for _, n := range []int64{s.Number, s.Time.UnixNano(), settled} {
		b = binary.AppendVarint(b, n)
	}
	for _, text := range []string{string(s.Kind), s.Label, s.Run, s.Tree} {
		b = appendText(b, text)
	}
	for i := range s.Changes {
		c := &s.Changes[i]
		b = appendVersion(appendVersion(appendText(b, c.Path), &c.Before), &c.After)
	}
	le.PutUint64(b[start:], uint64(len(b)-start))
	le.PutUint32(b[start+8:], crc32.ChecksumIEEE(b[start+12:]))
	return b
}

// decodeSteps reads those of the stored steps that follow checkpoint seq.
func decodeSteps(b []byte, seq int64) (steps []*Step, ok bool) {
	for len(b) > 0 {
		if len(b) < stepHeader || le.Uint64(b) < stepHeader || le.Uint64(b) > uint64(len(b)) {
			return nil, false
		}
		stored := b[:le.Uint64(b)]
		b = b[len(stored):]
		s := &Step{Seq: int64(le.Uint64(stored[12:]))}
		if seq > 0 && s.Seq <= seq {
			continue
		}
		if crc32.ChecksumIEEE(stored[12:]) != le.Uint32(stored[8:]) || !s.decode(stored[stepHeader:]) {
			return nil, false
		}
		steps = append(steps, s)
	}
	return steps, true
}

func (s *Step) decode(b []byte) bool {
	in := fields{rest: b}
	s.Number, s.Time, s.Settled = in.number(), time.Unix(0, in.number()), in.number() == 1
	s.Kind, s.Label, s.Run, s.Tree = Kind(in.text()), in.text(), in.text(), in.text()
	for len(in.rest) > 0 {
		c := Change{Path: in.text()}
		if versions := in.bytes(2 * versionSize); !in.short {
			c.Before.decode(versions)
			c.After.decode(versions[versionSize:])
			s.Changes = append(s.Changes, c)
		}
	}
	return !in.short
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendVarint(b, int64(len(text))), text...)
}

// fields reads stored values one after another, and notes if the bytes run out.
type fields struct {
	rest  []byte
	short bool
}

func (f *fields) bytes(n int64) []byte {
	if n < 0 || n > int64(len(f.rest)) {
		f.rest, f.short = nil, true
		return nil
	}
	b := f.rest[:n]
	f.rest = f.rest[n:]
	return b
}

func (f *fields) number() int64 {
	n, size := binary.Varint(f.rest)
	if size <= 0 {
		size = -1
	}
	f.bytes(int64(size))
	return n
}

func (f *fields) text() string { return string(f.bytes(f.number())) }
