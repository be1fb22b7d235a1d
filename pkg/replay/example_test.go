package replay_test

import (
	"fmt"
	"log"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/replay"
)

func ExamplePlayer_Play() {
	const transcript = `{"type":"assistant","message":{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"Bash","input":{"command":"cargo publish"}}]}}
{"type":"user","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"Uploaded"}]}}
`
	dir, leave := testtree.Project("session.jsonl", transcript)
	defer leave()

	player := replay.Player{
		Project: dir,
		Blocked: func(b replay.Block) { fmt.Println(b.ID, b.Subject) },
		Warn:    func(warning string) { fmt.Println("warning:", warning) },
	}
	if err := player.Play("session.jsonl"); err != nil {
		log.Panic(err)
	}
	// Output: non-negotiable.package-publish cargo publish
}
