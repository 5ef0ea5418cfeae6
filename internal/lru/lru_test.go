package lru

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheLeastRecentlyUsedGoFirst(t *testing.T) {
	var dropped []string
	c := New(3, func(v string) { dropped = append(dropped, v) })
	c.Put([]byte("a"), "a", 1)
	c.Put([]byte("b"), "b", 1)
	c.Put([]byte("b"), "new b", 1)
	c.Get([]byte("a"))
	c.Put([]byte("c"), "c", 2)
	c.Put([]byte("d"), "too heavy", 9)
	if diff := cmp.Diff([]string{"b", "new b", "a", "c"}, dropped); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if _, ok := c.Get([]byte("d")); !ok {
		t.Error("the latest entry was dropped")
	}
}
