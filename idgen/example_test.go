package idgen_test

import (
	"context"
	"fmt"
	"log"
	"os"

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
