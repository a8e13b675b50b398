package human

import "regexp"

// Hidden is what [Redact] puts in a secret's place.
const Hidden = "xxxxx"

const (
	secretName   = `[\w-]*(?:pass|pwd|secret|token|key|sig|auth|credential)[\w-]*`
	secretHeader = `(?:cookie|` + secretName + `): *`
	shellWord    = `(?:"[^"]*"|'[^']*'|[^\s&"']+)`
)

// secrets each match a secret between two groups, which are kept.
var secrets = []*regexp.Regexp{
	regexp.MustCompile(`(://[^/\s:@]*:)[^\s/]*(@)`),
	regexp.MustCompile(`(?i)(\b` + secretName + `=)` + shellWord + `()`),
	regexp.MustCompile(`(?i)(["']` + secretHeader + `)[^"']+()`),
	// An argument vector is shown without quotes.
	regexp.MustCompile(`(?i)( (?:-H|--header)[ =]` + secretHeader + `)(?:(?:basic|bearer|token) )?\S+()`),
	regexp.MustCompile(`( --[\w-]*(?:password|passphrase|secret|token|api-?key) +)(?:"[^"]*"|'[^']*'|[^\s-]\S*)()`),
	regexp.MustCompile(`(\bcurl\b[^|;]*? (?:-u ?|--user[ =])["']?[^\s:]*:)[^\s"']+()`),
	regexp.MustCompile(`((?:^|[ (]|bin/)(?:mysql|mariadb)[^|;&]*? -p)` + shellWord + `()`),
}

// Redact hides the secrets that a URL or a command line visibly holds: URL
// passwords, the values of assignments, options and headers with telling names,
// and the passwords that curl and MySQL's programs take.
func Redact(text string) string {
	for _, secret := range secrets {
		text = secret.ReplaceAllString(text, "${1}"+Hidden+"${2}")
	}
	return text
}
