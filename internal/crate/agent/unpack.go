package agent

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"example.com/crate/internal/crate/login"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// unpack has a client that unpacks its own code do so outside the sandbox, once for
// each install. Inside, it would run next time whatever the agent had made of that code.
func (a *Agent) unpack(p *plan.Plan, untrusted []string) {
	data, program := a.client.Agent, installed(a.options.Command[0])
	if data.UnpacksIn == "" || program == nil {
		return
	}
	dir := filepath.Join(filepath.Dir(a.home), "unpacked-"+a.client.Name)
	info, err := os.Stat(program[0])
	if err != nil {
		return // the sandbox says so
	}
	// Packages give all their files one time of change, so it takes the inode to tell two installs apart.
	done := filepath.Join(dir, fmt.Sprint("done-", info.Size(), "-", info.ModTime().UnixNano(), "-", inode(info)))
	if !paths.Exists(done) {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
		defer cancel()
		tools := login.NewTools(append(os.Environ(), data.UnpackOnly, data.UnpacksIn+"="+dir), untrusted)
		err = tools.Command(ctx, program[0], "--version").Run()
		if err == nil {
			err = os.WriteFile(done, nil, 0o600)
		}
	}
	if err != nil {
		p.Warnings = append(p.Warnings, fmt.Sprintf("%s runs from a cache that the agent can change, since it could not be unpacked outside: %v", a.client.Title, err))
		return
	}
	p.Filesystem.Read = append(p.Filesystem.Read, dir)
	if p.Environment.Set == nil {
		p.Environment.Set = map[string]string{}
	}
	p.Environment.Set[data.UnpacksIn] = dir
}

func inode(info os.FileInfo) uint64 {
	if st, ok := info.Sys().(*syscall.Stat_t); ok {
		return st.Ino
	}
	return 0
}
