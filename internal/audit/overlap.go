package audit

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/opaqueid/opaqueid/rules"
)

var notLetters = regexp.MustCompile(`[^a-z]`)

// addOverlap lists the things whose low IDs have no kind. Low integers are auto-increment keys, which every
// table counts from 1, so no value need be kept to know that they overlap.
func (r *report) addOverlap(entries []entry, words map[string]bool) {
	byNoun := map[string][]entry{}
	declared := false
	for _, e := range entries {
		declared = declared || e.ids > 0 && !e.guessed
		if e.small && e.guessed {
			byNoun[e.noun()] = append(byNoun[e.noun()], e)
		}
	}
	// Beside declared kinds even one is worth a look: author_id may be a user, whose IDs it would then refuse.
	if len(byNoun) < 2 && !declared {
		return
	}
	for _, noun := range slices.Sorted(maps.Keys(byNoun)) {
		word := routeWord(noun, words)
		for _, e := range byNoun[noun] {
			r.overlap = append(r.overlap, fmt.Sprintf("%s\t%s", noun, e.columns()))
			if word == "" || declared {
				r.suggest(false, "opaqueid.Kind(%q, %q)", "PREFIX", e.kindSelector())
			}
		}
		if word != "" && !slices.ContainsFunc(entries, func(e entry) bool { return e.kind == noun && !e.guessed }) {
			nouns := slices.Compact([]string{singular(word), word})
			r.suggest(true, `opaqueid.Resource(%q, "%s")`, noun, strings.Join(nouns, `", "`))
		}
	}
}

// noun guesses what the entry's IDs are of, in the singular and in letters only.
func (e entry) noun() string {
	rest, name := lastName(e.field)
	noun := rules.Noun(name)
	if noun == "" && !isBareID(name) {
		noun = name
	}
	if _, parent := lastName(rest); noun == "" && strings.HasPrefix(rest, "$") && !envelope.MatchString(parent) {
		noun = parent
	}
	if noun == "" || envelope.MatchString(noun) {
		for _, segment := range strings.Split(e.route, "/")[1:] {
			if segment == ":"+name && rest+":" == rules.Path.Root() {
				break
			} else if segment != "" && !strings.ContainsAny(segment, ":*") {
				noun = segment
			}
		}
	}
	return letters(singular(noun))
}

// kindSelector is selector for a field that is an ID already, where the name id alone would say too much.
func (e entry) kindSelector() string {
	if _, name := lastName(e.field); isBareID(name) {
		return strings.TrimSpace(e.route + " " + rules.Nameable(e.field))
	}
	return e.selector()
}

func isBareID(name string) bool {
	return slices.Contains([]string{"id", "ids", "id_str", "ids_str"}, strings.ToLower(name))
}

func letters(word string) string { return notLetters.ReplaceAllString(strings.ToLower(word), "") }

// routeWord returns the segment by which routes know a noun, the plural if there are both; "" if none does.
func routeWord(noun string, words map[string]bool) (found string) {
	for word := range words {
		if noun != "" && letters(singular(word)) == noun && (len(word) > len(found) || len(word) == len(found) && word < found) {
			found = word
		}
	}
	return found
}

func singular(word string) string {
	for _, ending := range [][2]string{{"ies", "y"}, {"sses", "ss"}, {"xes", "x"}, {"ches", "ch"}, {"ss", "ss"}, {"us", "us"}, {"s", ""}} {
		if stem, ok := strings.CutSuffix(word, ending[0]); ok {
			return stem + ending[1]
		}
	}
	return word
}
