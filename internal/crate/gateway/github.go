package gateway

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/crate/gateway/policy"
	"example.com/crate/pkg/record"
)

// judgeGitHub holds gh to reading, and to the changes that its kind lists for the project's repositories.
func (x *exchange) judgeGitHub() error {
	r := x.r
	if strings.HasPrefix(strings.ToLower(r.URL.Path), x.graphQL()) {
		return x.judgeGraphQL()
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		x.use.Action = record.UseChange
	}
	if opens, ok := map[string]record.UseAction{"pulls": record.UsePullRequest, "issues": record.UseIssue}[path.Base(r.URL.Path)]; ok && r.Method == http.MethodPost {
		x.use.Action, x.outcome = opens, x.findURL
	}
	return x.checkRules()
}

func (x *exchange) graphQL() string { return strings.TrimSuffix(x.login.Base, "/v3") + "/graphql" }

func (x *exchange) judgeGraphQL() error {
	r := x.r
	if r.Method != http.MethodPost || r.URL.RequestURI() != x.graphQL() || r.Header.Get("Content-Encoding") != "" {
		return refusal("a GraphQL call is a plain POST to " + x.graphQL())
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, policy.MaxCall+1))
	if err != nil {
		return err
	}
	call, err := policy.ReadCall(body)
	if err != nil {
		return err
	}
	for _, m := range call.Mutations {
		if x.outcome == nil { // what opens something is what the record names
			x.use.Action, x.use.Detail = record.UseChange, m.Name
		}
		if opens, ok := map[string]record.UseAction{"createPullRequest": record.UsePullRequest, "createIssue": record.UseIssue}[m.Name]; ok {
			x.use.Action, x.outcome = opens, x.findURL
		}
		if err := x.judgeMutation(m); err != nil {
			return err
		}
	}
	r.Header.Set("Content-Type", "application/json")
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(call.Body)), int64(len(call.Body)), nil
	return nil
}

func (x *exchange) judgeMutation(m policy.Mutation) error {
	kind := x.login.Kind
	field, listed := kind.Mutations[m.Name]
	switch {
	case !listed:
		return fmt.Errorf("the credential %s does not allow %.80s%s", kind.Name, m.Name, widen(kind, "mutations"))
	case strings.EqualFold(m.Input["event"], "APPROVE") && !kind.Allows(credential.Approve):
		return refusal("approving a pull request is not allowed" + lift(kind, credential.Approve))
	case field == "":
		return nil
	}
	own, err := x.inProject(m.Input[field], field == "repositoryId")
	if err != nil {
		return fmt.Errorf("cannot tell which repository %s would change: %w", m.Name, err)
	}
	if !own {
		return notARemote("the repository of this " + m.Name)
	}
	return nil
}

// inProject asks GitHub whether an id is one of the project's repositories, or of something in one.
func (x *exchange) inProject(id string, isRepository bool) (own bool, err error) {
	s := x.site
	s.mu.Lock()
	own = s.nodes[id]
	s.mu.Unlock()
	if own || id == "" {
		return own, nil
	}
	type repository struct{ ID string }
	repositoryID := id
	if !isRepository {
		const query = `query RepositoryOfNode($id: ID!) { node(id: $id) {
			... on RepositoryNode { repository { id } } ... on PullRequestReviewThread { repository { id } } } }`
		var data struct {
			Node struct{ Repository repository }
		}
		if err := x.query(query, map[string]string{"id": id}, &data); err != nil {
			return false, err
		}
		repositoryID = data.Node.Repository.ID
	}
	// By id and not by name, so that a repository that was renamed is still known.
	own = repositoryID != "" && slices.ContainsFunc(x.login.Repositories, func(full string) bool {
		const query = `query RepositoryInfo($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { id } }`
		owner, name, _ := strings.Cut(full, "/")
		var data struct{ Repository repository }
		err = x.query(query, map[string]string{"owner": owner, "name": name}, &data)
		return data.Repository.ID == repositoryID
	})
	if own {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.nodes[id] = true
	}
	return own, err
}

func (x *exchange) query(query string, variables map[string]string, data any) error {
	body, err := json.Marshal(struct {
		Query     string            `json:"query"`
		Variables map[string]string `json:"variables"`
	}{query, variables})
	if err != nil {
		return err
	}
	answer, err := x.ask(http.MethodPost, x.graphQL(), body)
	if err != nil {
		return err
	}
	defer answer.Close()
	return json.NewDecoder(io.LimitReader(answer, policy.MaxCall)).Decode(&struct{ Data any }{data})
}

var openedURL = regexp.MustCompile(`"(?:html_)?url":\s*"(https?://[^/"\\]+/[^/"\\]+/[^/"\\]+/(?:pull|issues)/\d+)"`)

// findURL notes the page of what was opened.
func (x *exchange) findURL(answer []byte) {
	if found := openedURL.FindSubmatch(answer); found != nil {
		x.use.URL = string(found[1])
	}
}
