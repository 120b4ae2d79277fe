package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

// checkShape compares a value with the type that will hold it. encoding/json
// alone would overlook repeated and miscased keys, and it names no lines.
func (f *file) checkShape(value *hujson.Value, want reflect.Type, name string) error {
	if want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	switch given := value.Value.(type) {
	case *hujson.Object:
		if want.Kind() == reflect.Struct || want.Kind() == reflect.Map {
			return f.checkMembers(given, want, name)
		}
	case *hujson.Array:
		if want.Kind() == reflect.Slice {
			for i := range given.Elements {
				if err := f.checkShape(&given.Elements[i], want.Elem(), childName(name, i)); err != nil {
					return err
				}
			}
			return nil
		}
	case hujson.Literal:
		if !utf8.Valid(given) {
			return f.fault(value, name, errors.New("is not UTF-8; save the file as UTF-8"))
		}
		if fits(given, want) {
			return nil
		}
	}
	return f.fault(value, name, errors.New("must be "+describe(want)))
}

func (f *file) checkMembers(object *hujson.Object, want reflect.Type, name string) error {
	var fields map[string]reflect.Type
	if want.Kind() == reflect.Struct {
		fields = fieldsOf(want)
	}
	seen := map[string]bool{}
	for _, member := range object.Members {
		key := member.Name.Value.(hujson.Literal).String()
		field, known := fields[key]
		switch {
		case seen[key]:
			return f.fault(&member.Name, name, fmt.Errorf("the key %q is given twice; merge the two", key))
		case fields == nil:
			field = want.Elem()
		case !known:
			return f.fault(&member.Name, name, fmt.Errorf("unknown key %q; %s", key, suggestKey(key, fields)))
		}
		seen[key] = true
		if fields != nil && member.Value.Value.Kind() == 'n' {
			continue // null leaves the default
		}
		if err := f.checkShape(&member.Value, field, childName(name, key)); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) fault(value *hujson.Value, name string, cause error) error {
	if name != "" {
		cause = fmt.Errorf("%s: %w", name, cause)
	}
	return fmt.Errorf("%s: line %d: %w", f.path, f.document.Line(value), cause)
}

func fits(given hujson.Literal, want reflect.Type) bool {
	switch given.Kind() {
	case '"':
		return want.Kind() == reflect.String || reflect.PointerTo(want).Implements(reflect.TypeFor[json.Unmarshaler]())
	case 't', 'f':
		return want.Kind() == reflect.Bool
	}
	_, err := strconv.Atoi(string(given))
	return err == nil && want.Kind() == reflect.Int
}

func describe(want reflect.Type) string {
	switch want.Kind() {
	case reflect.String:
		return `text in "quotes"`
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Int:
		return "a whole number, without quotes"
	case reflect.Slice:
		return "a list in [brackets]"
	}
	if fits(hujson.String(""), want) {
		return `text in "quotes", or an object in {braces}`
	}
	return "an object in {braces}"
}

func fieldsOf(object reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(object) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			fields[key] = field.Type
		}
	}
	return fields
}

func suggestKey(key string, fields map[string]reflect.Type) string {
	if _, nested := fieldsOf(reflect.TypeFor[sandboxSettings]())[key]; nested && fields["sandbox"] != nil {
		return `it belongs inside "sandbox"`
	}
	return Suggest(key, slices.Sorted(maps.Keys(fields)))
}
