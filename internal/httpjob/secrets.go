package httpjob

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/internal/human"
)

// minSecret is the length below which hiding a value would garble ordinary text.
const minSecret = 6

// secrets are the values in a request that are not to be shown, longest first.
type secrets []string

// isPublic reports whether a header, by its canonical name, cannot be a credential.
func isPublic(header string) bool {
	return header == "Content-Type" || header == "User-Agent" || header == "Host" || strings.HasPrefix(header, "Accept")
}

func secretsOf(request *http.Request) secrets {
	var s secrets
	for name := range request.Header {
		if value := strings.TrimSpace(request.Header.Get(name)); !isPublic(name) {
			_, token, _ := strings.Cut(value, " ") // as in "Bearer token"
			s = append(s, value, token)
		}
	}
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		s = append(s, cmp.Or(password, user.Username()), base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	for pair := range strings.SplitSeq(request.URL.RawQuery, "&") {
		if _, value, _ := strings.Cut(pair, "="); human.Redact(pair) != pair {
			decoded, _ := url.QueryUnescape(value)
			s = append(s, value, decoded)
		}
	}
	s = slices.DeleteFunc(s, func(value string) bool { return len(value) < minSecret })
	slices.SortFunc(s, func(a, b string) int { return len(b) - len(a) })
	return s
}

func (s secrets) hide(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, "xxxxx")
	}
	return text
}
