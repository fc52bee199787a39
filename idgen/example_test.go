package idgen_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/opaqueid/opaqueid/idgen"
	"github.com/opaqueid/opaqueid/store"
)

// exampleStore stands for store.NewDir(store.DefaultDir()), or a store on a server.
func exampleStore() (marks store.Marks, remove func()) {
	path, err := os.MkdirTemp("", "idgen")
	check(err)
	return store.NewDir(path), func() { check(os.RemoveAll(path)) }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleSnowflake() {
	marks, remove := exampleStore()
	defer remove()

	ids, err := idgen.NewSnowflake(idgen.SnowflakeConfig{Store: marks})
	check(err)
	defer ids.Close()

	first, err := ids.NewID(context.Background())
	check(err)
	second, err := ids.NewID(context.Background())
	check(err)
	fmt.Println(first < second)
	// Output: true
}

func ExampleLayout_Split() {
	parts, err := idgen.DefaultLayout().Split(1543265701927041024)
	check(err)
	fmt.Println(parts.Time, parts.Worker)
	// Output: 2022-07-02 16:09:50.486 +0000 UTC 635
}

func ExampleLayout_IDRange() {
	day := time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)
	first, last, err := idgen.DefaultLayout().IDRange(day, day.AddDate(0, 0, 1))
	check(err)
	fmt.Println("WHERE id BETWEEN", first, "AND", last)
	// Output: WHERE id BETWEEN 2139149672248246272 AND 2139512060113846271
}

func ExampleStatefulSetOrdinal() {
	ordinal, err := idgen.StatefulSetOrdinal("orders-3") // from os.Hostname
	check(err)
	marks, remove := exampleStore()
	defer remove()

	ids, err := idgen.NewSnowflake(idgen.SnowflakeConfig{Store: marks, Worker: new(100 + ordinal)})
	check(err)
	defer ids.Close()
	check(ids.Ready(context.Background()))
	fmt.Println(ids.Stats().Worker)
	// Output: 103
}

func ExampleSegments() {
	ctx := context.Background()
	marks, remove := exampleStore()
	defer remove()
	check(idgen.StartSegments(ctx, marks, "orders", 5001)) // once, in a migration

	ids, err := idgen.NewSegments(idgen.SegmentsConfig{Store: marks, Tag: "orders"})
	check(err)
	defer ids.Close()
	fmt.Println(ids.NewID(ctx))
	fmt.Println(ids.NewID(ctx))
	// Output:
	// 5001 <nil>
	// 5002 <nil>
}

func exampleClock() time.Time { return time.Date(2027, 1, 2, 9, 30, 0, 0, time.UTC) }

func ExampleSerials() {
	marks, remove := exampleStore()
	defer remove()

	tickets, err := idgen.NewSerials(idgen.SerialsConfig{Store: marks, Tag: "tickets", Zone: time.UTC, Now: exampleClock})
	check(err)
	defer tickets.Close()
	fmt.Println(tickets.Next(context.Background()))
	// Output: {2027-01-02 1} <nil>
}

func ExampleOrderNumbers() {
	marks, remove := exampleStore()
	defer remove()

	numbers, err := idgen.NewOrderNumbers(idgen.OrderNumbersConfig{
		Store: marks, Key: []byte("an example key, not for real use"), Prefix: "ORD", Zone: time.UTC, Now: exampleClock,
	})
	check(err)
	defer numbers.Close()

	number, err := numbers.Next(context.Background())
	check(err)
	fmt.Println(number)
	fmt.Println(numbers.Parse(number))
	// Output:
	// ORD-20270102-75076423
	// {2027-01-02 1} <nil>
}
