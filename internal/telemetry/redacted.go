package telemetry

import (
	"context"
	"log/slog"

	"github.com/belfry-scheduler/belfry/internal/redact"
)

// Redacted returns a logger that hides the secrets in every message, text and error
// before it passes them on.
func Redacted(logger *slog.Logger) *slog.Logger { return slog.New(redacting{logger.Handler()}) }

type redacting struct{ slog.Handler }

func (h redacting) Handle(ctx context.Context, given slog.Record) error {
	record := slog.NewRecord(given.Time, given.Level, redact.Text(given.Message), given.PC)
	for attr := range given.Attrs {
		record.AddAttrs(hideSecrets(attr))
	}
	return h.Handler.Handle(ctx, record)
}

func (h redacting) WithAttrs(attrs []slog.Attr) slog.Handler {
	return redacting{h.Handler.WithAttrs(hideSecretsInAll(attrs))}
}

func (h redacting) WithGroup(name string) slog.Handler { return redacting{h.Handler.WithGroup(name)} }

func hideSecrets(attr slog.Attr) slog.Attr {
	switch value := attr.Value.Resolve().Any().(type) {
	case string:
		return slog.String(attr.Key, redact.Text(value))
	case error:
		return slog.String(attr.Key, redact.Text(value.Error()))
	case []slog.Attr:
		return slog.GroupAttrs(attr.Key, hideSecretsInAll(value)...)
	}
	return attr
}

func hideSecretsInAll(given []slog.Attr) []slog.Attr {
	attrs := make([]slog.Attr, len(given))
	for i, attr := range given {
		attrs[i] = hideSecrets(attr)
	}
	return attrs
}
