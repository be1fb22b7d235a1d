package doctor_test

import (
	"encoding/json"
	"fmt"
	"log"

	"example.com/crate/pkg/doctor"
	"example.com/crate/pkg/record"
)

// Findings are what crate doctor --json prints, so a program can ask a machine
// whether it gives the guarantee that a job needs.
func ExampleFindings() {
	const probe = `{
		"schema": "probe.v1",
		"guarantees": {"secret_files": "unavailable"},
		"gaps": {"secret_files": "user namespaces are refused"}
	}`
	var findings doctor.Findings
	if err := json.Unmarshal([]byte(probe), &findings); err != nil {
		log.Panic(err)
	}
	if findings.Guarantees[record.SecretFiles] != record.Enforced {
		fmt.Println("use a replica:", findings.Gaps[record.SecretFiles])
	}
	// Output: use a replica: user namespaces are refused
}
