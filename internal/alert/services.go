package alert

import (
	"mime"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/lazy"
)

// What each service takes in one message.
const (
	slackChars      = 4000   // its advice; it cuts at 40,000
	discordChars    = 2000   // of the content
	teamsBytes      = 28_000 // of the request
	googleChatChars = 4000   // which stay under its 32,000 bytes, however they are escaped
	ntfyBytes       = 4096   // a longer message becomes an attachment
	ntfyTitleChars  = 120    // which stay under its 1 KB, however they are encoded
)

func inBytes(text string) int { return len(text) }

// inChars counts as JavaScript does, which is never less than any other way.
func inChars(text string) int { return len(utf16.Encode([]rune(text))) }

// zeroWidth, which cannot be seen, breaks a sequence that a service would act on and has no escape for.
const zeroWidth = "\u200b"

var mention = lazy.Regexp(`\B@\b`)

// withoutMentions breaks "@here" and "@name", and leaves a mail address as it is.
func withoutMentions(text string) string { return mention().ReplaceAllString(text, "@"+zeroWidth) }

// codeBlock returns text in a block that nothing in it can end.
func codeBlock(text string) string {
	return "```\n" + strings.ReplaceAll(text, "`", "`"+zeroWidth) + "\n```"
}

// An object is a JSON object.
type object = map[string]any

func (p *payload) setObject(o object) { p.setJSON(string(encode(&o))) }

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func writeSlack(p *payload, r *report) error {
	text := fit(r, slackChars, inChars, func(m message) string { return withoutMentions(slackEscapes.Replace(m.String())) })
	p.setObject(object{"text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false})
	return nil
}

var discordMarkup = lazy.Regexp("[\\\\*_~`<\\[\\]|]")

func writeDiscord(p *payload, r *report) error {
	const suppressEmbeds = 1 << 2
	content := fit(r, discordChars, inChars, func(m message) string {
		text := discordMarkup().ReplaceAllString(strings.Join(m.lines, "\n"), `\$0`)
		if m.output != "" {
			text += "\n" + codeBlock(m.output)
		}
		return withoutMentions(text)
	})
	p.setObject(object{"content": content, "allowed_mentions": object{"parse": []string{}}, "flags": suppressEmbeds})
	p.query("wait", "true") // or a message that is not saved passes for a success
	p.header("User-Agent", "DiscordBot (https://github.com/belfry-scheduler/belfry, 1)")
	return nil
}

// writeTeams sends an Adaptive Card. Unlike a TextBlock, a TextRun has no Markdown.
func writeTeams(p *payload, r *report) error {
	block := func(run object) object {
		run["type"] = "TextRun"
		return object{"type": "RichTextBlock", "inlines": []object{run}}
	}
	p.setJSON(fit(r, teamsBytes, inBytes, func(m message) string {
		blocks := []object{block(object{"text": m.lines[0], "weight": "Bolder"})}
		for _, line := range m.lines[1:] {
			blocks = append(blocks, block(object{"text": line}))
		}
		if m.output != "" {
			blocks = append(blocks, block(object{"text": m.output, "fontType": "Monospace"}))
		}
		card := object{"$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.2", "body": blocks}
		attachment := object{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": nil, "content": card}
		return string(encode(&object{"type": "message", "attachments": []object{attachment}}))
	}))
	return nil
}

var teamsError = lazy.Regexp(`Microsoft Teams endpoint returned HTTP error (\d{3})`)

// teamsStatus reads a connector's answer, which is 200 whatever Teams made of the message.
func teamsStatus(body string) (code int) {
	match := teamsError().FindStringSubmatch(body)
	if match != nil {
		code, _ = strconv.Atoi(match[1]) // it is three digits
	}
	return code
}

// writeGoogleChat sends one code block, as Chat's markup has no escapes. Its mentions and links begin with "<".
func writeGoogleChat(p *payload, r *report) error {
	text := fit(r, googleChatChars, inChars, func(m message) string {
		return codeBlock(withoutMentions(strings.ReplaceAll(m.String(), "<", "<"+zeroWidth)))
	})
	p.setObject(object{"text": text})
	return nil
}

func writeNtfy(p *payload, r *report) error {
	p.body = fit(r, ntfyBytes-1, inBytes, message.String)
	p.header("Content-Type", "text/plain; charset=utf-8")
	priority := "high"
	if r.Event == job.OnRecovered || r.Event == onTest {
		priority = "default"
	}
	for name, value := range map[string]string{"Title": mime.BEncoding.Encode("UTF-8", clip(r.title(), ntfyTitleChars)), "Priority": priority} {
		if p.headers["X-"+name] == "" && !p.url.Query().Has(strings.ToLower(name)) { // the user's other ways to say it
			p.header(name, value)
		}
	}
	return nil
}
