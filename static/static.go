// Package static embeds the console's styles, scripts and icons, and the manifest by which it is installed.
package static

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"sync"
)

// Files holds them.
//
//go:embed *.css *.js *.svg *.png *.json
var Files embed.FS

// Styles lists the style sheets, in the order that pages load them.
var Styles = []string{"base.css", "parts.css", "figures.css", "decision.css"}

// Scripts lists the scripts, in the order that pages run them.
var Scripts = []string{"forms.js", "console.js", "news.js"}

// version changes whenever any file does, so that browsers may keep them for ever.
var version = sync.OnceValue(func() string {
	sum := sha256.New()
	names, _ := fs.Glob(Files, "*") // Reading embedded files cannot fail.
	for _, name := range names {
		content, _ := Files.ReadFile(name)
		sum.Write(content)
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
})

// URL is where a file is served.
func URL(name string) string { return "/static/" + name + "?v=" + version() }
