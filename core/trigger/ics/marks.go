package ics

import (
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/internal/lazy"
)

// The format has no word for a working day or an observance, so each publisher has its own.

const appleSpecialDay = "X-APPLE-SPECIAL-DAY"

// workdayWords are what Chinese, Russian, Ukrainian, Hungarian, Vietnamese and
// English feeds call a day that is worked.
const workdayWords = `补班|補班|(?:[补補]行|调休|調休)?上班日?|(?:调休|調休)?工作日|` +
	`рабоч(?:ий день|ий выходной|ая суббота|ее воскресенье)|(?:сокращ[её]нный|предпраздничный|короткий)(?: рабочий)? день|` +
	`робоч(?:ий день|а субота)|munkanap|làm bù|working (?:saturday|sunday|weekend)|` +
	`(?:make[- ]?up|compensat\pL+|special|adjusted|alternate|additional|extra|transferred|weekend) work(?:ing)?[- ]?day`

var (
	// workdayTitle finds those words, or the shortest marks where they stand apart.
	workdayTitle = lazy.Regexp(`(?i)(?:^|[^\p{Latin}\p{Cyrillic}-])(?:` + workdayWords + `)|` +
		`(?:^|[(（\[【「:：]|\s-)\s*(?:班|work(?:ing)?[- ]?day)\s*(?:$|[)）\]】」:：]|(?:for|on|in lieu)\b)|^班\s|\s班$`)
	// A description may mention the working days of the holiday that it is about, so it must say no more.
	workdayDescription = lazy.Regexp(`(?i)^\PL*(?:` + workdayWords + `|work(?:ing)?[- ]?day)\PL*$`)
	dayOffTitle        = lazy.Regexp(`(?i)放假|(?:不|不用|停止)上班|非工作日|не рабоч|^выходной|^day off`)
	dayOffMark         = lazy.Regexp(`[(（\[【「]休[)）\]】」]`)

	observanceTitle = lazy.Regexp(`(?i)not an? (?:public |bank )?holiday|[(\[]observance[)\]]`)
	// In every language, Google's second line says how to hide observances in its settings.
	observanceDescription = lazy.Regexp(`(?i)^(?:observance(?: in .*)?|gedenktag|celebración|기념일|祭日)(?:\n|$)|` +
		`^.*\n.*google.*[\pZ\]」”]>\pZ`)
	observanceCategory = lazy.Regexp(`(?i)^observances?$`)
)

func (e event) categories() (names []string) {
	for _, property := range e.GetProperties("CATEGORIES") {
		for name := range strings.SplitSeq(property.Value, ",") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

// isMarkedOff reports whether the event is marked as a day off, as in Apple's
// calendar for China. In a calendar that has such marks, the other events are observances.
func (e event) isMarkedOff() bool {
	return e.value(appleSpecialDay) == "WORK-HOLIDAY" || dayOffMark().MatchString(e.value("SUMMARY"))
}

func (e event) isWorkday() bool {
	title := e.value("SUMMARY")
	switch {
	case e.value(appleSpecialDay) == "ALTERNATE-WORKDAY":
		return true
	case e.isMarkedOff() || dayOffTitle().MatchString(title):
		return false
	}
	return workdayTitle().MatchString(title) || workdayDescription().MatchString(e.value("DESCRIPTION")) ||
		slices.ContainsFunc(e.categories(), workdayTitle().MatchString)
}

func (e event) isObservance() bool {
	return observanceTitle().MatchString(e.value("SUMMARY")) || observanceDescription().MatchString(e.value("DESCRIPTION")) ||
		slices.ContainsFunc(e.categories(), observanceCategory().MatchString)
}

// takesADay also holds for a working day that is given with its office hours.
func (e event) takesADay() bool { return e.isAllDay() || e.isWorkday() }
