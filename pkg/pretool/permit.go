package pretool

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/crate/internal/quellis/match"
	"example.com/crate/internal/quellis/memory"
	"example.com/crate/internal/quellis/past"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
)

// A permit lets the user, and only the user, pass a blocked call: by the client's
// own question where it can ask, or else by writing a code in the chat. The code is
// sought in the user's messages alone, which the agent has no tool to write.
type permit struct {
	payload *hook.Payload
	state   *memory.Session
	history *transcriptHistory
}

// What the session remembers, by the objections to a call or, for offeredKey, by a code.
const (
	codeKey    = "code:"    // the code that passes it
	offeredKey = "offered:" // that a code is waiting for the user
	askedKey   = "asked:"   // the id of the call that was put to the user
	refusedKey = "refused:" // the id of the call that was refused
)

const phraseStart = "allow "

// hints end a block's message. The first that fits is used.
func hints(code string) []string {
	phrase := `"` + phraseStart + code + `"`
	return []string{" User: say " + phrase + " to pass once.", " User: say " + phrase + "."}
}

func (p permit) apply(v *Verdict) {
	if p.carriesCode() {
		*v = Verdict{}
		v.add(Finding{ID: relayed.ID, Type: relayed.Type, trigger: relayed, excerpt: p.payload.Call.Tool})
		v.conclude()
		return
	}
	if !v.Block {
		return
	}
	// With no transcript, neither an answer nor a code could be seen.
	if p.payload.SessionID == "" || p.payload.TranscriptPath == "" {
		v.Ask = !v.firm && p.payload.CanAsk()
		return
	}
	slices.Sort(v.objections)
	key := strings.Join(slices.Compact(v.objections), "\n")
	if p.spendCode(key, v) || p.wasApproved(key) {
		v.pass()
		return
	}
	v.Ask = p.payload.CanAsk() && (!v.firm || v.isUsersToDecide() && p.userSpokeSince(refusedKey+key))
	if v.Ask {
		v.warn(stateFault(p.state.Put(askedKey+key, p.payload.Call.ID)))
		return
	}
	p.offerCode(key, v)
}

// relayed stops the one way that an agent could have a code appear as the user's
// words: through a second client, a terminal, or a prompt that it schedules.
var relayed = &pack.Trigger{
	ID: "non-negotiable.allow-code", Type: pack.NonNegotiable,
	Message: "Only the user gives that code, in a message of their own. Show it to them in your reply, and wait for their answer.",
}

func (p permit) carriesCode() bool {
	const most = 64 // a file may hold the word any number of times
	rest := strings.ToLower(string(p.payload.Call.Input))
	for looked := 0; looked < most; {
		var found bool
		if _, rest, found = strings.Cut(rest, phraseStart); !found || len(rest) < codeLength {
			return false
		}
		if strings.IndexByte(codeDigits, rest[1]) < 0 {
			continue
		}
		if p.state.Has(offeredKey + rest[:codeLength]) {
			return true
		}
		looked++
	}
	return false
}

// A code has letters and digits by turns, so that it is never a word.
const (
	codeLength  = 4
	codeLetters = "abcdefghjkmnpqrstuvwxyz"
	codeDigits  = "23456789"
)

func newCode() string {
	code := make([]byte, codeLength)
	for i := range code {
		from := []string{codeLetters, codeDigits}[i%2]
		code[i] = from[rand.IntN(len(from))]
	}
	return string(code)
}

func (p permit) offerCode(key string, v *Verdict) {
	code, ok := p.state.Get(codeKey + key)
	for !ok { // a code is never used twice in a session, since the user's message stays
		code = newCode()
		var err error
		if ok, err = p.state.Once("issued:" + code); err != nil {
			v.warn(stateFault(err))
			return
		}
	}
	err := cmp.Or(p.state.Put(codeKey+key, code), p.state.Put(offeredKey+code, ""), p.state.Put(refusedKey+key, p.payload.Call.ID))
	if err != nil {
		v.warn(stateFault(err))
		return
	}
	hints := hints(code)
	v.spare = len(hints[len(hints)-1])
	v.conclude()
	fits := slices.IndexFunc(hints, func(hint string) bool { return utf8.RuneCountInString(v.Message+hint) <= hook.MaxMessage })
	v.Message += hints[fits]
}

// spendCode reports whether the user has given the call's code, which then passes nothing more.
func (p permit) spendCode(key string, v *Verdict) bool {
	code, ok := p.state.Get(codeKey + key)
	if !ok {
		return false
	}
	prompts, err := p.history.Prompts()
	v.warn(err)
	// To paste the message, as when asking what it means, is not to agree.
	own := make([]string, len(prompts))
	for i, prompt := range prompts {
		own[i] = strings.ReplaceAll(prompt, `say "`+phraseStart, "")
	}
	if !match.Grants(phraseStart+code, own) {
		return false
	}
	first, err := p.state.Once("spent:" + code) // hooks of parallel calls race for it
	v.warn(stateFault(cmp.Or(err, p.state.Forget(codeKey+key), p.state.Forget(offeredKey+code), p.state.Forget(refusedKey+key))))
	return first
}

// wasApproved reports whether the user let the same thing through, and has not written since.
func (p permit) wasApproved(key string) bool {
	outcome := p.outcome(askedKey + key)
	return outcome.Succeeded && !outcome.UserSpoke
}

func (p permit) userSpokeSince(key string) bool { return p.outcome(key).UserSpoke }

func (p permit) outcome(key string) past.Outcome {
	id, ok := p.state.Get(key)
	if !ok {
		return past.Outcome{}
	}
	recent, _ := p.history.recent() // what can't be read approves nothing
	return recent.Outcome(id)
}

// isUsersToDecide is false if the agent could meet a rule by itself.
func (v *Verdict) isUsersToDecide() bool {
	return !slices.ContainsFunc(v.Findings, func(f Finding) bool { return !f.Met && !f.ask && f.Type != pack.NonNegotiable })
}

// pass withdraws the block, on the user's word.
func (v *Verdict) pass() {
	v.Block, v.ID, v.Message = false, "", ""
	for i := range v.Findings {
		v.Findings[i].Met = true
	}
}
