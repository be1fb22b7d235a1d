package sandbox_test

import (
	"slices"
	"strings"
	"testing"
)

func TestLimits(t *testing.T) {
	cases := []struct{ key, value, script string }{
		{"cpu_seconds", "1", "while :; do :; done"},
		{"open_files", "8", "exec 3</dev/null 4</dev/null 5</dev/null 6</dev/null 7</dev/null; paste /dev/null /dev/null"},
		{"processes", "10", "for i in $(seq 30); do sleep 60 & done; wait"},
		{"wall_seconds", "1", "sleep 60"},
		// One process that asks for too much, and several that do together.
		{"memory_mb", "64", "dd if=/dev/zero of=/dev/null bs=128M count=1"},
		{"memory_mb", "64", "for i in 1 2 3 4; do dd if=/dev/zero bs=32M count=1 | sleep 60 & done; wait"},
	}
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		for _, c := range cases {
			profile := s.Write("~/tight.toml", "extends = 'build'\n[limits]\n"+c.key+" = "+c.value+"\n")
			if r := s.result(c.script, "--profile", profile); r.ExitCode == 0 || !slices.Equal(r.LimitsHit, []string{c.key}) {
				t.Errorf("%s: exit %d, limits hit %v", c.script, r.ExitCode, r.LimitsHit)
			}
		}
		s.sh(cases[1].script + " && " + cases[4].script).OK()
	})
}

func TestAFullLogNeverCutsLiveOutput(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		profile := s.Write("~/tight.toml", "extends = 'build'\n[limits]\nlog_bytes = 1000\n")
		out := s.Account.Outside + "/out"
		r := s.sh("seq 200000", "--profile", profile, "--out", out).OK().Says("log_bytes")
		if n := strings.Count(r.Stdout, "\n"); n != 200000 {
			t.Errorf("%d lines were shown", n)
		}
		if log := s.Read(out + "/stdout.log"); len(log) > 1000 || !strings.HasPrefix(log, "1\n2\n") || !strings.HasSuffix(log, "\n200000\n") {
			t.Errorf("the log holds %q", log)
		}
	})
}
