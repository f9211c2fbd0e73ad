package typings

import (
	"slices"
	"testing"
)

func TestParse(t *testing.T) {
	got := Parse(`declare module 'vscode' {
	/**
	 * Boxes.
	 *
	 * * They open (mostly.
	 */
	export class Box<T> {
		/** Fills it. */
		static fill(options: {
			/** How much. */
			size: number;
		}): void;
		readonly type?: string;
	}
	export type Lid = 'on' | 'off';
}`)
	want := []Entry{
		{Name: "Box", Declaration: "class Box<T>", Doc: "Boxes.\n\n* They open (mostly."},
		{Name: "Box.fill", Declaration: "static fill(options: { size: number; }): void;", Doc: "Fills it."},
		{Name: "Box.type", Declaration: "readonly type?: string;"},
		{Name: "Lid", Declaration: "type Lid = 'on' | 'off';"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
