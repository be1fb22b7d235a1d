package record

// CredentialUse is one attempt to use a credential. It is observed outside the
// sandbox, and holds no secret.
type CredentialUse struct {
	// Kind is as the plan has it.
	Kind string `json:"kind"`
	// Target is the host and port. It is empty for a signature.
	Target string    `json:"target,omitempty"`
	Action UseAction `json:"action"`
	// Detail is the method and path, the repository, or what was signed.
	Detail  string `json:"detail,omitempty"`
	Allowed bool   `json:"allowed"`
	// Reason says why the use was refused, or why an allowed one failed.
	Reason string `json:"reason,omitempty"`
	// Status is the host's HTTP status.
	Status int `json:"status,omitempty"`
	// Refs are what a push asked for.
	Refs []RefUpdate `json:"refs,omitempty"`
	// URL is that of a pull request or an issue that was opened.
	URL string `json:"url,omitempty"`
}

func (CredentialUse) event() string { return "credential_use" }

// UseAction says what a credential was used for.
type UseAction string

// The actions.
const (
	UseRequest     UseAction = "request"      // any other HTTP request
	UseFetch       UseAction = "fetch"        // reading a repository
	UsePush        UseAction = "push"         // changing its refs
	UseSign        UseAction = "sign"         // signing a commit or a tag
	UsePullRequest UseAction = "pull_request" // opening one
	UseIssue       UseAction = "issue"        // opening one
	UseChange      UseAction = "change"       // another change through GitHub's API, such as a comment
)

// A RefUpdate is one ref of a push. An id of zeros stands for no such ref.
type RefUpdate struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
	// Accepted says that the remote reported success.
	Accepted bool `json:"accepted"`
}
