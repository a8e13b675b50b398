// Package quartzxml reads the job files of Quartz (formats 1.x, 1.8 and 2.0) and
// of Quartz.NET. What cannot behave as it did there comes in paused and is listed.
package quartzxml

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/belfry-scheduler/belfry/internal/jobfile/model"
)

type reader struct {
	*model.Draft
	doc     *document
	classes []string // of the draft's jobs
	mapping map[string]string
	said    map[string]bool // the differences so far
}

// Read fills the draft from Quartz XML.
func Read(d *model.Draft, data []byte) {
	r := &reader{Draft: d, doc: newDocument(data), mapping: mappingOf(d.Options), said: map[string]bool{}}
	d.Expect(bytes.Count(data, []byte("<job>")), bytes.Count(data, []byte("<trigger>")))
	for root := r.doc.next(); root != nil && !r.Full(); root = r.doc.next() {
		if root.name != "job-scheduling-data" && root.name != "quartz" {
			r.Errorf(root.line, "not Quartz XML: the root is <%s>, not <job-scheduling-data> or <quartz>", root.name)
			return
		}
		r.container(root)
	}
	switch {
	case r.Full():
	case !errors.Is(r.doc.err, io.EOF):
		r.Errorf(r.doc.line(), "%v", r.doc.err)
	case len(bytes.TrimSpace(r.doc.text)) > 0 && len(r.Jobs) == 0:
		r.Errorf(0, "not Quartz XML: it has text outside any element")
	default:
		r.link()
	}
}

var topLevel = []string{"schedule", "job", "trigger", "calendar", "pre-processing-commands", "processing-directives"}

// container reads the content of the root or of a schedule.
func (r *reader) container(parent *element) {
	for e := r.doc.next(); e != nil && !r.Full(); e = r.doc.next() {
		if e.name == "schedule" {
			r.container(e)
			continue
		}
		if r.doc.finish(e); r.doc.err != nil {
			return
		}
		switch e.name {
		case "job":
			r.job(e)
		case "trigger":
			r.triggers(e, "")
		case "calendar":
			r.differs("a <calendar> is a Java class, so it is not read; define one of its name in a job file")
		case "job-listener", "trigger-listener":
			r.differs("listeners are Java classes, so they are left out; notify in a job file reports trouble")
		case "pre-processing-commands":
			r.differs("delete commands are not run: a reload removes what this file no longer defines, and nothing else")
		case "processing-directives":
			r.differs("processing directives are not followed: a reload always updates what this file defines")
		default:
			r.unknown(e, parent, topLevel)
		}
	}
}

// differs records a difference, once.
func (r *reader) differs(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !r.said[text] {
		r.said[text] = true
		r.Differs("%s", text)
	}
}
