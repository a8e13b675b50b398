package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/internal/lazy"
)

// A pattern matches a secret as its only group.
type pattern struct {
	// hints are in lower case, and every match holds one. Most text holds none,
	// and a search for them costs far less than the expression.
	hints []string
	match func() *regexp.Regexp
}

func newPattern(hints, expression string) pattern {
	return pattern{strings.Fields(hints), lazy.Regexp(expression)}
}

const (
	pathPart = `([\w~%:@+=-]*[\w=-])`
	pathRest = `([\w~%@+=/-]+)`
)

var patterns = []pattern{
	// Services whose URLs are credentials, whatever they look like. They are
	// often typed with no scheme.
	newPattern("hooks.", `(?i)\bhooks\.(?:slack|slack-gov|zapier)\.com/\w+/`+pathRest),
	newPattern("discord", `(?i)\bdiscord(?:app)?\.com/api/(?:v\d+/)?webhooks/`+pathRest),
	newPattern(".office", `(?i)\.office(?:365)?\.com/webhook\w*/`+pathRest),
	newPattern("/bot", `/bot(\d+(?::|%3[Aa])[\w-]+)`), // Telegram
	newPattern("hc-ping.com hchk.io nosnch.in ntfy.sh cronitor.link",
		`(?i)\b(?:hc-ping\.com|hchk\.io|nosnch\.in|ntfy\.sh|cronitor\.link(?:/p)?)/`+pathPart),
	newPattern("ifttt.com", `/with/key/`+pathPart),
	newPattern("code=", `(?i)[?&]code=([^\s&#;"'\\]+)`),

	// The password of a URL that is itself percent-encoded, as in another's query.
	newPattern("%3a%2f%2f", `(?i)%3A%2F%2F(?:[\w.~+-]|%25|%40)*?%3A([^\s"'&/]+)%40`),

	// Tokens that say what they are.
	newPattern("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xox _live_ _test_ hvs.",
		`\b((?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k_live_|[sr]k_test_|hvs\.)[\w-]{10,})`),
	newPattern("sk- aiza", `(?:^|[^\w/-])((?:sk-|AIza)[\w-]{30,})`),
	newPattern("eyj", `\b(eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)`), // JWT
	newPattern("bearer", `\b[Bb]earer +([\w.~+/=-]*[\d_][\w.~+/=-]*)`),
	newPattern("private", `-----BEGIN [A-Z ]*PRIVATE KEY-----([^-]+)`),

	// Passwords in other languages: SQL, XML, Go's MySQL driver, OpenSSL.
	newPattern("password identified", `(?i)(?:\bpassword|\bidentified(?: with \w+)? by) +'([^']+)'`),
	newPattern("</", `(?i)<[\w:-]*(?:password|secret|token|api_?key)>([^<]+)</`),
	newPattern("@tcp( @unix(", `\w:([^\s"']+?)@(?:tcp|unix)\(`),
	newPattern("pass:", `-pass\w* +["']?pass:([^\s"']+)`),
}

// inPatterns finds the secrets that have a known shape.
func (f *finder) inPatterns(p piece) {
	lower := strings.ToLower(p.text)
	for _, pattern := range patterns {
		if !slices.ContainsFunc(pattern.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			continue
		}
		for _, at := range pattern.match().FindAllStringSubmatchIndex(p.text, -1) {
			f.hide(p.to(at[3]).from(at[2]))
		}
	}
}
