package stop_test

import (
	"fmt"
	"log"
	"strings"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/stop"
)

func ExampleHook() {
	_, leave := testtree.Project()
	defer leave()
	const transcript = `{"type":"user","message":{"role":"user","content":"Fix the parser."}}
{"type":"assistant","message":{"role":"assistant","content":[{"type":"text","text":"All tests pass."}]}}
`
	verdict, err := stop.Hook(strings.NewReader(transcript))
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(verdict.Block, verdict.ID)
	// Output: true evidence.completion-without-test-run
}
