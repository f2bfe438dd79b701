package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"github.com/rung/rung/final/internal/web"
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

// signIn trades the start URL's token for the cookie, and takes it out of the address bar.
func (s *Server) signIn(w http.ResponseWriter, r *http.Request) {
	if same(strings.TrimSpace(r.URL.Query().Get("token")), s.config.Token) {
		http.SetCookie(w, s.cookie(r))
		http.Redirect(w, r, "/", http.StatusSeeOther)
		return
	}
	w.Header().Set("WWW-Authenticate", "Bearer")
	web.SignIn(w, r.URL.Query().Has("token"))
}
