package weblink

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const (
	userInfo    = `(?:[^/\\\s]*@)?`
	hostAndPort = `((?:[a-z0-9._-]+|\[[0-9a-f:.]+\])(?::\d+)?)`
)

var (
	// A browser takes any number of slashes after the scheme, of either kind.
	inAddress = regexp.MustCompile(`https?:[/\\]*` + userInfo + hostAndPort)
	// It also takes an address that has no scheme.
	atStart = regexp.MustCompile(`^\s*(?:[/\\]{2}` + userInfo + `)?` + hostAndPort + `(?:[/\\?#]|\s*$)`)

	escape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	// A browser drops these from an address, or reads them as dots.
	respelled = strings.NewReplacer("\t", "", "\n", "", "\r", "", "\u00ad", "", "\u200b", "", "。", ".")
)

// Mentions returns the host of each address in a text, as Host would write it. It also finds one inside another
// address, such as where a redirect leads.
func Mentions(text string) (hosts []string) {
	for _, found := range inAddress.FindAllStringSubmatch(plainly(text), -1) {
		hosts = append(hosts, strings.TrimSuffix(strings.TrimSuffix(found[1], ":80"), ":443"))
	}
	return hosts
}

// plainly undoes the ways in which one host can be spelled.
func plainly(text string) string {
	text = escape.ReplaceAllStringFunc(text, func(escaped string) string {
		plain, _ := url.PathUnescape(escaped)
		return plain
	})
	return strings.ToLower(norm.NFKC.String(text))
}

// Server is one whose address can be recognized in a text.
type Server struct {
	// Hosts are its names, each with its port unless that is 80 or 443. One on loopback, or one that stands for every
	// interface, also covers the other spellings of this machine.
	Hosts []string
	// Path is set if it shares its first host with others, and has only the addresses under that path.
	Path string
}

// IsNamedIn reports whether text is an address of the server's, or holds one.
func (s Server) IsNamedIn(text string) bool {
	text = plainly(text)
	joined := respelled.Replace(text)
	hosts := Mentions(text)
	if joined != text {
		hosts = append(hosts, Mentions(joined)...)
	}
	if found := atStart.FindStringSubmatch(joined); found != nil {
		hosts = append(hosts, found[1])
	}
	for i, own := range s.Hosts {
		isOwn := func(host string) bool { return isSameHost(host, own) }
		isElsewhere := i == 0 && !strings.Contains(joined, strings.ToLower(s.Path))
		if !isElsewhere && slices.ContainsFunc(hosts, isOwn) {
			return true
		}
	}
	return false
}

func isSameHost(a, b string) bool {
	nameA, portA := splitPort(a)
	nameB, portB := splitPort(b)
	nameA, nameB = strings.TrimRight(nameA, "."), strings.TrimRight(strings.ToLower(nameB), ".")
	return portNumber(portA) == portNumber(portB) && (nameA == nameB || isThisMachine(nameA) && isThisMachine(nameB))
}

// portNumber is 0 for the web's two usual ports, since one often leads to the other.
func portNumber(port string) int {
	number, _ := strconv.Atoi(port)
	if number == 80 || number == 443 {
		return 0
	}
	return number
}

// isThisMachine also knows the short forms that browsers take, such as 127.1, 0x7f.1 and 2130706433.
func isThisMachine(name string) bool {
	if name == "" || name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return true
	}
	if address, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil {
		return address.Unmap().IsLoopback() || address.IsUnspecified()
	}
	first, _, hasMore := strings.Cut(name, ".")
	number, err := strconv.ParseUint(first, 0, 32)
	if !hasMore {
		number >>= 24
	}
	return err == nil && (number == 127 || number == 0)
}
