// The page follows the system's colours until the user chooses.

import { byId } from "./dom";

const KEY = "ferrofx-theme";

export function connectTheme(): void {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const other = () => ((root.style.colorScheme || (system.matches ? "dark" : "light")) === "dark" ? "light" : "dark");
  const label = () => (byId("theme").textContent = other() === "dark" ? "Dark theme" : "Light theme");
  withStorage((storage) => (root.style.colorScheme = storage.getItem(KEY) ?? ""));
  label();
  system.onchange = label;
  byId("theme").onclick = () => {
    root.style.colorScheme = other();
    label();
    withStorage((storage) => storage.setItem(KEY, root.style.colorScheme));
  };
}

function withStorage(use: (storage: Storage) => unknown): void {
  try {
    use(localStorage);
  } catch {
    // The user has turned storage off, so the choice lasts only for this visit.
  }
}
