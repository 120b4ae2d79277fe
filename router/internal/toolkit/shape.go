package toolkit

import (
	"encoding/json/jsontext"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// kind is a JSON Schema type.
type kind string

const (
	kindString  kind = "string"
	kindInteger kind = "integer"
	kindNumber  kind = "number"
	kindBoolean kind = "boolean"
	kindArray   kind = "array"
	kindObject  kind = "object"
)

// shape is what a Go type looks like in JSON. Both the decoder and the schema
// follow it, so they cannot disagree.
type shape struct {
	kind     kind
	elem     *shape  // of an array or a map
	maxItems int     // of an array
	fields   []field // of a struct
	opaque   bool    // an object that is passed on unread
}

// field is a struct field with its tags read.
type field struct {
	*shape
	name     string
	index    []int
	doc      string
	preset   string // the default, as the tag spells it
	enum     []string
	min, max int64
	required bool
	hidden   bool // accepted, but left out of the schema
}

// shapeOf panics on a type that has no flat schema, which the sweep tests find.
func shapeOf(t reflect.Type) *shape {
	switch t {
	case reflect.TypeFor[jsontext.Value]():
		return &shape{kind: kindObject, opaque: true}
	case reflect.TypeFor[time.Time]():
		return &shape{kind: kindString}
	}
	switch t.Kind() {
	case reflect.String:
		return &shape{kind: kindString}
	case reflect.Bool:
		return &shape{kind: kindBoolean}
	case reflect.Int, reflect.Int32, reflect.Int64, reflect.Uint64:
		return &shape{kind: kindInteger}
	case reflect.Float64:
		return &shape{kind: kindNumber}
	case reflect.Pointer:
		return shapeOf(t.Elem())
	case reflect.Slice:
		return &shape{kind: kindArray, elem: shapeOf(t.Elem()), maxItems: maxElements}
	case reflect.Map:
		return &shape{kind: kindObject, elem: shapeOf(t.Elem())}
	case reflect.Struct:
		s := &shape{kind: kindObject}
		s.addFields(t, nil)
		return s
	default:
		panic(fmt.Sprintf("toolkit: %v has no flat schema", t))
	}
}

// addFields flattens structs that Go or a json tag embeds. The first field of a name wins.
func (s *shape) addFields(t reflect.Type, parent []int) {
	for declared := range t.Fields() {
		name, options, _ := strings.Cut(declared.Tag.Get("json"), ",")
		index := slices.Concat(parent, declared.Index)
		switch {
		case name == "" && (declared.Anonymous || options == "embed"):
			s.addFields(indirect(declared.Type), index)
		case name == "-" || !declared.IsExported() || s.find(name) >= 0:
		case name == "":
			panic(fmt.Sprintf("toolkit: %v.%s has no json name", t, declared.Name))
		default:
			s.fields = append(s.fields, newField(declared, name, options, index))
		}
	}
}

func newField(declared reflect.StructField, name, options string, index []int) field {
	tag := declared.Tag
	f := field{
		shape:  shapeOf(declared.Type),
		name:   name,
		index:  index,
		doc:    tag.Get("doc"),
		preset: tag.Get("default"),
		min:    bound(tag.Get("min"), 0),
		max:    bound(tag.Get("max"), math.MaxInt64),
		hidden: tag.Get("schema") == "-",
	}
	f.maxItems = int(min(f.max, maxElements))
	f.required = f.preset == "" && !strings.Contains(options, "omit")
	if values := tag.Get("enum"); values != "" {
		f.enum = strings.Split(values, ",")
	}
	return f
}

func bound(tag string, otherwise int64) int64 {
	if tag == "" {
		return otherwise
	}
	n, err := strconv.ParseInt(tag, 10, 64)
	if err != nil {
		panic(fmt.Sprintf("toolkit: bad bound: %v", err))
	}
	return n
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// find returns the position of the named field, or -1.
func (s *shape) find(name string) int {
	for i := range s.fields {
		if s.fields[i].name == name {
			return i
		}
	}
	return -1
}

func (s *shape) drop(names ...string) {
	s.fields = slices.DeleteFunc(s.fields, func(f field) bool { return slices.Contains(names, f.name) })
}

// names lists the fields that the schema shows.
func (s *shape) names() []string {
	var names []string
	for _, f := range s.fields {
		if !f.hidden {
			names = append(names, f.name)
		}
	}
	return names
}
