package alert

import (
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
)

// gatherTime is how long a report about a shared cause waits for more jobs to join it.
const gatherTime = time.Second

// causeFault is the cause while the journal cannot be written.
const causeFault = "fault"

type incidentKey struct {
	Receiver receiverID `json:"receiver"`
	Cause    string     `json:"cause"`
}

// An incident is one cause, such as a full pool, as one receiver hears of it for
// all its jobs together. It is over when it holds up no job any more. Its JSON is stored.
type incident struct {
	stream
	Key       incidentKey `json:"key"`
	Recovered *report     `json:"recovered,omitzero"` // the jobs that have recovered so far

	heldUp map[job.Key]bool // stored with each job, so that no record grows with them
}

// A membership says that an incident holds a job up, and what the job wants its receiver to hear.
type membership struct {
	incidentKey
	On filter `json:"on,omitempty"`
}

func (d *dispatcher) addIncident(in *incident) {
	in.incident, in.heldUp = in, map[job.Key]bool{}
	d.incidents[in.Key] = in
}

func (d *dispatcher) removeIncident(in *incident) {
	if d.incidents[in.Key] == in {
		delete(d.incidents, in.Key)
	}
}

func (d *dispatcher) incidentOf(cause string, key job.Key, to *receiver, place int) *incident {
	id := incidentKey{to.id(), cause}
	if d.incidents[id] == nil {
		d.addIncident(&incident{Key: id, stream: stream{To: *to, Job: key, Place: place}})
	}
	return d.incidents[id]
}

// joinIncidents reports that an event's cause holds up its job.
func (d *dispatcher) joinIncidents(kind job.Trouble, e *event.Event, receivers []receiver) {
	for place, to := range receivers {
		if !to.On.wants(kind) && !to.On.onlyRecovery() {
			continue
		}
		in := d.incidentOf(e.Cause, e.Job, &to, place)
		if !in.heldUp[e.Job] {
			in.heldUp[e.Job] = true
			j := d.stateOf(e.Job)
			j.HeldUpBy = append(j.HeldUpBy, membership{in.Key, to.On})
			d.markJob(e.Job)
		}
		if in.Recovery != nil { // it is not over after all
			in.Recovered = in.Recovery
		}
		in.noteTrouble(newSharedReport(kind, e, e.Cause), to.On)
		d.schedule(&in.stream)
	}
}

// recoverFromIncidents counts a job among the recovered of all that held it up,
// unless a receiver is to hear of this job's recovery anyway.
func (d *dispatcher) recoverFromIncidents(e *event.Event) {
	j := d.jobs[e.Job]
	if j == nil {
		return
	}
	for _, m := range j.HeldUpBy {
		in, own := d.incidents[m.incidentKey], j.streamTo(m.Receiver)
		if in != nil && m.On.wants(job.OnRecovered) && (own == nil || !own.troubled()) {
			in.Recovered = merge(in.Recovered, newSharedReport(job.OnRecovered, e, m.Cause))
			d.markStream(&in.stream)
		}
	}
	d.leaveIncidents(e.Job)
}

// leaveIncidents notes that nothing holds a job up, and ends the incidents that it was the last of.
func (d *dispatcher) leaveIncidents(key job.Key) {
	j := d.jobs[key]
	if j == nil {
		return
	}
	for _, m := range j.HeldUpBy {
		in := d.incidents[m.incidentKey]
		if in != nil {
			d.leave(in, key)
		}
	}
	j.HeldUpBy = nil
	d.markJob(key)
	d.removeJobIfEmpty(key)
}

func (d *dispatcher) leave(in *incident, key job.Key) {
	delete(in.heldUp, key)
	if len(in.heldUp) > 0 {
		return
	}
	if in.Recovered == nil {
		in.skipRecovery()
	} else {
		in.addRecovery(in.Recovered)
		in.Recovered = nil
	}
	d.schedule(&in.stream)
}

// observeFault reports that the journal cannot be written, or that it can again.
func (d *dispatcher) observeFault(e *event.Event) {
	d.faulty = e.Text != ""
	if d.faulty {
		d.beginFault(e, d.outbox.Jobs())
	} else {
		d.endFault(e)
	}
}

// beginFault tells those of the jobs' receivers that do not know of a fault already.
func (d *dispatcher) beginFault(e *event.Event, jobs map[job.Key]*job.Job) {
	for _, u := range usesOf(jobs) {
		if u.to.Ping || !u.to.On.wants(job.OnFault) {
			continue
		}
		in := d.incidentOf(causeFault, u.job, &u.to, u.place)
		if !in.troubled() || in.Recovery != nil {
			in.addTrouble(newReport(job.OnFault, e))
			d.schedule(&in.stream)
		}
	}
}

func (d *dispatcher) endFault(e *event.Event) {
	for key, in := range d.incidents {
		if key.Cause == causeFault && in.Recovery == nil {
			in.noteRecovery(newReport(job.OnRecovered, e), in.To.On)
			d.schedule(&in.stream)
		}
	}
}
