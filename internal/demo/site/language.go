package site

import (
	"cmp"
	"html/template"
	"net/http"
	"sync/atomic"
)

// Language is the one language of all the stand-ins. It is English until Set is called, and a nil one always is.
type Language struct {
	chosen atomic.Pointer[translation]
}

type translation struct {
	tag   string
	words map[string]string
}

// Set changes the language to the one with that BCP 47 tag. words has each text under its English.
func (l *Language) Set(tag string, words map[string]string) { l.chosen.Store(&translation{tag, words}) }

func (l *Language) current() translation {
	if l == nil || l.chosen.Load() == nil {
		return translation{tag: "en"}
	}
	return *l.chosen.Load()
}

func (l *Language) Tag() string { return l.current().tag }

// T translates a text, or returns it as it is if it has no translation.
func (l *Language) T(english string) string { return cmp.Or(l.current().words[english], english) }

// Render draws a page inside the layout. The page is a template that defines "title" and "main", and has T as t.
func (l *Language) Render(w http.ResponseWriter, page string, data any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	layout := template.New("layout.html").Funcs(template.FuncMap{"t": l.T, "lang": l.Tag, "switch": newSwitch})
	layout = template.Must(layout.ParseFS(files, "layout.html"))
	_ = template.Must(layout.Parse(page)).Execute(w, data)
}

// newSwitch gives the layout's "switch" template its data.
func newSwitch(name string, isOn bool, label, whenOn, whenOff string) map[string]any {
	return map[string]any{"Name": name, "IsOn": isOn, "Label": label, "WhenOn": whenOn, "WhenOff": whenOff}
}
