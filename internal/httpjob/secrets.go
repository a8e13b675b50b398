package httpjob

import (
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"

	"github.com/belfry-scheduler/belfry/internal/redact"
)

// isPublic reports whether a header, by its canonical name, cannot be a credential.
func isPublic(header string) bool {
	return header == "Content-Type" || header == "User-Agent" || header == "Host" || strings.HasPrefix(header, "Accept")
}

// isSetting reports whether a header is a switch or a small number, such as
// "X-Version: 2", under a name that does not suggest a credential.
func isSetting(name, value string) bool {
	_, err := strconv.ParseBool(value)
	return (err == nil || len(value) <= 2) && len(redact.Secrets(name+"="+value)) == 0
}

// secretsOf returns the values in a request that are not to be shown.
func secretsOf(request *http.Request) redact.Values {
	var s redact.Values
	for name := range request.Header {
		value := strings.TrimSpace(request.Header.Get(name))
		if !isPublic(name) && !isSetting(name, value) {
			_, token, _ := strings.Cut(value, " ") // as in "Bearer token"
			s = append(s, value, token)
		}
	}
	user := request.URL.User
	if user != nil {
		password, _ := user.Password()
		s = append(s, password, base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	return append(s, redact.Secrets(request.URL.String())...)
}
