package shell

import (
	"cmp"
	"fmt"
	"mime"
	"mime/quotedprintable"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/lazy"
	"github.com/belfry-scheduler/belfry/internal/printable"
	"github.com/belfry-scheduler/belfry/internal/redact"
)

// maxMailLine is the longest line that RFC 5322 allows, in bytes.
const maxMailLine = 998

// A mailMessage is what sendmail is given.
type mailMessage struct {
	sender string // for the envelope; empty leaves it to sendmail
	text   string
}

// senderAddress finds the address in "a@b" or "Name <a@b>". It cannot start as an option does.
var senderAddress = lazy.Regexp(`^(?:[^<>]*<)?([\pL\pN_][^\s\pC<>]*)>?$`)

// composeMail writes the mail for a run, as the variables that cronie knows direct.
func composeMail(x *job.Execution, output *job.Output, failure error) (message mailMessage) {
	command := x.Job.Command
	owner := cmp.Or(command.User, ownAccount().name)
	from := expandAddress(command.Env["MAILFROM"], command.Env, owner)
	if match := senderAddress().FindStringSubmatch(from); match != nil {
		message.sender = match[1]
	} else {
		from = owner
	}
	host, _ := os.Hostname()
	subject := fmt.Sprintf("belfry <%s@%s> %.100s", owner, host, x.Job.Key)
	if failure != nil {
		subject += fmt.Sprintf(": %.60s", redact.Text(failure.Error()))
	}
	contentType := cmp.Or(command.Env["CONTENT_TYPE"], "text/plain; charset=utf-8")
	body, encoding := encodeBody(mailBody(output), contentType, cmp.Or(command.Env["CONTENT_TRANSFER_ENCODING"], "8bit"))

	message.text = mailHeader("From", from) +
		mailHeader("To", cmp.Or(expandAddress(command.Mail.To, command.Env, owner), owner)) +
		mailHeader("Subject", mime.BEncoding.Encode("utf-8", printable.Line(subject))) +
		mailHeader("Date", time.Now().Format(time.RFC1123Z)) +
		mailHeader("Auto-Submitted", "auto-generated") +
		mailHeader("MIME-Version", "1.0") +
		mailHeader("Content-Type", contentType) +
		mailHeader("Content-Transfer-Encoding", encoding) +
		"\n" + body
	return message
}

// expandAddress replaces $NAME and ${NAME} with the command's own variables. The
// scheduler's are left out, as they may be secrets.
func expandAddress(address string, env map[string]string, owner string) string {
	return strings.TrimSpace(os.Expand(address, func(name string) string {
		if name == "USER" || name == "LOGNAME" {
			return cmp.Or(env[name], owner)
		}
		return env[name]
	}))
}

var foldHeader = strings.NewReplacer(", ", ",\n ", ",", ",\n ", "?= ", "?=\n ")

// mailHeader returns one header, folded between addresses or encoded words if it is too long.
func mailHeader(name, value string) string {
	line := name + ": " + printable.Line(value)
	if len(line) > maxMailLine {
		line = foldHeader.Replace(line)
	}
	return line + "\n"
}

// mailBody returns the output without carriage returns, which mail has only at the
// ends of lines, where sendmail puts them.
func mailBody(output *job.Output) string {
	var body strings.Builder
	for offset := int64(0); offset < output.Total; {
		chunk := output.From(offset)
		if chunk.Skipped > 0 {
			fmt.Fprintf(&body, "\n[%s left out]\n", humanize.IBytes(uint64(chunk.Skipped)))
		}
		body.Write(chunk.Data)
		offset = chunk.Next
	}
	return strings.ReplaceAll(body.String(), "\r", "")
}

// mayEncode matches the encodings that leave text as it is.
var mayEncode = lazy.Regexp(`(?i)^\s*(?:7bit|8bit|binary)\s*$`)

// composite matches the types that MIME forbids to encode.
var composite = lazy.Regexp(`(?i)^\s*(?:multipart|message)/`)

// encodeBody returns a body that mail can carry, and its encoding. One with a NUL or
// too long a line becomes quoted-printable if it may; otherwise its lines are broken.
func encodeBody(body, contentType, encoding string) (encoded, as string) {
	var broken strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(body, "\x00", "")) {
		for len(strings.TrimSuffix(line, "\n")) > maxMailLine {
			broken.WriteString(line[:maxMailLine] + "\n")
			line = line[maxMailLine:]
		}
		broken.WriteString(line)
	}
	if broken.String() == body || !mayEncode().MatchString(encoding) || composite().MatchString(contentType) {
		return broken.String(), encoding
	}
	var quoted strings.Builder
	w := quotedprintable.NewWriter(&quoted)
	_, _ = w.Write([]byte(body)) // a Builder does not fail
	_ = w.Close()
	return strings.ReplaceAll(quoted.String(), "\r", ""), "quoted-printable"
}
