package toolkit

import (
	"bytes"
	"encoding"
	"encoding/json/jsontext"
	"errors"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"codehands/policy/fault"
)

// maxElements bounds any array or map in a tool's arguments.
const maxElements = 10_000

// decode fills target, a pointer to the type behind s, in one pass. It accepts
// what clients really send: numbers and booleans as strings, arrays and objects
// as strings of JSON, a lone item for a list, and null for an optional field.
func decode(arguments []byte, s *shape, target any) error {
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = []byte("{}")
	}
	if err := decodeWhole(arguments, s, reflect.ValueOf(target).Elem()); err != nil {
		return fault.New(fault.InvalidArgument, "%v", located("", err))
	}
	return nil
}

func decodeWhole(text []byte, s *shape, into reflect.Value) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(text))
	if err := decodeValue(dec, s, into); err != nil {
		return err
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return problem("has text after its JSON value; send one value")
	}
	return nil
}

func decodeValue(dec *jsontext.Decoder, s *shape, into reflect.Value) error {
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch next := dec.PeekKind(); {
	case next == '"' && (s.kind == kindArray || s.kind == kindObject):
		return decodeQuoted(dec, s, into)
	case s.kind == kindArray:
		return decodeArray(dec, s, into)
	case next == '{' && s.opaque:
		raw, err := dec.ReadValue()
		into.SetBytes(raw) // dec reads the caller's bytes in place
		return err
	case next == '{' && s.elem != nil:
		return decodeMap(dec, s, into)
	case next == '{' && s.kind == kindObject:
		return decodeStruct(dec, s, into)
	}
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if strings.ContainsRune("{[n", rune(token.Kind())) {
		return wrongType(s)
	}
	return setScalar(token.String(), s, into)
}

func decodeQuoted(dec *jsontext.Decoder, s *shape, into reflect.Value) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	inner := bytes.TrimSpace([]byte(token.String()))
	if len(inner) == 0 || (inner[0] != '[' && inner[0] != '{') {
		return wrongType(s)
	}
	return decodeWhole(inner, s, into)
}

func setScalar(text string, s *shape, into reflect.Value) error {
	if own, ok := reflect.TypeAssert[encoding.TextUnmarshaler](into.Addr()); ok {
		if own.UnmarshalText([]byte(text)) != nil {
			return wrongType(s)
		}
		return nil
	}
	if s.kind == kindString {
		into.SetString(text)
		return nil
	}
	text = strings.TrimSpace(text)
	if s.kind == kindBoolean && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")) {
		into.SetBool(strings.EqualFold(text, "true"))
		return nil
	}
	number, err := strconv.ParseFloat(text, 64)
	exact := err == nil && math.Abs(number) <= 1<<53
	whole := exact && number == math.Trunc(number)
	switch {
	case exact && into.CanFloat():
		into.SetFloat(number)
	case whole && into.CanInt() && !into.OverflowInt(int64(number)):
		into.SetInt(int64(number))
	case whole && into.CanUint() && number >= 0:
		into.SetUint(uint64(number))
	default:
		return wrongType(s)
	}
	return nil
}

func decodeArray(dec *jsontext.Decoder, s *shape, into reflect.Value) error {
	element := func() error {
		n := into.Len()
		if n == s.maxItems {
			return problem("has too many items; send at most %d a call", s.maxItems)
		}
		into.Grow(1)
		into.SetLen(n + 1)
		if err := decodeValue(dec, s.elem, into.Index(n)); err != nil {
			return located("["+strconv.Itoa(n)+"]", err)
		}
		return nil
	}
	if dec.PeekKind() != '[' {
		return element()
	}
	into.Set(reflect.MakeSlice(into.Type(), 0, 1))
	return within(dec, ']', element)
}

func decodeMap(dec *jsontext.Decoder, s *shape, into reflect.Value) error {
	into.Set(reflect.MakeMap(into.Type()))
	return members(dec, func(name string) error {
		if into.Len() == maxElements {
			return problem("has more than %d entries; send fewer", maxElements)
		}
		value := reflect.New(into.Type().Elem()).Elem()
		if err := decodeValue(dec, s.elem, value); err != nil {
			return located("."+brief(name), err)
		}
		into.SetMapIndex(reflect.ValueOf(name), value)
		return nil
	})
}

func decodeStruct(dec *jsontext.Decoder, s *shape, into reflect.Value) error {
	given := make([]bool, len(s.fields))
	err := members(dec, func(name string) error {
		at := s.find(name)
		if at < 0 {
			return unknownField(name, s)
		}
		if dec.PeekKind() == 'n' {
			return dec.SkipValue()
		}
		given[at] = true
		return s.fields[at].decode(dec, into)
	})
	for at := 0; err == nil && at < len(s.fields); at++ {
		switch f := &s.fields[at]; {
		case given[at]:
		case f.required:
			err = located("."+f.name, problem("is required; add it"))
		case f.preset != "":
			err = setScalar(f.preset, f.shape, into.FieldByIndex(f.index))
		}
	}
	return err
}

func (f *field) decode(dec *jsontext.Decoder, parent reflect.Value) error {
	value := parent.FieldByIndex(f.index)
	err := decodeValue(dec, f.shape, value)
	if err == nil {
		err = f.check(reflect.Indirect(value))
	}
	if err != nil {
		return located("."+f.name, err)
	}
	return nil
}

// check applies the field's tags. On an array, min counts its items.
func (f *field) check(value reflect.Value) error {
	switch {
	case f.enum != nil && f.kind == kindString && !slices.Contains(f.enum, value.String()):
		return problem("must be one of: %s", strings.Join(f.enum, ", "))
	case value.CanInt() && value.Int() < f.min:
		return problem("must be at least %d", f.min)
	case value.CanInt() && value.Int() > f.max:
		return problem("must be at most %d", f.max)
	case f.kind == kindArray && int64(value.Len()) < f.min:
		return problem("has %d items; send at least %d", value.Len(), f.min)
	}
	return nil
}

// members calls read for each member of the next object, which must read its value.
func members(dec *jsontext.Decoder, read func(name string) error) error {
	return within(dec, '}', func() error {
		name, err := dec.ReadToken()
		if err != nil {
			return err
		}
		return read(name.String())
	})
}

// within calls read until the next array or object ends.
func within(dec *jsontext.Decoder, end jsontext.Kind, read func() error) error {
	_, err := dec.ReadToken()
	for err == nil && dec.PeekKind() != end {
		err = read()
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	return err
}

// hasMember reports whether the object has a member of that name. It stops at
// the first hit, so the usual call costs one token.
func hasMember(object []byte, wanted string) (found bool) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(object))
	if dec.PeekKind() == '"' { // the whole object was sent as a string
		inner, err := dec.ReadToken()
		return err == nil && hasMember([]byte(inner.String()), wanted)
	}
	_ = members(dec, func(name string) error { // decode reports bad syntax
		if found = name == wanted; found {
			return io.EOF
		}
		return dec.SkipValue()
	})
	return found
}
