// Package clients tests the hooks and the shell prefix in the real coding
// clients, installed from npm and driven by a scripted model on loopback.
//
// The tests need Linux and run under `make e2e`. CRATE_TEST_CLIENTS names a
// folder in which the clients are, or will be, installed.
package clients
