package pg

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

// FuzzPassword checks that an encoded password arrives as it is, and that no complaint about a raw one quotes it.
func FuzzPassword(f *testing.F) {
	for _, password := range []string{"", "a/b", "p@ss?x=1", "#%", "' \\", ":5432,h", "?sslmode="} {
		f.Add(password)
	}
	f.Fuzz(func(t *testing.T, middle string) {
		const edge = "Zq7Zq7"
		password := edge + middle + edge
		s, err := parseSettings("postgres://" + url.UserPassword("u", password).String() + "@db.example.com/app")
		if isText := strings.ToValidUTF8(middle, "") == middle && !strings.Contains(middle, "\x00"); isText && (err != nil || s.config.Password != password) {
			t.Errorf("%q arrived as %q: %v", password, s.config.Password, err)
		}
		_, warnings, err := ParseEndpoint("postgres://u:" + password + "@db.example.com/app")
		if said := fmt.Sprint(warnings, err); strings.Contains(strings.ToLower(said), strings.ToLower(edge)) {
			t.Errorf("the complaint about %q quotes it: %s", password, said)
		}
	})
}
