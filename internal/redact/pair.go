package redact

import (
	"strings"

	"github.com/belfry-scheduler/belfry/internal/lazy"
)

// inPairs finds the values that are given a secret's name, with = or with a colon.
func (f *finder) inPairs(p piece) {
	for {
		i := strings.IndexAny(p.text, "=:")
		if i < 0 {
			return
		}
		before, rest := p.text[:i], p.from(i+1)
		var secret piece
		if p.text[i] == '=' {
			secret = assignedSecret(before, rest)
		} else {
			secret = labelledSecret(before, rest)
		}
		f.hide(secret)
		p = rest
		if secret.text != "" {
			p = rest.after(secret)
		}
	}
}

// sortField matches the value of "sort --key".
var sortField = lazy.Regexp(`^\d\d?[a-z]*([.,]\d\d?[a-z]*)*$`)

// isSecretAssignment reports whether NAME=VALUE sets a secret.
func isSecretAssignment(name, value string) bool {
	if name == "--key" && sortField().MatchString(value) {
		return false
	}
	return isSecretName(name) && !isSwitch(value)
}

// assignedSecret returns the secret that follows an equals sign, if there is one:
// in an environment, an option, a query, a form or a connection string.
func assignedSecret(before string, rest piece) piece {
	if strings.HasSuffix(before, " ") && strings.HasPrefix(rest.text, " ") {
		before, rest = strings.TrimRight(before, " "), rest.skip(" ")
	}
	before = strings.TrimSuffix(before, "]") // user[password]=
	name := trailing(before, isNamePart)
	if !isSecretName(name) {
		return piece{}
	}
	value, _, isQuoted := rest.enclosed()
	switch {
	case isQuoted:
	case strings.HasPrefix(rest.text, "{ "): // a TOML table, whose keys speak for themselves
		return piece{}
	case strings.HasPrefix(rest.text, "{"): // ODBC's quotes
		value = rest.to(min(len(rest.until("}").text)+1, len(rest.text)))
	case hasAnySuffix(strings.ToLower(before), []string{";password", ";pwd"}): // it may hold spaces
		value = bare(rest, ";\n")
	default:
		value = bare(rest, blanks+"&;")
	}
	if !isSecretAssignment(name, value.text) {
		return piece{}
	}
	return value
}

// bare returns an unquoted value, which ends at one of the given characters or
// with the string that it is in.
func bare(p piece, ends string) piece {
	value := p.until(ends + quotes)
	return value.to(len(strings.TrimSuffix(value.text, `\`)))
}

// labelledSecret returns the secret that follows a colon, if there is one. A
// message is full of colons ("job refresh-token: failed"), so a name is not enough.
func labelledSecret(before string, rest piece) piece {
	unquoted := strings.TrimRight(before, quotes+`\ `)
	name := trailing(unquoted, isNamePart)
	if !isSecretName(name) {
		return piece{}
	}
	lead := strings.TrimSuffix(unquoted, name)
	isSpaced := strings.HasPrefix(rest.text, " ")
	rest = rest.skip(" \t")
	opensField := hasAnySuffix(strings.TrimRight(lead, blanks+quotes+`\`), []string{"{", ","})
	nameIsQuoted := unquoted != before
	isQuoted := strings.IndexAny(strings.TrimPrefix(rest.until(":").text, `\`), quotes) == 0
	switch {
	case isQuoted && (opensField || !nameIsQuoted && isLabel(lead, name)):
		_, inside, _ := rest.enclosed()
		return inside
	case opensField && nameIsQuoted:
		return scalar(rest)
	case nameIsQuoted:
		return piece{}
	case hasAnySuffix(lead, []string{`"`, "'"}) && (isSpaced || isLabel(lead, name)): // 'Api-Key: a b'
		return bare(rest, "\n")
	case isLabel(lead, name):
		return credentials(rest)
	}
	// The value ends at the next colon, so that no text is read twice.
	value := rest.until(blanks + quotes + ",;:")
	if mayBeRandom(value.text) {
		return value
	}
	return piece{}
}

// scalar returns an unquoted JSON value, or all of a list of them.
func scalar(p piece) piece {
	if strings.HasPrefix(p.text, "[") {
		return p.from(1).until("]")
	}
	value := p.until(blanks + ",{}")
	if isSwitch(value.text) {
		return piece{}
	}
	return value
}

// isLabel reports whether a secret's name, unquoted and before a colon, is surely
// a header or a setting and not a word in a sentence.
func isLabel(lead, name string) bool {
	name = strings.ToLower(name)
	return name == "password" || name == "cookie" || strings.HasSuffix(name, "authorization") || strings.HasPrefix(name, "x-") ||
		hasAnySuffix(lead, []string{"-H ", "--header ", "--header="})
}

// credentials returns an unquoted header's value: one word, or a scheme and a word.
func credentials(p piece) piece {
	first := bare(p, blanks)
	switch strings.ToLower(first.text) {
	case "basic", "bearer", "token", "bot", "apikey":
		second := bare(p.after(first).skip(" "), blanks)
		return p.to(second.start + len(second.text) - p.start)
	}
	return first
}
