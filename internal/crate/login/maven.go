package login

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/crate/internal/crate/credential"
)

type mavenSite struct {
	ID  string `xml:"id"`
	URL string `xml:"url"`
}

type mavenHeader struct {
	Name  string `xml:"name"`
	Value string `xml:"value"`
}

type mavenServer struct {
	ID       string        `xml:"id"`
	Username string        `xml:"username"`
	Password string        `xml:"password"`
	Headers  []mavenHeader `xml:"configuration>httpHeaders>property"`
}

type mavenSettings struct {
	Servers      []mavenServer `xml:"servers>server"`
	Mirrors      []mavenSite   `xml:"mirrors>mirror"`
	Repositories []mavenSite   `xml:"profiles>profile>repositories>repository"`
	Plugins      []mavenSite   `xml:"profiles>profile>pluginRepositories>pluginRepository"`
}

var (
	mavenVariable = regexp.MustCompile(`\$\{env\.(\w+)\}`)
	mavenServers  = regexp.MustCompile(`(?s)<servers\b.*</servers>`)
)

// maven binds each server of settings.xml whose URL that file gives too. A
// project's pom.xml is not asked, since it could give any URL that id.
func (f *finder) maven(kind *credential.Kind) error {
	const none = "no mirror or repository in ~/.m2/settings.xml has a server with a login; one that only pom.xml names must be listed there too"
	files := f.read(kind.Files...)
	if len(files) == 0 {
		return errors.New(none)
	}
	file := files[len(files)-1] // one that the user has added outranks the usual one
	var settings mavenSettings
	decoder := xml.NewDecoder(strings.NewReader(file.text))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	if err := decoder.Decode(&settings); err != nil {
		return fmt.Errorf("%s is not valid XML; mvn can say where", file.path)
	}
	var problems []error
	var servers strings.Builder
	for _, server := range settings.Servers {
		inside, err := f.mavenLogin(kind, server, slices.Concat(settings.Mirrors, settings.Repositories, settings.Plugins))
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", server.ID, err))
		}
		servers.WriteString(inside)
	}
	if err := f.bound(kind, problems, none); err != nil {
		return err
	}
	f.Files["settings.xml"] = mavenServers.ReplaceAllLiteralString(credential.Strip(file.text), "<servers>"+servers.String()+"</servers>")
	f.Env["MAVEN_ARGS"] = strings.TrimSpace(credential.Strip(f.getenv("MAVEN_ARGS")) + " --settings " + filepath.Join(f.Dir, "settings.xml"))
	return nil
}

// mavenLogin gives the server as the command sees it, or "" if no site has its id.
func (f *finder) mavenLogin(kind *credential.Kind, server mavenServer, sites []mavenSite) (inside string, err error) {
	value := func(text string) string {
		return mavenVariable.ReplaceAllStringFunc(strings.TrimSpace(text), func(use string) string {
			return f.getenv(mavenVariable.FindStringSubmatch(use)[1])
		})
	}
	secret := pair(value(server.Username), value(server.Password))
	form := "<username>crate</username><password>%s</password>"
	if server.Password == "" && len(server.Headers) > 0 {
		name := value(server.Headers[0].Name)
		secret, kind.Headers = Secret{Value: value(server.Headers[0].Value)}, append(kind.Headers, name)
		form = "<configuration><httpHeaders><property><name>" + escapeXML(name) + "</name><value>%s</value></property></httpHeaders></configuration>"
	}
	for _, site := range sites {
		if value(site.ID) != value(server.ID) {
			continue
		}
		if strings.HasPrefix(secret.Value, "{") && strings.HasSuffix(secret.Value, "}") {
			return "", errors.New("an encrypted password cannot be used; give it as ${env.NAME}")
		}
		l := &Login{Kind: kind}
		l.Host, err = credential.ParseHost(value(site.URL))
		if err == nil {
			err = f.bind(l, secret)
		}
		if err != nil {
			return "", err
		}
		inside = "<server><id>" + escapeXML(server.ID) + "</id>" + strings.Replace(form, "%s", l.StandIn, 1) + "</server>"
	}
	return inside, nil
}

func escapeXML(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder never fails
	return b.String()
}
