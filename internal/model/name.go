package model

import (
	"slices"
	"strings"
)

// Name is a name in snake_case.
type Name string

// A word added here would rename users' generated code.
var initialisms = strings.Fields(`acl ai api ascii cpu css db dns eof fov fps gc gid gpu guid html http https id ip json
	lod npc qps ram rgb rgba rpc rtt sla smtp sql ssh tcp tls ts ttl udp ui uid uri url utf8 uuid vm vram xml xmpp xsrf xss`)

// Go returns the name of a Go identifier or a TypeScript type: LoaderID.
func (n Name) Go() string {
	var b strings.Builder
	for word := range strings.SplitSeq(string(n), "_") {
		if slices.Contains(initialisms, word) {
			word = strings.ToUpper(word)
		}
		b.WriteString(capitalize(word))
	}
	return b.String()
}

// Private returns the name as an unexported Go identifier: loaderID. It may be
// a keyword, so it serves only as the start of a longer name.
func (n Name) Private() string {
	first, rest, _ := strings.Cut(string(n), "_")
	return first + Name(rest).Go()
}

// Key returns the name as a JSON key or a TypeScript property: loaderId.
func (n Name) Key() string {
	words := strings.Split(string(n), "_")
	for i := 1; i < len(words); i++ {
		words[i] = capitalize(words[i])
	}
	return strings.Join(words, "")
}

// Upper returns the name as a TypeScript constant: LOADER_ID.
func (n Name) Upper() string { return strings.ToUpper(string(n)) }

func capitalize(word string) string {
	if word == "" {
		return ""
	}
	return strings.ToUpper(word[:1]) + word[1:]
}
