// A picture of one shader beside the editor, drawn again at each save.

import * as path from 'node:path';
import * as vscode from 'vscode';

import { page } from './page';
import { Renderer } from './render';
import { renderFlags } from './settings';
import { activeFile, glisten, readSetting, root } from './workspace';

interface Shown {
  panel: vscode.WebviewPanel;
  shader: string;
  /** The latest that was drawn. */
  png?: Buffer;
}

export class Preview {
  private shown: Shown | undefined;
  private readonly renderer = new Renderer();

  async open(uri?: vscode.Uri): Promise<void> {
    const shader = uri?.scheme === 'file' ? uri.fsPath : activeFile();
    if (shader === undefined) {
      void vscode.window.showInformationMessage('Save the shader as a file to preview it.');
      return;
    }
    const panel = this.shown?.panel ?? this.createPanel();
    panel.title = `Preview: ${path.basename(shader)}`;
    panel.reveal(undefined, true);
    this.shown = { panel, shader };
    await this.refresh();
  }

  async refresh(): Promise<void> {
    const shown = this.shown;
    if (shown === undefined) {
      return;
    }
    const drawing = await this.renderer.draw({
      program: glisten(),
      shader: shown.shader,
      flags: renderFlags(readSetting),
      folder: root() ?? path.dirname(shown.shader),
    });
    if (drawing !== undefined) {
      shown.panel.webview.html = page(drawing, shown.png);
      shown.png = drawing.png ?? shown.png;
    }
  }

  dispose(): void {
    this.shown?.panel.dispose();
  }

  private createPanel(): vscode.WebviewPanel {
    const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const panel = vscode.window.createWebviewPanel('glisten.preview', 'Preview', place, { localResourceRoots: [] });
    panel.onDidDispose(() => {
      this.renderer.stop();
      this.shown = undefined;
    });
    return panel;
  }
}
