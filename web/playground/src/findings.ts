// The list of problems, and the table of where the shader runs.

import type { Diagnostic } from 'glisten';
import type { Verdict } from './analysis.js';
import { find, make } from './dom.js';
import type { Editor } from './editor.js';
import { isKey } from './shader.js';
import { PROFILES } from './targets.js';

export class Findings {
  readonly #editor: Editor;
  readonly #problems = find('problems', HTMLElement);
  readonly #table = find('verdicts', HTMLTableElement);
  readonly #count = find('count', HTMLElement);
  /** The name and the text of the source that the findings are about. */
  #file = '';
  #text = '';

  constructor(editor: Editor) {
    this.#editor = editor;
  }

  show(file: string, problems: Diagnostic[], verdicts: Verdict[]): void {
    this.#file = file;
    this.#text = this.#editor.text;
    this.#editor.mark(problems, file);
    const entries = problems.map((problem) => this.#entry(problem));
    this.#problems.replaceChildren(...(entries.length > 0 ? entries : [make('p', 'fine', 'No problems')]));
    this.#table.replaceChildren(...verdicts.map((verdict) => this.#group(verdict)));
    const isKnown = verdicts.some(({ fits, reasons }) => fits || reasons.length > 0);
    this.#count.textContent = isKnown ? `${verdicts.filter(({ fits }) => fits).length} of ${verdicts.length}` : '';
  }

  showFailure(message: string): void {
    const unknown = Object.keys(PROFILES).map((profile) => ({ profile, fits: false, reasons: [] }));
    this.show('', [], unknown);
    this.#problems.replaceChildren(make('p', 'error', message));
  }

  /** A profile's row, and one below it for its reasons. */
  #group({ profile, fits, reasons }: Verdict): HTMLElement {
    const name = make('th', '', isKey(PROFILES, profile) ? PROFILES[profile] : profile);
    name.scope = 'rowgroup';
    const refusal = reasons.length > 0 ? 'no' : 'unknown';
    const state = fits ? 'yes' : refusal;
    const group = make('tbody', state, make('tr', '', name, make('td', 'verdict', state), make('td', 'profile', profile)));
    if (reasons.length > 0) {
      const cell = make('td', 'reasons', ...reasons.map((reason) => this.#entry(reason)));
      cell.colSpan = 3;
      group.append(make('tr', '', cell));
    }
    return group;
  }

  #entry({ severity, message, location, notes, edit }: Diagnostic): HTMLElement {
    const line = make('p', '');
    if (location?.file === this.#file) {
      const place = make('button', 'place', `${location.line}:${location.column}`);
      place.addEventListener('click', () => this.#editor.goTo(location));
      line.append(place, ' ');
    }
    // Messages put code between backticks.
    line.append(...message.split('`').map((part, index) => (index % 2 === 1 ? make('code', '', part) : part)));
    if (edit?.start.file === this.#file) {
      const fix = make('button', 'fix', 'Fix');
      fix.addEventListener('click', () => {
        if (this.#editor.text === this.#text) {
          this.#editor.apply(edit);
        }
      });
      line.append(' ', fix);
    }
    return make('div', `entry ${severity}`, line, ...notes.map((note) => this.#entry(note)));
  }
}
