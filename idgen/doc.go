// Package idgen mints internal IDs that never repeat: [Snowflake] keys, which sort by time, and the small,
// dense keys of [Segments]. It also counts daily [Serials] and turns them into public [OrderNumbers].
//
// All rest on one durable operation, [store.Marks]. A grant is a range of time or of numbers that a store has
// given to one generator for ever; a mark is the stored end of the last grant. Grants on a key are disjoint,
// and a generator emits rising values inside its own, so no clock, pause or crash can cause a duplicate.
// A store that forgets what it acknowledged can. Four rules keep the rest true:
//
//   - Use a range only after the store says ok.
//   - Never infer success from the mark: a write whose reply was lost is a gap.
//   - Never reload a grant, or hand one back.
//   - Check the bound on the value itself, never on a timer.
//
// Constructors touch no store, and an idle generator runs no goroutine. All are safe for concurrent use.
package idgen
