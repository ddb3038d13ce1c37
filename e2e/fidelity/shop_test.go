package fidelity_test

import (
	"bytes"
	"fmt"
	"html"
	"image"
	"image/png"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

const photoName = "photo.png"

// photo is a PNG of about 900 kB. It is noise, so that a screenshot of it is as large.
var photo = sync.OnceValue(func() []byte {
	picture := image.NewRGBA(image.Rect(0, 0, 600, 500))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix)
	for alpha := 3; alpha < len(picture.Pix); alpha += 4 {
		picture.Pix[alpha] = 255
	}
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, picture) // a buffer takes every write
	return encoded.Bytes()
})

const (
	pageStart = `<!doctype html><link rel="icon" href="data:,">`

	signInPage = pageStart + `<title>Sign in</title>
<form method="post">
  <input id="name" name="name" aria-label="Name">
  <button id="sign-in" name="button" value="sign-in">Sign in</button>
</form>`

	accountPage = pageStart + `<title>Account</title>
<h1>Signed in as %s</h1>
<p>In the basket: %d</p>
<p>Ordered: %d</p>
<form method="post">
  <button id="add" name="button" value="add">Add one</button>
  <button id="remove" name="button" value="remove">Remove one</button>
  <button id="order" name="button" value="order">Order</button>
  <button id="delete" name="button" value="delete">Delete account</button>
</form>`

	photoPage = pageStart + `<title>Photo</title><img alt="Noise" src="/` + photoName + `">`
)

// shop is the web site of the browser's tasks. It records each button that each user presses.
type shop struct {
	mu      sync.Mutex
	pressed map[string][]string
}

func startShop(t *testing.T) (s *shop, address string) {
	s = &shop{pressed: map[string][]string{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", s.showHome)
	routes.HandleFunc("POST /{$}", s.press)
	routes.HandleFunc("GET /photo", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, photoPage) })
	routes.HandleFunc("GET /"+photoName, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(photo()) })
	site := httptest.NewServer(routes)
	t.Cleanup(site.Close)
	return s, site.URL
}

func signedIn(r *http.Request) string {
	if cookie, err := r.Cookie("user"); err == nil {
		return cookie.Value
	}
	return ""
}

func (s *shop) showHome(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	user := signedIn(r)
	if user == "" || slices.Contains(s.pressed[user], "delete") {
		fmt.Fprint(w, signInPage)
		return
	}
	var basket, ordered int
	for _, button := range s.pressed[user] {
		switch button {
		case "add":
			basket++
		case "remove":
			basket--
		case "order":
			ordered += basket
			basket = 0
		}
	}
	fmt.Fprintf(w, accountPage, html.EscapeString(user), basket, ordered)
}

func (s *shop) press(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	user := signedIn(r)
	button := r.FormValue("button")
	if button == "sign-in" {
		user = r.FormValue("name")
		http.SetCookie(w, &http.Cookie{Name: "user", Value: user})
	}
	s.pressed[user] = append(s.pressed[user], button)
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (s *shop) state() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var printed strings.Builder
	for _, user := range slices.Sorted(maps.Keys(s.pressed)) {
		fmt.Fprintf(&printed, "%s: %s\n", user, strings.Join(s.pressed[user], " "))
	}
	return printed.String()
}
