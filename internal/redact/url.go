package redact

import (
	"slices"
	"strings"
)

var (
	// With these schemes, a user with no password is an account. With any other it is a token.
	accountSchemes = []string{"ssh", "sftp", "scp", "ftp", "ftps", "rsync", "smb", "postgres", "postgresql", "mysql", "mariadb", "mongodb"}
	// With these, a path names a file or an object, and grants no access to it.
	storageSchemes = []string{"file", "s3", "gs", "hdfs", "docker", "oci"}
	// The part of a path that follows one of these is likely to be a token.
	beforeTokens = []string{"hook", "hooks", "webhook", "webhooks", "ping", "push", "heartbeat", "token", "key", "secret"}
	// These are secret in a query, and ordinary elsewhere, as in "exit code=3".
	secretParameters = []string{"code", "sid", "session", "sessionid", "ticket", "otp", "hmac", "hash", "sas", "appid"}
)

// inURLs finds the secrets in the login, path and query of each URL.
func (f *finder) inURLs(p piece) {
	for {
		before, rest, found := p.cut("://")
		if !found {
			return
		}
		scheme := strings.ToLower(trailing(strings.TrimSuffix(before.text, "+srv"), isAlphanumeric))
		// A URL ends where one in its query starts, so no text is read twice.
		address, _, _ := rest.cut("://")
		address = f.inLogin(scheme, address.until(blanks))
		address = address.until(quotes + "<>`\\|)")
		path := address.until("?#")
		if !slices.Contains(storageSchemes, scheme) {
			f.inPath(path)
		}
		f.inQuery(address.after(path))
		p = rest
	}
}

// inLogin finds the secret in a URL's "user:password@", and returns the rest of the URL.
func (f *finder) inLogin(scheme string, address piece) piece {
	authority := address.until(`/"`)
	_, port, hasColon := authority.until("?#,;'`)|&").cut(":")
	// What is no port is a password, which may hold any character unescaped.
	hasPassword := hasColon && !strings.HasPrefix(authority.text, "[") && !isPort(port.text)
	end := strings.LastIndexByte(authority.text, '@')
	if end < 0 && hasPassword {
		end = strings.LastIndexByte(address.text, '@')
	}
	if end < 0 {
		if hasPassword && authority == address.until(`"`) { // a message has cut the URL short
			f.hide(port)
		}
		return address
	}
	login := address.to(end)
	switch {
	case strings.Contains(login.text, ":"):
		f.inUserAndPassword(login, ":")
	case !slices.Contains(accountSchemes, scheme), looksRandom(login.text):
		f.hide(login)
	case strings.Contains(strings.ToUpper(login.text), "%3A"): // the colon was encoded with the password
		f.hide(login)
	}
	return address.from(end + len("@"))
}

// isPort accepts a number, or a variable or a template in its place.
func isPort(text string) bool {
	return consistsOf(strings.TrimRight(text, ":.\\"), isDigit) || strings.IndexAny(text, "${<") == 0 && !strings.Contains(text, "@")
}

// inUserAndPassword hides the password. Many services take a token as the user,
// with a password that is empty or fixed, and then the user is hidden too.
func (f *finder) inUserAndPassword(login piece, separator string) {
	user, password, found := login.cut(separator)
	f.hide(password)
	isFiller := found && (len(password.text) <= 1 || password.text == "x-oauth-basic" || password.text == "api_token")
	if isFiller || looksRandom(user.text) {
		f.hide(user)
	}
}

// inPath finds tokens among the parts of "host/path".
func (f *finder) inPath(path piece) {
	host, rest, _ := path.cut("/")
	if !strings.Contains(host.text, ".") && looksRandom(host.text) { // as in slack://TOKEN/…
		f.hide(host)
	}
	previous := ""
	for rest.text != "" {
		var part piece
		part, rest, _ = rest.cut("/")
		part = part.until(";,")
		if looksRandom(part.text) || slices.Contains(beforeTokens, previous) && mayBeRandom(part.text) {
			f.hide(withoutPunctuation(part))
		}
		previous = part.text
	}
}

// inQuery finds the secrets in a query and a fragment that [finder.inPairs]
// does not know by their names.
func (f *finder) inQuery(query piece) {
	for query.text != "" {
		parameter := query.from(1).until("&#;")
		query = query.after(parameter)
		name, value, found := parameter.cut("=")
		if !found {
			value = name
		}
		if looksRandom(value.text) || found && slices.Contains(secretParameters, strings.ToLower(name.text)) {
			f.hide(withoutPunctuation(value))
		}
	}
}

// withoutPunctuation leaves out what a sentence put after a URL.
func withoutPunctuation(p piece) piece { return p.to(len(strings.TrimRight(p.text, ".,:"))) }
