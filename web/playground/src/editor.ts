// The editor of the source, and the view of the output.

import { closeBrackets, closeBracketsKeymap } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap, indentWithTab } from '@codemirror/commands';
import { bracketMatching, indentUnit } from '@codemirror/language';
import { setDiagnostics, type Diagnostic as Mark } from '@codemirror/lint';
import { searchKeymap } from '@codemirror/search';
import { EditorState, type Extension } from '@codemirror/state';
import { EditorView, highlightActiveLineGutter, highlightSpecialChars, keymap, lineNumbers } from '@codemirror/view';
import type { Diagnostic, Location } from 'glisten';
import { highlighting } from './highlight.js';

class CodeView {
  protected readonly view: EditorView;

  constructor(parent: HTMLElement, label: string, extensions: Extension) {
    const common = [
      lineNumbers(),
      highlightSpecialChars(),
      highlighting,
      keymap.of(searchKeymap),
      EditorView.contentAttributes.of({ 'aria-label': label }),
    ];
    this.view = new EditorView({ parent, extensions: [common, extensions] });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** The view stays where it was scrolled to. */
  set text(text: string) {
    const { scrollTop } = this.view.scrollDOM;
    if (text !== this.text) {
      this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: text } });
      this.view.scrollDOM.scrollTop = scrollTop;
    }
  }

  rewind(): void {
    this.view.dispatch({ selection: { anchor: 0 } });
    this.view.scrollDOM.scrollTo(0, 0);
  }
}

export class OutputView extends CodeView {
  constructor(parent: HTMLElement) {
    super(parent, 'Output', [EditorState.readOnly.of(true), EditorView.lineWrapping, keymap.of(defaultKeymap)]);
  }
}

export class Editor extends CodeView {
  constructor(parent: HTMLElement, onChange: () => void) {
    super(parent, 'Shader source', [
      history(),
      highlightActiveLineGutter(),
      bracketMatching(),
      closeBrackets(),
      indentUnit.of('    '),
      keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, indentWithTab]),
      EditorView.updateListener.of((update) => {
        if (update.docChanged) {
          onChange();
        }
      }),
    ]);
  }

  /** Underlines the diagnostics, which must be those of the present text. */
  mark(diagnostics: Diagnostic[], file: string): void {
    const marks: Mark[] = [];
    // After `#line`, a diagnostic's line is not the editor's.
    const placed = /^[ \t]*#[ \t]*line\b/m.test(this.text) ? [] : diagnostics;
    for (const { location, end, severity, message } of placed) {
      if (location?.file === file) {
        const from = this.#offset(location);
        const to = Math.max(from, this.#offset(end ?? location));
        marks.push({ from, to, message, severity: severity === 'error' ? 'error' : 'warning' });
      }
    }
    this.view.dispatch(setDiagnostics(this.view.state, marks));
  }

  goTo(location: Location): void {
    this.view.dispatch({ selection: { anchor: this.#offset(location) }, scrollIntoView: true });
    this.view.focus();
  }

  apply({ start, end, replacement }: NonNullable<Diagnostic['edit']>): void {
    this.view.dispatch({ changes: { from: this.#offset(start), to: this.#offset(end), insert: replacement } });
    this.view.focus();
  }

  #offset({ line, column }: Location): number {
    const { doc } = this.view.state;
    if (line > doc.lines) {
      return doc.length;
    }
    const { from, text } = doc.line(Math.max(line, 1));
    let units = 0;
    for (let passed = 1; passed < column && units < text.length; passed++) {
      units += (text.codePointAt(units) ?? 0) > 0xffff ? 2 : 1;
    }
    return from + units;
  }
}
