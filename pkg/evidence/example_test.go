package evidence_test

import (
	"fmt"
	"log"
	"strings"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/evidence"
)

func ExampleQuery_Stream() {
	dir, leave := testtree.Project()
	defer leave()
	const transcript = `{"type":"assistant","message":{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"Bash","input":{"command":"pytest"}}]}}
{"type":"user","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"3 passed in 0.02s"}]}}
`
	report, err := evidence.Query{Dir: dir, Kind: "test-run"}.Stream(strings.NewReader(transcript))
	if err != nil {
		log.Panic(err)
	}
	for item := range report.Items {
		fmt.Println(item.Command, item.Outcome)
	}
	fmt.Println("backs a claim:", report.Valid)
	// Output:
	// pytest passed
	// backs a claim: true
}
