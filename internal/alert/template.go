package alert

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/internal/lazy"
	"github.com/belfry-scheduler/belfry/internal/suggest"
)

// A template is a request's body, in which {{name}} stands for that field of the JSON alert.
type template string

// placeholder also takes the spelling of Go's templates, {{.Name}}.
var placeholder = lazy.Regexp(`\{\{\s*\.?([^{}]*?)\s*\}\}`)

// fieldNames has the JSON name of each of a report's fields, by [looseName].
var fieldNames = func() map[string]string {
	names := map[string]string{}
	for field := range reflect.TypeFor[report]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" {
			names[looseName(name)] = name
		}
	}
	return names
}()

func looseName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// CheckBody reports what is wrong with an alert's body, given its headers.
func CheckBody(body string, headers map[string]string) error {
	p := payload{headers: canonical(headers)}
	return template(body).write(&p, &report{})
}

func canonical(headers map[string]string) map[string]string {
	own := map[string]string{}
	for name, value := range headers {
		own[http.CanonicalHeaderKey(name)] = value
	}
	return own
}

// defaultType is JSON for an object or an array, and otherwise plain text.
func (t template) defaultType() string {
	bare := strings.TrimSpace(placeholder().ReplaceAllString(string(t), "0"))
	if strings.HasPrefix(bare, "{") || strings.HasPrefix(bare, "[") && strings.HasSuffix(bare, "]") {
		return "application/json"
	}
	return "text/plain; charset=utf-8"
}

func (t template) write(p *payload, r *report) error {
	p.header("Content-Type", t.defaultType())
	p.header("Idempotency-Key", r.ID)
	contentType := strings.ToLower(p.headers["Content-Type"])
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(encode(r), &fields) // it is an object

	var body strings.Builder
	copied, inString := 0, false
	for _, at := range placeholder().FindAllStringSubmatchIndex(string(t), -1) {
		before, typed := string(t[copied:at[0]]), string(t[at[2]:at[3]])
		name := fieldNames[looseName(typed)]
		if name == "" {
			return fmt.Errorf("body: an alert has no field %q%s", typed, suggest.DidYouMean(typed, slices.Sorted(maps.Values(fieldNames))))
		}
		inString = inString != togglesString(before)
		body.WriteString(before + escape(fields[name], contentType, inString))
		copied = at[1]
	}
	p.body = body.String() + string(t[copied:])
	if strings.Contains(contentType, "json") && !json.Valid([]byte(p.body)) {
		return errors.New("body is not valid JSON: mend it, or give another Content-Type in headers")
	}
	return nil
}

var jsonEscapes = strings.NewReplacer(`\\`, "", `\"`, "")

// togglesString reports whether a piece of JSON opens or closes a string.
func togglesString(piece string) bool { return strings.Count(jsonEscapes.Replace(piece), `"`)%2 == 1 }

// escape writes a field, which is nil if it does not apply. In JSON, one that is not within a string is a whole value.
func escape(field json.RawMessage, contentType string, inString bool) string {
	text := asText(field)
	isJSON := strings.Contains(contentType, "json")
	switch {
	case isJSON && inString:
		quoted := encode(&text)
		return string(quoted[1 : len(quoted)-1])
	case isJSON && field == nil:
		return "null"
	case isJSON:
		return string(field)
	case strings.Contains(contentType, "x-www-form-urlencoded"):
		return url.QueryEscape(text)
	case strings.Contains(contentType, "xml"), strings.Contains(contentType, "html"):
		return html.EscapeString(text)
	}
	return text
}

// asText returns a string's own text, a list's items with commas, and a number as it is written.
func asText(field json.RawMessage) string {
	var text string
	if json.Unmarshal(field, &text) == nil {
		return text
	}
	var list []string
	if json.Unmarshal(field, &list) == nil {
		return strings.Join(list, ", ")
	}
	return string(field)
}
