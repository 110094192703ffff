// Runs `ferrofx lsp` for HLSL files. VS Code itself has the language and its grammar.

import { execFile } from "node:child_process";
import * as os from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { DidChangeConfigurationNotification, LanguageClient } from "vscode-languageclient/node";

const PATH_SETTING = "ferrofx.path";

let client: LanguageClient | undefined;
/** The latest restart. Each waits for the one before, so that two servers never run. */
let restarting = Promise.resolve();

export function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("ferrofx", { log: true });
  const restart = () => {
    restarting = restarting.then(async () => {
      await stop(log);
      await start(context, log);
    });
    return restarting;
  };
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("ferrofx.restart", restart),
    // This also fires when a workspace that has the setting becomes trusted.
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration(PATH_SETTING)) {
        await restart();
      } else if (change.affectsConfiguration("ferrofx") && client?.isRunning()) {
        await client.sendNotification(DidChangeConfigurationNotification.type, { settings: settings() });
      }
    }),
  );
  return restart();
}

export async function deactivate(): Promise<void> {
  await restarting;
  await client?.dispose();
}

async function start(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): Promise<void> {
  // Windows looks for a program in the current directory first, so that must not be the workspace.
  const options = { cwd: context.extensionPath };
  const command = program();
  try {
    // The client would report an absent program three times, and never say what to do.
    await promisify(execFile)(command, ["--version"], { ...options, timeout: 10_000 });
    client = new LanguageClient(
      "ferrofx",
      { command, args: ["lsp"], options },
      {
        documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "hlsl" })),
        initializationOptions: settings,
        outputChannel: log,
      },
    );
    await client.start();
  } catch (error) {
    log.error(String(error));
    void reportFailure(command, error, log);
  }
}

async function stop(log: vscode.LogOutputChannel): Promise<void> {
  const running = client;
  client = undefined;
  // A server that hangs or has ended is the usual reason for a restart.
  await running?.dispose().catch((error: unknown) => {
    log.warn(String(error));
  });
}

function settings(): object {
  return { ferrofx: vscode.workspace.getConfiguration("ferrofx") };
}

function program(): string {
  const setting = vscode.workspace.getConfiguration().get(PATH_SETTING, "").trim() || "ferrofx";
  if (/^~[/\\]/.test(setting)) return path.join(os.homedir(), setting.slice(1));
  const folder = vscode.workspace.isTrusted ? vscode.workspace.workspaceFolders?.[0] : undefined;
  return folder && path.basename(setting) !== setting ? path.resolve(folder.uri.fsPath, setting) : setting;
}

async function reportFailure(command: string, error: unknown, log: vscode.LogOutputChannel): Promise<void> {
  const isAbsent = error instanceof Error && "code" in error && error.code === "ENOENT";
  // A notification makes links of Markdown's brackets.
  const name = command.replaceAll("](", "] (");
  const message = isAbsent
    ? `The program "${name}" was not found. Install ferrofx, or put its path in the setting ${PATH_SETTING}.`
    : `"${name}" did not start as a language server. The log has the reason.`;
  const choice = await vscode.window.showErrorMessage(message, "Open Settings", "Show Log", "Retry");
  if (choice === "Open Settings") await vscode.commands.executeCommand("workbench.action.openSettings", PATH_SETTING);
  if (choice === "Show Log") log.show();
  if (choice === "Retry") await vscode.commands.executeCommand("ferrofx.restart");
}
