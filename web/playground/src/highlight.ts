// One rough tokenizer for every language on the page. The colours are in style.css.

import { StreamLanguage, syntaxHighlighting, type StringStream } from '@codemirror/language';
import { classHighlighter } from '@lezer/highlight';

const KEYWORDS = `alias attribute break buffer case cbuffer class const constant continue continuing default device
  discard do else enum extension false flat fn for fragment groupshared highp if import in inout interface kernel layout
  let loop lowp mediump module namespace out override precision public readonly register return shared static struct
  switch template thread true typedef typename uniform using var varying vertex while writeonly`.split(/\s+/);

const TYPES = [
  /void|(bool|u?int|float|double|half|u?short|u?long)(\d+(x\d|_t)?)?|[iuf](16|32)/,
  /[biud]?(vec\d|mat\d(x\d)?)[fiuh]?|vector|matrix|array|atomic|ptr/,
  /[iu]?([sS]ampler|image)\w*|(RW)?(Texture|texture_?(?=\d))\w+|(RW)?(Structured|ByteAddress|Constant)?Buffer/,
];

/** A token's pattern, and its tag in Lezer. The first that matches counts. */
const TOKENS: [RegExp, string | null][] = [
  [/^\/\/.*/, 'comment'],
  [/^(#\s*\w+|@\w+)/, 'meta'],
  [/^"[^"]*"?/, 'string'],
  [/^(0x[\da-f]+|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)[a-z]*/i, 'number'],
  [new RegExp(`^(${KEYWORDS.join('|')}|Op[A-Z]\\w+)\\b`), 'keyword'],
  [new RegExp(`^(${TYPES.map((pattern) => pattern.source).join('|')})\\b`), 'typeName'],
  [/^(gl_|SV_)\w+/, 'atom'],
  [/^\w+(?=\()/, 'labelName'],
  [/^(%?\w+|\s+|[^])/, null],
];

function token(stream: StringStream, state: { isInComment: boolean }): string | null {
  if (state.isInComment || stream.match('/*')) {
    state.isInComment = !stream.match(/^.*?\*\//);
    if (state.isInComment) {
      stream.skipToEnd();
    }
    return 'comment';
  }
  for (const [pattern, tag] of TOKENS) {
    if (stream.match(pattern)) {
      return tag;
    }
  }
  return null;
}

export const highlighting = [
  StreamLanguage.define({
    startState: () => ({ isInComment: false }),
    token,
    languageData: { commentTokens: { line: '//' } },
  }),
  syntaxHighlighting(classHighlighter),
];
