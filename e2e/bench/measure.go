package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A job is a pipeline. It is started with no shell, whose own start-up would
// pull every ratio towards 1.
type job struct {
	Name   string
	Stages [][]string
	Dir    string
	Stdin  string   // a file; default: none
	Env    []string // added to the lab's
	// Litter is removed after each run, off the clock.
	Litter string
	// ReadsAll has every file in Dir read before each run, off the clock. A virtual
	// machine may drop idle pages, and the row would then measure its disk.
	ReadsAll bool
}

// A sample is one run of a job.
type sample struct {
	Wall, CPU time.Duration
	Peak      int64 // bytes, in the largest process
}

// run fails unless every stage exits 0: a tool that gives up early looks fast.
func (j job) run() (sample, error) {
	if j.ReadsAll {
		warm := exec.Command("sh", "-c", "find . -type f -print0 | xargs -0 -P 4 cat >/dev/null")
		warm.Dir = j.Dir
		if err := warm.Run(); err != nil {
			return sample{}, fmt.Errorf("read %s: %w", j.Dir, err)
		}
	}
	cmds, files, err := j.commands()
	closeAll := func() {
		for _, f := range files {
			f.Close()
		}
	}
	if err != nil {
		closeAll()
		return sample{}, err
	}
	var s sample
	start := time.Now()
	for _, cmd := range cmds {
		err = errors.Join(err, cmd.Start())
	}
	closeAll()
	for _, cmd := range cmds {
		err = errors.Join(err, cmd.Wait())
		if state := cmd.ProcessState; state != nil {
			s.CPU += state.UserTime() + state.SystemTime()
			s.Peak = max(s.Peak, peakBytes(state))
		}
	}
	s.Wall = time.Since(start)
	if err != nil {
		said, _ := os.ReadFile(stderrFile())
		return s, fmt.Errorf("%s: %w: %s", j.Name, err, said)
	}
	if j.Litter != "" {
		err = os.RemoveAll(j.Litter)
		unix.Sync()
	}
	return s, err
}

func stderrFile() string { return os.Getenv("HOME") + "/stderr" }

func (j job) commands() (cmds []*exec.Cmd, files []*os.File, err error) {
	stderr, err := os.Create(stderrFile())
	if err != nil {
		return nil, nil, err
	}
	files = append(files, stderr)
	for i, argv := range j.Stages {
		cmd := exec.Command(argv[0], argv[1:]...)
		if cmd.Err != nil {
			return nil, files, cmd.Err
		}
		cmd.Dir, cmd.Stderr = j.Dir, stderr
		cmd.Env = append(cmd.Environ(), j.Env...)
		if i > 0 {
			r, w, err := os.Pipe()
			if err != nil {
				return nil, files, err
			}
			cmds[i-1].Stdout, cmd.Stdin, files = w, r, append(files, r, w)
		} else if j.Stdin != "" {
			in, err := os.Open(j.Stdin)
			if err != nil {
				return nil, files, err
			}
			cmd.Stdin, files = in, append(files, in)
		}
		cmds = append(cmds, cmd)
	}
	return cmds, files, nil
}

func peakBytes(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak <<= 10
	}
	return peak
}

const peakMode = "--peak-of-job"

// runApart runs the job from a fresh process, for a true peak. Linux starts a
// child's peak at its parent's, and this process has held whole transcripts.
func (j job) runApart() (s sample, err error) {
	self, err := os.Executable()
	if err != nil {
		return s, err
	}
	spec, err := json.Marshal(j)
	if err != nil {
		return s, err
	}
	cmd := exec.Command(self, peakMode, string(spec))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &s)
	}
	return s, err
}

func peakMain() {
	var j job
	if err := json.Unmarshal([]byte(os.Args[len(os.Args)-1]), &j); err != nil {
		tool.Exit(1, err)
	}
	s, err := j.run()
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(s)
	}
	if err != nil {
		tool.Exit(1, err)
	}
}

// A figure is a job's median time and its peak memory.
type figure struct {
	time time.Duration
	peak int64
}

// race measures the jobs. They take turns, and a different one opens each
// round, so that drift in the machine's speed reaches all alike. The peer
// opens the first, since our job may need what it leaves.
func race(jobs []job, r row, cpu bool) ([]figure, error) {
	figures := make([]figure, len(jobs))
	run := job.runApart
	if !r.slow {
		run = job.run
		for i, j := range jobs {
			if _, err := j.run(); err != nil { // warms the caches
				return nil, err
			}
			s, err := j.runApart()
			if err != nil {
				return nil, err
			}
			figures[i].peak = s.Peak
		}
	}
	times := make([][]time.Duration, len(jobs))
	for round := range r.rounds {
		for turn := range jobs {
			i := (round + turn + 1) % len(jobs)
			s, err := run(jobs[i])
			if err != nil {
				return nil, err
			}
			if r.slow {
				figures[i].peak = max(figures[i].peak, s.Peak)
			}
			if cpu {
				s.Wall = s.CPU
			}
			times[i] = append(times[i], s.Wall)
		}
	}
	for i := range jobs {
		figures[i].time = median(times[i])
	}
	return figures, nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}
