package sandbox_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
	"example.com/crate/pkg/record"
)

func TestEachLandlockVersion(t *testing.T) {
	t.Parallel()
	for abi := 1; abi < harness.LandlockABI(); abi++ {
		t.Run(strconv.Itoa(abi), func(t *testing.T) {
			eachSetting(t, func(t *testing.T, s *stage, _ bool) {
				s.Setenv("CRATE_MAX_LANDLOCK_ABI", strconv.Itoa(abi))
				s.checkWalls(wallsHere(abi))
				s.confined(names(jobs, systemJobs)).allWork(t, "in the sandbox")
				signalled := s.confined([]string{"signal"})["signal"] == ""
				r := s.result("true")
				if r.Mechanisms[0] != fmt.Sprint("landlock-v", abi) || signalled != (r.Guarantees[record.Signals] == record.Unavailable) {
					t.Errorf("a signal got out: %v; the result says %v, %v", signalled, r.Mechanisms, r.Guarantees)
				}
			})
		})
	}
}

// under runs crate on a system that the scene has changed.
func (s *stage) under(scene string, args []string) harness.Result {
	s.t.Helper()
	words := []string{"crate"}
	for _, arg := range args {
		words = append(words, "'"+strings.ReplaceAll(arg, "'", `'\''`)+"'")
	}
	s.Setenv("THEN", strings.Join(words, " "))
	line := s.line(scene)
	return s.Run(line[0], line[1:]...)
}

func TestNothingRunsWithoutLandlock(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		touch := s.crate([]string{"touch", "ran"})
		s.under("switch Landlock off", touch).Exits(125).Says("lsm=")
		s.under("refuse restriction", touch).Exits(125).Says("cannot apply Landlock")
		s.under("switch Landlock off", []string{"doctor"}).Exits(125).Says("lsm=", "unavailable")
		if s.Exists("ran") {
			t.Error("the command ran")
		}
	})
}

// Ubuntu 24.04 lets the namespace be made, and then refuses the mounts.
func TestRefusedMountsFallBack(t *testing.T) {
	t.Parallel()
	harness.EachUser(t, func(t *testing.T, a *harness.Account) {
		s := newStage(t, a)
		s.serve()
		r := s.under("refuse mount", s.crate(s.line(wallsHere(harness.LandlockABI())...)))
		s.decode(r).allFail(t)
		s.under("refuse mount", s.crate([]string{"false"})).Exits(1).Says("no mount view")
		s.under("refuse mount", s.crate([]string{"touch", "ran"}, "--strict")).Exits(125).Says("private_tmp")
		if s.Exists("ran") {
			t.Error("the command ran in spite of --strict")
		}
	})
}

func TestAContainerThatRefusesPidfdGetfd(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.serve()
		s.under("refuse pidfd_getfd", []string{"doctor"}).OK().Says("own loopback", "SYS_PTRACE")
		if out := s.Run("crate", "doctor").OK().Stdout; strings.Contains(out, "own loopback") {
			t.Errorf("with a broker the doctor says:\n%s", out)
		}
		for _, abi := range []int{min(3, harness.LandlockABI()), harness.LandlockABI()} {
			s.Setenv("CRATE_MAX_LANDLOCK_ABI", strconv.Itoa(abi))
			acts := append(without(wallsHere(abi), "host port beside our own"), "own tcp")
			s.decode(s.under("refuse pidfd_getfd", s.crate(s.line(acts...))).Says("no network", "SYS_PTRACE")).allFail(t)
			s.decode(s.under("refuse pidfd_getfd", s.crate(s.line("change metadata", "socket pair")))).allWork(t, "with half a broker")
			s.decode(s.under("refuse pidfd_getfd", s.crate(s.line("host socket", "host abstract socket"), "--profile", "install"))).allFail(t)
			open := s.under("refuse pidfd_getfd", s.crate(s.line("own unix socket", "own tcp"), "--profile", "open"))
			s.decode(open).allWork(t, "under open")
			if warned := strings.Contains(open.Stderr, "every unix socket"); warned != (abi < 9) {
				t.Errorf("on Landlock %d: %s", abi, open)
			}
		}
	})
}

func TestAllowedPortsWorkWithNoBroker(t *testing.T) {
	t.Parallel()
	harness.Need(t, harness.LandlockABI() >= 4, "Landlock 4")
	s := newStage(t, harness.NewOrdinary(t))
	s.serve()
	_, port, _ := net.SplitHostPort(s.TCP)
	run := func(flags ...string) harness.Result {
		return s.under("refuse pidfd_getfd", s.crate(s.line("host port"), append(flags, "--allow-port", port)...))
	}
	s.decode(run().Says("on any machine")).allWork(t, "with no broker")
	run("--strict").Exits(125).Says("network")
	s.TCP = s.listen("tcp", "127.0.0.1:0")
	s.decode(run()).allFail(t)
}

func TestTheProxyWorksWithNoBroker(t *testing.T) {
	t.Parallel()
	harness.Need(t, harness.LandlockABI() >= 4, "Landlock 4")
	harness.NeedProgram(t, "curl")
	s := newStage(t, harness.NewOrdinary(t))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, canary) }))
	defer server.Close()
	fetch := func(bypass string) harness.Result {
		return s.under("refuse pidfd_getfd", s.crate([]string{"curl", "-fsS", "--noproxy", bypass, server.URL}, "--allow-host", "127.0.0.1"))
	}
	fetch("").OK().Says(canary, "on any machine")
	fetch("*").Exits(7)
}

func TestOnLandlock1MovesStayAmongWritableFolders(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		harness.NeedProgram(t, "git", "perl")
		s.Setenv("CRATE_MAX_LANDLOCK_ABI", "1")
		s.Write("src/a", "text")
		s.Write("~/.cargo/credentials.toml", canary)
		s.sh("git init -q && git add . && mkdir lib && git mv src/a lib/ && git mv lib/ src/ && ln src/lib/a b").OK()
		const rename = `perl -e 'rename shift, shift or exit 1' `
		for _, script := range []string{"ln ~/.cargo/credentials.toml taken", rename + "~/.cargo/credentials.toml moved", rename + "~/notes notes"} {
			s.sh(script, "--write", s.Path("~/.cargo")).Exits(1)
			s.Sh(script).OK()
		}
		s.sh("crate run --profile safe -- " + rename + "b src/b").Exits(1).Says("from one folder to another")
		s.sh("crate doctor").Says("from one folder to another")
		if out := s.Run("crate", "doctor").OK().Stdout; strings.Contains(out, "one folder to another") {
			t.Errorf("with a broker the doctor says:\n%s", out)
		}
	})
}

func TestAKernelWithoutSockDiagFailsClosedAndSaysWhy(t *testing.T) {
	t.Parallel()
	s := newStage(t, harness.New(t))
	s.Setenv("CRATE_MAX_LANDLOCK_ABI", "8")
	s.serve()
	s.decode(s.under("refuse sock_diag", s.crate(s.line("host port", "host socket", "host abstract socket")))).allFail(t)
	for _, own := range []string{"own tcp", "own unix socket"} {
		failing := append([]string{"sh", "-c", `"$@"; exit 1`, "sh"}, s.line(own)...)
		s.under("refuse sock_diag", s.crate(failing)).Exits(1).Says("tcp_diag and unix_diag")
	}
}

func TestANestedRunHasLessNeverMore(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.serve()
		nested := func(profile string, command ...string) harness.Result {
			inner := []string{"crate", "run", "--profile", profile, "--read", s.Readable, "--write", s.Account.Outside, "--"}
			return s.Run("crate", s.crate(append(inner, command...))...)
		}
		acts := without(wallsHere(harness.LandlockABI()), "host port beside our own")
		s.decode(nested("open", s.line(acts...)...)).allFail(t)
		if n := s.heard.Load(); n > 0 {
			t.Errorf("the host's listeners were reached %d times", n)
		}
		nested("build", "touch", "made").OK().Says("outer sandbox")
		nested("safe", "touch", "refused").Exits(1)
	})
}

func TestNoNewNamespaces(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		harness.Need(t, harness.HasMountView(), "user namespaces")
		s.checkWalls([]string{"new namespace"})
	})
}

func TestKillingTheSupervisorEndsTheRun(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.Setenv("CRATE_MAX_LANDLOCK_ABI", "5")
		script := append([]string{"sh", "-c", `"$@" && kill -KILL $PPID; sleep 60`, "sh"}, s.line("detach")...)
		s.Run("crate", s.crate(script)...).Exits(125).Says("supervisor was killed")
		if !eventually(func() bool { return !s.survivor() }) {
			t.Error("a process survived")
		}
	})
}

func TestDoctorAgreesWithARun(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, mounts bool) {
		var findings struct {
			Guarantees map[record.Guarantee]record.Level
			Gaps       map[record.Guarantee]string
			Untried    []record.Guarantee
		}
		must(t, json.Unmarshal([]byte(s.Run("crate-exec", append(s.flags, "--probe")...).OK().Stdout), &findings))
		complete := true
		for g, level := range s.result("true").Guarantees {
			complete = complete && level != record.Unavailable
			if findings.Guarantees[g] != level || (level == record.Enforced) != (findings.Gaps[g] == "") {
				t.Errorf("%s: a run says %s, the doctor %s (%s)", g, level, findings.Guarantees[g], findings.Gaps[g])
			}
		}
		if len(findings.Untried) > 0 || complete != (mounts && harness.LandlockABI() >= 6) {
			t.Errorf("the doctor found %+v", findings)
		}
		if strict := s.sh("true", "--strict"); (strict.Code == 0) != complete {
			t.Errorf("--strict gave %s", strict)
		}
	})
}

// The machine and its neighbour are network namespaces of the test's own.
func TestOtherMachines(t *testing.T) {
	t.Parallel()
	harness.Need(t, harness.HasMountView(), "user namespaces")
	harness.NeedProgram(t, "ip", "unshare", "nsenter", "perl")
	s := newStage(t, harness.NewOrdinary(t))
	s.Setenv("PATH", s.Getenv("PATH")+":/usr/sbin:/sbin")
	s.Write("serve", "#!/usr/bin/perl\n"+`use IO::Socket; $s = IO::Socket::INET->new(LocalPort => $ARGV[0], Listen => 9) or die;
		open F, ">", "up$ARGV[0]"; 1 while $s->accept;`)
	s.Write("reach", "#!/usr/bin/perl\n"+`use IO::Socket; print "$ARGV[0] ", IO::Socket::INET->new($ARGV[0]) ? "yes" : "no", "\n";`)
	s.Write("hosts", `#!/bin/sh -e
		unshare -n ./serve 1 & far=$!
		./serve 2 & near=$!
		crate run --profile build -- ./serve 3003 & confined=$!
		trap 'kill $far $near $confined' EXIT
		until [ -e up1 ] && [ -e up2 ] && [ -e up3003 ]; do sleep 0.05; done
		ip link set lo up
		ip link add near type veth peer name far netns $far
		ip addr add 192.0.2.1/24 dev near; ip link set near up
		nsenter -t $far -n sh -c 'ip addr add 192.0.2.2/24 dev far; ip link set far up; ./reach 192.0.2.1:2; ./reach 192.0.2.1:3003'
		./reach 127.0.0.1:3003; ./reach 192.0.2.2:1
		crate run --profile build --allow-port 1 -- ./reach 192.0.2.2:1 | sed 's/^/confined /'
	`)
	s.Run("unshare", "-rn", "./hosts").OK().Says(
		"192.0.2.1:2 yes", "192.0.2.1:3003 no", "127.0.0.1:3003 yes", "192.0.2.2:1 yes", "confined 192.0.2.2:1 no")
}
