package wiring

import (
	"io"
	"regexp"
	"slices"
	"time"

	"example.com/crate/internal/client"
	"example.com/crate/internal/client/settings"
	"example.com/crate/internal/quellis/memory"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
)

// Doctor runs each configured hook on a canary, and writes to w how it answered,
// when the client last ran it, and whatever keeps the guard from working. It
// reports whether all is well.
func Doctor(w io.Writer, o Options) (bool, error) {
	chosen, project, err := o.resolve()
	if err != nil {
		return false, err
	}
	d := &doctor{w: w, project: project}
	d.canary, err = newCanary(project)
	if err != nil {
		return false, err
	}
	defer d.canary.close()

	found := false
	for _, c := range chosen {
		if d.client(c, len(o.Clients) > 0) {
			found = true
		} else if len(o.Clients) > 0 {
			d.fail("%s has no hooks of ours in %s; run quellis init --client %s", c.Title, short(project), c.Name)
		}
	}
	if !found && len(o.Clients) == 0 {
		d.fail("no client has hooks of ours in %s; run quellis init", short(project))
	}
	d.packs()
	return !d.failed, nil
}

type doctor struct {
	w       io.Writer
	project string
	canary  *canary
	failed  bool
}

func (d *doctor) ok(format string, args ...any)   { say(d.w, "  ok    "+format, args...) }
func (d *doctor) note(format string, args ...any) { say(d.w, "  note  "+format, args...) }

func (d *doctor) fail(format string, args ...any) {
	d.failed = true
	say(d.w, "  FAIL  "+format, args...)
}

// client examines one client, and reports whether there was anything to examine.
func (d *doctor) client(c *client.Client, named bool) bool {
	files, err := loadSettings(c, d.project)
	if err != nil {
		say(d.w, "%s", c.Title)
		d.fail("%v", err)
		return true
	}
	all := append(userSettings(c), files...)
	hooks := append(ourHooksIn(all...), pluginHooks(all)...)
	sandboxed := isOurPrefix(prefixIn(all))
	// Another client's hooks are news only to someone who uses this one.
	if named || !d.lastFired(c, hook.SessionStart).IsZero() {
		hooks = append(hooks, ourHooksIn(borrowedSettings(c, d.project)...)...)
	}
	slices.Reverse(hooks) // this user's own before a teammate's, which may name another machine's path
	if len(hooks) == 0 && !sandboxed {
		if fired := d.lastFired(c, hook.SessionStart); !fired.IsZero() {
			d.note("%s: SessionStart %s, by settings that are gone or a plugin loaded for that session", c.Title, ago(fired))
		}
		return false
	}
	say(d.w, "%s", c.Title)
	for _, f := range all {
		if err := checkLoadable(c, f); err != nil {
			d.fail("%v", err)
		}
	}
	for _, problem := range obstacles(c, d.project, files) {
		d.fail("%s", problem)
	}
	for _, n := range needs(c, sandboxed) {
		if i := slices.IndexFunc(hooks, func(h wired) bool { return h.event == n.event && h.tool == n.tool }); i < 0 {
			d.fail("%s does not run %s; run quellis init --client %s", n.event, n.tool, c.Name)
		} else if !sandboxed || hooks[i].exposed(d.project) == "" { // which is reported above, and not run
			d.hook(c, n, hooks[i])
		}
	}
	if sandboxed {
		d.sandbox(prefixIn(all))
	}
	for _, step := range trustSteps(c, d.project, hooks, false) {
		if d.lastFired(c, hook.BeforeTool).IsZero() {
			d.fail("left to do: %s", step)
		} else { // the client may have been told to do without
			d.note("left to do: %s", step)
		}
	}
	return true
}

func (d *doctor) lastFired(c *client.Client, moment hook.Event) time.Time {
	return memory.Hook{Project: pack.Root(d.project), Client: c.Name, Event: string(moment)}.LastFired()
}

func (d *doctor) hook(c *client.Client, n need, h wired) {
	matched, _ := regexp.MatchString(h.matcher, c.Tools.Shell[0]) // a bad pattern matches nothing
	if n.moment == hook.BeforeTool && h.matcher != "*" && !matched {
		d.fail("%s: the matcher %q leaves out %s; run quellis init --client %s", n.event, h.matcher, c.Tools.Shell[0], c.Name)
	}
	fired := d.lastFired(c, n.moment)
	answer, err := d.canary.try(c, n, h)
	if err != nil {
		d.fail("%s: %v; %s; run quellis init --client %s", n.event, err, ago(fired), c.Name)
	} else {
		d.ok("%s: %s; %s", n.event, answer, ago(fired))
	}
}

func ago(t time.Time) string {
	age := time.Since(t)
	switch {
	case t.IsZero():
		return "never fired"
	case age < time.Minute:
		return "last fired just now"
	case age < 2*time.Hour:
		return "last fired " + text.Count(int(age.Minutes()), "minute") + " ago"
	}
	return "last fired " + t.Format("2006-01-02 15:04")
}

func (d *doctor) packs() {
	set := pack.Load(pack.Root(d.project))
	say(d.w, "Packs")
	problems := set.Verify()
	for _, err := range problems {
		d.fail("%v", err)
	}
	if len(problems) == 0 {
		d.ok("the core pack and %s of the project's, at intensity %s", text.Count(len(set.Packs)+len(set.StopV1), "pack"), set.Config.Intensity)
	}
	for _, name := range set.Unread() {
		d.note("%s is not read by any tool", name)
	}
}

// obstacles lists what, in the project's files or the user's, defeats the hooks
// or the sandbox.
func obstacles(c *client.Client, project string, files []*settings.File) (list []string) {
	all := append(userSettings(c), files...)
	for _, f := range slices.Backward(all) { // the last file that has the setting decides
		setting := f.Root.Get(c.Hooks.OffKey...)
		if c.Hooks.OffKey == nil || !setting.Exists() {
			continue
		}
		if setting.String() == c.Hooks.OffValue {
			list = append(list, short(f.Path)+" switches all hooks off with "+c.Hooks.OffKey[0]+"; remove that")
		}
		break
	}
	if isOurPrefix(prefixIn(all)) {
		for _, h := range hooksIn(all...) {
			if what := h.exposed(project); what != "" {
				list = append(list, "a "+h.event+" hook in "+short(h.file.Path)+" runs "+what+
					" outside the sandbox, where a confined command can change what it does; write the hook without \"args\", and it is confined too")
			}
		}
	}
	return list
}
