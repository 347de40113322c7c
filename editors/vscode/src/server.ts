// Runs `glisten lsp`.

import * as vscode from 'vscode';
import { DidChangeConfigurationNotification, LanguageClient } from 'vscode-languageclient/node';

import { cannotStart, serverSettings } from './settings';
import { LANGUAGES, glisten, readSetting } from './workspace';

const WATCHED = '**/{compile_commands.json,*.list,*.glsl,*.hlsl,*.hlsli,*.slang}';

export class Server {
  private client: LanguageClient | undefined;
  private readonly output = vscode.window.createOutputChannel('glisten');
  private readonly watcher = vscode.workspace.createFileSystemWatcher(WATCHED);
  /** Starts and stops take turns. */
  private queue = Promise.resolve();

  restart(): Promise<void> {
    this.queue = this.queue.then(async () => {
      await this.stop();
      await this.start();
    });
    return this.queue;
  }

  async configure(change: vscode.ConfigurationChangeEvent): Promise<void> {
    if (change.affectsConfiguration('glisten.path')) {
      await this.restart();
    } else if (change.affectsConfiguration('glisten')) {
      const settings = serverSettings(readSetting);
      await this.client?.sendNotification(DidChangeConfigurationNotification.type, { settings });
    }
  }

  async dispose(): Promise<void> {
    await this.queue;
    await this.stop();
    this.watcher.dispose();
    this.output.dispose();
  }

  private async start(): Promise<void> {
    const command = glisten();
    const client = new LanguageClient(
      'glisten',
      { command, args: ['lsp'] },
      {
        documentSelector: LANGUAGES.flatMap((language) => ['file', 'untitled'].map((scheme) => ({ language, scheme }))),
        initializationOptions: () => serverSettings(readSetting),
        synchronize: { fileEvents: this.watcher },
        outputChannel: this.output,
      },
    );
    try {
      await client.start();
      this.client = client;
    } catch {
      void offerSetting(cannotStart(command));
    }
  }

  private async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // A server that does not answer is ended by its client.
    await client?.dispose().catch(() => undefined);
  }
}

async function offerSetting(message: string): Promise<void> {
  if (await vscode.window.showErrorMessage(message, 'Open the Setting')) {
    await vscode.commands.executeCommand('workbench.action.openSettings', 'glisten.path');
  }
}
