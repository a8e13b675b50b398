package store

import (
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
)

// feedReminder is the time between announcements of the feeds that need renewing.
const feedReminder = 24 * time.Hour

// FeedNotices says, a line for each, which of the calendars' feeds need renewing.
func (v *View) FeedNotices() []string { return v.store.calendars.feedNotices(v.now) }

func (c *calendars) feedNotices(now series.Instant) (notices []string) {
	for def := range c.definitions() {
		for _, feed := range def.Feeds {
			if notice := feed.Notice(def.Name, now.Time()); notice != "" {
				notices = append(notices, notice)
			}
		}
	}
	slices.Sort(notices)
	return notices
}

// announceFeeds publishes the notices once a day, for the log of a scheduler that nobody watches.
func (s *Store) announceFeeds(now series.Instant) {
	if now.Sub(s.calendars.announced).Abs() < feedReminder {
		return
	}
	s.calendars.announced = now
	for _, notice := range s.calendars.feedNotices(now) {
		s.events.Publish(func() event.Event { return event.Event{Kind: event.Notice, Time: now.Time(), Text: notice} })
	}
}
