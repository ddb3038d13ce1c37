package weblink

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	startsAsAddress = regexp.MustCompile(`^(?:https?:|[/\\]{2})`)
	// A browser also takes an address that has no scheme.
	withoutScheme = regexp.MustCompile(`^(` + hostAndPort + `)(?:[/\\?#]|$)`)
	// A parameter such as "0" is far likelier to be an amount than a short form of an IP address.
	amount = regexp.MustCompile(`^\d+(?:\.\d+)?$`)
)

// Server is one whose address can be recognized in a text.
type Server struct {
	// Host has its port unless that is 80 or 443. One on loopback, or one that stands for every interface, also covers
	// the other spellings of this machine.
	Host string
	// Path is set if it shares its host with others, and has only the addresses under that path.
	Path string
}

// IsNamedIn reports whether text is an address of the server's, or holds one.
func (s Server) IsNamedIn(text string) bool {
	isOwn := func(host string) bool { return isSameHost(host, s.Host) }
	return slices.ContainsFunc(append(Mentions(text), hostsOfWhole(text)...), isOwn) && s.hasPathIn(text)
}

// hostsOfWhole takes all of a text for one address, which may then have spaces in a user's name, or no scheme.
func hostsOfWhole(text string) []string {
	isBlank := func(r rune) bool { return r <= ' ' }
	plain := strings.Map(inHost, lineBreaks.Replace(plainly(text)))
	plain = strings.TrimFunc(plain, isBlank)
	if startsAsAddress.MatchString(plain) {
		return Mentions("http:" + strings.Join(strings.FieldsFunc(text, isBlank), ""))
	}
	if found := withoutScheme.FindStringSubmatch(plain); found != nil && !amount.MatchString(plain) {
		return found[1:]
	}
	return nil
}

// hasPathIn looks for each segment by itself, since a browser resolves "." and ".." between them.
func (s Server) hasPathIn(text string) bool {
	text = strings.ReplaceAll(lineBreaks.Replace(plainly(text)), `\`, "/")
	for segment := range strings.SplitSeq(strings.ToLower(s.Path), "/") {
		if segment != "" && !strings.Contains(text, "/"+segment) {
			return false
		}
	}
	return true
}

func isSameHost(a, b string) bool {
	nameA, portA := splitPort(a)
	nameB, portB := splitPort(b)
	return portNumber(portA) == portNumber(portB) && usualName(nameA) == usualName(nameB)
}

// portNumber is 0 for the web's two usual ports, since one often leads to the other.
func portNumber(port string) int {
	number, _ := strconv.Atoi(port)
	if number == 80 || number == 443 {
		return 0
	}
	return number
}

// usualName is the same for all spellings of a name or an IP address, and for all that mean this machine.
func usualName(name string) string {
	name = strings.TrimRight(strings.ToLower(name), ".")
	address, err := netip.ParseAddr(strings.Trim(name, "[]"))
	if err != nil {
		address = shortIPv4(name)
	}
	address = address.Unmap()
	switch {
	case name == "", strings.HasSuffix(name, ".localhost"), address.IsLoopback(), address.IsUnspecified():
		return "localhost"
	case address.IsValid():
		return address.String()
	default:
		return name
	}
}

// shortIPv4 reads the forms that browsers take, such as 127.1, 0x7f.1 and 2130706433. It is zero for anything else.
func shortIPv4(name string) netip.Addr {
	var octets [4]byte
	parts := strings.Split(name, ".")
	if len(parts) > len(octets) {
		return netip.Addr{}
	}
	for i, part := range parts {
		size := 1
		if i == len(parts)-1 {
			size = len(octets) - i // The last part fills all that is left.
		}
		number, err := parseIPv4Part(part, size)
		if err != nil {
			return netip.Addr{}
		}
		for at := i + size - 1; at >= i; at-- {
			octets[at] = byte(number & 0xff)
			number >>= 8
		}
	}
	return netip.AddrFrom4(octets)
}

// parseIPv4Part reads a decimal, octal or hexadecimal number of that many bytes. A bare "0x" is 0.
func parseIPv4Part(part string, size int) (uint64, error) {
	if digits, isHex := strings.CutPrefix(part, "0x"); isHex {
		return strconv.ParseUint(cmp.Or(digits, "0"), 16, 8*size)
	}
	return strconv.ParseUint(part, 0, 8*size)
}
