// The preview's page, which runs no script and loads nothing.

import type { Drawing } from './render';

const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

const STYLE = `
  img { display: block; max-width: 100%; margin: 1em auto; }
  img.stale { opacity: 0.35; }
  pre { white-space: pre-wrap; font-family: var(--vscode-editor-font-family); }`;

/** After an error, the last picture that was drawn stays, dimmed. */
export function page(drawing: Drawing, earlier: Buffer | undefined): string {
  const png = drawing.png ?? earlier;
  const state = drawing.png ? 'current' : 'stale';
  const picture = png ? `<img class="${state}" alt="The picture" src="data:image/png;base64,${png.toString('base64')}">` : '';
  return `<!DOCTYPE html>
<html lang="en">
<head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${POLICY}"><style>${STYLE}</style></head>
<body>${picture}<pre>${escape(drawing.messages)}</pre></body>
</html>`;
}

function escape(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
}
