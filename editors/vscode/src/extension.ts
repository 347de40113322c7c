// Joins the language server, the debugger and the preview to VS Code.

import * as vscode from 'vscode';

import { complete } from './launch';
import { Preview } from './preview';
import { Server } from './server';
import { activeFile, glisten } from './workspace';

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const preview = new Preview();
  server = new Server();
  context.subscriptions.push(
    preview,
    vscode.commands.registerCommand('glisten.preview', (uri?: vscode.Uri) => preview.open(uri)),
    vscode.commands.registerCommand('glisten.restart', () => server?.restart()),
    // The shader may include any file.
    vscode.workspace.onDidSaveTextDocument(() => preview.refresh()),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      await server?.configure(change);
      if (change.affectsConfiguration('glisten')) {
        await preview.refresh();
      }
    }),
    vscode.debug.registerDebugAdapterDescriptorFactory('glisten', {
      createDebugAdapterDescriptor: () => new vscode.DebugAdapterExecutable(glisten(), ['dap']),
    }),
    vscode.debug.registerDebugConfigurationProvider('glisten', {
      resolveDebugConfiguration: (folder, given) =>
        complete(given, activeFile(), folder?.uri.fsPath) as vscode.DebugConfiguration | undefined,
    }),
  );
  await server.restart();
}

export async function deactivate(): Promise<void> {
  await server?.dispose();
}
