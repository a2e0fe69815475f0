// Package image copies a value to bytes and back with all that it points to, unexported fields and spare capacity included.
// The bytes suit only a program whose types have the same Fingerprint, and must not have been changed.
//
// Two pointers to one thing stay so. Pointers into the middle of something, and slices that overlap, each get a copy of their own.
// Functions, channels and interfaces come back as nil.
package image

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"reflect"
	"runtime"
	"unsafe"
)

// copyPlan is how a type is copied: as runs of plain bytes, with the values that hold pointers between them.
type copyPlan struct {
	runs  []plainBytes
	links []pointerField
}

type plainBytes struct{ offset, size uintptr }

type pointerField struct {
	offset uintptr
	typ    reflect.Type
	elem   *copyPlan
	key    *copyPlan // of a map
}

type shapes map[reflect.Type]*copyPlan

func (all shapes) of(t reflect.Type) *copyPlan {
	s := all[t]
	if s == nil {
		s = new(copyPlan)
		all[t] = s
		all.add(s, t, 0)
	}
	return s
}

func (all shapes) add(s *copyPlan, t reflect.Type, offset uintptr) {
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			all.add(s, field.Type, offset+field.Offset)
		}
	case reflect.Array:
		for i := range uintptr(t.Len()) {
			all.add(s, t.Elem(), offset+i*t.Elem().Size())
		}
	case reflect.String:
		s.links = append(s.links, pointerField{offset: offset, typ: t})
	case reflect.Pointer, reflect.Slice:
		s.links = append(s.links, pointerField{offset: offset, typ: t, elem: all.of(t.Elem())})
	case reflect.Map:
		s.links = append(s.links, pointerField{offset, t, all.of(t.Elem()), all.of(t.Key())})
	case reflect.Func, reflect.Chan, reflect.Interface:
	default:
		if last := len(s.runs) - 1; last >= 0 && s.runs[last].offset+s.runs[last].size == offset {
			s.runs[last].size += t.Size()
		} else {
			s.runs = append(s.runs, plainBytes{offset, t.Size()})
		}
	}
}

// plain reports whether values of a size are one run, so that a slice of them is too.
func (s *copyPlan) plain(size uintptr) bool { return len(s.runs) == 1 && s.runs[0].size == size }

func bytesAt(p unsafe.Pointer, offset, size uintptr) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(p, offset)), size)
}

// Fingerprint differs between programs that lay a type out differently, or name its fields so.
func Fingerprint(t reflect.Type) string {
	sum, seen := sha256.New(), map[reflect.Type]bool{}
	var visit func(t reflect.Type)
	visit = func(t reflect.Type) {
		_, _ = fmt.Fprintln(sum, t, t.Size()) // a hash does not fail
		if seen[t] {
			return
		}
		seen[t] = true
		switch t.Kind() {
		case reflect.Struct:
			for field := range t.Fields() {
				_, _ = fmt.Fprintln(sum, field.Name)
				visit(field.Type)
			}
		case reflect.Map:
			visit(t.Key())
			visit(t.Elem())
		case reflect.Array, reflect.Pointer, reflect.Slice:
			visit(t.Elem())
		default:
		}
	}
	visit(t)
	return fmt.Sprintf("%s-%x", runtime.GOARCH, sum.Sum(nil)[:8])
}

// Append appends the image of what a pointer points to.
func Append(image []byte, pointer reflect.Value) []byte {
	w := writer{image, map[target]int{}}
	w.value(shapes{}.of(pointer.Type().Elem()), pointer.UnsafePointer())
	return w.image
}

type writer struct {
	image   []byte
	numbers map[target]int // from 1
}

type target struct {
	address unsafe.Pointer
	shape   *copyPlan
}

func (w *writer) number(n int) { w.image = binary.AppendUvarint(w.image, uint64(n)) }

func (w *writer) value(s *copyPlan, p unsafe.Pointer) {
	for _, r := range s.runs {
		w.image = append(w.image, bytesAt(p, r.offset, r.size)...)
	}
	for i := range s.links {
		w.link(&s.links[i], unsafe.Add(p, s.links[i].offset))
	}
}

func (w *writer) link(l *pointerField, p unsafe.Pointer) {
	first := *(*unsafe.Pointer)(p)
	if l.elem == nil {
		w.number(len(*(*string)(p)))
		w.image = append(w.image, *(*string)(p)...)
		return
	}
	if first == nil {
		w.number(0)
		return
	}
	switch size := l.typ.Elem().Size(); l.typ.Kind() {
	case reflect.Pointer:
		number, seen := w.numbers[target{first, l.elem}]
		if seen {
			w.number(number)
			return
		}
		w.numbers[target{first, l.elem}] = len(w.numbers) + 1
		w.number(len(w.numbers))
		w.value(l.elem, first)
	case reflect.Slice:
		header := *(*[]byte)(p) // only for its length and capacity
		w.number(1 + len(header))
		if l.elem.plain(size) {
			w.number(cap(header))
			w.image = append(w.image, bytesAt(first, 0, size*uintptr(cap(header)))...)
			return
		}
		for i := range uintptr(len(header)) {
			w.value(l.elem, unsafe.Add(first, i*size))
		}
	default:
		m, key, elem := reflect.NewAt(l.typ, p).Elem(), reflect.New(l.typ.Key()), reflect.New(l.typ.Elem())
		w.number(1 + m.Len())
		for entries := m.MapRange(); entries.Next(); {
			key.Elem().SetIterKey(entries)
			elem.Elem().SetIterValue(entries)
			w.value(l.key, key.UnsafePointer())
			w.value(l.elem, elem.UnsafePointer())
		}
	}
}

// Read fills the zero value that a pointer points to from an image of its type.
func Read(image []byte, pointer reflect.Value) {
	r := reader{image: image}
	r.value(shapes{}.of(pointer.Type().Elem()), pointer.UnsafePointer())
}

type reader struct {
	image   []byte
	targets []unsafe.Pointer
}

func (r *reader) number() int {
	n, length := binary.Uvarint(r.image)
	r.image = r.image[length:]
	return int(n)
}

func (r *reader) fill(bytes []byte) { r.image = r.image[copy(bytes, r.image[:len(bytes)]):] }

func (r *reader) value(s *copyPlan, p unsafe.Pointer) {
	for _, run := range s.runs {
		r.fill(bytesAt(p, run.offset, run.size))
	}
	for i := range s.links {
		r.link(&s.links[i], unsafe.Add(p, s.links[i].offset))
	}
}

func (r *reader) link(l *pointerField, p unsafe.Pointer) {
	n := r.number()
	if l.elem == nil {
		*(*string)(p), r.image = string(r.image[:n]), r.image[n:]
		return
	}
	if n == 0 {
		return
	}
	switch size := l.typ.Elem().Size(); l.typ.Kind() {
	case reflect.Pointer:
		if n > len(r.targets) {
			r.targets = append(r.targets, reflect.New(l.typ.Elem()).UnsafePointer())
			r.value(l.elem, r.targets[n-1])
		}
		*(*unsafe.Pointer)(p) = r.targets[n-1]
	case reflect.Slice:
		length, capacity := n-1, n-1
		if l.elem.plain(size) {
			capacity = r.number()
		}
		slice := reflect.MakeSlice(l.typ, length, capacity)
		reflect.NewAt(l.typ, p).Elem().Set(slice)
		if l.elem.plain(size) {
			r.fill(bytesAt(slice.UnsafePointer(), 0, size*uintptr(capacity)))
			return
		}
		for i := range uintptr(length) {
			r.value(l.elem, unsafe.Add(slice.UnsafePointer(), i*size))
		}
	default:
		m, key, elem := reflect.MakeMapWithSize(l.typ, n-1), reflect.New(l.typ.Key()), reflect.New(l.typ.Elem())
		reflect.NewAt(l.typ, p).Elem().Set(m)
		for range n - 1 {
			key.Elem().SetZero()
			elem.Elem().SetZero()
			r.value(l.key, key.UnsafePointer())
			r.value(l.elem, elem.UnsafePointer())
			m.SetMapIndex(key.Elem(), elem.Elem())
		}
	}
}
