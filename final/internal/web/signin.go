package web

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
)

//go:embed signin.html
var signInPage string

// SignIn answers with the form for the token, and the status 401. The page has
// its style and its icon within it, since the app's files need the token too.
// The form has no action, so the view that the address names is kept.
func SignIn(w http.ResponseWriter, wrongToken bool) {
	style := file("css/tokens.css") + file("css/base.css") + file("css/controls.css") + file("css/layout.css")
	hidden := "hidden"
	if wrongToken {
		hidden = ""
	}
	encode := base64.StdEncoding.EncodeToString
	sum := sha256.Sum256([]byte(style))
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'sha256-"+encode(sum[:])+"'; img-src data:; "+
		"base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(http.StatusUnauthorized)
	page := strings.NewReplacer("{style}", style, "{icon}", encode([]byte(file("icon.svg"))), "{hidden}", hidden)
	_, _ = io.WriteString(w, page.Replace(signInPage)) // a client who has left cannot be told
}

func file(name string) string {
	content, err := static.ReadFile("static/" + name)
	if err != nil {
		panic(err) // it is embedded, so only a change to the source can cause this
	}
	return string(content)
}
