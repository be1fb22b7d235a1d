package filter

import (
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"

	"example.com/crate/internal/compiled"
)

var architectures = map[string]*arch.Info{"amd64": arch.X86_64, "arm64": arch.AARCH64}

func TestCompiled(t *testing.T) {
	var want []table
	for _, goarch := range []string{"amd64", "arm64"} {
		info := architectures[goarch]
		names := make([]string, slices.Max(slices.Collect(maps.Keys(info.SyscallNumbers)))+1)
		for number, name := range info.SyscallNumbers {
			names[number] = name
		}
		want = append(want, table{goarch, uint32(info.ID), names})
	}
	compiled.Check(t, "compiled.go", "go-seccomp-bpf's tables", "tables", want)
	if allow != action(seccomp.ActionAllow) || kill != action(seccomp.ActionKillProcess) || fail != action(seccomp.ActionErrno) {
		t.Error("an action is not the kernel's")
	}
}

// A machine runs one filter in the BPF VM.
type machine struct {
	*bpf.VM
	info *arch.Info
}

func load(t *testing.T, goarch string, o Options) machine {
	t.Helper()
	raw, err := Build(goarch, o)
	if err != nil {
		t.Fatal(err)
	}
	program, whole := bpf.Disassemble(raw)
	vm, err := bpf.NewVM(program)
	if err != nil || !whole || len(raw) > 4096 {
		t.Fatalf("a program of %d instructions doesn't load: %v", len(raw), err)
	}
	return machine{vm, architectures[goarch]}
}

func (m machine) verdict(audit arch.AuditArch, number int, args ...uint64) action {
	// The VM loads big-endian words, where the kernel loads native ones.
	words := make([]uint32, 16)
	words[0], words[1] = uint32(number), uint32(audit)
	for i, a := range args {
		words[4+2*i], words[5+2*i] = uint32(a), uint32(a>>32)
	}
	data, _ := binary.Append(nil, binary.BigEndian, words)
	verdict, _ := m.Run(data)
	return action(verdict)
}

var (
	brokered = Options{BrokerMetadata: true, BrokerSockets: true, LandlockTruncate: true, LandlockDevices: true, LandlockSockets: true}
	middling = Options{BrokerMetadata: true, BrokerSockets: true, LandlockTruncate: true}
	old      = Options{BrokerMetadata: true, BrokerSockets: true}
	alone    = Options{}
	open     = Options{OpenNetwork: true}
	watching = Options{BrokerMetadata: true, Watch: true}
	debug    = Options{Debug: true}
	udp      = Options{BrokerMetadata: true, BrokerSockets: true, OwnDatagrams: true}
)

func TestVerdicts(t *testing.T) {
	const high = 1 << 32 // the kernel ignores the upper half of an int
	witness := Options{BrokerMetadata: true, Witness: true, LandlockTruncate: true, LandlockDevices: true}
	cases := []struct {
		options Options
		call    string
		args    []uint64
		want    action
	}{
		{brokered, "read", nil, allow},
		{brokered, "ptrace", nil, eperm},
		{debug, "ptrace", nil, allow},
		{debug, "process_vm_writev", nil, allow},
		{debug, "pidfd_getfd", nil, eperm},
		{udp, "sendto", []uint64{0, 0, 0, 0, 0x1000, 16}, notify},
		{udp, "sendto", nil, allow},
		{udp, "sendmsg", nil, notify},
		{udp, "sendmsg", []uint64{0, 0, UnbrokeredSend}, allow},
		{udp, "sendmsg", []uint64{0, 0, UnbrokeredSend | 0x20000000}, eopnotsupp},
		{Options{BrokerMetadata: true, BrokerMoves: true}, "renameat2", nil, notify},
		{Options{BrokerMoves: true}, "renameat2", nil, allow},
		{witness, "openat", []uint64{0, 0, 0}, allow},
		{witness, "openat", []uint64{0, 0, 1}, notify},
		{witness, "openat", []uint64{0, 0, oCreat}, notify},
		{witness, "openat2", nil, notify},
		{witness, "unlinkat", nil, notify},
		{Options{BrokerMetadata: true, Witness: true}, "openat", []uint64{0, 0, 1}, notify}, // an old Landlock
		{witness, "truncate", nil, notify},
		{Options{Witness: true}, "unlinkat", nil, allow},
		{Options{LandlockPorts: true}, "socket", []uint64{2, 1}, allow},
		{Options{LandlockPorts: true}, "socket", []uint64{2, 2}, eacces},
		{Options{LandlockPorts: true}, "socket", []uint64{1, 1}, eacces},
		{brokered, "mount", nil, eperm},
		{brokered, "bpf", nil, eperm},
		{brokered, "keyctl", nil, eperm},
		{brokered, "io_uring_setup", nil, enosys},
		{brokered, "open_tree", nil, enosys},
		{brokered, "userfaultfd", nil, enosys},
		{brokered, "open_by_handle_at", nil, enosys},
		{brokered, "setxattrat", nil, enosys},
		{brokered, "clone3", nil, enosys},
		{brokered, "clone", []uint64{0x3d0f00}, allow},
		{brokered, "clone", []uint64{0x10000011}, eperm},
		{brokered, "unshare", []uint64{0x400}, allow},
		{brokered, "unshare", []uint64{0x80}, eperm},
		{brokered, "ioctl", []uint64{0, 0x5401}, allow},
		{brokered, "ioctl", []uint64{0, 0x5412}, eperm},
		{brokered, "ioctl", []uint64{0, high | 0x5412}, eperm},
		{brokered, "ioctl", []uint64{0, 0x50009418}, eperm},
		{brokered, "ioctl", []uint64{0, 0x40049409}, allow}, // FICLONE
		{brokered, "prctl", []uint64{4, 0}, pretend},
		{brokered, "prctl", []uint64{4, 1}, allow},
		{alone, "prctl", []uint64{4, 0}, allow},
		{brokered, "seccomp", []uint64{1, 1}, allow},
		{brokered, "seccomp", []uint64{1, 8}, ebusy},
		{brokered, "prlimit64", []uint64{0, 7, 0x1000}, allow},
		{brokered, "prlimit64", []uint64{99, 7, 0}, allow},
		{brokered, "prlimit64", []uint64{99, 7, 0x1000}, eperm},
		{brokered, "prlimit64", []uint64{99, 7, high}, eperm},

		{brokered, "fchmodat2", nil, notify},
		{alone, "fchmodat2", nil, allow},
		{brokered, "openat", []uint64{0, 0, 0x200}, allow},
		{old, "openat", []uint64{0, 0, 0x200}, eacces},
		{old, "openat", []uint64{0, 0, 0x203}, eacces},
		{old, "openat", []uint64{0, 0, 0x241}, allow},
		{old, "openat2", nil, enosys},
		{middling, "openat", []uint64{0, 0, 0x200}, allow},
		{middling, "openat", []uint64{0, 0, 0x80003}, eacces},
		{middling, "openat2", nil, enosys},
		{middling, "truncate", nil, allow},
		{brokered, "openat2", nil, allow},
		{old, "truncate", nil, notify},
		{alone, "truncate", nil, eacces},
		{watching, "openat", nil, notify},
		{watching, "openat", []uint64{0, 0, 0x200}, eacces},
		{watching, "execve", nil, notify},

		{brokered, "socket", []uint64{2, 0x80801, 6}, allow},
		{brokered, "socket", []uint64{10, 1, 262}, eprotonosupport},
		{brokered, "socket", []uint64{high | 2, 1, high | 132}, eprotonosupport},
		{brokered, "socket", []uint64{2, 2}, notify},
		{brokered, "socket", []uint64{2, 2, 1}, eprotonosupport},
		{brokered, "socket", []uint64{2, 3}, eacces},
		{brokered, "socket", []uint64{17, 3}, eafnosupport},
		{brokered, "socket", []uint64{40, 1}, eafnosupport},
		{brokered, "socket", []uint64{16, 3, 0}, allow},
		{brokered, "socket", []uint64{16, 3, 4}, eprotonosupport},
		{brokered, "socket", []uint64{1, 2}, allow},
		{old, "socket", []uint64{1, 1}, allow},
		{old, "socket", []uint64{1, 2}, eacces},
		{old, "socket", []uint64{1, 3}, eacces},
		{old, "socketpair", []uint64{1, 2}, notify},
		{alone, "socketpair", []uint64{1, 2}, eacces},
		{alone, "socket", []uint64{1, 1}, eacces},
		{alone, "socket", []uint64{2, 1}, eacces},
		{alone, "socket", []uint64{10, 2}, eacces},
		{alone, "socketpair", []uint64{1, 1}, allow},
		{alone, "connect", nil, eacces},
		{open, "socket", []uint64{2, 2}, allow},
		{open, "socket", []uint64{1, 1}, eacces},
		{open, "connect", nil, allow},
		{brokered, "connect", nil, notify},
		{brokered, "listen", nil, notify},
		{brokered, "sendto", []uint64{0, 0, 0, 0x4000}, allow},
		{brokered, "sendto", []uint64{0, 0, 0, 0x20000000}, eopnotsupp},
		{brokered, "sendmsg", []uint64{0, 0, 0x20000000}, eopnotsupp},
		{brokered, "sendmmsg", []uint64{0, 0, 0, 0x20000000}, eopnotsupp},
		{brokered, "setsockopt", []uint64{0, 6, 1}, allow},
		{brokered, "setsockopt", []uint64{0, 6, 30}, enoprotoopt},
		{brokered, "setsockopt", []uint64{0, 41, 57}, enoprotoopt},
		{brokered, "setsockopt", []uint64{0, 41, 26}, allow},
		{brokered, "setsockopt", []uint64{0, 41, 20}, enodev},
		{brokered, "setsockopt", []uint64{0, 0, 42}, enodev},
		{open, "setsockopt", []uint64{0, 0, 35}, allow},
	}
	for goarch, info := range architectures {
		for _, c := range cases {
			number, known := info.SyscallNames[c.call]
			if got := load(t, goarch, c.options).verdict(info.ID, number, c.args...); !known || got != c.want {
				t.Errorf("%s: %s%#x with %+v gives %#x, want %#x", goarch, c.call, c.args, c.options, uint32(got), uint32(c.want))
			}
		}
	}
}

// With any options and arguments, a call that is listed nowhere is unknown, and a foreign ABI is fatal.
func TestNothingPassesUnlisted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for goarch, info := range architectures {
		for bits := range 1 << 7 {
			toss := func() bool { return random.IntN(2) == 0 }
			o := Options{
				OpenNetwork: bits&1 != 0, BrokerMetadata: bits&2 != 0, BrokerSockets: bits&4 != 0, Watch: bits&8 != 0,
				LandlockTruncate: bits&16 != 0, LandlockDevices: bits&32 != 0, LandlockSockets: bits&64 != 0,
				BrokerMoves: toss(), OwnDatagrams: toss(), LandlockPorts: toss(), AnyUnixSocket: toss(), Debug: toss(), Witness: toss(),
			}
			m := load(t, goarch, o)
			listed := map[string]bool{}
			for _, r := range rules(o) {
				for _, name := range r.calls {
					listed[name] = true
				}
			}
			for number := range 600 {
				args := []uint64{random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64()}
				name := info.SyscallNumbers[number]
				got := m.verdict(info.ID, number, args...)
				if name != "openat2" && (got == enosys) == listed[name] || got == notify && !o.BrokerMetadata && !o.BrokerSockets {
					t.Fatalf("%s: call %d (%s) with %+v gives %#x", goarch, number, name, o, uint32(got))
				}
				if got := m.verdict(info.ID, number|arch.X32.SeccompMask, args...); got != enosys {
					t.Fatalf("%s: x32 call %d gives %#x", goarch, number, uint32(got))
				}
				if m.verdict(arch.I386.ID, number, args...) != kill || m.verdict(arch.ARM.ID, number, args...) != kill {
					t.Fatalf("%s: foreign call %d is not fatal", goarch, number)
				}
			}
		}
	}
}

// A misspelt name would be passed over in silence.
func TestEveryNameIsACall(t *testing.T) {
	for _, r := range rules(watching) {
		for _, name := range r.calls {
			_, amd64 := arch.X86_64.SyscallNames[name]
			_, arm64 := arch.AARCH64.SyscallNames[name]
			if !amd64 && !arm64 {
				t.Errorf("%s is no system call", name)
			}
		}
	}
	if _, err := Build("riscv64", brokered); err == nil {
		t.Error("an architecture with no table got a filter")
	}
}

func TestArm64HasTheCallsThatProgramsNeed(t *testing.T) {
	m := load(t, "arm64", brokered)
	// From the kernel's asm-generic/unistd.h: openat, newfstatat, sync_file_range, fadvise64, futex and mmap.
	for _, number := range []int{56, 79, 84, 223, 98, 222} {
		if got := m.verdict(arch.AARCH64.ID, number); got != allow {
			t.Errorf("call %d gives %#x", number, uint32(got))
		}
	}
	for name := range strings.FieldsSeq(metadata) {
		if number, ok := arch.AARCH64.SyscallNames[name]; ok && m.verdict(arch.AARCH64.ID, number) != notify {
			t.Errorf("%s passes by the broker", name)
		}
	}
}
