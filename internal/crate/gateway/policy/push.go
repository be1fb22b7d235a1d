package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"example.com/crate/pkg/record"
)

// maxCommands bounds the bytes before a push's pack: some 30,000 refs.
const maxCommands = 4 << 20

// A Push is what git sends to receive-pack before the pack.
type Push struct {
	Refs []record.RefUpdate
	// Raw is the bytes that were read, to be passed on.
	Raw []byte

	// sideBand is set if git wants the answer wrapped, so that messages can come beside it.
	sideBand bool
}

// readPacket reads one of git's pkt-lines, and nothing after it. A flush gives nil.
func readPacket(in io.Reader) ([]byte, error) {
	var head [4]byte
	if _, err := io.ReadFull(in, head[:]); err != nil {
		return nil, err
	}
	size, err := strconv.ParseUint(string(head[:]), 16, 16)
	if err != nil || size > 0 && size <= 4 {
		return nil, errors.New("this is not git's protocol")
	}
	if size == 0 {
		return nil, nil
	}
	line := make([]byte, size-4)
	_, err = io.ReadFull(in, line)
	return line, err
}

func packet(line string) string { return fmt.Sprintf("%04x%s", len(line)+4, line) }

// Flush is the packet that ends a list. Alone, it is a push of nothing.
const Flush = "0000"

// ReadPush reads the commands of a push, and leaves the pack unread.
func ReadPush(in io.Reader) (*Push, error) {
	var raw bytes.Buffer
	in = io.TeeReader(in, &raw)
	p := &Push{}
	for raw.Len() <= maxCommands {
		line, err := readPacket(in)
		if err != nil {
			return nil, fmt.Errorf("cannot read the push: %w", err)
		}
		if line == nil {
			p.Raw = raw.Bytes()
			return p, nil
		}
		command, capabilities, _ := strings.Cut(strings.TrimSuffix(string(line), "\n"), "\x00")
		p.sideBand = p.sideBand || strings.Contains(" "+capabilities+" ", " side-band-64k ")
		switch words := strings.Split(command, " "); {
		case len(words) == 2 && words[0] == "shallow" && isID(words[1]):
		case command == "push-cert":
			return nil, errors.New("a signed push is not passed on; push with --no-signed")
		case len(words) == 3 && isID(words[0]) && isID(words[1]) && len(words[0]) == len(words[1]) && isRef(words[2]):
			p.Refs = append(p.Refs, record.RefUpdate{Old: words[0], New: words[1], Name: words[2]})
		default:
			return nil, errors.New("the push has a command that is not OLD NEW REF")
		}
	}
	return nil, errors.New("the push names more refs than the limit of 4 MiB holds")
}

func isID(word string) bool {
	return (len(word) == 40 || len(word) == 64) && strings.Trim(word, "0123456789abcdef") == ""
}

// IsZero reports whether an id stands for no object.
func IsZero(id string) bool { return strings.Trim(id, "0") == "" }

// isRef leaves each ref one spelling.
func isRef(name string) bool {
	const longest = 4096
	return strings.HasPrefix(name, "refs/") && len(name) <= longest && !strings.Contains(name, "//") && !strings.Contains(name, "/.") &&
		!strings.HasSuffix(name, "/") && !strings.HasSuffix(name, ".") &&
		!strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r == 0x7f || r == '\\' })
}

// Refusal is receive-pack's answer to a push of which nothing is taken. Git
// prints each ref with its reason, or else says that another ref was the cause.
func (p *Push) Refusal(reasons map[string]string) []byte {
	report := packet("unpack ok\n")
	var b strings.Builder
	send := func() {
		if p.sideBand {
			report = packet("\x01" + report)
		}
		b.WriteString(report)
	}
	send()
	for _, ref := range p.Refs {
		reason, own := reasons[ref.Name]
		if !own {
			reason = "another ref of this push was refused"
		}
		report = packet("ng " + ref.Name + " crate: " + reason + "\n")
		send()
	}
	report = Flush
	send()
	if p.sideBand {
		b.WriteString(Flush)
	}
	return []byte(b.String())
}

// Outcome gives the push's refs, marked by what receive-pack answered.
func (p *Push) Outcome(answer []byte) []record.RefUpdate {
	if p.sideBand {
		var data []byte
		for _, line := range packets(answer) {
			if line[0] == 1 {
				data = append(data, line[1:]...)
			}
		}
		answer = data
	}
	accepted := map[string]bool{}
	for _, line := range packets(answer) {
		if name, ok := strings.CutPrefix(strings.TrimSuffix(string(line), "\n"), "ok "); ok {
			accepted[name] = true
		}
	}
	refs := slices.Clone(p.Refs)
	for i := range refs {
		refs[i].Accepted = accepted[refs[i].Name]
	}
	return refs
}

// packets gives the lines up to a flush or a fault.
func packets(data []byte) (lines [][]byte) {
	for in := bytes.NewReader(data); ; {
		line, err := readPacket(in)
		if err != nil || line == nil {
			return lines
		}
		lines = append(lines, line)
	}
}

// DefaultBranch reads the ref that HEAD names from the start of upload-pack's
// list of refs over HTTP. It gives "" if the list names none.
func DefaultBranch(in io.Reader) (string, error) {
	for range 3 { // a comment and a flush come first
		line, err := readPacket(in)
		if err != nil {
			return "", err
		}
		_, capabilities, _ := strings.Cut(string(line), "\x00")
		for word := range strings.FieldsSeq(capabilities) {
			if ref, ok := strings.CutPrefix(word, "symref=HEAD:"); ok {
				return ref, nil
			}
		}
	}
	return "", nil
}

// Parents reads a commit's parents as git does: the lines right after its tree, and no others.
func Parents(commit []byte) (ids []string) {
	_, rest, _ := bytes.Cut(commit, []byte("\n"))
	for line := range bytes.Lines(rest) {
		id, ok := strings.CutPrefix(strings.TrimSuffix(string(line), "\n"), "parent ")
		if !ok || !isID(id) {
			break
		}
		ids = append(ids, id)
	}
	return ids
}

// Signable says what git is asking to have signed: "commit" or "tag", or "" for anything else.
func Signable(payload []byte) string {
	header, _, _ := strings.Cut(string(payload), "\n\n")
	first, _, _ := strings.Cut(header, "\n")
	switch key, id, _ := strings.Cut(first, " "); {
	case !isID(id):
	case key == "tree" && strings.Contains(header, "\nauthor ") && strings.Contains(header, "\ncommitter "):
		return "commit"
	case key == "object" && strings.Contains(header, "\ntype ") && strings.Contains(header, "\ntag "):
		return "tag"
	}
	return ""
}
