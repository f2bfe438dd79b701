package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b)) // so that not even the length shows in the time
	return b != "" && hmac.Equal(x[:], y[:])
}

func (s *Server) hasToken(r *http.Request) bool {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return same(strings.TrimSpace(token), s.config.Token)
	}
	want := s.cookie(r)
	for _, c := range r.CookiesNamed(want.Name) {
		if s.config.Token != "" && same(c.Value, want.Value) {
			return true
		}
	}
	return false
}

// cookie is named for the port, since a browser has one jar for all of a host's.
func (s *Server) cookie(r *http.Request) *http.Cookie {
	mac := hmac.New(sha256.New, []byte(s.config.Token))
	mac.Write([]byte("cookie"))
	return &http.Cookie{
		Name: "rung" + (&url.URL{Host: r.Host}).Port(), Value: base64.RawURLEncoding.EncodeToString(mac.Sum(nil)),
		Path: "/", HttpOnly: true, Secure: s.config.Reach.overTLS(r),
		SameSite: http.SameSiteLaxMode, // Strict would not survive the redirect from a link in another page
	}
}

const signInPage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Sign in to Rung</title>
<style>%s</style>
<form action="/">
<h1>Rung</h1>
<p>%s</p>
<label>Token <input name="token" type="password" required autofocus></label>
<button>Sign in</button>
</form>
`

const signInStyle = `body{display:grid;place-items:center;min-height:90vh;font:16px/1.5 system-ui,sans-serif}
form{width:min(22rem,90vw)}input,button{box-sizing:border-box;width:100%;margin:.3rem 0 .7rem;padding:.55rem;font:inherit;border:1px solid #8888;border-radius:.5rem}`

// signIn trades the start URL's token for the cookie, and takes it out of the address bar.
func (s *Server) signIn(w http.ResponseWriter, r *http.Request) {
	if same(strings.TrimSpace(r.URL.Query().Get("token")), s.config.Token) {
		http.SetCookie(w, s.cookie(r))
		http.Redirect(w, r, "/", http.StatusSeeOther)
		return
	}
	advice := "Open the address that <code>rung serve</code> printed, or paste its token here."
	if r.URL.Query().Has("token") {
		advice = "That token is not this server's. Unless <code>RUNG_SERVE_TOKEN</code> is set, <code>rung serve</code> prints a new one at each start."
	}
	sum := sha256.Sum256([]byte(signInStyle))
	h := w.Header()
	h.Set("Content-Security-Policy", h.Get("Content-Security-Policy")+"; style-src 'sha256-"+base64.StdEncoding.EncodeToString(sum[:])+"'")
	h.Set("WWW-Authenticate", "Bearer")
	write(w, http.StatusUnauthorized, "text/html; charset=utf-8", fmt.Appendf(nil, signInPage, signInStyle, advice))
}

func (s *Server) login(w http.ResponseWriter, r *http.Request) error {
	http.SetCookie(w, s.cookie(r))
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *Server) logout(w http.ResponseWriter, r *http.Request) error {
	c := s.cookie(r)
	c.Value, c.MaxAge = "", -1
	http.SetCookie(w, c)
	w.WriteHeader(http.StatusNoContent)
	return nil
}
