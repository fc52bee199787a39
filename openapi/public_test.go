package openapi_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/opaqueid/opaqueid"
	"github.com/opaqueid/opaqueid/codec"
	"github.com/opaqueid/opaqueid/internal/testenv"
	"github.com/opaqueid/opaqueid/openapi"
)

func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(data)
}

func TestFixturesKeepAllElse(t *testing.T) {
	for _, name := range []string{"shop.yaml", "swaggo.json"} {
		api := load(t, fixture(t, name))
		assert.Equal(t, fixture(t, "public-"+name), public(t, api, ""))
		assert.Equal(t, fixture(t, "public-"+name), public(t, api, ""), "the second time")
		assert.Empty(t, api.Findings())
	}
}

func TestSavedFormsGiveTheSameDocument(t *testing.T) {
	for _, name := range []string{"shop.yaml", "swaggo.json"} {
		clean := fixture(t, name)
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		require.NoError(t, err)
		for _, saved := range []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "\n\n" + clean + "\n\n", wide} {
			assert.Equal(t, public(t, load(t, clean), openapi.JSON), public(t, load(t, saved), openapi.JSON))
		}
	}
}

func TestScalarsSurviveBothFormats(t *testing.T) {
	const values = `[12345678901234567890123,1.50,1e3,"no","1:30","007","2024-01-01","null","\ud83d\ude00 <&>",null,true,""]`
	api := load(t, `{"openapi":"3.1.0","x-values":`+values+`}`)
	assert.Equal(t, strings.Replace(values, `\ud83d\ude00`, "😀", 1), regexp.MustCompile(`\n *`).ReplaceAllString(at(t, api, "x-values"), ""))
	assert.Contains(t, public(t, api, openapi.YAML), "- \"no\"\n  - \"1:30\"\n  - \"007\"\n  - \"2024-01-01\"\n  - \"null\"")

	api = load(t, header+"x-values: {200: [~, True, 0x10, 2024-01-01, '1']}")
	assert.JSONEq(t, `{"200":[null,true,16,"2024-01-01","1"]}`, at(t, api, "x-values"))
}

func TestSharedSchemasSplitOnlyWhereUsesDiffer(t *testing.T) {
	api := load(t, posting("{properties: {id: "+ref("Long")+", count: "+ref("Long")+", order: "+ref("Row")+", user: "+ref("Row")+
		", tag: "+ref("Tag")+", label: "+ref("Tag")+", copy_id: {$ref: '#/components/schemas/Tag/properties/n'}}}",
		"Long: {type: integer}, Row: {properties: {id: {type: integer}, order: "+ref("Row")+"}}, Tag: {properties: {id: {type: integer}, n: {type: integer}}}"),
		opaqueid.Resource("ord", "order"), opaqueid.Resource("usr", "user"))
	document := model(t, api)
	fields := document.Paths.Find("/things").Post.RequestBody.Value.Content.Get("application/json").Schema.Value.Properties
	assert.Equal(t, pattern("id"), fields["id"].Value.Pattern)
	assert.Equal(t, pattern("id"), fields["copy_id"].Value.Pattern)
	assert.Equal(t, "#/components/schemas/Long", fields["count"].Ref)
	assert.True(t, fields["count"].Value.Type.Is("integer"))
	assert.Equal(t, pattern("ord"), fields["order"].Value.Properties["id"].Value.Pattern)
	assert.Equal(t, pattern("usr"), fields["user"].Value.Properties["id"].Value.Pattern)
	assert.Equal(t, fields["order"].Ref, fields["user"].Value.Properties["order"].Ref)
	assert.Equal(t, fields["tag"].Ref, fields["label"].Ref)
	assert.True(t, fields["tag"].Value.Properties["n"].Value.Type.Is("integer"))
	assert.Len(t, document.Components.Schemas, 7)
}

func TestADiscriminatorFollowsARenamedSchema(t *testing.T) {
	union := "{oneOf: [" + ref("Cat") + "], discriminator: {propertyName: kind}}"
	api := load(t, posting("{properties: {pet: "+union+", user: "+union+"}}", "Cat: {properties: {kind: {type: string}, id: {type: integer}}}"),
		opaqueid.Resource("usr", "user"))
	assert.JSONEq(t, `{"Cat":"#/components/schemas/Cat_usr"}`,
		at(t, api, "paths /things post requestBody content application/json schema properties user discriminator mapping"))
}

func TestOptionsShapeThePublicDocument(t *testing.T) {
	sqids, err := codec.NewSqids(codec.SqidsConfig{})
	require.NoError(t, err)
	document := posting(ref("A"), "A: {properties: {id: {type: integer, example: 1}, user_id: {type: integer}, stock: {example: {'7': 3}}}}")
	api := load(t, document, opaqueid.Codec(sqids, "id"), opaqueid.Kind("usr", "user_id"), opaqueid.Literals("user_id", "me"), opaqueid.Keys("usr", "stock"))
	assert.JSONEq(t, `{"type":"string","example":"Uk","pattern":"^[0-9A-Za-z._~-]+$"}`, at(t, api, "components schemas A properties id"))
	assert.Contains(t, at(t, api, "components schemas A properties user_id pattern"), "|me)$")
	assert.Regexp(t, opaque, at(t, api, "components schemas A properties stock example"))

	api = load(t, document, opaqueid.Bypass("/things"))
	assert.JSONEq(t, `{"type":"integer"}`, at(t, api, "components schemas A properties user_id"))
	assert.Empty(t, at(t, api, "paths /things post responses 401"))
}

// Schemas refer to each other at random. Whatever the middleware makes of a value must fit the public document,
// and be opaque exactly where the internal one says.
func TestPublicDocumentDescribesWhatTheMiddlewareWrites(t *testing.T) {
	type scalar struct{ schema, internal, kind string }
	scalars := []scalar{
		{"{type: integer}", "7", "by name"}, {ref("Long"), "7", "by name"}, {"{type: string, format: int64}", `"7"`, "by name"},
		{"{type: integer, x-opaque-id: ord}", "7", "ord"}, {"{type: integer, x-opaque-id: usr}", "7", "usr"},
		{"{type: integer, x-opaque-id: false}", "7", ""}, {"{type: string, format: phone}", `"7"`, ""},
	}
	r, loaded := rand.New(rand.NewPCG(1, 2)), 0
	for range 150 {
		const count = 4
		var values [count][2]scalar
		var links [count][2]int
		components := "Long: {type: integer}"
		for i := range count {
			values[i] = [2]scalar{scalars[r.IntN(len(scalars))], scalars[r.IntN(len(scalars))]}
			links[i] = [2]int{r.IntN(count), r.IntN(count)}
			components += fmt.Sprintf(", S%d: {properties: {id: %s, n: %s, a%d: %s, b%d: {type: array, items: %s}}}",
				i, values[i][0].schema, values[i][1].schema, links[i][0], ref(fmt.Sprint("S", links[i][0])), i%3, ref(fmt.Sprint("S", links[i][1])))
		}
		api, err := openapi.Load([]byte(posting(ref("S0"), components)))
		if err != nil {
			require.ErrorContains(t, err, "no rule can tell")
			continue
		}
		loaded++
		var value func(i, depth int, public bool) string
		value = func(i, depth int, public bool) string {
			spelled := [2]string{values[i][0].internal, values[i][1].internal}
			for j, s := range values[i] {
				if kind := strings.Replace(s.kind, "by name", []string{"id", ""}[j], 1); public && kind != "" {
					spelled[j] = kind
				}
			}
			if depth == 0 {
				return fmt.Sprintf(`{"id":%s,"n":%s}`, spelled[0], spelled[1])
			}
			return fmt.Sprintf(`{"id":%s,"n":%s,"a%d":%s,"b%d":[%s]}`, spelled[0], spelled[1],
				links[i][0], value(links[i][0], depth-1, public), i%3, value(links[i][1], depth-1, public))
		}
		guard := guardOf(t, api)
		encoded, err := guard.EncodeJSON("POST /things", []byte(value(0, 5, false)))
		require.NoError(t, err)
		require.Equal(t, value(0, 5, true), opaque.ReplaceAllString(string(encoded), "$1"), components)
		decoded, err := guard.DecodeJSON("POST /things", encoded)
		require.NoError(t, err)
		require.Equal(t, value(0, 5, false), string(decoded), components)

		var parsed map[string]any
		require.NoError(t, json.Unmarshal(encoded, &parsed))
		schema := model(t, api).Paths.Find("/things").Post.Responses.Status(200).Value.Content.Get("application/json").Schema.Value
		require.NoError(t, schema.VisitJSON(parsed), components)
	}
	assert.Greater(t, loaded, 120)
}

func TestIndependentToolsAcceptPublicDocuments(t *testing.T) {
	node := testenv.NodeWith(t, "openapi/testdata/tools")
	idType := regexp.MustCompile(`(?m)^ +(id|\w*Id|\w+_id)\??: (.*);$`)
	for _, name := range []string{"shop.yaml", "swaggo.json", "specs/petstore3.yaml", "specs/swaggo-celler.yaml", "specs/realworld.yml"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var internal string
			if strings.HasPrefix(name, "specs/") {
				internal = string(testenv.Shared(t, name))
			} else {
				internal = fixture(t, name)
			}
			file := filepath.Join(t.TempDir(), filepath.Base(name))
			require.NoError(t, os.WriteFile(file, []byte(public(t, load(t, internal), "")), 0o600))
			types, err := exec.Command(node, "testdata/tools/check.js", file).CombinedOutput()
			require.NoError(t, err, string(types))
			fields := idType.FindAllStringSubmatch(string(types), -1)
			assert.Greater(t, len(fields), 2)
			for _, field := range fields {
				assert.Regexp(t, `^(string( \| null)?|components\["parameters"\]\["Id"\])$`, field[2], field[0])
			}
		})
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(fixture(f, "shop.yaml"))
	f.Add(fixture(f, "swaggo.json"))
	f.Add(parameters)
	f.Fuzz(func(t *testing.T, document string) {
		api, err := openapi.Load([]byte(document))
		if err != nil {
			return
		}
		guardOf(t, api)
		if data, err := api.Public(openapi.JSON); err == nil {
			assert.True(t, json.Valid(data))
		}
	})
}

func BenchmarkLoadAndPublic(b *testing.B) {
	// Each schema leads to every other, as in the largest public APIs.
	for _, size := range []struct{ routes, schemas int }{{20, 20}, {300, 300}} {
		document := header + "paths:\n"
		for i := range size.routes {
			document += fmt.Sprintf("  /r%d: {get: {responses: {'200': {description: OK, content: {application/json: {schema: %s}}}}}}\n",
				i, ref(fmt.Sprint("S", i%size.schemas)))
		}
		document += "components:\n  schemas:\n"
		for i := range size.schemas {
			a, c := (i+1)%size.schemas, i*7%size.schemas
			document += fmt.Sprintf("    S%d: {properties: {id: {type: integer}, t%d_id: {type: integer}, name: {type: string}, a%d: %s, c%d: %s}}\n",
				i, i%50, a, ref(fmt.Sprint("S", a)), c, ref(fmt.Sprint("S", c)))
		}
		b.Run(fmt.Sprint(size.routes), func(b *testing.B) {
			for b.Loop() {
				public(b, load(b, document), "")
			}
		})
	}
}
