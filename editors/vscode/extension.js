// Starts `evoc lsp` for the Evo files of a trusted workspace.
const vscode = require('vscode');
const { LanguageClient } = require('vscode-languageclient/node');

let client;

function start() {
  const command = vscode.workspace.getConfiguration('evo').get('path');
  client = new LanguageClient('evo', 'Evo', { command, args: ['lsp'] }, {
    documentSelector: [{ scheme: 'file', language: 'evo' }],
  });
  return client.start().catch(() => {
    vscode.window.showErrorMessage(`Cannot run "${command} lsp". Set evo.path to the evoc command.`);
  });
}

exports.activate = (context) => {
  context.subscriptions.push(vscode.workspace.onDidGrantWorkspaceTrust(start));
  return vscode.workspace.isTrusted ? start() : undefined;
};

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);
