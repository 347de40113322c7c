// What the other parts ask of VS Code.

import * as vscode from 'vscode';

import { program } from './settings';

export const LANGUAGES = ['glsl', 'hlsl', 'slang'];

export function readSetting(key: string): unknown {
  return vscode.workspace.getConfiguration('glisten').get(key);
}

export function root(): string | undefined {
  return vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
}

export function glisten(): string {
  return program(readSetting, root());
}

/** The path of the file in the editor, unless that has none. */
export function activeFile(): string | undefined {
  const uri = vscode.window.activeTextEditor?.document.uri;
  return uri?.scheme === 'file' ? uri.fsPath : undefined;
}
