// Joins the parts of the page.

import type { Request } from './analysis.js';
import { find, make } from './dom.js';
import { Editor, OutputView } from './editor.js';
import { EXAMPLES, FIRST_EXAMPLE } from './examples.js';
import { Findings } from './findings.js';
import { fromFragment, toFragment } from './link.js';
import { Picture } from './picture.js';
import { Service } from './service.js';
import { fileName, isKey, LANGUAGES, STAGES, type Shader } from './shader.js';
import { OUTPUTS, type OutputName } from './targets.js';
import type { Outcome } from './worker.js';

const TYPING_PAUSE_MS = 150;
const NOTICE_MS = 2500;

const main = find('main', HTMLElement);
const notice = find('notice', HTMLElement);
const examples = find('examples', HTMLSelectElement);
const language = find('language', HTMLSelectElement);
const stage = find('stage', HTMLSelectElement);
const entry = find('entry', HTMLInputElement);
const optimize = find('optimize', HTMLInputElement);
const tabs = find('tabs', HTMLElement);

const editor = new Editor(find('source', HTMLElement), changed);
const outputView = new OutputView(find('output', HTMLElement));
const findings = new Findings(editor);
const picture = new Picture();
const service = new Service(present);

let output: OutputName = 'WGSL';
let latest: Request | undefined;
let typingTimer = 0;
let noticeTimer = 0;
/** The shader that was opened, as JSON, until it is changed. The address is left alone so long. */
let untouched: string | undefined;

function current(): Shader {
  return {
    language: isKey(LANGUAGES, language.value) ? language.value : 'glsl',
    stage: isKey(STAGES, stage.value) ? stage.value : 'fragment',
    entry: entry.value.trim(),
    code: editor.text,
  };
}

function open(shader: Shader, origin: 'example' | 'link'): void {
  language.value = shader.language;
  stage.value = shader.stage;
  entry.value = shader.entry;
  editor.text = shader.code;
  editor.rewind();
  outputView.rewind();
  picture.reset(origin === 'link');
  untouched = JSON.stringify(current());
  notice.textContent = '';
  ask();
}

function changed(): void {
  latest = undefined;
  main.ariaBusy = 'true';
  clearTimeout(typingTimer);
  typingTimer = window.setTimeout(ask, TYPING_PAUSE_MS);
}

function ask(): void {
  clearTimeout(typingTimer);
  const shader = current();
  main.ariaBusy = 'true';
  document.body.dataset.language = shader.language;
  document.body.dataset.stage = shader.stage;
  latest = { shader, output, optimize: optimize.checked };
  service.ask(latest);
  if (JSON.stringify(shader) !== untouched) {
    untouched = undefined;
    save().catch((error: unknown) => tell(`A reload would lose these changes: ${reason(error)}.`));
  }
}

function present(request: Request, outcome: Outcome): void {
  if (request !== latest) {
    return;
  }
  if ('analysis' in outcome) {
    const { analysis } = outcome;
    findings.show(fileName(request.shader), analysis.problems, analysis.verdicts);
    outputView.text = analysis.output;
    picture.show(analysis.picture);
  } else {
    findings.showFailure(`The compiler stopped: ${outcome.failure}.`);
    outputView.text = '';
    picture.show('The compiler stopped.');
  }
  main.ariaBusy = 'false';
}

/** The address is where the shader is kept. */
async function save(): Promise<void> {
  const shader = current();
  const fragment = await toFragment(shader);
  if (JSON.stringify(shader) === JSON.stringify(current())) {
    history.replaceState(null, '', fragment);
  }
}

async function openAddress(): Promise<void> {
  const fragment = location.hash;
  try {
    const linked = fragment ? await fromFragment(fragment) : undefined;
    if (fragment === location.hash) {
      open(linked ?? FIRST_EXAMPLE, linked ? 'link' : 'example');
    }
  } catch (error) {
    if (!editor.text) {
      open(FIRST_EXAMPLE, 'example');
    }
    tell(`This link cannot be opened: ${reason(error)}.`);
  }
}

async function openExample(): Promise<void> {
  const example = EXAMPLES[examples.value];
  examples.value = '';
  if (example) {
    // A new entry in the history, so that Back returns to what was being edited.
    history.pushState(null, '', await toFragment(example));
    open(example, 'example');
  }
}

async function copyLink(): Promise<void> {
  try {
    await save();
  } catch (error) {
    tell(`There is no link: ${reason(error)}.`);
    return;
  }
  try {
    await navigator.clipboard.writeText(location.href);
    tell('The link is copied.');
    noticeTimer = window.setTimeout(() => (notice.textContent = ''), NOTICE_MS);
  } catch {
    tell('The link is in the address bar.');
  }
}

function chooseOutput(name: OutputName): void {
  output = name;
  for (const tab of tabs.children) {
    tab.ariaPressed = String(tab.textContent === name);
  }
  outputView.rewind();
}

function tell(message: string): void {
  clearTimeout(noticeTimer);
  notice.textContent = message;
}

function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

examples.append(...Object.keys(EXAMPLES).map((name) => new Option(name)));
language.append(...Object.entries(LANGUAGES).map(([value, label]) => new Option(label, value)));
stage.append(...Object.entries(STAGES).map(([value, label]) => new Option(label, value)));
for (const name of Object.keys(OUTPUTS) as OutputName[]) {
  const tab = make('button', 'tab', name);
  tab.addEventListener('click', () => {
    chooseOutput(name);
    ask();
  });
  tabs.append(tab);
}
chooseOutput(output);

for (const control of [language, stage, optimize]) {
  control.addEventListener('change', ask);
}
entry.addEventListener('input', changed);
examples.addEventListener('change', () => void openExample());
find('share', HTMLButtonElement).addEventListener('click', () => void copyLink());
addEventListener('hashchange', () => void openAddress());
await openAddress();
